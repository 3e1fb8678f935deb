// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/new_file.h"
#include "print/bytes.h"
#include "print/reports.h"
#include "print/text.h"
#include "saved/reader.h"
#include "values.h"

struct extraction {
	const struct saved_file *file;
	const struct saved_region *saved;
};

static const char *open_error(const struct saved_file *file, int err)
{
	switch (err) {
	case -EMEDIUMTYPE:
		return "it is not a file of saved regions ('arenactl cat --output' writes those)";
	case -EPROTONOSUPPORT:
		return textf("its format (version %u) needs a newer arenactl", file->version);
	case -ESPIPE:
		return "it is not a regular file (copy it to one)";
	default:
		return strerror(-err);
	}
}

static const char *copy_error(int err)
{
	return err == -EBADMSG || err == -ENODATA ? "the file changed while it was read" :
						    new_file_error(err);
}

static void complain_of_damage(const struct saved_file *file, const char *path)
{
	if (file->damaged_places)
		complain("'%s' is damaged in %s, first at byte %s: %s", escaped(path),
			 counted(file->damaged_places, "place"), number_text(file->first_damage),
			 file->read_error ? strerror(-file->read_error) :
					    "only regions listed as whole can be extracted");
	if (file->cut)
		complain("'%s' is cut short at byte %s: the regions after that are missing",
			 escaped(path), number_text(file->source.size));
}

static enum status write_region(FILE *stream, void *context)
{
	const struct extraction *extraction = context;
	int err = saved_copy(extraction->file, extraction->saved, stream);

	if (err && !ferror(stream))
		complain("cannot extract the region: %s", copy_error(err));
	return err ? STATUS_FAILED : STATUS_DONE;
}

static enum status print_one(const struct saved_file *file, const char *path, uint64_t id)
{
	struct extraction extraction = { .file = file };

	if (file->regions.count)
		extraction.saved = file->regions.items[0];
	if (extraction.saved && extraction.saved->state == SAVED_WHOLE)
		return print_bytes(extraction.saved->region.bytes, write_region, &extraction);
	complain_of_damage(file, path);
	return fail(
		"cannot extract region %s: it is not %sin '%s' ('arenactl inspect' lists what is)",
		number_text(id), extraction.saved ? "whole " : "", escaped(path));
}

/* The name has only the id: the rest of what a file says is text, and never a path. */
static enum status extract(const struct saved_file *file, const struct saved_region *saved,
			   const char *directory)
{
	const char *path = textf("%s/region-%s.bin", directory, number_text(saved->region.id));
	struct new_file out;
	int err = new_file_open(&out, path);

	err = err ?: saved_copy(file, saved, out.stream) ?: new_file_commit(&out, false);
	new_file_discard(&out);
	return err ? fail("cannot extract to '%s': %s", escaped(path), copy_error(err)) :
		     STATUS_DONE;
}

static enum status list_and_extract(const struct arguments *arguments,
				    const struct saved_file *file)
{
	struct screen screen = unlimited_screen_of(stdout);
	const char *directory = arguments->extract;
	const struct saved_region *saved;
	size_t usable = 0;

	if (directory && mkdir(directory, 0700) && errno != EEXIST)
		return fail("cannot make the directory '%s': %s", escaped(directory),
			    strerror(errno));
	if (arguments->json)
		print_saved_json(stdout, file);
	else
		print_saved(&screen, file);
	complain_of_damage(file, arguments->operands[0]);

	list_for_each(saved, &file->regions)
		if (saved->state == SAVED_WHOLE)
			usable += !directory || !extract(file, saved, directory);
	if (directory && !arguments->json)
		print_extracted(&screen, usable, directory);
	if (saved_is_intact(file) && usable == file->regions.count)
		return STATUS_DONE;
	return usable ? STATUS_IN_PART : STATUS_FAILED;
}

static enum status run_inspect(const struct arguments *arguments)
{
	const char *path = arguments->operands[0], *region = arguments->operands[1];
	struct optional only = { 0 };
	struct saved_file file;
	enum status status;
	int err;

	if (region && (arguments->json || arguments->extract))
		return bad_usage(arguments,
				 "a REGION goes to standard output, and takes no option");
	if (region && read_region_operand(region, &only))
		return STATUS_USAGE;

	err = saved_open(&file, path, only.value);
	if (err)
		status = fail("cannot inspect '%s': %s", escaped(path), open_error(&file, err));
	else if (region)
		status = print_one(&file, path, only.value);
	else
		status = list_and_extract(arguments, &file);
	saved_close(&file);
	return status;
}

static const struct flag flags[] = {
	{ "extract", &directory_value, FIELD(extract),
	  "also write each whole region to DIR/region-ID.bin" },
	JSON_FLAG,
	{ 0 },
};

const struct command inspect_command = {
	.name = "inspect",
	.synopsis = "FILE [OPTION...] | FILE REGION",
	.summary = "list, verify and extract saved regions; needs no module",
	.description =
		"Verifies and lists a file of 'arenactl cat --output', or writes one region's\n"
		"bytes to standard output. A cut or damaged file still gives what is whole.",
	.least_operands = 1,
	.most_operands = 2,
	.flags = flags,
	.run = run_inspect,
};
