/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_IOCTL_H
#define OBJARENA_IOCTL_H

#include "base.h"

#include <linux/fs.h>

extern const struct file_operations oa_client_operations;

int oa_copy_argument(void *argument, size_t size, u32 allowed_flags, const void __user *from);

#endif
