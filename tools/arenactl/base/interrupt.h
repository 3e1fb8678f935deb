/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ARENACTL_BASE_INTERRUPT_H
#define ARENACTL_BASE_INTERRUPT_H

#include <stdbool.h>

/* From now on the first SIGINT or SIGTERM only asks the command to stop; a second one kills. */
void catch_interrupts(void);
bool interrupted(void);

#endif
