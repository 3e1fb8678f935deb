/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef HEAP_EXEC_H
#define HEAP_EXEC_H

/* Does beforehand what the child of a vfork() may not, and hides the sampler's variables. */
void exec_prepare(char **argv);

/* The path by which the sampler was preloaded. */
const char *exec_library_path(void);

#endif
