/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each thread's stack of tags. Nothing else in the process keeps a tag but the sites that have it. */
#ifndef OA_TAG_H
#define OA_TAG_H

/* The calling thread's innermost tag, or "". */
const char *oa_current_tag(void);

#endif
