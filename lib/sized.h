/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public structs that start with their size, and so may differ from this library's. */
#ifndef OA_SIZED_H
#define OA_SIZED_H

#include <stdbool.h>
#include <stddef.h>

/* The size of the version of @type whose last field was @field. */
#define OA_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/*
 * @first_size is that of the struct's first version. Each returns 0, -EMSGSIZE or -E2BIG, and
 * records no sentence. @theirs may be NULL when reading, which gives the defaults.
 */
int oa_sized_read(void *ours, size_t our_size, const void *theirs, size_t first_size);
int oa_sized_write(void *theirs, const void *ours, size_t our_size, size_t first_size);

bool oa_sized_tail_is_zero(const void *theirs, size_t our_size);

#endif
