/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the library keeps for each thread. */
#ifndef OA_THREAD_H
#define OA_THREAD_H

#include <stdbool.h>
#include <stdint.h>

struct oa_entry;
struct oa_heap;
struct oa_tag;

/* Keep this small: when the library is loaded by dlopen(), it must fit glibc's spare static TLS. */
struct oa_thread {
	struct oa_heap *heap; /* the one used last, or oa_no_heap */
	struct oa_heap *heaps; /* one for each arena whose small blocks it has used */
	uint64_t tag; /* the serial number of the innermost tag, or 0 */
	struct oa_tag *tags; /* a stack */
	uint32_t nr_tags, room_for_tags;
	struct oa_entry *site; /* the one resolved last, of which the thread has a use */
	char *last_error;
};

extern __thread struct oa_thread oa_thread;

/* Has what the fields point to freed when the calling thread exits. False if it cannot. */
bool oa_thread_watch_exit(void);

#endif
