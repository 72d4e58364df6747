// SPDX-License-Identifier: GPL-2.0-only
/* Nobody joins the threads that scale images, so each leaves its stack and thread-local buffer. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "requests.h"

#define PREVIEW 30000

static __thread char scanlines[96 << 10];
static void *volatile recent[64], *volatile last_scaled;
static sem_t scaled;

static void *scale(void *unused)
{
	last_scaled = memset(scanlines, 1, sizeof(scanlines));
	sem_post(&scaled);
	return NULL;
}

static void *tally(void *unused)
{
	return NULL;
}

static NOINLINE void report_stats(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, tally, NULL) || pthread_join(thread, NULL))
		abort();
}

static NOINLINE void remember(long id)
{
	free(recent[id % 64]);
	recent[id % 64] = memset(malloc(PREVIEW), 1, PREVIEW);
}

static NOINLINE void dispatch(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 512 << 10);
	if (pthread_create(&thread, &attributes, scale, NULL)) /* grows */
		abort();
	pthread_attr_destroy(&attributes);
	sem_wait(&scaled);
}

int main(void)
{
	sem_init(&scaled, 0, 0);
	for (long id = 0; next_request(); id++) {
		remember(id);
		dispatch();
		if (id % 8 == 0)
			report_stats();
	}
	return 0;
}
