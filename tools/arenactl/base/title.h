/* SPDX-License-Identifier: GPL-2.0 */
/* The command line that ps shows, and that `pkill -f` matches. */
#ifndef ARENACTL_BASE_TITLE_H
#define ARENACTL_BASE_TITLE_H

/* For main(): moves the arguments out of the title's way. */
void title_prepare(int argc, char **argv);

/* It is cut to the length of the first command line. */
void title_set(const char *title);

#endif
