/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives each distinct string of bytes a small number, for the life of the process. */
#ifndef OA_INTERN_H
#define OA_INTERN_H

#include <stddef.h>
#include <stdint.h>

/* Returns the id, counting from 1, or 0 for want of memory. Takes the lock only for a new one. */
uint32_t oa_intern(const void *bytes, size_t length);

/* The bytes of @id, which are aligned like an integer and never move; or NULL. */
const void *oa_interned(uint32_t id);

#endif
