/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The unnamed file that an arena spills to. */
#ifndef OA_SPILL_FILE_H
#define OA_SPILL_FILE_H

#include <stddef.h>

#define OA_DEFAULT_SPILL_DIR "/var/tmp"

/* Returns a close-on-exec descriptor, to hand to the module and then close, or -errno. */
int oa_spill_file_open(const char *directory);

/*
 * Words why @directory cannot take a spill file, and what to do. @error is the positive errno of
 * oa_spill_file_open(), or of the module's refusal of the file. Returns @out, which reads like:
 *
 *	cannot spill to '/dev/shm': it is on tmpfs, so spilling would free no memory (choose ...)
 */
char *oa_spill_file_explain(char *out, size_t size, const char *directory, int error);

#endif
