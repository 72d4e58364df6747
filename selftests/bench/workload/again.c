// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: again COUNT
 * Calls exec on itself COUNT times. It is static, so that an exec is most of what it does.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	char left[24];

	if (count <= 0)
		return 0;
	snprintf(left, sizeof(left), "%06ld", count - 1);
	execve(argv[0], (char *[]){ argv[0], left, NULL }, (char *[]){ NULL });
	return 1;
}
