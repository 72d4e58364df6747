// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for "nmtctl supply" as the module's helper: notes each run, and does as it is told. */
#include <signal.h>
#include <stdlib.h>

#include "device.h"
#include "stand_in.h"

static int answer_check(struct stand_in *shared)
{
	shared->checks++;
	if (shared->check_status < 0)
		raise(-shared->check_status);
	return shared->check_status;
}

static void note_run(struct stand_in *shared)
{
	const unsigned int number = shared->runs % STAND_IN_RUNS;

	shared->run[number].began_ms = now_ms();
	shared->run[number].pid = getpid();
	shared->run[number].uid = geteuid();
	shared->run[number].inherited_the_callers_environment = getenv("NMT_BUILD");
	shared->runs++;
}

int main(int argc, char **argv)
{
	struct stand_in *shared = stand_in_map(0);

	if (argc == 3 && !strcmp(argv[1], "supply") && !strcmp(argv[2], "--check"))
		return answer_check(shared);
	if (argc != 2 || strcmp(argv[1], "supply"))
		shared->wrong_arguments++;
	note_run(shared);
	while (shared->hangs)
		usleep(10000);
	if (shared->supplies) {
		MUST(device_open());
		supply_empty_tables();
	}
	return 0;
}
