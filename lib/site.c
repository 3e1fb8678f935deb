// SPDX-License-Identifier: LGPL-2.1-or-later
#include "site.h"

#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "intern.h"
#include "sized.h"
#include "sweep.h"
#include "tag.h"
#include "text.h"
#include "thread.h"

/* @text is the tag, file, function and stack, each with its NUL, and is interned that far. */
struct site_key {
	uint32_t flags;
	uint32_t line;
	char text[];
};

#define SITE_TEXT_SIZE \
	(OBJARENA_TAG_SIZE + OBJARENA_FILE_SIZE + OBJARENA_FUNCTION_SIZE + OBJARENA_STACK_SIZE)

union site_buffer {
	struct site_key key;
	char room[sizeof(struct site_key) + SITE_TEXT_SIZE];
};

/* An arena's ids by the process's, or 0. Replaced through RCU when it grows. */
struct oa_ledger_sites {
	uint32_t count;
	_Atomic uint32_t ids[];
};

static const struct site_key *key_of(const struct oa_entry *site)
{
	return (const void *)site->bytes;
}

/* Takes over a use of @site. */
static int set_threads_site(struct oa_entry *site)
{
	if (oa_thread.site)
		oa_thread.site->uses--;
	else
		oa_thread_watch_exit();
	oa_thread.site = site;
	return (int)site->id;
}

/* @end is that of the text in @buffer. */
static int intern(const union site_buffer *buffer, const char *end)
{
	struct oa_entry *site = oa_intern(buffer, (size_t)(end - buffer->room));

	return site ? set_threads_site(site) : oa_fail_because(-ENOMEM, "cannot record a site");
}

static char *after(const char *text)
{
	return strchr(text, '\0') + 1;
}

/* Keeps the innermost frames, and only whole ones unless the first is too long by itself. */
static void copy_stack(char *out, const char *stack)
{
	const char *cut;

	if (stack && strnlen(stack, OBJARENA_STACK_SIZE) == OBJARENA_STACK_SIZE &&
	    (cut = memrchr(stack, '\n', OBJARENA_STACK_SIZE)))
		*(char *)mempcpy(out, stack, (size_t)(cut - stack)) = '\0';
	else
		oa_copy_name(out, OBJARENA_STACK_SIZE, stack);
}

static int check_site(const struct objarena_site *site)
{
	if (site->size < OA_SIZE_THROUGH(struct objarena_site, stack))
		return -EMSGSIZE;
	if (!oa_sized_tail_is_zero(site, sizeof(*site)))
		return -E2BIG;
	return site->flags & ~OBJARENA_SITE_NOT_USER ? -EOPNOTSUPP : 0;
}

