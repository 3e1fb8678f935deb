/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_FAULT_H
#define OBJARENA_FAULT_H

#include "base.h"

int oa_mmap(struct file *file, struct vm_area_struct *vma);

#endif
