// SPDX-License-Identifier: GPL-2.0
#include "run/relay.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"

/* The time in which a sender runs, or waits for a processor or a disk, counts only in the second. */
#define HOLD_NS (500 * NS_PER_MS)
#define LONGEST_HOLD_NS (2 * NS_PER_SECOND)
#define TICK_NS (10 * NS_PER_MS)

/* A process gets one signal for two in quick succession, as timeout(1) sends them. */
#define BURST_NS (50 * NS_PER_MS)

/* A supervisor may signal the children, wait for them in vain, and only then signal arenactl. */
#define MEMORY_OF_SENDER_NS (60 * NS_PER_SECOND)
#define MEMORY_NS (2 * NS_PER_SECOND)

static bool is_stop(int number)
{
	return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* As among a process's pending signals, a stop and a SIGCONT each discard the other. */
static bool discards(int number, int earlier)
{
	return number == SIGCONT ? is_stop(earlier) : is_stop(number) && earlier == SIGCONT;
}

static void drop(struct relay *relay, size_t index)
{
	memmove(&relay->held[index], &relay->held[index + 1],
		(--relay->count - index) * sizeof(*relay->held));
}

static void pass_on(const struct relay *relay, const struct held_signal *held)
{
	/* Without arenactl the command would lead the group, and could not have left it. */
	if (held->to_group && getpgrp() != getpid())
		return;
	if (held->to_group && getpgid(relay->command) == relay->command)
		killpg(relay->command, held->number);
	else if (held->sender == relay->command && !held->to_group && getpid() != 1)
		kill(getppid(), held->number);
	else if (held->code == SI_QUEUE)
		sigqueue(relay->command, held->number, held->value);
	else
		kill(relay->command, held->number);
}

static void hold(struct relay *relay, const siginfo_t *info)
{
	int number = info->si_signo, code = info->si_code;
	bool has_sender = code == SI_USER || code == SI_QUEUE || code == SI_TKILL;
	struct held_signal held = { .number = number, .code = code, .arrived_ns = monotonic_ns() };

	if (has_sender ? info->si_pid == getpid() : number == SIGCHLD)
		return;
	held.sender = has_sender ? info->si_pid : 0;
	held.value = info->si_value;
	held.due_ns = held.arrived_ns + (has_sender && held.sender != relay->command ? HOLD_NS : 0);
	if (is_stop(number) || number == SIGCONT)
		relay->stop_signal = number == SIGCONT ? 0 : number;
	for (size_t i = relay->count; i--;)
		if (discards(number, relay->held[i].number))
			drop(relay, i);
	relay->held[relay->count++] = held;
}

/* Returns whether there were any. What finds no room stays pending. */
static bool receive(struct relay *relay, uint64_t wait_ns)
{
	struct timespec wait = { (time_t)(wait_ns / NS_PER_SECOND),
				 (long)(wait_ns % NS_PER_SECOND) };
	bool any = false;
	siginfo_t info;
	sigset_t all;

	if (relay->count == MOST_HELD_SIGNALS)
		sleep_ns(wait_ns);
	sigfillset(&all);
	for (; relay->count < MOST_HELD_SIGNALS && sigtimedwait(&all, &info, &wait) > 0;
	     any = true) {
		hold(relay, &info);
		wait = (struct timespec){ 0 };
	}
	return any;
}

static void add_sighting(struct unmatched *all, const struct sighting *sighting)
{
	struct unmatched *unmatched = &all[sighting->number];

	for (int earlier = 1; earlier < NSIG; earlier++)
		if (discards(sighting->number, earlier))
			all[earlier].count = 0;
	if (sighting->time_ns > unmatched->last.time_ns + MEMORY_OF_SENDER_NS)
		unmatched->count = 0;
	*unmatched = (struct unmatched){ unmatched->count + 1, *sighting };
}

/* The command fares as that witness does which is on its side of the group's boundary. */
static void hear_witnesses(struct relay *relay)
{
	bool in_group = getpgid(relay->command) == getpgrp();
	struct sighting sighting;

	witness_ask(&relay->inside, relay->command);
	witness_ask(&relay->outside, relay->command);
	while (witness_answer(&relay->inside, &sighting))
		add_sighting(in_group ? relay->to_command : relay->to_group, &sighting);
	while (witness_answer(&relay->outside, &sighting)) {
		if (sighting.number == SIGSTOP) {
			/* Since arenactl runs, that stop is over. */
			kill(relay->command, SIGCONT);
			sighting = (struct sighting){ SIGCONT, 0, monotonic_ns() };
			add_sighting(relay->to_command, &sighting);
		} else if (!in_group) {
			add_sighting(relay->to_command, &sighting);
		}
	}
}

static bool was_seen(struct unmatched *all, const struct held_signal *held)
{
	struct unmatched *seen = &all[held->number];
	uint64_t memory_ns = seen->last.sender == held->sender ? MEMORY_OF_SENDER_NS : MEMORY_NS;

	if (!seen->count || held->arrived_ns > seen->last.time_ns + memory_ns)
		return false;
	seen->count--;
	return true;
}

static bool is_of_burst(const struct held_signal *held, const struct sighting *sighting)
{
	return held->sender == sighting->sender && held->arrived_ns + BURST_NS > sighting->time_ns;
}

/* Only real-time signals queue up. Of the others, a witness and arenactl may count differently. */
static void drop_delivered(struct relay *relay)
{
	bool merges[NSIG] = { false };

	for (size_t i = relay->count; i--;) {
		struct held_signal *held = &relay->held[i];
		int number = held->number;

		held->to_group = held->to_group || was_seen(relay->to_group, held);
		/* Whatever was seen, a command that is still stopped has not been continued. */
		if (number == SIGCONT && process_state(relay->command) == 'T')
			continue;
		if (was_seen(relay->to_command, held) ||
		    (merges[number] && is_of_burst(held, &relay->to_command[number].last))) {
			merges[number] = number < SIGRTMIN;
			drop(relay, i);
		}
	}
	for (int number = 1; number < NSIG; number++)
		if (merges[number])
			relay->to_command[number].count = 0;
}

static void wait_for_busy_senders(struct relay *relay, uint64_t now_ns)
{
	pid_t sender = 0;
	char state = '?';

	for (size_t i = 0; i < relay->count; i++) {
		struct held_signal *held = &relay->held[i];

		if (held->due_ns == held->arrived_ns)
			continue;
		if (held->sender != sender)
			state = process_state(sender = held->sender);
		if (state == 'R' || state == 'D')
			held->due_ns =
				MIN(held->due_ns + now_ns - MAX(relay->looked_ns, held->arrived_ns),
				    held->arrived_ns + LONGEST_HOLD_NS);
	}
	relay->looked_ns = now_ns;
}

/* Signals keep their distance from each other, or the command would take two for one. */
static uint64_t pause_ns(const struct relay *relay, uint64_t most_ns)
{
	uint64_t now_ns = monotonic_ns();

	for (size_t i = 0; i < relay->count; i++)
		most_ns = MIN(MIN(most_ns, TICK_NS), MAX(relay->held[i].due_ns, now_ns) - now_ns);
	return most_ns;
}

void relay_step(struct relay *relay, uint64_t most_ns)
{
	uint64_t now_ns;

	receive(relay, pause_ns(relay, most_ns));
	if (!relay->count)
		return;
	/* The senders come first: one that is idle by now has reached all that it was going to. */
	now_ns = monotonic_ns();
	wait_for_busy_senders(relay, now_ns);
	do
		hear_witnesses(relay);
	while (receive(relay, 0));
	drop_delivered(relay);
	for (size_t i = 0; i < relay->count;) {
		if (relay->held[i].due_ns > now_ns) {
			i++;
			continue;
		}
		pass_on(relay, &relay->held[i]);
		drop(relay, i);
	}
}

void relay_start(struct relay *relay)
{
	*relay = (struct relay){ .outside.outside = true };
	witness_start(&relay->inside);
	witness_start(&relay->outside);
}

void relay_aim(struct relay *relay, pid_t command)
{
	relay->command = command;
	hear_witnesses(relay);
	memset(relay->to_command, 0, sizeof(relay->to_command));
}

void relay_note_end(struct relay *relay, pid_t pid)
{
	if (pid != relay->inside.pid && pid != relay->outside.pid)
		return;
	witness_replace(pid == relay->inside.pid ? &relay->inside : &relay->outside);
	hear_witnesses(relay);
}

void relay_stop(struct relay *relay)
{
	/* The command may have signalled its parent as it ended. Its own pid is free again. */
	receive(relay, 0);
	hear_witnesses(relay);
	for (size_t i = 0; i < relay->count; i++) {
		const struct held_signal *held = &relay->held[i];

		if (held->sender == relay->command && getpid() != 1 &&
		    !was_seen(relay->to_group, held) && !was_seen(relay->to_command, held))
			pass_on(relay, held);
	}
	witness_stop(&relay->inside);
	witness_stop(&relay->outside);
}
