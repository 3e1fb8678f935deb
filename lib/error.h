/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sentences of objarena_last_error(). Escape users' text before passing it here. */
#ifndef OA_ERROR_H
#define OA_ERROR_H

#include <errno.h>
#include <stddef.h>

#define OA_ERROR_SIZE 8192

/* Records the sentence as the thread's last failure, and returns @err, which is -errno. */
__attribute__((cold, format(printf, 2, 3))) int oa_fail(int err, const char *format, ...);

/* The same, with "cannot ..." as the format. Adds what @err means for any call, and its remedy. */
__attribute__((cold, format(printf, 2, 3))) int oa_fail_because(int err, const char *format, ...);

/* How a call with a pointer result fails. */
static inline void *oa_null(int err)
{
	errno = -err;
	return NULL;
}

#endif
