// SPDX-License-Identifier: LGPL-2.1-or-later
#include "size_class.h"

#include <unistd.h>

/* A bin grows by a quarter at a time, so that its unused end stays small beside the whole. */
#define GROWTH_DIVISOR 4

/* A slab is lengthened until no more than this part of it is too short for a slot. */
#define WASTE_DIVISOR 8

/* Beyond this, dividing by a slot's reciprocal would not be exact. */
#define LONGEST_SLAB (64 << 10)

const uint16_t oa_slot_size_by_class[OA_NR_CLASSES] = {
	16,   32,   48,	  64,	80,   96,   112,  128,	160,   192,   224,   256,
	320,  384,  448,  512,	640,  768,  896,  1024, 1280,  1536,  1792,  2048,
	2560, 3072, 3584, 4096, 5120, 6144, 7168, 8192, 10240, 12288, 14336, 16384,
};

/* By size, in units of OA_SLOT_ALIGN. A table, since computing it would branch on the size. */
__extension__ const uint8_t oa_class_by_size[] = {
	[0 ... 1] = 0,
	[2] = 1,
	[3] = 2,
	[4] = 3,
	[5] = 4,
	[6] = 5,
	[7] = 6,
	[8] = 7,
	[9 ... 10] = 8,
	[11 ... 12] = 9,
	[13 ... 14] = 10,
	[15 ... 16] = 11,
	[17 ... 20] = 12,
	[21 ... 24] = 13,
	[25 ... 28] = 14,
	[29 ... 32] = 15,
	[33 ... 40] = 16,
	[41 ... 48] = 17,
	[49 ... 56] = 18,
	[57 ... 64] = 19,
	[65 ... 80] = 20,
	[81 ... 96] = 21,
	[97 ... 112] = 22,
	[113 ... 128] = 23,
	[129 ... 160] = 24,
	[161 ... 192] = 25,
	[193 ... 224] = 26,
	[225 ... 256] = 27,
	[257 ... 320] = 28,
	[321 ... 384] = 29,
	[385 ... 448] = 30,
	[449 ... 512] = 31,
	[513 ... 640] = 32,
	[641 ... 768] = 33,
	[769 ... 896] = 34,
	[897 ... 1024] = 35,
};

unsigned int oa_aligned_size_class(size_t size, size_t alignment)
{
	unsigned int size_class;

	if (size > OA_SMALL_MAX || alignment > OA_SLAB_UNIT)
		return OA_NR_CLASSES;
	size_class = oa_size_class(size);
	while (alignment && oa_slot_size_by_class[size_class] % alignment)
		size_class++;
	return size_class;
}

static size_t round_up_to_pages(size_t length)
{
	size_t page = (size_t)getpagesize();

	return (length + page - 1) / page * page;
}

size_t oa_least_slab_length(unsigned int size_class)
{
	return round_up_to_pages(oa_slot_size_by_class[size_class]);
}

size_t oa_next_slab_length(unsigned int size_class, size_t bin_bytes)
{
	size_t slot_size = oa_slot_size_by_class[size_class];
	size_t wanted = bin_bytes / GROWTH_DIVISOR;
	size_t length = round_up_to_pages(wanted > slot_size ? wanted : slot_size);

	while (length < LONGEST_SLAB && length % slot_size > length / WASTE_DIVISOR)
		length = round_up_to_pages(length + 1);
	if (length > LONGEST_SLAB)
		length = LONGEST_SLAB;
	return round_up_to_pages(length - length % slot_size);
}
