// SPDX-License-Identifier: GPL-2.0
#include "model/address.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool read_decimal(const char *text, uint64_t *number)
{
	if (!*text || text[strspn(text, "0123456789")])
		return false;
	errno = 0;
	*number = strtoull(text, NULL, 10);
	return !errno;
}

bool read_arena_id(const char *text, uint64_t *id)
{
	return !strncmp(text, ID_PREFIX, strlen(ID_PREFIX)) &&
	       read_decimal(text + strlen(ID_PREFIX), id);
}

static bool read_user(const char *text, size_t length, uint32_t *uid)
{
	char *name = must(strndup(text, length));
	const struct passwd *user = getpwnam(name);
	uint64_t number = 0;
	bool known = user || (read_decimal(name, &number) && number < UINT32_MAX);

	*uid = user ? user->pw_uid : number;
	free(name);
	return known;
}

const char *read_address(const char *text, struct address *address)
{
	const char *slash = strchr(text, '/');

	*address = (struct address){ .uid = geteuid() };
	if (read_arena_id(text, &address->id))
		return NULL;

	address->name = slash ? slash + 1 : text;
	if (!*address->name || strchr(address->name, '/') || slash == text)
		return "expected NAME, USER/NAME or id:N, where NAME has no '/'";
	if (strlen(address->name) >= OBJARENA_NAME_SIZE)
		return "a name has at most 63 bytes";
	if (slash && !read_user(text, slash - text, &address->uid))
		return "there is no such user (give a user's name or uid before the '/')";
	if (!read_decimal(text, &address->id))
		address->id = 0;
	return NULL;
}

const struct arena *match_address(const struct address *address, const struct list *arenas)
{
	const struct arena *arena, *by_id = NULL;

	list_for_each(arena, arenas) {
		if (address->name && !arena->unnamed && !arena->foreign &&
		    arena->uid == address->uid && !strcmp(arena->name, address->name))
			return arena;
		if (arena->id == address->id)
			by_id = arena;
	}
	return by_id;
}
