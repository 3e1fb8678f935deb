// SPDX-License-Identifier: LGPL-2.1-or-later
/* Allocating: the fast path for a small block, and all that it falls back on. */
#include <string.h>

#include "block.h"
#include "error.h"
#include "heap.h"
#include "mail.h"
#include "reclaim.h"
#include "region.h"
#include "site.h"
#include "sized.h"
#include "slot.h"

static const struct objarena_alloc_options default_options;

static int fail_for_bookkeeping(size_t size)
{
	return oa_fail_because(-ENOMEM, "cannot allocate %zu bytes", size);
}

/* The route for @site under the thread's tag, if the heap has been there before. In a section. */
static inline struct oa_route *find_route(const struct oa_heap *heap,
					  const struct objarena_site *site)
{
	size_t id = oa_site_cached_id(site);

	if (oa_unlikely(id >= heap->nr_routes || heap->routes[id].tag != oa_thread.tag))
		return NULL;
	return &heap->routes[id];
}

static inline void *take(struct objarena *arena, struct oa_heap *heap, struct oa_slab **stack,
			 size_t size)
{
	struct oa_slab *slab = *stack;

	heap->credit += slab->slot_size;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no gate opens for a NULL arena */
	return arena->writable + oa_bin_take(stack, slab, size);
}

/* A small allocation that has left the fast path. */
struct small_request {
	struct oa_heap *heap;
	struct oa_site_bins *bins;
	size_t size;
	unsigned int size_class;
	size_t bin_bytes; /* as of the last take_from_bin() */
};

/* Sets @request->bins. On success, the caller is in a section of the heap. */
static int enter_site(struct small_request *request, struct objarena_site *site)
{
	struct oa_heap *heap = request->heap;
	struct oa_route *route;
	int id, ledger_site;

	oa_heap_enter(heap);
	route = site ? find_route(heap, site) : NULL;
	if (route) {
		route->widen = route->bins->widen;
		request->bins = heap->last_used = route->bins;
		return 0;
	}
	oa_read_unlock();

	id = oa_site_resolve(site);
	ledger_site = id < 0 ? id : oa_site_in_ledger(heap->arena);
	if (ledger_site < 0)
		return ledger_site;
	oa_heap_enter(heap);
	request->bins = oa_heap_route(heap, oa_site_cached_id(site), (uint32_t)ledger_site);
	heap->last_used = request->bins;
	if (request->bins)
		return 0;
	oa_read_unlock();
	return fail_for_bookkeeping(request->size);
}

/* Ends the section, whether or not the bin has a slot. */
static void *take_and_leave(struct objarena *arena, struct small_request *request)
{
	struct oa_slab **stack = &request->bins->stacks[request->size_class];
	struct oa_bin *bin = &request->bins->bins[request->size_class];
	void *data = NULL;

	if (!*stack)
		oa_mail_receive(request->heap);
	if (!*stack)
		oa_bin_drain(bin);
	if (*stack)
		data = take(arena, request->heap, stack, request->size);
	request->bin_bytes = bin->bytes;
	oa_read_unlock();
	return data;
}

static void *take_from_bin(struct objarena *arena, struct small_request *request)
{
	oa_heap_enter(request->heap);
	return take_and_leave(arena, request);
}

static void *take_from_new_slab(struct objarena *arena, struct small_request *request,
				struct objarena_ioc_block *region, unsigned int slot_size)
{
	struct oa_slab *slab = oa_slab_new(region->offset, region->length, slot_size);

	if (!slab) {
		region->flags = OBJARENA_IOC_BLOCK_WRITABLE;
		oa_arena_blocks_call(arena, OBJARENA_IOC_RELEASE, region, 1);
		return oa_null(fail_for_bookkeeping(request->size));
	}
	slab->site_bins = request->bins;
	slab->stack = &request->bins->stacks[request->size_class];
	oa_heap_enter(request->heap);
	oa_heap_add_slab(&request->bins->bins[request->size_class], slab);
	oa_slab_publish(arena, slab);
	oa_choose_classes(request->bins);
	return take_and_leave(arena, request);
}

