// SPDX-License-Identifier: GPL-2.0
/* Sites and their tags, each stored once in an arena for as long as anything refers to it. */

#include "site.h"
#include "arena.h"

#define to_site(rb) rb_entry(rb, struct oa_site, node)
#define to_tag(rb) rb_entry(rb, struct oa_tag, node)

static int compare_tag(const void *name, const struct rb_node *node)
{
	return strcmp(name, to_tag(node)->name);
}

static bool tag_less(struct rb_node *a, const struct rb_node *b)
{
	return compare_tag(to_tag(a)->name, b) < 0;
}

static struct oa_tag *new_tag(struct oa_arena *arena, const char *name)
{
	struct oa_tag *tag = kzalloc(sizeof(*tag), OA_GFP);
	int err = tag ? oa_account_take(&arena->account, OA_TEXT_BYTES, sizeof(tag->name)) :
			-ENOMEM;

	if (err) {
		kfree(tag);
		return ERR_PTR(err);
	}
	strscpy(tag->name, name, sizeof(tag->name));
	rb_add(&tag->node, &arena->tags, tag_less);
	return tag;
}

struct oa_tag *oa_tag_get(struct oa_arena *arena, const char *name)
{
	struct rb_node *node = rb_find(name, &arena->tags, compare_tag);
	struct oa_tag *tag = node ? to_tag(node) : new_tag(arena, name);

	if (!IS_ERR(tag))
		tag->refs++;
	return tag;
}

void oa_tag_put(struct oa_arena *arena, struct oa_tag *tag)
{
	if (!tag || --tag->refs)
		return;
	rb_erase(&tag->node, &arena->tags);
	oa_account_give(&arena->account, OA_TEXT_BYTES, sizeof(tag->name));
	kfree(tag);
}

void oa_tag_set_quota(struct oa_arena *arena, struct oa_tag *tag, unsigned long quota)
{
	bool had_quota = tag->quota;

	tag->quota = quota;
	if (quota)
		tag->refs++;
	if (had_quota)
		oa_tag_put(arena, tag);
}

void oa_tags_clear_quotas(struct oa_arena *arena)
{
	struct rb_node *node, *next;

	for (node = rb_first(&arena->tags); node; node = next) {
		next = rb_next(node);
		oa_tag_set_quota(arena, to_tag(node), 0);
	}
}

static int compare_places(const struct oa_site *a, const struct oa_site *b)
{
	int order = oa_compare(a->line, b->line) ?: strcmp(oa_site_tag(a), oa_site_tag(b));

	order = order ?: strcmp(a->file, b->file);
	return order ?: strcmp(a->function, b->function);
}

static int compare_sites(struct rb_node *new, const struct rb_node *old)
{
	const struct oa_site *a = to_site(new), *b = to_site(old);
	int order = compare_places(a, b) ?: oa_compare(a->flags, b->flags);

	return order ?: strcmp(a->stack, b->stack);
}

/* 0 if @neighbour is not of the same place. */
static u32 place_of(const struct oa_site *site, struct rb_node *neighbour)
{
	return neighbour && !compare_places(site, to_site(neighbour)) ? to_site(neighbour)->place :
									0;
}

/* 0 if @site, which is in the tree, is alone in its place. */
static u32 shared_place(const struct oa_site *site)
{
	return place_of(site, rb_prev(&site->node)) ?: place_of(site, rb_next(&site->node));
}

/* Ids go round, so that one comes again only after all the others. */
static int take_id(struct oa_arena *arena, struct oa_site *site)
{
	int id = ida_alloc_min(&arena->site_ids, arena->last_site_id + 1, OA_GFP);

	if (id == -ENOSPC)
		id = ida_alloc_min(&arena->site_ids, 1, OA_GFP);
	if (id < 0)
		return id;
	arena->last_site_id = id;
	site->id = id;
	site->place = shared_place(site) ?: id;
	return 0;
}

/* A place has the id of its first site, and keeps it until its last has gone. */
static void give_id(struct oa_arena *arena, const struct oa_site *site)
{
	if (site->id != site->place)
		ida_free(&arena->site_ids, site->id);
	if (!shared_place(site))
		ida_free(&arena->site_ids, site->place);
}

static const char *append_text(char **end, const char *text)
{
	size_t size = strlen(text) + 1;

	*end += size;
	return memcpy(*end - size, text, size);
}

static size_t text_size(const char *file, const char *function, const char *stack)
{
	return strlen(file) + strlen(function) + strlen(stack) + 3;
}

static struct oa_site *new_site(struct oa_arena *arena, const struct objarena_ioc_site *text,
				const char *stack)
{
	size_t size = text_size(text->file, text->function, stack);
	struct oa_site *site = kzalloc(struct_size(site, text, size), OA_GFP);
	struct oa_tag *tag;
	char *end;

	if (!site)
		return ERR_PTR(-ENOMEM);
	tag = text->tag[0] ? oa_tag_get(arena, text->tag) : NULL;
	if (IS_ERR(tag)) {
		kfree(site);
		return ERR_CAST(tag);
	}
	site->tag = tag;
	end = site->text;
	site->file = append_text(&end, text->file);
	site->function = append_text(&end, text->function);
	site->stack = append_text(&end, stack);
	site->line = text->line;
	site->flags = text->flags;
	INIT_LIST_HEAD(&site->holdings);
	return site;
}

static void free_site(struct oa_arena *arena, struct oa_site *site)
{
	oa_tag_put(arena, site->tag);
	kfree(site);
}

static int count_site(struct oa_account *account, const struct oa_site *site)
{
	int err = oa_account_take(account, OA_SITES, 1);

	if (err)
		return err;
	err = oa_account_take(account, OA_TEXT_BYTES,
			      text_size(site->file, site->function, site->stack));
	if (err)
		oa_account_give(account, OA_SITES, 1);
	return err;
}

static void uncount_site(struct oa_account *account, const struct oa_site *site)
{
	oa_account_give(account, OA_SITES, 1);
	oa_account_give(account, OA_TEXT_BYTES, text_size(site->file, site->function, site->stack));
}

struct oa_site *oa_site_intern(struct oa_arena *arena, const struct objarena_ioc_site *text,
			       const char *stack)
{
	struct oa_site *site = new_site(arena, text, stack);
	struct rb_node *known;
	int err;

	lockdep_assert_held(&arena->lock);
	if (IS_ERR(site))
		return site;
	known = rb_find_add(&site->node, &arena->sites, compare_sites);
	if (known) {
		free_site(arena, site);
		return oa_site_get(to_site(known));
	}

	err = count_site(&arena->account, site);
	if (err)
		goto erase;
	err = take_id(arena, site);
	if (err)
		goto uncount;
	site->refs = 1;
	return site;

uncount:
	uncount_site(&arena->account, site);
erase:
	rb_erase(&site->node, &arena->sites);
	free_site(arena, site);
	return ERR_PTR(err);
}

void oa_site_put(struct oa_arena *arena, struct oa_site *site)
{
	lockdep_assert_held(&arena->lock);
	if (!site || --site->refs)
		return;
	give_id(arena, site);
	rb_erase(&site->node, &arena->sites);
	uncount_site(&arena->account, site);
	free_site(arena, site);
}
