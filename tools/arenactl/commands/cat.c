// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/new_file.h"
#include "print/bytes.h"
#include "print/describe.h"
#include "print/text.h"
#include "resolve.h"
#include "saved/writer.h"
#include "values.h"

struct reading {
	const struct arena *arena;
	const struct region *region;
	uint64_t position;
	char *buffer; /* SAVED_DATA_SIZE bytes */
};

struct tally {
	uint64_t regions, bytes, unread;
};

/* Returns the length of the next piece, 0 at the region's end, or -errno. */
static ssize_t read_piece(struct reading *reading)
{
	size_t wanted = MIN(reading->region->bytes - reading->position, SAVED_DATA_SIZE);
	ssize_t length = 0;

	if (wanted)
		length = device_read(reading->arena->id, reading->region, reading->position,
				     reading->buffer, wanted);
	if (length > 0)
		reading->position += length;
	return length;
}

/* Returns the reason. */
static const char *complain_of_reading(const struct reading *reading, ssize_t err)
{
	const char *reason = strerror((int)-err);

	if (err == -ESTALE)
		reason = "it was released meanwhile";
	else if (err == -EBADMSG)
		reason = "its spilled copy fails its checksum";
	complain("cannot read region %s, made at %s, past byte %s: %s",
		 number_text(reading->region->id), describe_place(reading->region->site, SIZE_MAX),
		 number_text(reading->position), reason);
	return reason;
}

/* A failure to write is left for main() to report. */
static enum status write_region(FILE *stream, void *context)
{
	struct reading *reading = context;
	ssize_t length;

	while ((length = read_piece(reading)) > 0)
		if (fwrite(reading->buffer, 1, length, stream) != (size_t)length)
			return STATUS_FAILED;
	if (!length)
		return STATUS_DONE;
	complain_of_reading(reading, length);
	return reading->position ? STATUS_IN_PART : STATUS_FAILED;
}

static void save_region(struct saved_writer *writer, struct reading *reading, struct tally *tally)
{
	const struct region *region = reading->region;
	ssize_t length = 0;

	saved_add_region(writer, region);
	while (!writer->err && !interrupted() && (length = read_piece(reading)) > 0)
		saved_add_data(writer, region->id, reading->position - length, reading->buffer,
			       length);
	if (length < 0) {
		saved_add_unread(writer, region->id, complain_of_reading(reading, length));
		tally->unread++;
	} else {
		tally->regions++;
		tally->bytes += region->bytes;
	}
}

static int save_regions(FILE *stream, struct reading *reading, const struct list *regions,
			struct optional goal, struct tally *tally)
{
	const struct region *region;
	struct saved_writer writer;

	saved_begin(&writer, stream, reading->arena, wall_clock_ns());
	list_for_each(region, regions) {
		if (writer.err || interrupted() || (goal.given && tally->bytes >= goal.value))
			break;
		reading->region = region;
		reading->position = 0;
		save_region(&writer, reading, tally);
	}
	return saved_end(&writer) ?: interrupted() ? -EINTR : 0;
}

/* An earlier file may have the very regions that this one lacks. */
static int commit(struct new_file *file, const struct tally *tally)
{
	int err = new_file_commit(file, !tally->unread);

	if (err != -EEXIST)
		return err;
	file->path = textf("%s.partial", file->path);
	return new_file_commit(file, false);
}

static enum status save(const struct arguments *arguments, struct reading *reading,
			const struct list *regions)
{
	struct tally tally = { 0 };
	struct new_file file;
	int err;

	if (!regions->count)
		return fail("cannot save to '%s': no region matches", escaped(arguments->output));
	catch_interrupts();
	err = new_file_open(&file, arguments->output);
	err = err ?: save_regions(file.stream, reading, regions, arguments->selector.bytes, &tally);
	if (!err && tally.regions)
		err = commit(&file, &tally);
	new_file_discard(&file);
	if (err || !tally.regions)
		return fail("cannot save to '%s': %s", escaped(file.path),
			    err == -EINTR ? "interrupted" :
			    err		  ? new_file_error(err) :
					    "no region could be read");

	printf("%s: saved %s, %s, to %s\n", describe_arena(reading->arena),
	       counted(tally.regions, "region"), size_text(tally.bytes), escaped(file.path));
	return tally.unread ? STATUS_IN_PART : STATUS_DONE;
}

static enum status run_cat(const struct arguments *arguments)
{
	struct reading reading = { .buffer = pool_alloc(arguments->pool, SAVED_DATA_SIZE) };
	struct selector selector = arguments->selector;
	const char *region = arguments->operands[1];
	struct list regions;
	enum status status;

	if (region && selector_is_given(&selector))
		return bad_usage(arguments, "give either a REGION or selectors");
	if (!region && !(arguments->output && selector_is_given(&selector)))
		return bad_usage(arguments,
				 "give a REGION, or --output with a selector such as --all");
	if (region && read_region_operand(region, &selector.region))
		return STATUS_USAGE;
	status =
		resolve_regions(arguments->pool, arguments->operands[0], &selector, false, &reading.arena, &regions) ?:
			device_open();
	if (status)
		return status;

	if (arguments->output)
		return save(arguments, &reading, &regions);
	reading.region = regions.items[0];
	return print_bytes(reading.region->bytes, write_region, &reading);
}

static const struct flag flags[] = {
	{ "output", &file_value, FIELD(output), "save the regions there, with their sites" },
	{ 0 },
};

const struct command cat_command = {
	.name = "cat",
	.synopsis = "ARENA REGION | ARENA --output FILE SELECTOR...",
	.summary = "read a region, or save regions to a file, without restoring them",
	.description =
		"Writes one region's bytes to standard output, or saves the selected regions for\n"
		"'arenactl inspect'. What is spilled stays spilled, and what is idle stays idle.",
	.least_operands = 1,
	.most_operands = 2,
	.flags = flags,
	.takes_selectors = true,
	.run = run_cat,
};
