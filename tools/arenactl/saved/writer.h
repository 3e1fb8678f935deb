/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a file of saved regions: begin; each region, and then its data in order; end. */
#ifndef ARENACTL_SAVED_WRITER_H
#define ARENACTL_SAVED_WRITER_H

#include <stdio.h>

#include "model/ledger.h"
#include "saved/format.h"

struct saved_writer {
	FILE *stream;
	int err; /* the first -errno, after which nothing is written */
	uint64_t offset, regions;
	char *payload;
	size_t length;
};

void saved_begin(struct saved_writer *writer, FILE *stream, const struct arena *arena,
		 uint64_t now_ns);
void saved_add_region(struct saved_writer *writer, const struct region *region);

/* @length is at most SAVED_DATA_SIZE. */
void saved_add_data(struct saved_writer *writer, uint64_t region, uint64_t position,
		    const void *bytes, size_t length);

/* Stands for the rest of a region's data, which could not be read. */
void saved_add_unread(struct saved_writer *writer, uint64_t region, const char *reason);

/* Returns writer->err. */
int saved_end(struct saved_writer *writer);

#endif
