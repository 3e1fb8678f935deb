// SPDX-License-Identifier: LGPL-2.1-or-later
#include "sized.h"

#include <errno.h>
#include <string.h>

bool oa_sized_tail_is_zero(const void *theirs, size_t our_size)
{
	for (size_t i = our_size; i < *(const size_t *)theirs; i++)
		if (((const char *)theirs)[i])
			return false;
	return true;
}

int oa_sized_read(void *ours, size_t our_size, const void *theirs, size_t first_size)
{
	size_t their_size;

	memset(ours, 0, our_size);
	if (!theirs)
		return 0;
	their_size = *(const size_t *)theirs;
	if (their_size < first_size)
		return -EMSGSIZE;
	if (!oa_sized_tail_is_zero(theirs, our_size))
		return -E2BIG;
	memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
	return 0;
}

int oa_sized_write(void *theirs, const void *ours, size_t our_size, size_t first_size)
{
	size_t their_size = *(size_t *)theirs;

	if (their_size < first_size)
		return -EMSGSIZE;
	memset(theirs, 0, their_size);
	memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
	*(size_t *)theirs = their_size;
	return 0;
}
