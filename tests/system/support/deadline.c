// SPDX-License-Identifier: GPL-2.0
#include <time.h>

#include "system.h"

int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void sleep_ms(int64_t milliseconds)
{
	struct timespec left = { milliseconds / 1000, milliseconds % 1000 * 1000000 };

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}

void back_off(int64_t start)
{
	int64_t tenth = (now_ms() - start) / 10;

	usleep(200 + 1000 * (tenth < 200 ? tenth : 200));
}
