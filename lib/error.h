/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sentences of objarena_last_error(). Escape users' text before passing it here. */
#ifndef OA_ERROR_H
#define OA_ERROR_H

#include <errno.h>
#include <stddef.h>

#define OA_ERROR_SIZE 8192

/* Records the thread's last failure. Adds the meaning and remedy of @cause, unless that is 0. */
__attribute__((cold, format(printf, 2, 3))) void oa_record_failure(int cause, const char *format,
								   ...);

/* A macro, so that compilers and analysers see that the result is @err. */
#define OA_FAIL(err, explained, ...)                                     \
	({                                                               \
		int err_ = (err);                                        \
		oa_record_failure((explained) ? -err_ : 0, __VA_ARGS__); \
		err_;                                                    \
	})

/* Records a formatted sentence, and returns @err, which is -errno. */
#define oa_fail(err, ...) OA_FAIL(err, 0, __VA_ARGS__)

/* The same, with "cannot ..." as the format. Adds what @err means for any call, and its remedy. */
#define oa_fail_because(err, ...) OA_FAIL(err, 1, __VA_ARGS__)

/* How a call with a pointer result fails. */
static inline void *oa_null(int err)
{
	errno = -err;
	return NULL;
}

#endif
