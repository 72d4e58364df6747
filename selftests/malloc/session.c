// SPDX-License-Identifier: GPL-2.0-only
/* For other C libraries and for sanitizers. For each line it keeps that many blocks of 4,000 bytes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void **kept;

static __attribute__((noipa)) void keep_session(void)
{
	void **block = calloc(1, 4000);

	*block = kept;
	kept = block;
}

static __attribute__((noipa)) void pass_through(void)
{
	void *aligned = NULL;

	free(realloc(strdup("text"), 5000));
	if (!posix_memalign(&aligned, 256, 3000))
		free(aligned);
}

int main(void)
{
	char line[32];

	setlinebuf(stdout);
	while (fgets(line, sizeof(line), stdin)) {
		for (long count = strtol(line, NULL, 10); count > 0; count--) {
			keep_session();
			pass_through();
		}
		printf("%x\n", getpid());
	}
	return 0;
}
