/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_OOM_H
#define OBJARENA_OOM_H

void oa_oom_flush(void);

int oa_oom_init(void);
void oa_oom_exit(void);

#endif
