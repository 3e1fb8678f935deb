/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sizes of slots: every 16 bytes up to 128, and then four to each doubling. */
#ifndef OA_SIZE_CLASS_H
#define OA_SIZE_CLASS_H

#include <stddef.h>
#include <stdint.h>

#define OA_SLOT_ALIGN 16
#define OA_NR_CLASSES 36

/* Or-ed into a class, this gives the last of its four, whose size is a power of two. */
#define OA_WIDEN 3

/* Every slab starts at a multiple of this, and is some multiple long. No page is smaller. */
#define OA_SLAB_UNIT 4096

/* Above this, a block has pages of its own. No larger size would fit in a slot's state. */
#define OA_SMALL_MAX 16383

extern const uint8_t oa_class_by_size[OA_SMALL_MAX / OA_SLOT_ALIGN + 2];
extern const uint16_t oa_slot_size_by_class[OA_NR_CLASSES];

static inline unsigned int oa_size_class(size_t size)
{
	return oa_class_by_size[(size + OA_SLOT_ALIGN - 1) / OA_SLOT_ALIGN];
}

/* The smallest class with slots that large and that aligned, or OA_NR_CLASSES. */
unsigned int oa_aligned_size_class(size_t size, size_t alignment);

/* The length of the shortest slab with a slot of @size_class. */
size_t oa_least_slab_length(unsigned int size_class);

/* A good length for the next slab of a bin whose slabs come to @bin_bytes. */
size_t oa_next_slab_length(unsigned int size_class, size_t bin_bytes);

#endif
