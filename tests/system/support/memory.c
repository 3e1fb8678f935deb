// SPDX-License-Identifier: GPL-2.0
#include "memory.h"

#include <sys/uio.h>

#include "system.h"

size_t bytes_in_core(const void *start, size_t size)
{
	size_t pages = (size + PAGE - 1) / PAGE, bytes = 0;
	unsigned char *present = malloc(pages);

	SYS(mincore((void *)start, size, present));
	for (size_t i = 0; i < pages; i++)
		bytes += present[i] & 1 ? PAGE : 0;
	free(present);
	return bytes;
}

int make_busy(const void *start, size_t size)
{
	struct iovec range = { (void *)start, size };
	int ends[2];

	SYS(pipe2(ends, O_CLOEXEC));
	ck_assert_int_eq(vmsplice(ends[1], &range, 1, SPLICE_F_NONBLOCK), size);
	close(ends[1]);
	return ends[0];
}
