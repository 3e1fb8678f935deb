// SPDX-License-Identifier: GPL-2.0
/*
 * A message goes to a sleeping process, which releases it and answers with a new one of that size.
 * Only a message's ends are written and checked, so that the time is the transport's own.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "client.h"
#include "iceoryx.h"
#include "measure.h"
#include "partner.h"
#include "pattern.h"

#define ROUNDS 41
#define TRIPS_IN_ROUND 500

static const size_t sizes[] = { 64, 4 * KiB, 256 * KiB, 4 * MiB, 64 * MiB };
static const char *const size_names[] = { "64 B", "4 KiB", "256 KiB", "4 MiB", "64 MiB" };

static struct objarena *arena;
static struct objarena_queue *outgoing, *incoming;

static void open_queues(bool first_process)
{
	outgoing = must_get(objarena_queue_open(arena, first_process ? "ping" : "pong", 0));
	incoming = must_get(objarena_queue_open(arena, first_process ? "pong" : "ping", 0));
}

static void *alloc_block(size_t size)
{
	return must_get(objarena_alloc(arena, size));
}

static void send_block(void *data)
{
	must(objarena_send(outgoing, data, OBJARENA_FOREVER));
}

static const void *receive_block(void)
{
	return must_get(objarena_receive(incoming, NULL, OBJARENA_FOREVER));
}

static void release_block(const void *data)
{
	must(objarena_release(arena, data));
}

static void close_queues(void)
{
	objarena_queue_close(outgoing);
	objarena_queue_close(incoming);
}

static const struct transport queues = {
	open_queues, alloc_block, send_block, receive_block, release_block, close_queues,
};

static void put(const struct errand *errand, uint64_t serial)
{
	const struct transport *transport = errand->means;
	void *data = transport->alloc(errand->size);

	stamp(data, errand->size, serial);
	transport->send(data);
}

static void get(const struct errand *errand, uint64_t serial)
{
	const struct transport *transport = errand->means;
	const void *data = transport->receive();

	check_stamp(data, errand->size, serial);
	transport->release(data);
}

static void ask(const struct errand *errand)
{
	for (uint64_t trip = errand->first; trip < errand->first + errand->count; trip++) {
		put(errand, 2 * trip);
		get(errand, 2 * trip + 1);
	}
}

static void answer(const struct errand *errand)
{
	for (uint64_t trip = errand->first; trip < errand->first + errand->count; trip++) {
		get(errand, 2 * trip);
		put(errand, 2 * trip + 1);
	}
}

static double make_trips(void *errand)
{
	return time_errand(ask, answer, errand);
}

static void connect_partner(const struct errand *errand)
{
	((const struct transport *)errand->means)->connect(false);
}

static void disconnect_partner(const struct errand *errand)
{
	((const struct transport *)errand->means)->disconnect();
}

static void connect_both(const struct transport *transport)
{
	send_partner(connect_partner, &(struct errand){ .means = transport });
	transport->connect(true);
	await_partner();
}

static void disconnect_both(const struct transport *transport)
{
	send_partner(disconnect_partner, &(struct errand){ .means = transport });
	transport->disconnect();
	await_partner();
}

/* @contenders holds each size in turn, and within it each of the @ways transports. */
static void compare_sizes(const struct contender *contenders, size_t ways)
{
	size_t slowest = 0, fastest = 0;
	struct contender peer;
	char work[64], name[64];

	for (size_t i = 1; i < COUNT_OF(sizes); i++) {
		double cost = median_cost(&contenders[i * ways]);

		if (cost > median_cost(&contenders[slowest * ways]))
			slowest = i;
		if (cost < median_cost(&contenders[fastest * ways]))
			fastest = i;
	}
	snprintf(work, sizeof(work), "round trip, slowest: %s", size_names[slowest]);
	snprintf(name, sizeof(name), "its fastest: %s", size_names[fastest]);
	peer = contenders[fastest * ways];
	peer.name = name;
	compare(work, "ns", &contenders[slowest * ways], &peer, COST_AT_MOST, 1.5);
}

static void measure(const struct transport *const *transports, size_t ways)
{
	struct contender contenders[2 * COUNT_OF(sizes)];
	struct errand errands[COUNT_OF(contenders)];
	char work[64];

	for (size_t i = 0; i < ways * COUNT_OF(sizes); i++) {
		errands[i] = (struct errand){
			.means = transports[i % ways],
			.size = sizes[i / ways],
			.count = quick ? 5 : TRIPS_IN_ROUND,
		};
		contenders[i] = (struct contender){
			.name = i % ways ? "iceoryx" : "objarena",
			.run = make_trips,
			.context = &errands[i],
		};
	}
	race(contenders, ways * COUNT_OF(sizes), ROUNDS);

	for (size_t i = 0; ways == 2 && i < COUNT_OF(sizes); i++) {
		snprintf(work, sizeof(work), "round trip, %s", size_names[i]);
		compare(work, "ns", &contenders[2 * i], &contenders[2 * i + 1], COST_BELOW, 1);
	}
	compare_sizes(contenders, ways);
}

int main(int argc, char **argv)
{
	static const struct transport *const transports[] = { &queues, &iceoryx };
	size_t ways = getenv("OBJARENA_GUEST") || getenv("BENCH_ROUDI") ? 2 : 1;

	start_benchmark(argc, argv);
	if (ways == 2)
		start_roudi(sizes, COUNT_OF(sizes));
	else
		warnx("left out iceoryx, whose daemon serves the whole host (set BENCH_ROUDI=1)");
	arena = new_arena(512 * MiB);
	start_partner();
	for (size_t i = 0; i < ways; i++)
		connect_both(transports[i]);
	take_separate_processors();

	measure(transports, ways);

	for (size_t i = 0; i < ways; i++)
		disconnect_both(transports[i]);
	stop_partner();
	return 0;
}