static void *grow_bin(struct objarena *arena, struct small_request *request,
		      const struct objarena_alloc_options *options)
{
	struct oa_region_request slab = {
		.block_size = request->size,
		.options = options,
		.ledger_site = request->bins->ledger_site,
		.slot_size = oa_slot_size_by_class[request->size_class],
		.slab_length = oa_next_slab_length(request->size_class, request->bin_bytes),
		.least_slab_length = oa_least_slab_length(request->size_class),
	};
	struct objarena_ioc_block region;
	int err;

	while ((err = oa_region_try(arena, &slab, &region)) == -EAGAIN) {
		void *data = take_from_bin(arena, request);

		if (data)
			return data;
	}
	return err ? oa_null(err) : take_from_new_slab(arena, request, &region, slab.slot_size);
}

static void *alloc_small(struct objarena *arena, size_t size, unsigned int size_class,
			 const struct objarena_alloc_options *options, struct objarena_site *site)
{
	struct small_request request = { .heap = oa_heap_get(arena), .size = size };
	int err = request.heap ? enter_site(&request, site) : fail_for_bookkeeping(size);
	void *data;

	if (err)
		return oa_null(err);
	request.size_class = size_class | request.bins->widen;
	data = take_and_leave(arena, &request);
	if (!data && oa_slots_collect(arena)) {
		oa_reclaim_returns(arena);
		data = take_from_bin(arena, &request);
	}
	if (!data)
		data = grow_bin(arena, &request, options);
	if (data && (options->flags & OBJARENA_ALLOC_ZERO))
		memset(data, 0, size);
	return data;
}

static void *alloc_large(struct objarena *arena, size_t size,
			 const struct objarena_alloc_options *options, struct objarena_site *site)
{
	struct oa_region_request request = { .block_size = size, .options = options };
	struct objarena_ioc_block region;
	int err = oa_site_record(arena, site);
	char *data;

	if (err < 0)
		return oa_null(err);
	request.ledger_site = (uint32_t)err;
	do
		err = oa_region_try(arena, &request, &region);
	while (err == -EAGAIN);
	if (err)
		return oa_null(err);

	oa_arena_wait_for_fork(arena);
	data = arena->writable + region.offset;
	if ((options->flags & OBJARENA_ALLOC_ZERO) && !(region.flags & OBJARENA_IOC_BLOCK_ZEROED))
		memset(data, 0, size);
	return data;
}

__attribute__((noinline)) static void *alloc_slowly(struct objarena *arena, size_t size,
						    struct objarena_site *site,
						    const struct objarena_alloc_options *options)
{
	unsigned int size_class = oa_aligned_size_class(size, options->alignment);

	if (!arena)
		return oa_null(oa_fail_no_handle("allocate"));
	if (size_class < OA_NR_CLASSES)
		return alloc_small(arena, size, size_class, options, site);
	return alloc_large(arena, size, options, site);
}

/* No system call, lock or atomic read-modify-write. Returns false if that is not enough. */
__attribute__((always_inline)) static inline bool alloc_quickly(struct objarena *arena, size_t size,
								struct objarena_site *site,
								void **data)
{
	struct urcu_bp_reader *reader;
	struct oa_route *route;
	struct oa_heap *heap;

	if (oa_unlikely(size > OA_SMALL_MAX || !site || !(reader = oa_quick_read_lock())))
		return false;
	heap = oa_thread.heap;
	if (oa_likely(oa_heap_is_open(heap, arena) && (route = find_route(heap, site)))) {
		struct oa_slab **stack = &route->bins->stacks[oa_size_class(size) | route->widen];

		if (oa_likely(*stack)) {
			*data = take(arena, heap, stack, size);
			oa_quick_read_unlock(reader);
			return true;
		}
	}
	oa_quick_read_unlock(reader);
	return false;
}

void *objarena_alloc_at(struct objarena *arena, size_t size, struct objarena_site *site)
{
	void *data;

	if (alloc_quickly(arena, size, site, &data))
		return data;
	return alloc_slowly(arena, size, site, &default_options);
}

