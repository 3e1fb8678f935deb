// SPDX-License-Identifier: GPL-2.0
#include "base/interrupt.h"

#include <signal.h>

static volatile sig_atomic_t asked_to_stop;

static void note_interrupt(int number)
{
	(void)number;
	asked_to_stop = 1;
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
}

void catch_interrupts(void)
{
	struct sigaction action = { .sa_handler = note_interrupt, .sa_flags = SA_RESTART };

	sigaddset(&action.sa_mask, SIGINT);
	sigaddset(&action.sa_mask, SIGTERM);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

bool interrupted(void)
{
	return asked_to_stop;
}
