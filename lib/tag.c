// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tag.h"

#include <linux/objarena.h>
#include <objarena.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "text.h"
#include "thread.h"

#define STACK_STEP 4

/* The fast path compares @serial, which never stands for another text. It is 0 for "". */
struct oa_tag {
	uint64_t serial;
	char text[OBJARENA_TAG_SIZE];
};

static _Atomic uint64_t last_serial;

const char *oa_current_tag(void)
{
	return oa_thread.nr_tags ? oa_thread.tags[oa_thread.nr_tags - 1].text : "";
}

static bool make_room(struct oa_thread *thread)
{
	struct oa_tag *tags;

	if (thread->nr_tags < thread->room_for_tags)
		return true;
	tags = reallocarray(thread->tags, thread->nr_tags + STACK_STEP, sizeof(*tags));
	if (!tags)
		return false;
	memset(tags + thread->nr_tags, 0, STACK_STEP * sizeof(*tags));
	thread->tags = tags;
	thread->room_for_tags += STACK_STEP;
	oa_thread_watch_exit();
	return true;
}

int objarena_push_tag(const char *tag)
{
	struct oa_thread *thread = &oa_thread;
	char fitted[OBJARENA_TAG_SIZE];
	struct oa_tag *top;

	if (!make_room(thread))
		return oa_fail_because(-ENOMEM, "cannot push a tag");
	top = &thread->tags[thread->nr_tags++];
	oa_copy_name(fitted, sizeof(fitted), tag);
	/* A loop that pushes and pops one tag keeps its number, and so stays on the fast path. */
	if (strcmp(top->text, fitted) != 0) {
		oa_copy_name(top->text, sizeof(top->text), fitted);
		top->serial = *fitted ? ++last_serial : 0;
	}
	thread->tag = top->serial;
	return 0;
}

int objarena_pop_tag(void)
{
	struct oa_thread *thread = &oa_thread;

	if (!thread->nr_tags)
		return oa_fail(
			-ENOENT,
			"cannot pop a tag: this thread has none (pair each pop with a push)");
	thread->tag = --thread->nr_tags ? thread->tags[thread->nr_tags - 1].serial : 0;
	return 0;
}
