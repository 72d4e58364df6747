// SPDX-License-Identifier: GPL-2.0-only
/* Leaks one written page after another, from one stack of 60 frames, until it is killed. */
#include <stdlib.h>
#include <sys/mman.h>

static __attribute__((noipa)) void the_leak(void)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		abort();
	*page = 1;
}

/* The locals make the stack's bytes differ from call to call, though its frames do not. */
static __attribute__((noipa)) long descend(int depth, long round)
{
	volatile long locals[2] = { round, depth };

	if (depth)
		descend(depth - 1, round);
	else
		the_leak();
	return locals[0];
}

int main(int argc, char **argv)
{
	for (long round = 0; argc == 1; round++)
		descend(59, round);
	return 0;
}
