// SPDX-License-Identifier: GPL-2.0-only
/* Every activity at once, until SOAK_MINUTES have passed and 200 unloads for each 30 are done. */
#include <sys/resource.h>

#include "storm.h"
#include "suite.h"

#define MINUTE_MS 60000
#define CYCLE_MS 7500
#define SHORTEST_BLOW_MS 2000

/* These hold the locks that loading needs for a long time, so they come seldom. */
static struct activity seldom(const struct activity *activity)
{
	struct activity copy = *activity;

	copy.rest_ms = 20000;
	return copy;
}

TEST_F(nmt, soak)
{
	const __u64 minutes = env_number("SOAK_MINUTES", 30), began = now_ms();
	const struct activity slow[] = { seldom(&tracing), seldom(&profiling), seldom(&hotplugging),
					 seldom(&overcommitting) };
	__u64 unloads = 0;

	swap_enable();
	setting_change(SECOND_CPU, "1");
	timeouts_allowed = 10;
	STORM_START(&mapping, &spawning, &attaching, &pouncing, &snapshotting, &listening,
		    &browsing, &checking, &fuzzing, &killing_nmtctl, &running_nmtctl, &swapping,
		    &slow[0], &slow[1], &slow[2], &slow[3]);
	MUST(setpriority(PRIO_PROCESS, 0, -20));
	while (now_ms() < began + minutes * MINUTE_MS || 30 * unloads < 200 * minutes) {
		const __s64 ahead = began + unloads * CYCLE_MS - now_ms();
		__u64 calmed;

		storm_blow(ahead > SHORTEST_BLOW_MS ? ahead : SHORTEST_BLOW_MS, 0);
		calmed = now_ms();
		storm_reload();
		unloads++;
		TH_LOG("%llu s: reload %llu took %llu ms", (now_ms() - began) / 1000, unloads,
		       now_ms() - calmed);
	}
	storm_blow(SHORTEST_BLOW_MS, 0);
	EXPECT_STREQ("", storm_stop());
	storm_print_steps();
	TH_LOG("%llu unloads in %llu s", unloads, (now_ms() - began) / 1000);
	device_close();
	ASSERT_TRUE(EVENTUALLY(!module_unload()));
}
