/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_PAGECACHE_H
#define OBJARENA_PAGECACHE_H

#include "base.h"

#include <linux/fs.h>

static inline struct oa_arena *oa_file_arena(const struct file *file)
{
	return file_inode(file)->i_private;
}

struct address_space *oa_pagecache_create(struct oa_arena *arena);
void oa_pagecache_destroy(struct address_space *mapping);
struct file *oa_pagecache_open(struct oa_arena *arena, const struct file_operations *operations);

void oa_pagecache_fence(struct address_space *mapping);
void oa_pagecache_unmap(struct address_space *mapping, pgoff_t start, pgoff_t end);
void oa_pagecache_unmap_all(struct address_space *mapping, pgoff_t start, pgoff_t end);
void oa_pagecache_remove(struct address_space *mapping, pgoff_t start, pgoff_t end);
void oa_pagecache_discard(struct address_space *mapping, pgoff_t start, pgoff_t end);

#endif
