/* SPDX-License-Identifier: GPL-2.0 */
/* One end of a two-way, zero-copy link between the two processes. */
#ifndef BENCH_TRANSPORT_H
#define BENCH_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>

struct transport {
	void (*connect)(bool first_process);
	void *(*alloc)(size_t size);
	void (*send)(void *data);
	const void *(*receive)(void); /* sleeps until there is a message */
	void (*release)(const void *data);
	void (*disconnect)(void);
};

#endif
