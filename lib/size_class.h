/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sizes of slots: every 16 bytes up to 128, and then four to each doubling. */
#ifndef OA_SIZE_CLASS_H
#define OA_SIZE_CLASS_H

#include <stddef.h>
#include <stdint.h>

#define OA_SLOT_ALIGN 16
#define OA_NR_CLASSES 35

/* Above this, a block has pages of its own. The next class would not fit in a slot's state. */
#define OA_SMALL_MAX 14336

extern const uint8_t oa_class_by_size[OA_SMALL_MAX / OA_SLOT_ALIGN + 1];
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
