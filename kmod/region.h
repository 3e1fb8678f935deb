/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_REGION_H
#define OBJARENA_REGION_H

#include "block.h"
#include "extent.h"
#include "ledger.h"

/*
 *	FILLING -> LIVE -> WARM -> FILLING or LIVE, as another region
 *	   any of them  -> DEAD, and freed when its last user lets go, its disk space is back, and
 *	                   nothing references its pages
 */
enum oa_region_state {
	OA_REGION_FILLING,
	OA_REGION_LIVE,
	OA_REGION_WARM,
	OA_REGION_DEAD,
};

/*
 *	RESIDENT -> WRITING -> SPILLED -> READING -> RESIDENT
 *
 * Whoever sets WRITING or READING owns the page until it sets the next state, and falls back to the
 * one before on failure. All pages of a folio are in one state. Only RESIDENT and KEPT are mapped.
 */
enum oa_page_state {
	OA_PAGE_RESIDENT,
	OA_PAGE_WRITING,
	OA_PAGE_KEPT, /* owned as if WRITING, but in use: a fault took it back, or its copy is going */
	OA_PAGE_SPILLED,
	OA_PAGE_READING,
};

struct mem_cgroup;

struct oa_page {
	u32 checksum;
	u16 payer; /* the slot of the cgroup that is charged, or 0 for the region's own */
	u8 state;
	u8 stored : 1; /* has space in the spill file */
	u8 clean : 1; /* and the copy there is the same */
	u8 damaged : 1; /* its last restore failed */
};

struct oa_region {
	struct oa_extent extent; /* at least @pages, so that a warm region can grow */
	unsigned long pages;
	struct oa_cgroup *cgroup;
	u32 users; /* work in progress that has dropped the lock */
	u8 state;
	u8 zone;
	u8 watch; /* enum oa_watch */
	u8 backoff : 7; /* see idle.c */
	u8 owner_holds : 1;
	struct list_head link; /* in a list of the idle watch, of warm regions, or of dead ones */
	u64 since; /* when it joined that list */

	/* From its first spill on, a record for each page. */
	struct oa_page *records;
	unsigned long spilled;

	struct folio *referenced; /* once it is dead: see quarantine.c */

	union {
		struct rb_node warm_node;
		struct {
			u64 id;
			u64 created;
			struct oa_line *line;
			struct oa_block whole;
			struct rb_root slots;
			u32 slot_size;
			u32 next_chunk; /* where a sequential reader would fault next */
			u32 client_holds;
			u32 queue_holds;
			bool mapped_privately;
			u64 unheld_since;
			struct rb_root_cached pins;
			unsigned long pinned;
		};
	};
};

static inline pgoff_t oa_region_start(const struct oa_region *region)
{
	return region->extent.start;
}

static inline pgoff_t oa_region_end(const struct oa_region *region)
{
	return region->extent.start + region->pages;
}

static inline unsigned long oa_region_resident(const struct oa_region *region)
{
	return region->pages - region->spilled;
}

static inline size_t oa_region_record_bytes(const struct oa_region *region)
{
	return region->pages * sizeof(*region->records);
}

static inline bool oa_region_live(const struct oa_region *region)
{
	return region->state == OA_REGION_LIVE;
}

static inline bool oa_block_is_slot(const struct oa_block *block)
{
	return block != &block->region->whole;
}

static inline u64 oa_block_offset(const struct oa_block *block)
{
	return oa_bytes(oa_region_start(block->region)) + block->offset;
}

static inline struct oa_page *oa_page(const struct oa_region *region, pgoff_t index)
{
	return &region->records[index - oa_region_start(region)];
}

static inline enum oa_page_state oa_page_state(const struct oa_region *region, pgoff_t index)
{
	return region->records ? oa_page(region, index)->state : OA_PAGE_RESIDENT;
}

static inline bool oa_page_spilled(const struct oa_region *region, pgoff_t index)
{
	return oa_page_state(region, index) >= OA_PAGE_SPILLED;
}

static inline bool oa_page_mappable(const struct oa_region *region, pgoff_t index)
{
	enum oa_page_state state = oa_page_state(region, index);

	return state == OA_PAGE_RESIDENT || state == OA_PAGE_KEPT;
}

/* Keeps the region, its addresses and its records, though it may die. */
static inline void oa_region_use(struct oa_region *region)
{
	region->users++;
}

void oa_region_unuse(struct oa_arena *arena, struct oa_region *region);

unsigned long oa_region_capacity(int zone, unsigned long pages);
struct oa_region *oa_region_new(struct oa_arena *arena, int zone, unsigned long pages,
				struct oa_cgroup *cgroup);
void oa_region_publish(struct oa_arena *arena, struct oa_region *region, struct oa_line *line,
		       u64 bytes, u32 slot_size);
void oa_region_retire(struct oa_arena *arena, struct oa_region *region);
void oa_region_kill(struct oa_arena *arena, struct oa_region *region);
void oa_region_reap_now(struct oa_arena *arena, struct oa_region *region);
int oa_regions_reap(struct oa_arena *arena);
void oa_region_free(struct oa_arena *arena, struct oa_region *region);
void oa_region_free_addresses(struct oa_arena *arena, struct oa_region *region);

struct oa_region *oa_region_at(struct oa_arena *arena, pgoff_t index);
struct oa_region *oa_region_from(struct oa_arena *arena, pgoff_t index);

#define oa_for_each_region(arena, region)               \
	for (region = oa_region_from(arena, 0); region; \
	     region = oa_region_from(arena, oa_region_end(region)))

bool oa_pages_charged_under(struct oa_arena *arena, struct oa_region *region, pgoff_t start,
			    pgoff_t end, struct mem_cgroup *under);
bool oa_pages_have_copies(const struct oa_region *region, pgoff_t start, pgoff_t end);
struct oa_cgroup *oa_page_payer(struct oa_arena *arena, struct oa_region *region, pgoff_t index);
void oa_pages_set_state(struct oa_region *region, pgoff_t start, pgoff_t end,
			enum oa_page_state state);
unsigned long oa_pages_count_spilled(const struct oa_region *region, pgoff_t start, pgoff_t end);
void oa_pages_mark_spilled(struct oa_arena *arena, struct oa_region *region, pgoff_t start,
			   pgoff_t end);
void oa_pages_mark_restored(struct oa_region *region, pgoff_t start, pgoff_t end,
			    struct oa_cgroup *payer);
struct folio *oa_region_next_folio(struct oa_arena *arena, struct oa_region *region, pgoff_t *index,
				   pgoff_t end);
unsigned long oa_region_busy_pages(struct oa_arena *arena, struct oa_region *region);

int oa_region_init(void);
void oa_region_exit(void);

#endif
