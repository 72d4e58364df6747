// SPDX-License-Identifier: GPL-2.0-only
/* Every activity at once, until SOAK_MINUTES have passed and 200 unloads for each 30 are done. */
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include "soak.h"
#include "suite.h"

#define MINUTE_MS 60000
#define CYCLE_MS 7500
#define SHORTEST_BLOW_MS 2000
#define LONGEST_LULL_MS (20 * MINUTE_MS)
#define UNLOADS_PER_LULL 125
#define DEBUG_FILES "/usr/lib/debug"

/* These hold the locks that loading needs for a long time, so they come seldom. */
static struct activity seldom(const struct activity *activity)
{
	struct activity copy = *activity;

	copy.rest_ms = 20000;
	return copy;
}

/* Under emulation, libc's debug file and new addresses would take most of nmtctl's time. */
static void hasten_nmtctl(void)
{
	INSIST(!mount("none", DEBUG_FILES, "tmpfs", 0, NULL) || errno == ENOENT);
	setting_change("/proc/sys/kernel/randomize_va_space", "0");
	/* The first command proves the hooks, and a kill would not stop that. */
	free(NMTCTL(0, false, "run", "--", "true"));
}

TEST_F(nmt, soak)
{
	const __u64 minutes = env_number("SOAK_MINUTES", 1);
	const struct activity slow[] = { seldom(&tracing), seldom(&profiling), seldom(&hotplugging),
					 seldom(&overcommitting), seldom(&compacting) };
	struct activity faulting_at_times = faulting;
	__u64 unloads = 0, began;
	bool is_last;

	faulting_at_times.rest_ms = 5000;
	swap_enable();
	setting_change(SECOND_CPU, "1");
	timeouts_allowed = 10;
	hasten_nmtctl();
	began = now_ms();
	STORM_START(&mapping, &spawning, &faulting_at_times, &attaching, &pouncing, &snapshotting,
		    &listening, &browsing, &checking, &fuzzing, &killing_nmtctl, &swapping,
		    &spiking, &serving, &helping, &redirecting, &probing, &running_python,
		    &running_java, &running_go, &running_nmtctl, &ranking, &recording, &proving,
		    &slow[0], &slow[1], &slow[2], &slow[3], &slow[4]);
	MUST(setpriority(PRIO_PROCESS, 0, -20));
	do {
		const __s64 ahead = began + unloads * CYCLE_MS - now_ms();
		__u64 calmed;

		storm_blow(ahead > SHORTEST_BLOW_MS ? ahead : SHORTEST_BLOW_MS, 0);
		unloads++;
		is_last = now_ms() >= began + minutes * MINUTE_MS && 30 * unloads >= 200 * minutes;
		if (is_last || !(unloads % UNLOADS_PER_LULL))
			storm_lull(LONGEST_LULL_MS);
		calmed = now_ms();
		storm_reload();
		TH_LOG("%llu s: reload %llu took %llu ms", (now_ms() - began) / 1000, unloads,
		       now_ms() - calmed);
	} while (!is_last);
	storm_blow(SHORTEST_BLOW_MS, 0);
	EXPECT_STREQ("", storm_stop());
	storm_print_steps();
	TH_LOG("%llu unloads in %llu s", unloads, (now_ms() - began) / 1000);
	umount2(DEBUG_FILES, MNT_DETACH);
	device_close();
	ASSERT_TRUE(EVENTUALLY(!module_unload()));
}
