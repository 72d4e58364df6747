// SPDX-License-Identifier: GPL-2.0-only
/* nmtctl's longer commands. A reload kills them, and otherwise they must succeed. */
#include <stdlib.h>
#include <time.h>

#include "soak.h"

#define PATIENCE_MS 600000
#define STORE "/tmp/soak.db"

static bool score_if_shown(char *printed, const char *words)
{
	const bool is_shown = printed && strstr(printed, words);

	if (is_shown)
		storm_score();
	free(printed);
	return is_shown;
}

static void run(__u64 *seed)
{
	const char *mode = random_below(seed, 2) ? "--malloc" : "--malloc=exact";

	score_if_shown(NMTCTL(PATIENCE_MS, false, "run", mode, "--", "ls", "/"), "proc\n");
}

const struct activity running_nmtctl = { "running_nmtctl", run, 20000, .is_client = true,
					 .goal = "a command run to its end" };

static void rank(__u64 *seed)
{
	score_if_shown(NMTCTL(PATIENCE_MS, false, "top", "--interval", "1", "--count", "1", "--top",
			      "all", "--format", "json"),
		       "java ");
}

const struct activity ranking = { "ranking", rank, 30000, .is_client = true,
				  .goal = "the JVM in top" };

/* Every step adds to one store, however the recorder before it has ended. No kill scores twice. */
static void record(__u64 *seed)
{
	static long long since;
	char *printed;

	since = since ?: time(NULL);
	printed = NMTCTL(PATIENCE_MS, false, "record", "--cgroup", SERVICE, "--malloc",
			 "--interval", "5", "--count", "4", "--store", STORE);
	if (!printed)
		return;
	free(printed);
	printed = NMTCTL(PATIENCE_MS, false, "history", "--store", STORE, "--since",
			 text("@%lld", since), "--format", "json");
	if (score_if_shown(printed, "\"oom-kill\""))
		since = time(NULL);
}

const struct activity recording = { "recording", record, 15000, .is_client = true,
				    .goal = "an OOM kill in the history" };

/* Its prover outlives a kill, and holds the module until it has finished. */
static void prove(__u64 *seed)
{
	free(NMTCTL(0, false, "check"));
	storm_score();
}

const struct activity proving = { "proving",
				  prove,
				  120000,
				  .is_client = true,
				  .needs_lull = true,
				  .goal = "a check that passes" };