static void *alloc_as_told(struct objarena *arena, size_t size, struct objarena_site *site,
			   const struct objarena_alloc_options *options)
{
	void *data;

	if (options->alignment > OA_SLOT_ALIGN || !alloc_quickly(arena, size, site, &data))
		return alloc_slowly(arena, size, site, options);
	return options->flags & OBJARENA_ALLOC_ZERO ? memset(data, 0, size) : data;
}

static int check_alignment(size_t alignment)
{
	if (alignment && !(alignment & (alignment - 1)) && alignment <= OBJARENA_ALIGN_MAX)
		return 0;
	return oa_fail(-EINVAL,
		       "cannot allocate at an alignment of %zu (use a power of two up to 2 MiB)",
		       alignment);
}

static int read_options(struct objarena_alloc_options *ours,
			const struct objarena_alloc_options *theirs)
{
	int err = oa_sized_read(ours, sizeof(*ours), theirs,
				OA_SIZE_THROUGH(struct objarena_alloc_options, alignment));

	if (!err && (ours->flags & ~OBJARENA_ALLOC_ZERO))
		err = -EOPNOTSUPP;
	if (err)
		return oa_fail_because(err, "cannot allocate");
	if (ours->when_full > OBJARENA_FULL_SPILL)
		return oa_fail(
			-EINVAL,
			"cannot allocate: when_full is unknown (use an OBJARENA_FULL_ value)");
	if (ours->timeout_ms < OBJARENA_FOREVER)
		return oa_fail(
			-EINVAL,
			"cannot allocate: the timeout is negative (use -1 to wait for ever)");
	return ours->alignment ? check_alignment(ours->alignment) : 0;
}

void *objarena_alloc_with_at(struct objarena *arena, size_t size,
			     const struct objarena_alloc_options *options,
			     struct objarena_site *site)
{
	struct objarena_alloc_options ours;
	int err = read_options(&ours, options);

	if (!err && arena && ours.when_full == OBJARENA_FULL_SPILL)
		err = oa_arena_check_spill(arena);
	return err ? oa_null(err) : alloc_as_told(arena, size, site, &ours);
}

void *objarena_calloc_at(struct objarena *arena, size_t count, size_t size,
			 struct objarena_site *site)
{
	static const struct objarena_alloc_options zeroed = { .flags = OBJARENA_ALLOC_ZERO };
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		return oa_null(oa_fail(
			-ENOMEM,
			"cannot allocate %zu times %zu bytes: the product overflows (was one negative?)",
			count, size));
	return alloc_as_told(arena, total, site, &zeroed);
}

void *objarena_aligned_alloc_at(struct objarena *arena, size_t alignment, size_t size,
				struct objarena_site *site)
{
	struct objarena_alloc_options options = { .alignment = (uint32_t)alignment };
	int err = check_alignment(alignment);

	return err ? oa_null(err) : alloc_as_told(arena, size, site, &options);
}

/* It always moves: the new size belongs to the new site, and other holders keep the old block. */
void *objarena_realloc_at(struct objarena *arena, const void *data, size_t size,
			  struct objarena_site *site)
{
	struct objarena_block old;
	void *moved;
	int err;

	if (!data || !arena)
		return objarena_alloc_at(arena, size, site);
	err = oa_block_find_start(arena, data, &old);
	if (err)
		return oa_null(oa_block_fail(arena, err, "resize", data));
	moved = objarena_alloc_at(arena, size, site);
	if (moved) {
		memcpy(moved, data, size < old.size ? size : old.size);
		objarena_release(arena, data);
	}
	return moved;
}

void *objarena_make_writable_at(struct objarena *arena, const void *data,
				struct objarena_site *site)
{
	ssize_t size = objarena_size(arena, data);

	if (size < 0)
		return oa_null((int)size);
	return objarena_writable(arena, data) ?
		       (void *)data :
		       objarena_realloc_at(arena, data, (size_t)size, site);
}
