// SPDX-License-Identifier: GPL-2.0
#include "expect.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <locale.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

#include "base/pool.h"
#include "lib/units.h"

static char scratch[] = "/var/tmp/arenactl-test.XXXXXX";

/* What arenactl reads from the environment must not come from whoever runs the tests. */
__attribute__((constructor)) static void set_environment(void)
{
	static const char *const variables[] = { "COLUMNS", "LINES", "NO_COLOR", "OBJARENA_BUDGET",
						 "OBJARENA_SPILL_DIR" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		unsetenv(variables[i]);
	setenv("TERM", "dumb", true);
	setenv("TZ", "UTC", true);
	setlocale(LC_CTYPE, "C.UTF-8");
}

size_t count_matches(const char *text, const char *pattern)
{
	size_t count = 0;
	regmatch_t match;
	regex_t regex;

	ck_assert_msg(!regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), "bad /%s/", pattern);
	for (; *text && !regexec(&regex, text, 1, &match, count ? REG_NOTBOL : 0); count++)
		text += match.rm_eo ?: 1;
	regfree(&regex);
	return count;
}

void expect_to_fit(const char *text, size_t columns, size_t lines)
{
	size_t column = 0, line = 0;
	wchar_t character;
	int length;

	for (const char *next = text; *next; next += length) {
		length = mbtowc(&character, next, MB_CUR_MAX);
		if (length < 0 || (character != '\n' && wcwidth(character) < 0))
			ck_abort_msg("byte %td is not plain text in:\n%.3000s", next - text, text);
		line += character == '\n';
		column = character == '\n' ? 0 : column + wcwidth(character);
		if (column > columns || line > lines)
			ck_abort_msg("larger than %zu by %zu:\n%.3000s", columns, lines, text);
	}
}

/* The cell of @line that ends at @column. */
static const char *cell_before(const char *line, size_t column)
{
	const char *start, *end = line;

	while (*end && text_width(textf("%.*s", (int)(end - line), line)) < column)
		end += mblen(end, MB_CUR_MAX);
	for (start = end; start - line > 2 && strncmp(start - 2, "  ", 2); start--)
		;
	return textf("%.*s", (int)(end - start), start);
}

uint64_t sum_column(const char *text, const char *heading)
{
	const char *found = strstr(text, heading), *line;
	uint64_t sum = 0, bytes;
	size_t column;

	if (!found)
		return 0;
	column = found + strlen(heading) - ((char *)memrchr(text, '\n', found - text) + 1);
	while ((found = strchr(found, '\n')) && *++found) {
		line = textf("%.*s", (int)strcspn(found, "\n"), found);
		if (!*line || count_matches(line, "^(QUEUE |[0-9]+ queues?,)"))
			break;
		if (*line == ' ' || !strcmp(cell_before(line, column), "-"))
			continue;
		ck_assert_msg(!oa_parse_size(cell_before(line, column), &bytes), "no size in '%s'",
			      line);
		sum += bytes;
	}
	return sum;
}

char *read_bytes_of(int fd, size_t *length)
{
	struct stat status;
	char *bytes;

	ck_assert_int_eq(fstat(fd, &status), 0);
	bytes = must(calloc(1, status.st_size + 1));
	ck_assert_int_eq(pread(fd, bytes, status.st_size, 0), status.st_size);
	if (length)
		*length = status.st_size;
	return bytes;
}

char *read_bytes(const char *path, size_t *length)
{
	int fd = open(path, O_RDONLY);
	char *bytes;

	ck_assert_msg(fd >= 0, "cannot open %s: %m", path);
	bytes = read_bytes_of(fd, length);
	close(fd);
	return bytes;
}

void write_bytes(const char *path, const void *bytes, size_t length)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0600);

	/* Truncating to nothing would make ext4 flush the file when it is closed. */
	ck_assert_int_eq(write(fd, bytes, length), length);
	ck_assert_int_eq(ftruncate(fd, length), 0);
	close(fd);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int type __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

static void remove_scratch_directory(void)
{
	nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch_directory(void)
{
	ck_assert_ptr_nonnull(mkdtemp(scratch));
	ck_assert_int_eq(chdir(scratch), 0);
	atexit(remove_scratch_directory);
}

const char *list_directory(const char *path)
{
	struct dirent **entries;
	int count = scandir(path, &entries, NULL, alphasort);
	const char *names = "";

	ck_assert_int_ge(count, 0);
	for (int i = 0; i < count; i++) {
		if (strcmp(entries[i]->d_name, ".") && strcmp(entries[i]->d_name, ".."))
			names = textf("%s%s ", names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return names;
}
