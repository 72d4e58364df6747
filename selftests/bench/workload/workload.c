// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: workload REQUESTS REPLIES
 * The process that tools are pointed at. It writes its pid to the fifo REPLIES, and then answers
 * each line of the fifo REQUESTS with a line. WORK is a name from works.c.
 *
 *   run WORK COUNT        does the work
 *   measure WORK COUNT    does it in rounds, and gives the cost of one operation in each
 *   stall WORK PAUSE_US   does it once after each pause, until the next line comes
 *   held                  gives the bytes that the steps hold
 *   reset                 gives them back
 *   quit
 */
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "clock.h"
#include "steps.h"
#include "works.h"

#define ROUNDS 5

bool wall_clock;

static FILE *requests, *replies;

static OWN_FRAME void run_once(const struct work *work, long count)
{
	work->run(count);
	fprintf(replies, "done\n");
}

/* One more round comes first, to warm up. */
static OWN_FRAME void measure_rounds(const struct work *work, long count)
{
	double costs[1 + ROUNDS];

	for (int round = 0; round <= ROUNDS; round++) {
		const int64_t start = wall_clock ? wall_ns() : busy_ns();

		work->run(count);
		if (!wall_clock)
			settle();
		costs[round] = (double)((wall_clock ? wall_ns() : busy_ns()) - start) / count;
	}
	for (int round = 1; round <= ROUNDS; round++)
		fprintf(replies, "%.2f%c", costs[round], round < ROUNDS ? ' ' : '\n');
}

/*
 * Until the next request, works every @pause_us ahead of all else, and replies with the longest
 * delay. Waking late counts too: with one CPU, that is how a lock held without preemption shows.
 */
static OWN_FRAME void watch_stalls(const struct work *work, long pause_us)
{
	struct pollfd next = { .fd = fileno(requests), .events = POLLIN };
	struct timespec pause = { .tv_nsec = pause_us * 1000 };
	int64_t longest = 0, last;
	char line[64];

	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "sched_setscheduler");
	fprintf(replies, "watching\n");
	for (last = wall_ns(); !ppoll(&next, 1, &pause, NULL); last = wall_ns()) {
		int64_t took;

		work->run(1);
		took = wall_ns() - last - pause.tv_nsec;
		longest = took > longest ? took : longest;
	}
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	fgets(line, sizeof(line), requests);
	fprintf(replies, "%ld\n", longest);
}

static const struct work *find_work(const char *name)
{
	for (const struct work *work = works; work->name; work++)
		if (!strcmp(work->name, name))
			return work;
	errx(2, "no work named '%s'", name);
}

int main(int argc, char **argv)
{
	char line[64], name[32];
	long count;

	if (argc != 3)
		errx(2, "usage: workload REQUESTS REPLIES");
	requests = fopen(argv[1], "r");
	replies = fopen(argv[2], "w");
	if (!requests || !replies)
		err(1, "fifo");
	setlinebuf(replies);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	wall_clock = getenv("BENCH_WALL");
	reset_works();
	fprintf(replies, "%d\n", getpid());
	while (fgets(line, sizeof(line), requests) && strcmp(line, "quit\n")) {
		if (sscanf(line, "run %31s %ld", name, &count) == 2) {
			run_once(find_work(name), count);
		} else if (sscanf(line, "measure %31s %ld", name, &count) == 2) {
			measure_rounds(find_work(name), count);
		} else if (sscanf(line, "stall %31s %ld", name, &count) == 2) {
			watch_stalls(find_work(name), count);
		} else if (!strcmp(line, "held\n")) {
			fprintf(replies, "%ld\n", held_bytes());
		} else if (!strcmp(line, "reset\n")) {
			reset_works();
			fprintf(replies, "done\n");
		} else {
			errx(2, "not a request: %s", line);
		}
	}
	return 0;
}
