/* SPDX-License-Identifier: GPL-2.0 */
/* Time, and waiting for what happens a little later. */
#ifndef TESTS_SYSTEM_SUPPORT_DEADLINE_H
#define TESTS_SYSTEM_SUPPORT_DEADLINE_H

#include <stdint.h>

/* Far more than anything needs, even under KASAN on a busy host. */
#define PATIENCE_MS 60000

int64_t now_ms(void);
void sleep_ms(int64_t milliseconds);

/* Sleeps for a tenth of the time since @start, so that a long wait does not hog a processor. */
void back_off(int64_t start);

#define WAIT_UNTIL(condition)                                                                   \
	do {                                                                                    \
		int64_t start_ = now_ms();                                                      \
		while (!(condition)) {                                                          \
			REQUIRE(now_ms() - start_ < PATIENCE_MS, "never true: %s", #condition); \
			back_off(start_);                                                       \
		}                                                                               \
	} while (0)

#endif
