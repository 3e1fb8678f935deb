// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Private views. One private mapping of the whole arena has a place for one view of each page. A view
 * whose place is taken gets a mapping of its own. A short one is a copy, which is cheaper than either.
 */
#include "view.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "block.h"

/* A copy is aligned as its block is, up to this. */
#define COPY_ALIGN_MAX 4096

#define COPY_BELOW (16 << 10)

/* A quarter of the kernel's default limit, so that the process keeps mappings for other uses. */
#define MOST_OWN_MAPPINGS 16384

static atomic_int own_mappings;

enum view_kind {
	VIEW_COPY,
	VIEW_IN_PLACE,
	VIEW_OWN_MAPPING,
};

struct view {
	char *start;
	size_t size;
	enum view_kind kind;
};

/* The bytes before @start that are the view's too, as it has whole pages. */
static size_t lead_of(const struct view *view)
{
	return view->kind == VIEW_COPY ? 0 : (uintptr_t)view->start % (size_t)getpagesize();
}

static bool is_before(const struct view *left, const struct view *right)
{
	return (uintptr_t)left->start + MAX(left->size, 1) <=
	       (uintptr_t)right->start - lead_of(right);
}

/* Views that overlap are equal. An inherited one may outlive its block, and meet another there. */
static int compare_views(const void *a, const void *b)
{
	return is_before(b, a) - is_before(a, b);
}

/* Under the lock. Fails if memory is short, or if a view is there already. */
static bool add_view(struct objarena *arena, struct view *view)
{
	struct view **entry = tsearch(view, &arena->views, compare_views);

	return entry && *entry == view;
}

/* The mapping itself is refused under strict overcommit or 'ulimit -v', where a copy may do. */
static bool view_in_place(struct objarena *arena, struct view *view, uint64_t offset)
{
	bool added = false;

	oa_lock();
	if (!arena->copy_on_write)
		arena->copy_on_write = oa_device_map(arena->fd, arena->span, OA_MAP_PRIVATE);
	if (arena->copy_on_write) {
		view->start = arena->copy_on_write + offset;
		view->kind = VIEW_IN_PLACE;
		added = add_view(arena, view);
	}
	oa_unlock();
	return added;
}

static void free_pages(const struct view *view)
{
	if (view->kind == VIEW_COPY)
		free(view->start);
	if (view->kind == VIEW_OWN_MAPPING) {
		oa_device_unmap(view->start - lead_of(view), lead_of(view) + view->size);
		own_mappings--;
	}
}

static bool add_or_free(struct objarena *arena, struct view *view)
{
	bool added;

	oa_lock();
	added = add_view(arena, view);
	oa_unlock();
	if (!added)
		free_pages(view);
	return added;
}

static bool view_in_own_mapping(struct objarena *arena, struct view *view, uint64_t offset)
{
	size_t lead = offset % (size_t)getpagesize();
	char *mapping = own_mappings < MOST_OWN_MAPPINGS ?
				oa_device_map_private(arena->fd, offset - lead, lead + view->size) :
				NULL;

	if (!mapping)
		return false;
	own_mappings++;
	view->start = mapping + lead;
	view->kind = VIEW_OWN_MAPPING;
	return add_or_free(arena, view);
}

static bool view_as_copy(struct objarena *arena, struct view *view, const void *data)
{
	uintptr_t bits = (uintptr_t)data | COPY_ALIGN_MAX;
	void *copy;

	if (posix_memalign(&copy, MAX(bits & -bits, sizeof(copy)), MAX(view->size, 1)))
		return false;
	view->start = memcpy(copy, data, view->size);
	view->kind = VIEW_COPY;
	return add_or_free(arena, view);
}

/* The range is known to lie in a held block. */
static void *make_view(struct objarena *arena, const void *address, size_t length)
{
	struct view *view = malloc(sizeof(*view));
	struct objarena_ioc_block name;

	oa_block_name(arena, address, 0, &name);
	if (view) {
		*view = (struct view){ .size = length };
		if (length >= COPY_BELOW && (view_in_place(arena, view, name.offset) ||
					     view_in_own_mapping(arena, view, name.offset)))
			return view->start;
		if (view_as_copy(arena, view, address))
			return view->start;
	}
	free(view);
	return oa_null(oa_fail(
		-ENOMEM,
		"cannot make a private view of %p: there is no memory for a copy of its %zu bytes (free some)",
		address, length));
}

void *objarena_map_private(struct objarena *arena, const void *data)
{
	struct objarena_block block;
	int err;

	if (!arena)
		return oa_null(oa_fail_no_handle("make a private view"));
	err = oa_block_find_start(arena, data, &block);
	if (err)
		return oa_null(oa_block_fail(arena, err, "make a private view of", data));
	return make_view(arena, data, block.size);
}

void *objarena_map_private_range(struct objarena *arena, const void *address, size_t length)
{
	struct objarena_block block;
	int err;

	if (!arena)
		return oa_null(oa_fail_no_handle("make a private view"));
	err = oa_block_find(arena, address, &block);
	if (err)
		return oa_null(oa_block_fail(arena, err, "make a private view of", address));
	if (length > block.size - (size_t)((const char *)address - (char *)block.data))
		return oa_null(oa_fail(
			-ERANGE,
			"cannot make a private view of %p: its %zu bytes go past the end of the block (ask for fewer)",
			address, length));
	return make_view(arena, address, length);
}

static void free_view(void *view)
{
	free_pages(view);
	free(view);
}

/* After mlock() or mlockall(), only the second advice works. */
static int drop_private_pages(const struct view *view)
{
	char *first_page = view->start - lead_of(view);
	size_t length = lead_of(view) + view->size;

	if (view->kind != VIEW_IN_PLACE || !madvise(first_page, length, MADV_DONTNEED) ||
	    !madvise(first_page, length, MADV_DONTNEED_LOCKED))
		return 0;
	return -errno;
}

int objarena_unmap_private(struct objarena *arena, void *view)
{
	struct view key = { .start = view }, **entry, *ending;
	int err;

	if (!view)
		return 0;
	if (!arena)
		return oa_fail_no_handle("end a private view");
	oa_lock();
	entry = tfind(&key, &arena->views, compare_views);
	ending = entry && (*entry)->start == view ? *entry : NULL;
	err = ending ? drop_private_pages(ending) : -ENOENT;
	if (!err)
		tdelete(&key, &arena->views, compare_views);
	oa_unlock();

	if (!ending)
		return oa_fail(
			err,
			"cannot end the private view %p: arena '%s' has none that starts there (was it ended already?)",
			view, arena->name);
	if (err)
		return oa_fail_because(err, "cannot end the private view %p", view);
	free_view(ending);
	return 0;
}

static void visit_own_mapping(const void *entry, VISIT visit, void *closure)
{
	const struct view *view = *(const struct view *const *)entry;
	void (**act)(char *, size_t) = closure;

	if ((visit == postorder || visit == leaf) && view->kind == VIEW_OWN_MAPPING)
		(*act)(view->start - lead_of(view), lead_of(view) + view->size);
}

void oa_views_for_each_mapping(struct objarena *arena, void (*act)(char *start, size_t length))
{
	if (arena->copy_on_write)
		act(arena->copy_on_write, arena->span);
	twalk_r(arena->views, visit_own_mapping, &act);
}

void oa_views_free(struct objarena *arena)
{
	tdestroy(arena->views, free_view);
	if (arena->copy_on_write)
		oa_device_unmap(arena->copy_on_write, arena->span);
}
