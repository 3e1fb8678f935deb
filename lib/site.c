// SPDX-License-Identifier: LGPL-2.1-or-later
#include "site.h"

#include <stdlib.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "fork.h"
#include "intern.h"
#include "sized.h"
#include "text.h"
#include "thread.h"

#define TAG_STACK_STEP 16

/* What is interned. Each starts with its kind. */
enum kind {
	KIND_SITE,
	KIND_TAG,
	KIND_TAGGED_SITE
};

/* @text is the tag, file, function and stack, each with its NUL, and is interned that far. */
struct site_key {
	uint32_t kind;
	uint32_t flags;
	uint32_t line;
	char text[];
};

#define SITE_TEXT_SIZE \
	(OBJARENA_TAG_SIZE + OBJARENA_FILE_SIZE + OBJARENA_FUNCTION_SIZE + OBJARENA_STACK_SIZE)

struct tag_key {
	uint32_t kind;
	char text[OBJARENA_TAG_SIZE];
};

struct tagged_site_key {
	uint32_t kind;
	uint32_t site;
	uint32_t tag;
};

/* An arena's ids by the process's, or 0. Replaced through RCU when it grows. */
struct oa_ledger_sites {
	uint32_t count;
	_Atomic uint32_t ids[];
};

static int intern(const void *key, size_t length)
{
	uint32_t id = oa_intern(key, length);

	return id ? (int)id : oa_fail_because(-ENOMEM, "cannot record a site or tag");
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
	union {
		struct site_key key;
		char room[sizeof(struct site_key) + SITE_TEXT_SIZE];
	} buffer;
	char *text = buffer.room + offsetof(struct site_key, text);
	int id = check_site(site);

	if (id)
		return oa_fail_because(id, "cannot record a site");
	if (!site->file || !*site->file)
		return oa_fail(-EINVAL, "cannot record a site: it has no file (name one)");

	buffer.key.kind = KIND_SITE;
	buffer.key.flags = site->flags & OBJARENA_SITE_NOT_USER ? OBJARENA_IOC_SITE_NOT_USER : 0;
	buffer.key.line = site->line <= UINT32_MAX ? (uint32_t)site->line : 0;
	oa_copy_name(text, OBJARENA_TAG_SIZE, site->tag);
	text = after(text);
	oa_copy_path(text, OBJARENA_FILE_SIZE, site->file);
	text = after(text);
	oa_copy_name(text, OBJARENA_FUNCTION_SIZE, site->function);
	text = after(text);
	copy_stack(text, site->stack);

	id = intern(&buffer, (size_t)(after(text) - buffer.room));
	if (id > 0)
		__atomic_store_n(&site->id, (uint32_t)id, __ATOMIC_RELEASE);
	return id;
}

int oa_site_resolve(struct objarena_site *site)
{
	struct tagged_site_key tagged = { .kind = KIND_TAGGED_SITE, .tag = oa_thread.tag };
	const struct site_key *key;

	if (!site)
		return oa_fail(-EINVAL, "cannot record a site: it is NULL (pass OBJARENA_HERE)");
	if (!oa_site_cached_id(site)) {
		int id = intern_site(site);

		if (id < 0)
			return id;
	}

	tagged.site = oa_site_cached_id(site);
	key = oa_interned(tagged.site);
	if (!key || key->kind != KIND_SITE)
		return oa_fail(
			-EINVAL,
			"cannot record a site: its id was not set by this process (zero it)");
	return tagged.tag && !*key->text ? intern(&tagged, sizeof(tagged)) : (int)tagged.site;
}

static int tell_ledger(struct objarena *arena, uint32_t id)
{
	const struct tagged_site_key *tagged = oa_interned(id);
	bool is_tagged = tagged->kind == KIND_TAGGED_SITE;
	const struct site_key *key = oa_interned(is_tagged ? tagged->site : id);
	const struct tag_key *tag = is_tagged ? oa_interned(tagged->tag) : NULL;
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
	oa_copy_name(call.tag, sizeof(call.tag), tag ? tag->text : key->text);
	err = oa_device_call(arena->fd, OBJARENA_IOC_SITE, &call);
	if (err < 0)
		return oa_fail_because(err, "cannot record the site %s:%u", OA_ESCAPE(file),
				       key->line);
	return (int)call.id;
}

/* Without memory for a larger cache, the site is just told to the ledger again. */
static void cache_ledger_id(struct objarena *arena, uint32_t id, uint32_t ledger_id)
{
	struct oa_ledger_sites *old = oa_load_relaxed(&arena->sites), *sites = old;

	if (!old || id >= old->count) {
		uint32_t count = 2 * id + 256;

		sites = calloc(1, sizeof(*sites) + count * sizeof(*sites->ids));
		if (!sites)
			return;
		sites->count = count;
		for (uint32_t i = 0; old && i < old->count; i++)
			oa_store_relaxed(&sites->ids[i], oa_load_relaxed(&old->ids[i]));
		oa_store_release(&arena->sites, sites);
		if (old)
			oa_synchronize();
		free(old);
	}
	oa_store_relaxed(&sites->ids[id], ledger_id);
}

int oa_site_in_ledger(struct objarena *arena, uint32_t id)
{
	struct oa_ledger_sites *sites;
	int ledger_id = 0;

	oa_read_lock();
	sites = oa_load_acquire(&arena->sites);
	if (sites && id < sites->count)
		ledger_id = (int)oa_load_relaxed(&sites->ids[id]);
	oa_read_unlock();
	if (ledger_id)
		return ledger_id;

	/* Under the lock, so that a fork cannot inherit an id that its client was never given. */
	oa_lock();
	ledger_id = tell_ledger(arena, id);
	if (ledger_id > 0)
		cache_ledger_id(arena, id, (uint32_t)ledger_id);
	oa_unlock();
	return ledger_id;
}

int oa_site_record(struct objarena *arena, struct objarena_site *site)
{
	int id = oa_site_resolve(site);

	return id < 0 ? id : oa_site_in_ledger(arena, (uint32_t)id);
}

int objarena_push_tag(const char *tag)
{
	struct oa_thread *thread = &oa_thread;
	struct tag_key key = { .kind = KIND_TAG };
	int id = oa_fork_watch();

	if (!id && tag && *tag) {
		oa_copy_name(key.text, sizeof(key.text), tag);
		id = intern(&key, sizeof(key));
	}
	if (id < 0)
		return id;

	if (thread->nr_outer_tags % TAG_STACK_STEP == 0) {
		uint32_t *tags = reallocarray(thread->outer_tags,
					      thread->nr_outer_tags + TAG_STACK_STEP,
					      sizeof(*tags));

		if (!tags)
			return oa_fail_because(-ENOMEM, "cannot push a tag");
		thread->outer_tags = tags;
		oa_thread_watch_exit();
	}
	thread->outer_tags[thread->nr_outer_tags++] = thread->tag;
	thread->tag = (uint32_t)id;
	return 0;
}

int objarena_pop_tag(void)
{
	if (!oa_thread.nr_outer_tags)
		return oa_fail(
			-ENOENT,
			"cannot pop a tag: this thread has none (pair each pop with a push)");
	oa_thread.tag = oa_thread.outer_tags[--oa_thread.nr_outer_tags];
	return 0;
}
