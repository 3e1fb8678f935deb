// SPDX-License-Identifier: GPL-2.0
#include "heap/unseen.h"

#include <string.h>
#include <sys/statvfs.h>

#include "heap/process.h"
#include "print/text.h"

#define MOST_SENTENCES 8

/* A smaller site is no leak, whatever keeps it. */
#define LEAST_KEPT_BYTES (4 << 20)
#define MOST_UNANSWERED 16

/* The text has the name of each library that was ever on a sampled stack. */
static bool has_late_python(const struct mirror *mirror)
{
	static const char name[] = "/libpython3";

	return !*mirror->header.python &&
	       memmem(mirror->text, mirror->header.text_bytes, name, strlen(name));
}

static bool is_full(const struct run_place *place)
{
	struct statvfs space;

	return !fstatvfs(place->directory, &space) &&
	       ((space.f_blocks && !space.f_bavail) || (space.f_files && !space.f_favail));
}

/* Counters can do without the run's directory, but keepers cannot, and a leak needs its keeper. */
static bool lacks_keepers(const struct tracked *tracked, const struct run_place *place,
			  const struct heap_process *process)
{
	uint32_t requests = tracked->mirror.header.request.serial;
	const struct heap_site *site;

	if (requests < (process->alive ? MOST_UNANSWERED : 1))
		return false;
	list_for_each(site, &process->sites)
		if (site->id && !site->importing && !site->keeper &&
		    site->bytes >= LEAST_KEPT_BYTES)
			return (tracked->nameless && !tracked->keepers.object) || is_full(place);
	return false;
}

const char *unseen_in(struct pool *pool, const struct tracked *tracked,
		      const struct run_place *place, const struct heap_process *process)
{
	const struct heap_header *header = &tracked->mirror.header;

	if (tracked->damaged)
		return "its file was overwritten, so its last figures are missing";
	if (header->caveats & CAVEAT_UNKNOWN_PYTHON)
		return pool_strdup(pool,
				   textf("its Python %s is not CPython 3.11 to 3.14 with the GIL, "
					 "so its memory shows under native frames",
					 header->python));
	if (has_late_python(&tracked->mirror))
		return "its Python was loaded by dlopen(), so its memory shows under native frames "
		       "(name that library in LD_PRELOAD)";
	if (header->caveats & CAVEAT_SANITIZER)
		return "it runs under ThreadSanitizer, so its heap is not tracked";
	if (header->caveats & CAVEAT_OWN_MALLOC)
		return "it has a malloc of its own built in, so only its mappings are counted";
	if (header->caveats & CAVEAT_OWN_NEW)
		return "its allocator serves C++'s new itself, which is not counted (name that "
		       "allocator in LD_PRELOAD)";
	if (header->caveats & CAVEAT_FULL)
		return "its tables ran full, so some memory has no site or is not counted";
	if (header->caveats & CAVEAT_NO_AGENT)
		return "the Python agent did not start in it, so keepers and Ray's objects are missing";
	if (tracked->pages_hidden)
		return "its pages cannot be seen in /proc, so its mappings count only at its exit";
	if (tracked->surplus.found)
		return "much of its memory came from neither malloc() nor mmap(), and has no site "
		       "('arenactl stat --host' shows how much)";
	if (lacks_keepers(tracked, place, process))
		return "the run's directory was removed, full or another user's, so its keepers are "
		       "missing";
	return NULL;
}

void unseen_add(struct pool *pool, struct list *unseen, const char *sentence)
{
	const char *known;

	list_for_each(known, unseen)
		if (!strcmp(known, sentence))
			return;
	if (unseen->count < MOST_SENTENCES)
		list_append(pool, unseen, pool_strdup(pool, sentence));
}
