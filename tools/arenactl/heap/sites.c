// SPDX-License-Identifier: GPL-2.0
#include "heap/sites.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "heap/keeper.h"
#include "heap/origin.h"

/* A stack in others' native code goes by its library's name alone until it has held this much. */
#define NAMED_BYTES (256 << 10)
#define NOTABLE_PEAK_BYTES (1 << 20)
#define MOST_STACKS_OF_SITE 16

struct known_site {
	struct site site;
	uint64_t peak;
	json_object *keeper;
	uint64_t keeper_wall_ns;

	/* Of the reading in progress */
	struct heap_site *sum;
	uint64_t block_units, small_units, small_bytes, importing_bytes, heaviest_bytes;
	uint32_t heaviest;
};

struct known_stack {
	struct known_site *site;
	const char *text;
	enum effort effort;

	/* Its mappings, in the reading in progress */
	uint64_t mapped_bytes, unmapped_bytes, mappings, oldest_mapping_ns;
};

static int compare_names(const void *a, const void *b)
{
	const struct site *left = a, *right = b;

	return compare_numbers(left->line, right->line)	       ?:
		       strcmp(left->function, right->function) ?:
								 strcmp(left->file, right->file);
}

static struct site copy_site(struct pool *pool, const struct site *site, const char *stack)
{
	struct site copy = *site;

	copy.file = pool_strdup(pool, site->file);
	copy.function = pool_strdup(pool, site->function);
	copy.stack = stack;
	return copy;
}

static struct known_site *site_named(struct site_book *book, const struct site *name)
{
	struct known_site **found = tfind(name, &book->by_name, compare_names), *known;

	if (found)
		return *found;
	known = pool_new(&book->pool, struct known_site);
	known->site = copy_site(&book->pool, name, "");
	must(tsearch(known, &book->by_name, compare_names));
	list_append(&book->pool, &book->sites, known);
	return known;
}

static void identify(struct site_book *book, const struct site_reading *reading, uint32_t id,
		     uint64_t most_bytes)
{
	struct known_stack *stack = &book->stacks[id];
	enum effort effort = most_bytes >= NAMED_BYTES ? EFFORT_ALL : EFFORT_USERS;
	struct site origin;

	if (!reading->symbols || !stack_is_native(reading->mirror, id))
		effort = EFFORT_MODULES;
	if (stack->site && stack->effort >= effort &&
	    (effort != EFFORT_MODULES || book->renamings == reading->mirror->header.renamings))
		return;
	origin = origin_of(reading->symbols, reading->mirror, id, effort);
	stack->site = site_named(book, &origin);
	if (!stack->text || strcmp(stack->text, origin.stack) != 0)
		stack->text = pool_strdup(&book->pool, origin.stack);
	stack->effort = effort;
}

static uint64_t age_at(const struct site_reading *reading, uint64_t birth_ns)
{
	return birth_ns && birth_ns < reading->now_ns ? reading->now_ns - birth_ns : 0;
}

static void add_mappings(struct site_book *book, const struct site_reading *reading)
{
	const struct mirror *mirror = reading->mirror;
	uint32_t count = mirror->header.stacks;

	book->stacks = must(reallocarray(book->stacks, count, sizeof(*book->stacks)));
	for (; book->stack_count < count; book->stack_count++)
		book->stacks[book->stack_count] = (struct known_stack){ 0 };
	for (struct known_stack *stack = book->stacks; stack < book->stacks + count; stack++)
		stack->mapped_bytes = stack->unmapped_bytes = stack->mappings =
			stack->oldest_mapping_ns = 0;

	for (uint32_t i = 0; i < mirror->header.mappings; i++) {
		const struct heap_mapping *mapping = &mirror->mappings[i];
		struct known_stack *stack = &book->stacks[mapping->stack];

		if (!mapping->touched)
			continue;
		stack->mapped_bytes += mapping->touched;
		if (mapping->torn_down)
			stack->unmapped_bytes += mapping->touched;
		stack->mappings++;
		stack->oldest_mapping_ns = MAX(stack->oldest_mapping_ns,
					       age_at(reading, mapping->birth_ns));
	}
}

