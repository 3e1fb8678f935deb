// SPDX-License-Identifier: GPL-2.0
/*
 * Random operations against a model, which is a list of holds with what each must contain. Between
 * rounds the model is compared with the ledger. SEED=N and ROUNDS=N in the environment vary a run.
 */
#include "support/library.h"

#define MAX_ACTORS 3
#define MAX_HOLDS 400
#define MAX_LEGACY 8
#define NR_SITES 12
#define STEPS_IN_ROUND (on_module ? repeats(1200, 240) : 5000)

/* These sanitizers keep locks of their own across a fork, on which the child may then hang. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define CAN_FORK false
#else
#define CAN_FORK true
#endif

struct held {
	void *data; /* NULL for a ticket */
	struct objarena_ticket ticket;
	uint64_t offset, size, owner;
	uint32_t seed; /* of its pattern; the same in all holds on one block */
	unsigned int site, tag;
	bool shared; /* another hold may rely on its contents */
};

/* A thread's part of the model. */
struct actor {
	uint64_t random, client;
	unsigned int tag;
	struct objarena_queue *queue;
	size_t count;
	struct held holds[MAX_HOLDS];
};

/* What the parent and its forks have in common. */
static struct {
	atomic_uint last_seed;
	size_t nr_legacy;
	struct held legacy[MAX_LEGACY]; /* the tickets that a child leaves */
} * common;

static const char *const tags[] = { "", "replay", "rollout" };
static struct objarena_site sites[NR_SITES];
static struct actor actors[MAX_ACTORS];

/* Where threads swap holds. */
static pthread_mutex_t counter_lock = PTHREAD_MUTEX_INITIALIZER;
static struct actor counter;

static uint64_t below(struct actor *actor, uint64_t bound)
{
	uint64_t mixed = actor->random += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 31) * 0xbf58476d1ce4e5b9;
	return (mixed >> 32) * bound >> 32;
}

static size_t random_size(struct actor *actor)
{
	if (!below(actor, 400))
		return below(actor, 3 * MIB);
	return below(actor, 1UL << below(actor, 17));
}

static void check(const struct held *held)
{
	ASSERT_PATTERN(held->data, held->size, held->seed);
}

static void fill(struct held *held)
{
	held->seed = ++common->last_seed;
	pattern_fill(held->data, held->size, held->seed);
}

static void set_new(struct actor *actor, struct held *held, void *data, size_t size,
		    unsigned int site)
{
	*held = (struct held){
		.data = data,
		.offset = offset_in_arena(data),
		.size = size,
		.owner = actor->client,
		.site = site,
		.tag = actor->tag,
	};
	fill(held);
}

static struct held *duplicate(struct actor *actor, struct held *held)
{
	held->shared = true;
	actor->holds[actor->count] = *held;
	return &actor->holds[actor->count++];
}

static void allocate(struct actor *actor)
{
	struct objarena_alloc_options options = { .size = sizeof(options) };
	unsigned int site = below(actor, NR_SITES);
	size_t size = random_size(actor);
	char *data;

	if (below(actor, 4)) {
		data = MUST(objarena_alloc_at(arena, size, &sites[site]));
	} else {
		options.flags = OBJARENA_ALLOC_ZERO;
		options.alignment = 1u << below(actor, 14);
		data = MUST(objarena_alloc_with_at(arena, size, &options, &sites[site]));
		REQUIRE((uintptr_t)data % options.alignment == 0, "a block is misaligned");
		REQUIRE(!size || (!*data && !memcmp(data, data + 1, size - 1)), "it is not zero");
	}
	set_new(actor, &actor->holds[actor->count++], data, size, site);
}

static void drop(struct actor *actor, struct held *held)
{
	if (held->data) {
		check(held);
		OK(objarena_release(arena, held->data));
	} else {
		OK(objarena_revoke(arena, &held->ticket));
	}
	*held = actor->holds[--actor->count];
}

static void resize(struct actor *actor, struct held *held)
{
	unsigned int site = below(actor, NR_SITES);
	size_t size = random_size(actor);
	void *data = MUST(objarena_realloc_at(arena, held->data, size, &sites[site]));

	ASSERT_PATTERN(data, size < held->size ? size : held->size, held->seed);
	set_new(actor, held, data, size, site);
}

static void rewrite(struct actor *actor, struct held *held)
{
	struct objarena_block block;

	OK(objarena_lookup(arena, (char *)held->data + below(actor, held->size), &block));
	REQUIRE(block.data == held->data && block.size == held->size, "another block was found");
	check(held);
	if (!held->shared && objarena_writable(arena, held->data))
		fill(held);
}

static void hold_again(struct actor *actor, struct held *held)
{
	OK(objarena_hold(arena, duplicate(actor, held)->data, NULL));
}

