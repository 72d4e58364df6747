/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of the helper share with the program that stands in for it, through a file. */
#ifndef SELFTESTS_STAND_IN_H
#define SELFTESTS_STAND_IN_H

#include <fcntl.h>
#include <stdatomic.h>

#include "basics.h"

#define STAND_IN_FILE "/run/nmt-test-helper"
#define STAND_IN_RUNS 16

struct stand_in {
	/* The test sets these. */
	int check_status; /* the exit status of a check, or the negated signal that ends it */
	atomic_bool hangs; /* a run does not go on while this is set */
	atomic_bool supplies; /* a run gives each wanted object an empty table */

	/* The stand-in sets these. A run is counted once its entry is complete. */
	atomic_uint checks, runs, wrong_arguments;
	struct {
		__u64 began_ms;
		pid_t pid;
		uid_t uid;
		bool inherited_the_callers_environment;
	} run[STAND_IN_RUNS];
};

/* With O_CREAT | O_TRUNC as @flags, all of it starts as zero. */
static inline struct stand_in *stand_in_map(int flags)
{
	const int fd = MUST(open(STAND_IN_FILE, O_RDWR | flags, 0600));
	struct stand_in *shared;

	MUST(ftruncate(fd, sizeof(*shared)));
	shared = mmap(NULL, sizeof(*shared), PROT_RW, MAP_SHARED, fd, 0);
	INSIST(shared != MAP_FAILED);
	close(fd);
	return shared;
}

#endif
