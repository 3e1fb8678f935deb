// SPDX-License-Identifier: LGPL-2.1-or-later
#include "units.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* @names are in lower case, each followed by a space. A table ends with a scale of 0. */
struct unit {
	uint64_t scale;
	const char *names;
};

static const struct unit size_units[] = {
	{ 1, "b byte bytes " },
	{ UINT64_C(1) << 10, "k kb ki kib " },
	{ UINT64_C(1) << 20, "m mb mi mib " },
	{ UINT64_C(1) << 30, "g gb gi gib " },
	{ UINT64_C(1) << 40, "t tb ti tib " },
	{ UINT64_C(1) << 50, "p pb pi pib " },
	{ UINT64_C(1) << 60, "e eb ei eib " },
	{ 0 },
};

static const struct unit time_units[] = {
	{ 1, "ns " },
	{ MICROSECOND, "us \u00b5s \u03bcs " },
	{ MILLISECOND, "ms msec " },
	{ SECOND, "s sec secs second seconds " },
	{ MINUTE, "m min mins minute minutes " },
	{ HOUR, "h hr hrs hour hours " },
	{ DAY, "d day days " },
	{ 7 * DAY, "w week weeks " },
	{ 0 },
};

/* The digits stay text until the unit is known, so that no precision is lost. */
struct number {
	const char *whole;
	size_t whole_length;
	const char *fraction;
	size_t fraction_length;
};

/* Text that is copied from a web page or a spreadsheet brings no-break and thin spaces. */
static size_t blank_length(const char *text)
{
	static const char *const blanks[] = { " ",	"\t",	  "\n",	    "\r",    "\u00a0",
					      "\u2007", "\u2009", "\u202f", "\u3000" };

	for (size_t i = 0; i < sizeof(blanks) / sizeof(*blanks); i++)
		if (!strncmp(text, blanks[i], strlen(blanks[i])))
			return strlen(blanks[i]);
	return 0;
}

static void skip_blanks(const char **text)
{
	size_t length;

	while ((length = blank_length(*text)))
		*text += length;
}

static const char *read_digits(const char **text, size_t *length)
{
	const char *start = *text;

	*length = strspn(start, "0123456789");
	*text += *length;
	return start;
}

static bool read_number(const char **text, struct number *number)
{
	*number = (struct number){ 0 };
	number->whole = read_digits(text, &number->whole_length);
	if (**text == '.') {
		++*text;
		number->fraction = read_digits(text, &number->fraction_length);
	}
	skip_blanks(text);
	return number->whole_length || number->fraction_length;
}

static bool starts_with_name(const char *text, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if ((text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]) != name[i])
			return false;
	return !text[length] || blank_length(text + length) ||
	       (text[length] >= '0' && text[length] <= '9');
}

/* Returns the unit's scale, or 0. */
static uint64_t read_unit(const char **text, const struct unit *units)
{
	for (; units->scale; units++) {
		for (const char *name = units->names; *name; name = strchr(name, ' ') + 1) {
			size_t length = strcspn(name, " ");

			if (starts_with_name(*text, name, length)) {
				*text += length;
				skip_blanks(text);
				return units->scale;
			}
		}
	}
	return 0;
}

static int add_scaled(uint64_t *total, const struct number *number, uint64_t scale)
{
	uint64_t whole = 0, fraction = 0;

	for (size_t i = 0; i < number->whole_length; i++)
		if (__builtin_mul_overflow(whole, 10, &whole) ||
		    __builtin_add_overflow(whole, number->whole[i] - '0', &whole))
			return -ERANGE;

	/* Last digit first: each step stays under 10 * scale, and the result is exact. */
	for (size_t i = number->fraction_length; i--;)
		fraction = (fraction + (uint64_t)(number->fraction[i] - '0') * scale) / 10;

	if (__builtin_mul_overflow(whole, scale, &whole) ||
	    __builtin_add_overflow(*total, whole, total) ||
	    __builtin_add_overflow(*total, fraction, total))
		return -ERANGE;
	return 0;
}

int oa_parse_size(const char *text, uint64_t *bytes)
{
	struct number number;
	uint64_t total = 0, scale;
	int err;

	skip_blanks(&text);
	if (!read_number(&text, &number))
		return -EINVAL;
	scale = *text ? read_unit(&text, size_units) : 1;
	/* There are no parts of a byte, so in "1.500" the point was meant to group digits. */
	if (!scale || *text || (scale == 1 && number.fraction_length))
		return -EINVAL;

	err = add_scaled(&total, &number, scale);
	if (!err)
		*bytes = total;
	return err;
}

int oa_parse_time(const char *text, uint64_t *ns)
{
	uint64_t total = 0, previous = UINT64_MAX;

	skip_blanks(&text);
	do {
		struct number number;
		uint64_t scale;
		int err;

		if (!read_number(&text, &number))
			return -EINVAL;
		/* Only a lone number may lack a unit: "1h30" could be minutes or seconds. */
		scale = !*text && previous == UINT64_MAX ? SECOND : read_unit(&text, time_units);
		if (!scale || scale >= previous)
			return -EINVAL;
		err = add_scaled(&total, &number, scale);
		if (err)
			return err;
		previous = scale;
	} while (*text);

	*ns = total;
	return 0;
}

static struct oa_quantity with_tenths(unsigned int tenths, bool exact, const char *unit)
{
	struct oa_quantity out;

	if (exact)
		snprintf(out.text, sizeof(out.text), "%u%s", tenths / 10, unit);
	else
		snprintf(out.text, sizeof(out.text), "%u.%u%s", tenths / 10, tenths % 10, unit);
	return out;
}

struct oa_quantity oa_format_size(uint64_t bytes)
{
	static const char *const names[] = { " B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB" };

	for (unsigned int power = 0;; power++) {
		uint64_t scale = UINT64_C(1) << (10 * power), rest = bytes % scale;
		uint64_t tenths;

		if (bytes / scale >= 1024)
			continue;
		tenths = bytes / scale * 10 + (rest * 10 + scale / 2) / scale;
		if (tenths < 10240)
			return with_tenths((unsigned int)tenths, !rest, names[power]);
	}
}

static struct oa_quantity in_two_units(uint64_t ns, uint64_t major, uint64_t minor,
				       const char names[2])
{
	unsigned int first = (unsigned int)(ns / major),
		     second = (unsigned int)(ns % major / minor);
	struct oa_quantity out;

	if (second)
		snprintf(out.text, sizeof(out.text), "%u%c%u%c", first, names[0], second, names[1]);
	else
		snprintf(out.text, sizeof(out.text), "%u%c", first, names[0]);
	return out;
}

static struct oa_quantity in_one_unit(uint64_t ns, uint64_t scale, const char *name)
{
	unsigned int tenths = (unsigned int)(ns * 10 / scale);

	return with_tenths(tenths, tenths >= 100 || tenths % 10 == 0, name);
}

struct oa_quantity oa_format_time(uint64_t ns)
{
	if (ns >= DAY)
		return in_two_units(ns, DAY, HOUR, "dh");
	if (ns >= HOUR)
		return in_two_units(ns, HOUR, MINUTE, "hm");
	if (ns >= MINUTE)
		return in_two_units(ns, MINUTE, SECOND, "ms");
	if (ns >= SECOND || !ns)
		return in_one_unit(ns, SECOND, "s");
	if (ns >= MILLISECOND)
		return in_one_unit(ns, MILLISECOND, "ms");
	if (ns >= MICROSECOND)
		return in_one_unit(ns, MICROSECOND, "us");
	return in_one_unit(ns, 1, "ns");
}
