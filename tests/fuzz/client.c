// SPDX-License-Identifier: GPL-2.0
#include "client.h"

#include <sys/ioctl.h>

#define SLOT_SIZE 256

static struct client clients[6];
static atomic_size_t places_taken;

static char *map_view(const struct client *client, int sharing)
{
	void *view = mmap(NULL, client->span, PROT_READ | PROT_WRITE, sharing | MAP_NORESERVE,
			  client->fd, 0);

	return view == MAP_FAILED ? NULL : view;
}

void client_add(int fd, const struct client *parent)
{
	struct objarena_ioc_info info = RAW(info);
	size_t place = places_taken++;
	struct client *client;

	if (place >= ARRAY_SIZE(clients) || ioctl(fd, OBJARENA_IOC_INFO, &info)) {
		close(fd);
		return;
	}
	client = &clients[place];
	if (parent) {
		client->sites = parent->sites;
		client->queues = parent->queues;
		client->blocks = parent->blocks;
		client->slabs = parent->slabs;
	}
	client->fd = fd;
	client->arena = info.arena;
	client->span = info.span;
	client->shared_view = map_view(client, MAP_SHARED);
	client->private_view = map_view(client, MAP_PRIVATE);
	client->ready = true;
}

static void cover_view(const struct client *client, char *view)
{
	if (view)
		SYS((long)mmap(view, client->span, PROT_NONE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0));
}

void client_close(struct client *client)
{
	client->ended = client->closed = true;
	SYS(dup3(handles.device, client->fd, O_CLOEXEC));
	cover_view(client, client->shared_view);
	cover_view(client, client->private_view);
}

struct client *some_client(void)
{
	size_t first = one_in(3) ? below(ARRAY_SIZE(clients)) : 0;
	bool may_have_ended = one_in(50);

	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		struct client *client = &clients[(first + i) % ARRAY_SIZE(clients)];

		if (client->ready && (may_have_ended || !client->ended))
			return client;
	}
	return NULL;
}

bool clients_used_up(void)
{
	return places_taken > ARRAY_SIZE(clients) && !some_client();
}

struct client *clients_forget_but(const struct client *kept)
{
	memmove(clients, kept, sizeof(*kept));
	memset(clients + 1, 0, sizeof(clients) - sizeof(*kept));
	places_taken = 1;
	clients->ended = true;
	return clients;
}

void remember_block(struct client *client, struct objarena_ioc_block block)
{
	block.flags &= OBJARENA_IOC_BLOCK_WRITABLE | OBJARENA_IOC_BLOCK_SMALL;
	pool_add(&client->blocks, block);
}

static bool is_named_by(struct objarena_ioc_block known, struct objarena_ioc_block name)
{
	return known.offset == name.offset && (!name.hold || known.hold == name.hold) &&
	       !((known.flags ^ name.flags) & OBJARENA_IOC_BLOCK_SMALL);
}

void forget_block(struct client *client, struct objarena_ioc_block block)
{
	pool_remove(&client->blocks, known, is_named_by(known, block));
	pool_remove(&client->slabs, known, is_named_by(known, block));
}

/* Some differ in length from what is entered there, overlap their neighbours, or pass the end. */
static struct objarena_ioc_block some_slot(struct objarena_ioc_block slab)
{
	return (struct objarena_ioc_block){
		.offset = slab.offset + SLOT_SIZE * below(one_in(2) ? 4 : slab.length / SLOT_SIZE),
		.length = one_in(8) ? below(3 * PAGE) : SLOT_SIZE,
		.flags = OBJARENA_IOC_BLOCK_SMALL | OBJARENA_IOC_BLOCK_ENTER,
	};
}

struct objarena_ioc_block some_block(struct client *client, bool may_enter)
{
	struct objarena_ioc_block block = pool_pick(&client->blocks);

	if (may_enter && client->slabs.count && one_in(2))
		return some_slot(pool_pick(&client->slabs));
	if (one_in(5)) {
		block.hold = 0;
		block.flags ^= some_bits(OBJARENA_IOC_BLOCK_WRITABLE, 2);
	}
	return block;
}

struct range some_range(struct objarena_ioc_block block)
{
	uint64_t skip = one_in(2) ? 0 : below(block.length), rest = block.length - skip;

	return (struct range){ block.offset + skip, one_in(2) ? rest : below(rest + 1) };
}

/* A wait that began at boot is long at once, and is first in line. */
struct objarena_ioc_wait some_wait(void)
{
	struct objarena_ioc_wait wait = { .timeout_ms = ONE_OF(0, 0, 0, 1, 5, 20) };

	if (one_in(6)) {
		wait.timeout_ms = ONE_OF((int64_t)OBJARENA_IOC_WAIT_FOREVER, INT64_MAX, 1LL << 40);
		wait.since = one_in(3);
		wait.flags = some_bits(OBJARENA_IOC_WAIT_NOTICED, 3);
	}
	return wait;
}

/* Some name an earlier one again. All must, if a very long message is to be valid. */
void some_parts(struct client *client, struct objarena_ioc_block *blocks, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		bool repeats = i && (i > 8 || one_in(4));

		blocks[i] = repeats ? blocks[below(i)] : some_block(client, true);
		if (repeats && one_in(2))
			blocks[i].flags &= ~OBJARENA_IOC_BLOCK_ENTER;
		if (i > 8 || one_in(3))
			blocks[i].flags |= OBJARENA_IOC_BLOCK_KEEP;
	}
}
