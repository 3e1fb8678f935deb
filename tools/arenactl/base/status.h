/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ARENACTL_BASE_STATUS_H
#define ARENACTL_BASE_STATUS_H

/* The exit status. Whoever returns one that is not STATUS_DONE has told the user why. */
enum status {
	STATUS_DONE,
	STATUS_FAILED,
	STATUS_USAGE,
	STATUS_IN_PART,
	STATUS_FOUND, /* what --fail-on names */
	STATUS_INCONCLUSIVE, /* for --fail-on: too short to judge, or not seen whole */
};

/* Prints one line on stderr. Users' text among the arguments must be escaped. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

#define fail(...) (complain(__VA_ARGS__), STATUS_FAILED)

#endif
