/* SPDX-License-Identifier: GPL-2.0 */
/* Lists what is whole in a file of saved regions, and copies it out. */
#ifndef ARENACTL_SAVED_READER_H
#define ARENACTL_SAVED_READER_H

#include <stdio.h>

#include "model/ledger.h"
#include "saved/chunk.h"

enum saved_state {
	SAVED_WHOLE,
	SAVED_CUT, /* the file ends within it */
	SAVED_DAMAGED,
	SAVED_UNREAD, /* it could not be read from the arena */
};

struct saved_region {
	struct region region; /* with its site and owner, and nothing of its holds or pages */
	enum saved_state state;
	const char *reason; /* for SAVED_UNREAD */
	uint64_t data_offset; /* in the file */
	uint64_t whole_bytes; /* from its start */
};

struct saved_file {
	struct pool pool;
	struct chunk_source source;
	uint32_t version;

	const struct arena *arena; /* with its id, name and uid; NULL if that chunk is lost */
	uint64_t saved_at_ns;
	struct list regions;

	bool cut;
	uint64_t damaged_places, first_damage; /* a count, and an offset */
	int read_error; /* the first -errno of the disk, which counts as damage */
};

/*
 * Verifies the data of every region or, unless @only is 0, of that one: then no other is listed.
 * Damage is no error. Returns 0 or -errno, and needs saved_close() either way:
 *
 *	EMEDIUMTYPE	not a file of saved regions
 *	EPROTONOSUPPORT	of another version, or with a required chunk that is not known
 *	ESPIPE		not a regular file
 */
int saved_open(struct saved_file *file, const char *path, uint64_t only);
void saved_close(struct saved_file *file);

bool saved_is_intact(const struct saved_file *file);

/* Verifies a whole region again as it copies, and writes no byte that fails. Returns 0 or -errno. */
int saved_copy(const struct saved_file *file, const struct saved_region *saved, FILE *stream);

#endif
