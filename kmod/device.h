/* SPDX-License-Identifier: GPL-2.0 */
#ifndef OBJARENA_DEVICE_H
#define OBJARENA_DEVICE_H

int oa_device_init(void);
void oa_device_exit(void);

#endif
