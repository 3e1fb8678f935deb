// SPDX-License-Identifier: GPL-2.0
#include "heap/surplus.h"

#include <sys/param.h>

#include "base/kernel_file.h"
#include "print/text.h"

void surplus_measure(struct surplus *surplus, struct pool *pool, const struct heap_header *header)
{
	const char *status = read_kernel_file(pool, textf("/proc/%u/status", header->pid));

	surplus->resident = find_usage(status, "RssAnon:");
	if (header->forked && !surplus->inherited)
		surplus->inherited = surplus->resident;
}

/* An allocator rounds sizes up and keeps what was freed, so each site counts by its peak, and more. */
void surplus_compare(struct surplus *surplus, const struct heap_process *process)
{
	const struct heap_site *site;
	uint64_t peaks = 0;
	bool exceeds;

	if (!surplus->resident)
		return;
	list_for_each(site, &process->sites)
		peaks += site->peak_bytes;
	surplus->explained = MAX(surplus->explained, peaks + peaks / 2);
	exceeds = surplus->resident > surplus->inherited + surplus->explained + LEAST_SURPLUS_BYTES;

	/* The two figures are not of one instant, so it takes two readings in a row. */
	surplus->found |= exceeds && surplus->suspected;
	surplus->suspected = exceeds;
	surplus->resident = 0;
}
