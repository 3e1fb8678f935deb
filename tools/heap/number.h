/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef HEAP_NUMBER_H
#define HEAP_NUMBER_H

/* Writes it in decimal, and returns the end. snprintf() would take some KiB of a small stack. */
static inline char *append_number(char *end, unsigned int number)
{
	unsigned int unit = 1;

	while (number / unit >= 10)
		unit *= 10;
	for (; unit; unit /= 10)
		*end++ = (char)('0' + number / unit % 10);
	return end;
}

#endif
