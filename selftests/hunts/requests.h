/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef REQUESTS_H
#define REQUESTS_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

/* Each line of input is a number of requests. Once they are served, the answer is the pid. */
static inline bool next_request(void)
{
	static bool owes_answer;
	static long left;
	char line[32];

	while (!left) {
		if (owes_answer) {
			printf("%x\n", getpid());
			fflush(stdout);
		}
		if (!fgets(line, sizeof(line), stdin))
			return false;
		left = strtol(line, NULL, 10);
		owes_answer = true;
	}
	left--;
	return true;
}

#endif
