// SPDX-License-Identifier: GPL-2.0
#include "partner.h"

#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.h"

struct order {
	errand_fn *work;
	struct errand errand;
};

static pid_t partner;
static int line;

static void report_back(void)
{
	if (write(line, "", 1) != 1)
		err(1, "cannot answer the first process");
}

__attribute__((noreturn)) static void serve(void)
{
	struct order order;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (read(line, &order, sizeof(order)) == sizeof(order)) {
		report_back();
		order.work(&order.errand);
		report_back();
	}
	exit(0);
}

/* Without this, the first process could wait for ever for a message. */
static void end_with_partner(int signal, siginfo_t *info, void *context)
{
	static const char message[] = "the benchmark's second process failed\n";

	(void)signal, (void)context;
	if (info->si_pid == partner && (info->si_code != CLD_EXITED || info->si_status)) {
		(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
		_exit(1);
	}
}

void start_partner(void)
{
	struct sigaction action = {
		.sa_sigaction = end_with_partner,
		.sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP,
	};
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		err(1, "cannot make a socket");
	partner = fork();
	if (partner < 0)
		err(1, "cannot fork");
	line = ends[!partner];
	close(ends[!!partner]);
	if (!partner)
		serve();
	sigaction(SIGCHLD, &action, NULL);
}

static void confine(pid_t process, int processor)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(processor, &only);
	if (sched_setaffinity(process, sizeof(only), &only))
		err(1, "cannot move to processor %d", processor);
}

void take_separate_processors(void)
{
	const pid_t processes[] = { getpid(), partner };
	cpu_set_t allowed;
	size_t placed = 0;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(1, "cannot list the processors");
	for (int i = 0; i < CPU_SETSIZE && placed < COUNT_OF(processes); i++)
		if (CPU_ISSET(i, &allowed))
			confine(processes[placed++], i);
	if (placed < COUNT_OF(processes))
		errx(1, "this benchmark needs two processors");
}

void await_partner(void)
{
	char answer;

	if (read(line, &answer, 1) != 1)
		errx(1, "the second process does not answer");
}

void send_partner(errand_fn *work, const struct errand *errand)
{
	struct order order = { work, errand ? *errand : (struct errand){ 0 } };

	if (write(line, &order, sizeof(order)) != sizeof(order))
		err(1, "cannot reach the second process");
	await_partner();
}

double time_errand(errand_fn *ours, errand_fn *theirs, struct errand *errand)
{
	uint64_t start;

	send_partner(theirs, errand);
	start = now_ns();
	ours(errand);
	await_partner();
	errand->first += errand->count;
	return (double)(now_ns() - start) / errand->count;
}

void stop_partner(void)
{
	int status;

	close(line);
	if (waitpid(partner, &status, 0) < 0 || status)
		errx(1, "the second process failed");
}

void *map_shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot map %zu bytes", size);
	return memory;
}
