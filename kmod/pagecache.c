// SPDX-License-Identifier: GPL-2.0
/* An arena's pages are the page cache of one inode, on a filesystem that nobody can mount. */

#include "pagecache.h"
#include "arena.h"

#include <linux/file.h>
#include <linux/module.h>
#include <linux/pseudo_fs.h>

#define OBJARENA_MAGIC 0x6f626a61

static struct vfsmount *mount;
static int mount_count;

static const struct address_space_operations address_space_operations = {
	.dirty_folio = noop_dirty_folio,
#ifdef CONFIG_MIGRATION
	.migrate_folio = filemap_migrate_folio,
#endif
};

/* The default would let ftruncate() destroy every page. */
static int refuse_setattr(struct mnt_idmap *idmap, struct dentry *dentry, struct iattr *attr)
{
	return -EPERM;
}

static const struct inode_operations inode_operations = {
	.setattr = refuse_setattr,
};

static int init_fs_context(struct fs_context *context)
{
	context->s_iflags |= SB_I_NOEXEC; /* khugepaged would replace executable folios */
	return init_pseudo(context, OBJARENA_MAGIC) ? 0 : -ENOMEM;
}

/* It is mounted only while there are arenas, and then keeps the module loaded. */
static struct file_system_type filesystem = {
	.owner = THIS_MODULE,
	.name = "objarena",
	.init_fs_context = init_fs_context,
	.kill_sb = kill_anon_super,
};

struct address_space *oa_pagecache_create(struct oa_arena *arena)
{
	int err = simple_pin_fs(&filesystem, &mount, &mount_count);
	struct inode *inode;

	if (err)
		return ERR_PTR(err);
	inode = alloc_anon_inode(mount->mnt_sb);
	if (IS_ERR(inode)) {
		simple_release_fs(&mount, &mount_count);
		return ERR_CAST(inode);
	}
	inode->i_mode = S_IFREG | 0600;
	inode->i_op = &inode_operations;
	inode->i_private = arena;
	inode->i_size = oa_bytes(arena->span);
	inode->i_mapping->a_ops = &address_space_operations;
	mapping_set_large_folios(inode->i_mapping);
	mapping_set_unevictable(inode->i_mapping);
	return inode->i_mapping;
}

void oa_pagecache_destroy(struct address_space *mapping)
{
	iput(mapping->host);
	simple_release_fs(&mount, &mount_count);
}

struct file *oa_pagecache_open(struct oa_arena *arena, const struct file_operations *operations)
{
	struct inode *inode = arena->mapping->host;
	struct file *file;

	ihold(inode);
	file = alloc_file_pseudo(inode, mount, "objarena", O_RDWR | O_LARGEFILE, operations);
	if (IS_ERR(file))
		iput(inode);
	else
		__module_get(operations->owner); /* which the last fput() drops */
	return file;
}

/*
 * Waits for every fault that may have read the ledger before now. A fault that comes later sees what
 * the caller has written there.
 */
void oa_pagecache_fence(struct address_space *mapping)
{
	filemap_invalidate_lock(mapping);
	filemap_invalidate_unlock(mapping);
}

/* Leaves the copies in private mappings alone. */
void oa_pagecache_unmap(struct address_space *mapping, pgoff_t start, pgoff_t end)
{
	unmap_mapping_range(mapping, oa_bytes(start), oa_bytes(end - start), false);
}

/* Takes those too. */
void oa_pagecache_unmap_all(struct address_space *mapping, pgoff_t start, pgoff_t end)
{
	unmap_mapping_range(mapping, oa_bytes(start), oa_bytes(end - start), true);
}

/* No folio may cross @start or @end. */
void oa_pagecache_remove(struct address_space *mapping, pgoff_t start, pgoff_t end)
{
	truncate_inode_pages_range(mapping, oa_bytes(start), oa_bytes(end) - 1);
}

/* Removes pages whose block is gone, with the private copies of them. */
void oa_pagecache_discard(struct address_space *mapping, pgoff_t start, pgoff_t end)
{
	if (start == end)
		return;
	oa_pagecache_unmap_all(mapping, start, end);
	oa_pagecache_remove(mapping, start, end);
}