static void add_figures(struct heap_site *sum, const struct site_reading *reading,
			const struct heap_figures *figures, const struct known_stack *stack)
{
	sum->bytes += figures->bytes + stack->mapped_bytes;
	sum->freed_bytes += figures->freed;
	sum->freed_old_bytes += figures->freed_old;
	sum->longest_life_ns = MAX(sum->longest_life_ns, figures->longest_life_ns);
	sum->oldest_ns = MAX(MAX(sum->oldest_ns, stack->oldest_mapping_ns),
			     age_at(reading, figures->oldest_birth_ns));
}

static void add_stack(struct site_book *book, const struct site_reading *reading, uint32_t id,
		      struct pool *pool)
{
	const struct mirror *mirror = reading->mirror;
	const struct heap_counters *counters = &mirror->counters[id];
	const struct heap_figures *figures = reading->before_teardown &&
							     counters->mark == mirror->header.mark ?
						     &counters->marked :
						     &counters->now;
	struct known_stack *stack = &book->stacks[id];
	uint64_t bytes = figures->bytes + stack->mapped_bytes;
	struct known_site *known;

	if (!bytes && !counters->peak && !stack->site)
		return;
	identify(book, reading, id, MAX(bytes, counters->peak));
	known = stack->site;
	if (!known->sum) {
		known->sum = pool_new(pool, struct heap_site);
		known->block_units = known->importing_bytes = known->heaviest_bytes = 0;
		known->small_units = known->small_bytes = 0;
		known->heaviest = id;
	}
	add_figures(known->sum, reading, figures, stack);
	known->sum->torn_down_bytes += stack->unmapped_bytes + figures->bytes -
				       MIN(figures->bytes, counters->now.bytes);
	known->peak = MAX(known->peak, counters->peak);
	known->block_units += figures->blocks + stack->mappings * HEAP_BLOCK_UNIT;
	known->small_units += figures->small_blocks;
	known->small_bytes += figures->small_bytes;
	if (mirror->traces[id].importing)
		known->importing_bytes += bytes;
	if (bytes > known->heaviest_bytes) {
		known->heaviest_bytes = bytes;
		known->heaviest = id;
	}
	if (bytes) {
		struct heap_stack *part = pool_new(pool, struct heap_stack);

		*part = (struct heap_stack){ stack->text, bytes };
		list_append(pool, &known->sum->stacks, part);
	}
}

static int compare_stack_texts(const void *a, const void *b)
{
	return strcmp(((const struct heap_stack *)a)->stack, ((const struct heap_stack *)b)->stack);
}

static int compare_stack_sizes(const void *a, const void *b)
{
	return compare_numbers(((const struct heap_stack *)b)->bytes,
			       ((const struct heap_stack *)a)->bytes);
}

/* Like stacks become one, and the small ones one without frames. The texts become @pool's. */
static void tidy_stacks(struct pool *pool, struct list *stacks)
{
	struct heap_stack *stack, *last = NULL;
	size_t kept = 0;

	list_sort(stacks, compare_stack_texts);
	list_for_each(stack, stacks) {
		if (last && !compare_stack_texts(last, stack))
			last->bytes += stack->bytes;
		else
			stacks->items[kept++] = last = stack;
	}
	stacks->count = kept;
	list_sort(stacks, compare_stack_sizes);
	for (; stacks->count > MOST_STACKS_OF_SITE; stacks->count--) {
		last = stacks->items[MOST_STACKS_OF_SITE - 1];
		stack = stacks->items[stacks->count - 1];
		*last = (struct heap_stack){ "", last->bytes + stack->bytes };
	}
	list_sort(stacks, compare_stack_sizes);
	list_for_each(stack, stacks)
		stack->stack = pool_strdup(pool, stack->stack);
}

