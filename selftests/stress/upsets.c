// SPDX-License-Identifier: GPL-2.0-only
/* What the rest of the machine does in a storm. Each step leaves it as it was. */
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "machine.h"
#include "storm.h"

#define TRACER "/sys/kernel/tracing/instances/nmt-test"

static void linger(unsigned int ms)
{
	for (; ms && !storm_is_waiting(); ms -= 100)
		usleep(100000);
}

static bool trace_has(const char *function)
{
	char *trace = file_read(TRACER "/trace");
	const bool found = trace && strstr(trace, function);

	free(trace);
	return found;
}

static void trace(__u64 *seed)
{
	bool has_perf;

	INSIST(!mkdir(TRACER, 0700) || errno == EEXIST);
	MUST(file_write(TRACER "/buffer_size_kb", "8"));
	has_perf = !file_write(TRACER "/set_ftrace_filter",
			       HOOKED_FUNCTIONS " " HOOKED_PERF_FUNCTIONS);
	if (!has_perf)
		MUST(file_write(TRACER "/set_ftrace_filter", HOOKED_FUNCTIONS));
	MUST(file_write(TRACER "/current_tracer", "function"));
	linger(500);
	munmap(shared_memory(PAGE), PAGE);
	MUST(file_write(TRACER "/tracing_on", "0"));
	INSIST(trace_has(has_perf ? "perf_event_mmap" : "unmap_vmas"));
	MUST(rmdir(TRACER));
}

const struct activity tracing = { "tracing", trace, 1000 };

static int perf_open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	attr->size = sizeof(*attr);
	return MUST(syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC));
}

/* Counts a hooked function with a kprobe, and samples a workload's stacks from interrupts. */
static void profile(__u64 *seed)
{
	/* perf refuses to probe what ftrace does not know. */
	const bool has_perf = strcmp(getenv("NMT_KERNEL"), "oldest");
	const char *function = has_perf && random_below(seed, 2) ? "perf_event_mmap" : "unmap_vmas";
	struct perf_event_attr probe = {
		.type = file_number("/sys/bus/event_source/devices/kprobe/type", ""),
		.kprobe_func = ADDRESS(function),
	};
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 4000000,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.mmap = 1,
		.mmap_data = 1,
	};
	const int counter = perf_open(&probe, 0, -1);
	const int sampler = perf_open(&clock, storm_any_workload(seed), -1);
	void *ring = mmap(NULL, 5 * PAGE, PROT_READ, MAP_SHARED, sampler, 0);
	__u64 hits = 0;

	INSIST(ring != MAP_FAILED);
	linger(500);
	munmap(ring, 5 * PAGE);
	INSIST(read(counter, &hits, sizeof(hits)) == sizeof(hits) && hits);
	close(sampler);
	close(counter);
}

const struct activity profiling = { "profiling", profile, 1000 };

static void hotplug(__u64 *seed)
{
	MUST(file_write(SECOND_CPU, "0"));
	linger(200);
	MUST(file_write(SECOND_CPU, "1"));
}

const struct activity hotplugging = { "hotplugging", hotplug, 1000 };

/* Pushes a workload's pages, its stacks among them, out to swap, which must be on. */
static void swap_out(__u64 *seed)
{
	const pid_t pid = storm_any_workload(seed);
	const int pidfd = MUST(syscall(SYS_pidfd_open, pid, 0));
	struct kernel_map map;

	kernel_map_read(&map, pid);
	for (const struct kernel_vma *vma = map.vmas; vma < map.vmas + map.count; vma++) {
		const __u64 range[] = { vma->start, vma->end - vma->start };

		if (!vma->has_file)
			syscall(SYS_process_madvise, pidfd, range, 1, MADV_PAGEOUT, 0);
	}
	kernel_map_free(&map);
	close(pidfd);
}

const struct activity swapping = { "swapping", swap_out, 300 };

static void compact(__u64 *seed)
{
	MUST(file_write("/proc/sys/vm/compact_memory", "1"));
}

const struct activity compacting = { "compacting", compact, 1000 };

static int hog(void)
{
	cgroup_enter(getpid());
	MUST(file_write(CGROUP "/memory.swap.max", "0"));
	MUST(file_write(CGROUP "/memory.max", "4M"));
	memset(guarded_end(64 * MIB) - 64 * MIB, 1, 64 * MIB);
	return 0;
}

static void overcommit(__u64 *seed)
{
	INSIST(in_child(hog) == 128 + SIGKILL);
}

const struct activity overcommitting = { "overcommitting", overcommit, 3000, .is_workload = true };
