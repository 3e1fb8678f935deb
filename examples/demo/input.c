// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "train.h"

struct input input_open(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct stat status;
	void *bytes;

	if (fd < 0 || fstat(fd, &status))
		err(1, "cannot read '%s'", path);
	bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		err(1, "cannot map '%s'", path);
	close(fd);
	return (struct input){ bytes, status.st_size };
}

/* Where the batch's data comes from at @position, and for how many bytes in a row. */
static const char *source(const struct input *input, const struct batch *batch, size_t position,
			  size_t *length)
{
	size_t offset = (batch->number * BATCH_DATA_SIZE + position) % input->size;

	*length = MIN(BATCH_DATA_SIZE - position, input->size - offset);
	return input->bytes + offset;
}

void input_fill(const struct input *input, struct batch *batch, uint64_t number)
{
	batch->number = number;
	for (size_t position = 0, length; position < BATCH_DATA_SIZE; position += length) {
		const char *bytes = source(input, batch, position, &length);

		memcpy(batch->data + position, bytes, length);
	}
}

bool input_matches(const struct input *input, const struct batch *batch)
{
	for (size_t position = 0, length; position < BATCH_DATA_SIZE; position += length) {
		const char *bytes = source(input, batch, position, &length);

		if (memcmp(batch->data + position, bytes, length))
			return false;
	}
	return true;
}