static void share(struct actor *actor, struct held *held)
{
	unsigned int flags = below(actor, 2) ? OBJARENA_SHARE_MOVE : 0;

	if (objarena_writable(arena, held->data) && below(actor, 2))
		flags |= OBJARENA_SHARE_WRITABLE;
	if (!(flags & OBJARENA_SHARE_MOVE))
		held = duplicate(actor, held);
	OK(objarena_share(arena, held->data, flags, &held->ticket));
	held->data = NULL;
}

static void arrive(struct held *held, void *data, size_t size)
{
	REQUIRE(offset_in_arena(data) == held->offset && size == held->size, "another block came");
	held->data = data;
	check(held);
}

static void claim(struct held *held)
{
	size_t size;
	void *data = MUST(objarena_claim(arena, &held->ticket, &size));

	arrive(held, data, size);
}

static void pass_through_queue(struct actor *actor, struct held *held)
{
	size_t size;
	void *data;

	OK(objarena_send(actor->queue, held->data, 0));
	data = MUST(objarena_receive(actor->queue, &size, 0));
	arrive(held, data, size);
}

static void pin_briefly(struct actor *actor, struct held *held)
{
	size_t start = below(actor, held->size);

	OK(objarena_pin(arena, (char *)held->data + start, held->size - start));
	OK(objarena_unpin(arena, (char *)held->data + start, held->size - start));
}

static void swap_with_other_threads(struct actor *actor, struct held *held)
{
	struct held own = *held, *other;

	pthread_mutex_lock(&counter_lock);
	if (counter.count < 16) {
		other = &counter.holds[counter.count++];
		*held = actor->holds[--actor->count];
	} else {
		other = &counter.holds[below(actor, counter.count)];
		*held = *other;
	}
	*other = own;
	pthread_mutex_unlock(&counter_lock);
}

static void change_tag(struct actor *actor)
{
	actor->tag = below(actor, ARRAY_SIZE(tags));
	OK(objarena_pop_tag());
	OK(objarena_push_tag(tags[actor->tag]));
}

static void use(struct actor *actor, struct held *held, bool may_swap)
{
	static void (*const uses[])(struct actor *, struct held *) = {
		resize, rewrite, hold_again, share, share, pass_through_queue, pin_briefly,
	};

	if (may_swap && below(actor, 2))
		swap_with_other_threads(actor, held);
	else if (!held->data)
		claim(held);
	else
		uses[below(actor, ARRAY_SIZE(uses) - (on_module ? 0 : 2))](actor, held);
}

/* The number of holds drifts towards @level. */
static void step(struct actor *actor, size_t level, bool may_swap)
{
	struct held *held = &actor->holds[below(actor, actor->count)];
	uint64_t choice = below(actor, 1000);

	if (choice < 2)
		OK(objarena_trim(arena));
	else if (choice < 20)
		change_tag(actor);
	else if (choice < 350 && actor->count && actor->count < MAX_HOLDS)
		use(actor, held, may_swap);
	else if (below(actor, 2 * level) < actor->count || actor->count == MAX_HOLDS)
		drop(actor, held);
	else
		allocate(actor);
}

static void begin_acting(struct actor *actor)
{
	char name[32];

	snprintf(name, sizeof(name), "%d", gettid());
	actor->client = info_of(arena).client;
	actor->queue = on_module ? MUST(objarena_queue_open(arena, name, 0)) : NULL;
	OK(objarena_push_tag(tags[actor->tag]));
}

static void act(struct actor *actor, int steps, bool may_swap)
{
	size_t level = 1 + below(actor, repeats(MAX_HOLDS, 60));

	begin_acting(actor);
	while (steps--)
		step(actor, level, may_swap);
	OK(objarena_pop_tag());
	objarena_queue_close(actor->queue);
}

static void *act_in_thread(void *actor)
{
	act(actor, STEPS_IN_ROUND, true);
	return NULL;
}

static void check_record(const struct records *records, const struct held *held, bool *has_block)
{
	const struct region_record *region = records_find(records, held->offset);

	REQUIRE(held->offset + held->size <= region->offset + region->length,
		"a block reaches past its region");
	REQUIRE(region->owner == held->owner, "the owner is %lu, not %lu", region->owner,
		held->owner);
	REQUIRE(region->site.line == held->site && !strcmp(region->site.tag, tags[held->tag]),
		"the site is %u [%s], not %u [%s]", region->site.line, region->site.tag, held->site,
		tags[held->tag]);
	has_block[region - records->regions] = true;
}

