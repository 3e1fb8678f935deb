// SPDX-License-Identifier: GPL-2.0
/* Stands in for lib/device.c, so that the library runs without the module. Never installed. */
#include "lib/device.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ledger.h"

#define DEFAULT_BUDGET (4ULL << 30)

/* Descriptors are only numbers: a client's is its index. */
#define DEVICE_FD MAX_CLIENTS

static void make_ledger(void)
{
	pthread_mutexattr_t shared;
	int err;

	ledger = mmap(NULL, sizeof(*ledger), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	assert(ledger != MAP_FAILED);
	pthread_mutexattr_init(&shared);
	pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&ledger->lock, &shared);
	ledger->lowest_free[true] = ledger->regions;
	ledger->lowest_free[false] = &ledger->regions[SLAB_SPAN / UNIT];
	ledger->memfd = memfd_create("objarena", MFD_CLOEXEC);
	err = ftruncate(ledger->memfd, SPAN);
	assert(!err);
}

int oa_device_open(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_ledger);
	return DEVICE_FD;
}

void oa_device_close(int fd __attribute__((unused)))
{
}

int oa_device_dup(int fd)
{
	return fd;
}

static int add_client(pid_t pid)
{
	assert(ledger->nr_clients < MAX_CLIENTS);
	ledger->nr_attached++;
	ledger->clients[ledger->nr_clients].pid = pid;
	return (int)ledger->nr_clients++;
}

static int open_arena(struct objarena_ioc_open *call)
{
	const struct objarena_ioc_settings *settings = (void *)(uintptr_t)call->settings;
	struct objarena_ioc_address *address = &call->address;

	if (call->flags & OBJARENA_IOC_OPEN_CREATE) {
		if (ledger->id)
			return -EUSERS;
		ledger->id = ++ledger->last_id;
		ledger->budget = settings->budget ?: DEFAULT_BUDGET;
		memcpy(ledger->name, address->name, sizeof(ledger->name));
	} else if (address->id && address->id != ledger->id) {
		return -ESTALE;
	} else if (!address->id && (!ledger->id || strcmp(address->name, ledger->name))) {
		return -ENOENT;
	}
	address->id = ledger->id;
	return call->flags & OBJARENA_IOC_OPEN_NO_ATTACH ? 0 : add_client(getpid());
}

/* Only the budget can be chosen here, and nothing can be set later. */
static int get_settings(struct objarena_ioc_get *call)
{
	call->values = (struct objarena_ioc_values){
		.budget = ledger->budget,
		.wait_timeout_ms = OBJARENA_IOC_WAIT_FOREVER,
		.mode = 0600,
		.gid = getegid(),
		.when_full = OBJARENA_IOC_FULL_FAIL,
	};
	return ledger->id && call->address.id == ledger->id ? 0 : -ESTALE;
}

static int detach(struct client *client)
{
	ledger_drop_holds(client, false);
	client->pid = 0;
	if (!--ledger->nr_attached) {
		ledger_drop_tickets();
		ledger->id = 0;
	}
	return 0;
}

static int describe(int fd, struct objarena_ioc_info *info)
{
	info->arena = ledger->id;
	info->client = (uint64_t)fd + 1;
	info->span = SPAN;
	info->slab_span = SLAB_SPAN;
	info->budget = ledger->budget;
	info->resident = ledger->resident;
	info->peak = ledger->peak;
	info->wait_timeout_ms = OBJARENA_IOC_WAIT_FOREVER;
	info->when_full = OBJARENA_IOC_FULL_FAIL;
	info->uid = geteuid();
	memcpy(info->name, ledger->name, sizeof(info->name));
	return 0;
}

static int add_site(struct objarena_ioc_site *call)
{
	struct objarena_ioc_place *site;

	if (ledger->nr_sites + 1 == MAX_SITES)
		return -EUSERS;
	call->id = ++ledger->nr_sites;
	site = &ledger->sites[call->id];
	site->line = call->line;
	memcpy(site->file, call->file, sizeof(site->file));
	memcpy(site->function, call->function, sizeof(site->function));
	memcpy(site->tag, call->tag, sizeof(site->tag));
	return 0;
}

static int forget_site(const struct client *client, const struct objarena_ioc_forget_site *call)
{
	assert(call->id && call->id <= ledger->nr_sites &&
	       ledger->forgotten_by[call->id] != client);
	ledger->forgotten_by[call->id] = client;
	ledger->nr_forgotten_sites++;
	return 0;
}

static int prepare_fork(const struct client *parent)
{
	int fd = add_client(0);

	ledger_inherit(&ledger->clients[fd], parent);
	return fd;
}

static int call_on_client(int fd, unsigned int command, void *argument)
{
	struct client *client = &ledger->clients[fd];

	if (command == OBJARENA_IOC_ADOPT) {
		client->pid = getpid();
		return 0;
	}
	if (!client->pid)
		return -ENOTCONN;
	switch (command) {
	case OBJARENA_IOC_INFO:
		return describe(fd, argument);
	case OBJARENA_IOC_SITE:
		return add_site(argument);
	case OBJARENA_IOC_FORGET_SITE:
		return forget_site(client, argument);
	case OBJARENA_IOC_GUARD:
		return 0;
	case OBJARENA_IOC_DETACH:
		return detach(client);
	case OBJARENA_IOC_FORK:
		return prepare_fork(client);
	case OBJARENA_IOC_DROP_INHERITED:
		ledger_drop_holds(client, true);
		return 0;
	default:
		return ledger_call(client, command, argument);
	}
}

int oa_device_call(int fd, unsigned int command, void *argument)
{
	int result;

	pthread_mutex_lock(&ledger->lock);
	ledger->nr_calls++;
	if (fd != DEVICE_FD)
		result = call_on_client(fd, command, argument);
	else if (command == OBJARENA_IOC_GET)
		result = get_settings(argument);
	else
		result = command == OBJARENA_IOC_OPEN ? open_arena(argument) : -ENOTTY;
	pthread_mutex_unlock(&ledger->lock);
	return result;
}

struct objarena_ioc_exceeded oa_device_exceeded(void)
{
	return (struct objarena_ioc_exceeded){ 0 };
}

/* What aligning leaves over stays reserved, and costs only addresses. */
char *oa_device_map(int fd __attribute__((unused)), size_t length, enum oa_mapping mapping)
{
	char *room = mmap(NULL, length + OBJARENA_ALIGN_MAX, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	assert(room != MAP_FAILED);
	room = mmap(room + -(uintptr_t)room % OBJARENA_ALIGN_MAX, length,
		    oa_mapping_protection(mapping), oa_mapping_flags(mapping) | MAP_FIXED,
		    ledger->memfd, 0);
	return room == MAP_FAILED ? NULL : room;
}

char *oa_device_map_private(int fd __attribute__((unused)), uint64_t offset, size_t length)
{
	char *start = mmap(NULL, length, oa_mapping_protection(OA_MAP_PRIVATE),
			   oa_mapping_flags(OA_MAP_PRIVATE), ledger->memfd, (off_t)offset);

	return start == MAP_FAILED ? NULL : start;
}

void oa_device_unmap(char *address, size_t length)
{
	munmap(address, length);
}