/* An array is one block to its user, though a few small ones describe it. */
static uint64_t count_blocks(const struct known_site *known)
{
	uint64_t units = known->block_units;

	if (known->small_bytes < known->sum->bytes / 8 && known->small_units < units)
		units -= known->small_units;
	return (units + HEAP_BLOCK_UNIT - 1) / HEAP_BLOCK_UNIT;
}

static void finish_site(const struct site_book *book, const struct mirror *mirror,
			const struct known_site *known, struct pool *pool)
{
	struct heap_site *sum = known->sum;

	sum->site = copy_site(pool, &known->site,
			      pool_strdup(pool, book->stacks[known->heaviest].text));
	sum->native = stack_is_native(mirror, known->heaviest);
	sum->id = sum->native ? 0 : mirror->traces[known->heaviest].frames[0];
	sum->importing = known->importing_bytes > sum->bytes / 2;
	sum->blocks = count_blocks(known);
	sum->peak_bytes = known->peak;
	sum->allocated_bytes = sum->bytes + sum->freed_bytes;
	tidy_stacks(pool, &sum->stacks);
}

static int compare_site_sizes(const void *a, const void *b)
{
	const struct heap_site *left = a, *right = b;

	return compare_numbers(right->bytes, left->bytes)		    ?:
		       compare_numbers(right->peak_bytes, left->peak_bytes) ?:
		       compare_names(left, right);
}

void site_book_read(struct site_book *book, const struct site_reading *reading, struct pool *pool,
		    struct heap_process *process)
{
	struct known_site *known;

	add_mappings(book, reading);
	for (uint32_t id = 0; id < book->stack_count; id++)
		add_stack(book, reading, id, pool);
	book->renamings = reading->mirror->header.renamings;
	list_for_each(known, &book->sites) {
		if (!known->sum)
			continue;
		known->peak = MAX(known->peak, known->sum->bytes);
		if (known->sum->bytes || known->peak >= NOTABLE_PEAK_BYTES) {
			finish_site(book, reading->mirror, known, pool);
			list_append(pool, &process->sites, known->sum);
			process->bytes += known->sum->bytes;
		}
		known->sum = NULL;
	}
	list_sort(&process->sites, compare_site_sizes);
}

/* The first that the agent lists for a site keeps most of it. */
static json_object *keeper_of(json_object *published, uint32_t site)
{
	json_object *keepers = json_object_object_get(published, "keepers");
	size_t count = json_object_is_type(keepers, json_type_array) ?
			       json_object_array_length(keepers) :
			       0;

	for (size_t i = 0; i < count && i < 1024; i++)
		if (heap_json_number(json_object_array_get_idx(keepers, i), "site") == site)
			return json_object_array_get_idx(keepers, i);
	return NULL;
}

void site_book_add_keepers(struct site_book *book, json_object *published, uint64_t written_wall_ns,
			   struct pool *pool, struct heap_process *process)
{
	uint64_t now_ns = wall_clock_ns();
	struct heap_site *site;

	list_for_each(site, &process->sites) {
		struct known_site *known = site_named(book, &site->site);
		json_object *found = site->id ? keeper_of(published, site->id) : NULL;
		struct heap_keeper *keeper;

		if (found) {
			json_object_put(known->keeper);
			known->keeper = json_object_get(found);
			known->keeper_wall_ns = written_wall_ns;
		}
		keeper = heap_parse_keeper(pool, known->keeper);
		if (keeper && now_ns > known->keeper_wall_ns)
			keeper->age_ns = now_ns - known->keeper_wall_ns;
		site->keeper = keeper;
	}
}

void site_book_free(struct site_book *book)
{
	struct known_site *known;

	list_for_each(known, &book->sites)
		json_object_put(known->keeper);
	tdestroy(book->by_name, leave_to_pool);
	free(book->stacks);
	pool_free(&book->pool);
}