static int by_offset(const void *left, const void *right)
{
	const struct held *a = left, *b = right;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

static void check_no_overlap(struct held *holds, size_t count)
{
	qsort(holds, count, sizeof(*holds), by_offset);
	for (struct held *held = holds; held + 1 < holds + count; held++)
		REQUIRE(held->seed == held[1].seed ||
				held->offset + (held->size ?: 1) <= held[1].offset,
			"the blocks at %#lx and %#lx overlap", held->offset, held[1].offset);
}

/* With every other thread and process gone, the ledger has the model's blocks and nothing else. */
static void audit(void)
{
	static struct held all[(MAX_ACTORS + 1) * MAX_HOLDS];
	uint64_t bytes = 0;
	struct records records;
	struct held *end = mempcpy(all, counter.holds, counter.count * sizeof(*all));
	bool *has_block;

	for (int i = 0; i < MAX_ACTORS; i++)
		end = mempcpy(end, actors[i].holds, actors[i].count * sizeof(*all));
	check_no_overlap(all, end - all);

	OK(objarena_trim(arena));
	records = records_read();
	has_block = MUST(calloc(records.count + 1, sizeof(*has_block)));
	for (struct held *held = all; held < end; held++)
		check_record(&records, held, has_block);
	for (size_t i = 0; i < records.count; i++) {
		REQUIRE(has_block[i], "nothing keeps the region at %#lx",
			records.regions[i].offset);
		bytes += records.regions[i].length;
	}
	WAIT_UNTIL(in_use(arena) + info_of(arena).spilled == bytes);
	if (on_module)
		ck_assert_int_eq(json_int(books_of(id_of(arena)), "regions"), records.count);
	free(has_block);
	free(records.regions);
}

/* Tickets stay the parent's. At the end the child leaves it some of its own. */
static void live_as_child(struct actor *actor)
{
	actor->random = ~actor->random;
	for (size_t i = actor->count; i--;) {
		if (!actor->holds[i].data)
			actor->holds[i] = actor->holds[--actor->count];
	}
	act(actor, STEPS_IN_ROUND / 2, false);
	for (struct held *held = actor->holds; held < actor->holds + actor->count; held++) {
		if (!held->data)
			claim(held);
		check(held);
		if (common->nr_legacy < MAX_LEGACY && !below(actor, 8)) {
			OK(objarena_share(arena, held->data, 0, &held->ticket));
			common->legacy[common->nr_legacy] = *held;
			common->legacy[common->nr_legacy++].data = NULL;
		}
	}
}

static pid_t start_child(struct actor *actor)
{
	pid_t child;

	for (size_t i = 0; i < actor->count; i++)
		actor->holds[i].shared = true;
	CLOSING_CHILD(child)
		live_as_child(actor);
	return child;
}

static void join_child(struct actor *actor, pid_t child)
{
	child_join(child);
	while (common->nr_legacy) {
		if (actor->count == MAX_HOLDS)
			drop(actor, actor->holds);
		actor->holds[actor->count++] = common->legacy[--common->nr_legacy];
	}
}

/* The first actor forks and spills under the others. Returns the bytes spilled. */
static uint64_t play_round(int nr_actors)
{
	pthread_t threads[MAX_ACTORS];
	uint64_t spilled = 0;
	pid_t child = 0;

	for (int i = 1; i < nr_actors; i++)
		threads[i] = thread_start(act_in_thread, &actors[i]);
	act(actors, STEPS_IN_ROUND / 3, true);
	if (CAN_FORK)
		child = start_child(actors);
	act(actors, STEPS_IN_ROUND / 3, true);
	if (on_module)
		spilled = spill_all(id_of(arena));
	act(actors, STEPS_IN_ROUND / 3, true);
	if (child)
		join_child(actors, child);
	for (int i = 1; i < nr_actors; i++)
		thread_join(threads[i]);
	return spilled;
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
	const char *text = getenv(name);

	return text ? strtoull(text, NULL, 0) : otherwise;
}

TEST(random_operations_agree_with_the_model, .loops = 2, .timeout = 600)
{
	uint64_t seed = setting("SEED", 1), spilled = 0;
	int nr_actors = _i ? MAX_ACTORS : 1;

	test_note("seed %lu, %d threads", seed, nr_actors);
	arena = open_arena(.budget = 512 * MIB);
	common = shared_memory(sizeof(*common));
	for (int i = 0; i < NR_SITES; i++)
		sites[i] = (struct objarena_site)OBJARENA_SITE_INIT("model", i, NULL);
	for (int i = 0; i < MAX_ACTORS; i++)
		actors[i].random = seed * MAX_ACTORS + i;

	for (uint64_t round = setting("ROUNDS", on_module ? repeats(4, 2) : 8); round--;) {
		spilled += play_round(nr_actors);
		audit();
	}
	ck_assert(spilled || !on_module);

	for (int i = 0; i <= MAX_ACTORS; i++) {
		struct actor *actor = i < MAX_ACTORS ? &actors[i] : &counter;

		while (actor->count)
			drop(actor, actor->holds);
	}
	close_empty_arena();
}
