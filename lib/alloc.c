// SPDX-License-Identifier: LGPL-2.1-or-later
/* Allocating: the fast path for a small block, and all that it falls back on. */
#include <string.h>

#include "block.h"
#include "error.h"
#include "heap.h"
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

/* The bins for @site under the thread's tag, if the heap has been there before. In a section. */
static inline struct oa_site_bins *routed_bins(const struct oa_heap *heap,
					       const struct objarena_site *site)
{
	uint32_t id = oa_site_cached_id(site);

	if (oa_unlikely(id >= heap->nr_routes || heap->routes[id].tag != oa_thread.tag))
		return NULL;
	return heap->routes[id].bins;
}

static inline void *take(struct oa_heap *heap, struct oa_slab **stack, size_t size)
{
	struct oa_slab *slab = *stack;

	heap->credit += slab->slot_size;
	return oa_bin_take(stack, slab, size);
}

static int find_bins(struct oa_heap *heap, struct objarena_site *site, size_t size,
		     struct oa_site_bins **bins)
{
	int id, ledger_site;

	oa_heap_enter(heap);
	*bins = site ? routed_bins(heap, site) : NULL;
	oa_read_unlock();
	if (*bins)
		return 0;

	id = oa_site_resolve(site);
	ledger_site = id < 0 ? id : oa_site_in_ledger(heap->arena, (uint32_t)id);
	if (ledger_site < 0)
		return ledger_site;
	oa_heap_enter(heap);
	*bins = oa_heap_route(heap, oa_site_cached_id(site), (uint32_t)id, (uint32_t)ledger_site);
	oa_read_unlock();
	return *bins ? 0 : fail_for_bookkeeping(size);
}

/* A small allocation that has left the fast path. */
struct small_request {
	struct oa_heap *heap;
	struct oa_slab **stack;
	struct oa_bin *bin;
	size_t size;
	size_t bin_bytes; /* as of the last take_from_bin() */
};

static void *take_from_bin(struct small_request *request)
{
	void *data = NULL;

	oa_heap_enter(request->heap);
	if (!*request->stack)
		oa_bin_drain(request->bin);
	if (*request->stack)
		data = take(request->heap, request->stack, request->size);
	request->bin_bytes = request->bin->bytes;
	oa_read_unlock();
	return data;
}

static void *take_from_new_slab(struct objarena *arena, struct small_request *request,
				struct objarena_ioc_block *region, unsigned int slot_size)
{
	struct oa_slab *slab = oa_slab_new(arena->writable + region->offset, region->length,
					   slot_size);
	void *data;

	if (!slab) {
		region->flags = OBJARENA_IOC_BLOCK_WRITABLE;
		oa_arena_blocks_call(arena, OBJARENA_IOC_RELEASE, region, 1);
		return oa_null(fail_for_bookkeeping(request->size));
	}
	slab->stack = request->stack;
	oa_heap_enter(request->heap);
	oa_heap_add_slab(request->bin, slab);
	oa_slab_publish(arena, slab);
	data = take(request->heap, request->stack, request->size);
	oa_read_unlock();
	return data;
}

static void *grow_bin(struct objarena *arena, struct small_request *request,
		      unsigned int size_class, uint32_t ledger_site,
		      const struct objarena_alloc_options *options)
{
	struct oa_region_request slab = {
		.block_size = request->size,
		.options = options,
		.ledger_site = ledger_site,
		.slot_size = oa_slot_size_by_class[size_class],
		.slab_length = oa_next_slab_length(size_class, request->bin_bytes),
		.least_slab_length = oa_least_slab_length(size_class),
	};
	struct objarena_ioc_block region;
	int err;

	while ((err = oa_region_try(arena, &slab, &region)) == -EAGAIN) {
		void *data = take_from_bin(request);

		if (data)
			return data;
	}
	return err ? oa_null(err) : take_from_new_slab(arena, request, &region, slab.slot_size);
}

static void *alloc_small(struct objarena *arena, size_t size, unsigned int size_class,
			 const struct objarena_alloc_options *options, struct objarena_site *site)
{
	struct small_request request = { .heap = oa_heap_get(arena), .size = size };
	struct oa_site_bins *bins = NULL;
	int err = request.heap ? find_bins(request.heap, site, size, &bins) :
				 fail_for_bookkeeping(size);
	void *data;

	if (err)
		return oa_null(err);
	request.stack = &bins->stacks[size_class];
	request.bin = &bins->bins[size_class];

	data = take_from_bin(&request);
	if (!data && oa_slots_collect(arena)) {
		oa_reclaim_returns(arena);
		data = take_from_bin(&request);
	}
	if (!data)
		data = grow_bin(arena, &request, size_class, bins->ledger_site, options);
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

/* No system call, lock or atomic read-modify-write. NULL if that is not enough. */
static inline void *alloc_quickly(struct objarena *arena, size_t size, struct objarena_site *site)
{
	struct oa_heap *heap = oa_thread.heap;
	struct oa_site_bins *bins;
	void *data = NULL;

	if (oa_unlikely(size > OA_SMALL_MAX || !site || !oa_try_read_lock()))
		return NULL;
	if (oa_likely(oa_heap_is_open(heap, arena) && (bins = routed_bins(heap, site)))) {
		struct oa_slab **stack = &bins->stacks[oa_size_class(size)];

		if (oa_likely(*stack))
			data = take(heap, stack, size);
	}
	oa_read_unlock();
	return data;
}

void *objarena_alloc_at(struct objarena *arena, size_t size, struct objarena_site *site)
{
	void *data = alloc_quickly(arena, size, site);

	return oa_likely(data) ? data : alloc_slowly(arena, size, site, &default_options);
}

static void *alloc_as_told(struct objarena *arena, size_t size, struct objarena_site *site,
			   const struct objarena_alloc_options *options)
{
	void *data = options->alignment <= OA_SLOT_ALIGN ? alloc_quickly(arena, size, site) : NULL;

	if (!data)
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
