// SPDX-License-Identifier: LGPL-2.1-or-later
#include "preload.h"

#include <string.h>

#define SEPARATORS ": "
#define NEW_LIBRARY OUR_LIBRARIES "-new.so"

bool tolerates_preload(enum obstacle obstacle, const char *entry)
{
	if (obstacle == OBSTACLE_MUSL)
		return strstr(entry, NAME_FOR_GLIBC);
	return obstacle == OBSTACLE_NONE || obstacle == OBSTACLE_STATIC ||
	       obstacle == OBSTACLE_SETUID || obstacle == OBSTACLE_CAPABILITIES;
}

size_t preload_size(const char *entry, const char *old)
{
	return sizeof(PRELOAD) + 2 * strlen(entry) + sizeof(":" NEW_LIBRARY ":") +
	       strlen(old ?: "");
}

const char *preload_find(const char *list, size_t *length)
{
	for (; *(list += strspn(list, SEPARATORS)); list += *length) {
		*length = strcspn(list, SEPARATORS);
		if (memmem(list, *length, OUR_LIBRARIES, strlen(OUR_LIBRARIES)))
			return list;
	}
	return NULL;
}

/* Each of the sampler's entries goes with one separator. Returns false if they were all there was. */
static bool copy_others(char *out, const char *old)
{
	const char *start = out, *ours;
	size_t length;

	for (; (ours = preload_find(old, &length)); old = ours + length + 1) {
		out = mempcpy(out, old, ours - old);
		if (!ours[length]) {
			*(out > start ? out - 1 : out) = '\0';
			return out > start;
		}
	}
	memcpy(out, old, strlen(old) + 1);
	return true;
}

void preload_add(char *out, const char *entry, const char *old, enum obstacle obstacle)
{
	const char *name = strrchr(entry, '/');

	out = stpcpy(stpcpy(out, PRELOAD), entry);
	if (name && !obstacle && old && strstr(old, "malloc"))
		out = stpcpy(mempcpy(stpcpy(out, ":"), entry, name - entry), NEW_LIBRARY);
	if (old && copy_others(out + 1, old))
		*out = ':';
}

bool preload_remove(char *out, const char *old)
{
	return old && copy_others(stpcpy(out, PRELOAD), old);
}