static int intern_site(struct objarena_site *site)
{
	union site_buffer buffer;
	char *text = buffer.room + offsetof(struct site_key, text);
	int id = check_site(site);
	uint32_t none = 0;

	if (id)
		return oa_fail_because(id, "cannot record a site");
	if (!site->file || !*site->file)
		return oa_fail(-EINVAL, "cannot record a site: it has no file (name one)");

	buffer.key.flags = site->flags & OBJARENA_SITE_NOT_USER ? OBJARENA_IOC_SITE_NOT_USER : 0;
	buffer.key.line = site->line <= UINT32_MAX ? (uint32_t)site->line : 0;
	oa_copy_name(text, OBJARENA_TAG_SIZE, site->tag);
	text = after(text);
	oa_copy_path(text, OBJARENA_FILE_SIZE, site->file);
	text = after(text);
	oa_copy_name(text, OBJARENA_FUNCTION_SIZE, site->function);
	text = after(text);
	copy_stack(text, site->stack);

	id = intern(&buffer, after(text));
	if (id > 0 && __atomic_compare_exchange_n(&site->id, &none, (uint32_t)id, false,
						  __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		oa_thread.site->names++;
	return id;
}

/* The result is the very site that would have the tag as its own, as it is in the ledger. */
static int intern_with_threads_tag(const struct oa_entry *untagged)
{
	const char *file = after(key_of(untagged)->text);
	union site_buffer buffer;
	char *text = buffer.room + offsetof(struct site_key, text);

	buffer.key = *key_of(untagged);
	text = stpcpy(text, oa_current_tag()) + 1;
	return intern(&buffer,
		      mempcpy(text, file, (size_t)(untagged->bytes + untagged->length - file)));
}

int oa_site_resolve(struct objarena_site *site)
{
	struct oa_entry *entry;

	if (!site)
		return oa_fail(-EINVAL, "cannot record a site: it is NULL (pass OBJARENA_HERE)");
	if (!oa_site_cached_id(site)) {
		int id = intern_site(site);

		if (id < 0)
			return id;
	}

	entry = oa_interned(oa_site_cached_id(site));
	if (!entry)
		return oa_fail(
			-EINVAL,
			"cannot record a site: its id was not set by this process (zero it)");
	if (oa_thread.tag && !*key_of(entry)->text)
		return intern_with_threads_tag(entry);
	if (entry == oa_thread.site)
		return (int)entry->id;
	oa_intern_use(entry);
	return set_threads_site(entry);
}

void objarena_forget_site(struct objarena_site *site)
{
	uint32_t id = site ? __atomic_exchange_n(&site->id, 0, __ATOMIC_ACQUIRE) : 0;
	struct oa_entry *entry = id ? oa_interned(id) : NULL;

	if (entry)
		entry->names--;
}

static int tell_ledger(struct objarena *arena, const struct site_key *key)
{
	const char *file = after(key->text), *function = after(file), *stack = after(function);
	struct objarena_ioc_site call = {
		.size = sizeof(call),
		.flags = key->flags,
		.line = key->line,
		.stack = *stack ? (uintptr_t)stack : 0,
		.stack_length = (uint32_t)strlen(stack),
	};
	int err;

	oa_copy_path(call.file, sizeof(call.file), file);
	oa_copy_name(call.function, sizeof(call.function), function);
	oa_copy_name(call.tag, sizeof(call.tag), key->text);
	err = oa_device_call(arena->fd, OBJARENA_IOC_SITE, &call);
	return err < 0 ? err : (int)call.id;
}

/* NULL for want of memory. */
static struct oa_ledger_sites *ledger_sites_with_room(struct objarena *arena, uint32_t id)
{
	struct oa_ledger_sites *old = oa_load_relaxed(&arena->sites), *sites;
	uint32_t count = 2 * id + 256;

	if (old && id < old->count)
		return old;
	sites = calloc(1, sizeof(*sites) + count * sizeof(*sites->ids));
	if (!sites)
		return NULL;
	sites->count = count;
	for (uint32_t i = 0; old && i < old->count; i++)
		oa_store_relaxed(&sites->ids[i], oa_load_relaxed(&old->ids[i]));
	oa_store_release(&arena->sites, sites);
	if (old)
		oa_synchronize();
	free(old);
	return sites;
}

/* Under the lock, so that a fork cannot inherit an id that its client was never given. */
static int add_to_ledger(struct objarena *arena, struct oa_entry *site)
{
	struct oa_ledger_sites *sites = ledger_sites_with_room(arena, site->id);
	const struct site_key *key = key_of(site);
	int ledger_id;

	oa_sweep_sites_if_due();
	ledger_id = sites ? tell_ledger(arena, key) : -ENOMEM;
	if (ledger_id == -EUSERS) {
		oa_sweep_sites();
		ledger_id = tell_ledger(arena, key);
	}
	if (ledger_id < 0)
		return oa_fail_because(ledger_id, "cannot record the site %s:%u",
				       OA_ESCAPE(after(key->text)), key->line);
	site->came_back = site->was_forgotten;
	oa_store_relaxed(&sites->ids[site->id], (uint32_t)ledger_id);
	return ledger_id;
}

/* 0 if the ledger does not know @site. In a section, or under the lock. */
static uint32_t known_ledger_id(struct objarena *arena, const struct oa_entry *site)
{
	struct oa_ledger_sites *sites = oa_load_acquire(&arena->sites);

	return sites && site->id < sites->count ? oa_load_relaxed(&sites->ids[site->id]) : 0;
}

int oa_site_in_ledger(struct objarena *arena)
{
	int ledger_id;

	oa_read_lock();
	ledger_id = (int)known_ledger_id(arena, oa_thread.site);
	oa_read_unlock();
	if (ledger_id)
		return ledger_id;

	oa_lock();
	ledger_id = add_to_ledger(arena, oa_thread.site);
	oa_unlock();
	return ledger_id;
}

int oa_site_record(struct objarena *arena, struct objarena_site *site)
{
	int id = oa_site_resolve(site);

	return id < 0 ? id : oa_site_in_ledger(arena);
}

bool oa_site_forget_in_ledger(struct objarena *arena, const struct oa_entry *site)
{
	struct objarena_ioc_forget_site call = {
		.size = sizeof(call),
		.id = known_ledger_id(arena, site),
	};

	if (!call.id)
		return false;
	/* An older module keeps the site, and gives the same id for it again. */
	oa_device_call(arena->fd, OBJARENA_IOC_FORGET_SITE, &call);
	oa_store_relaxed(&oa_load_relaxed(&arena->sites)->ids[site->id], 0);
	return true;
}
