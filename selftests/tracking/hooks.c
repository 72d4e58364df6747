// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each hook is needed, and the tests can tell: a scenario that passes with all of them fails when
 * skip_hook leaves that one out, although the repair still makes the map right.
 */
#include "suite.h"

/* Each scenario returns "", or what is wrong. */
static const char *map(struct target *t)
{
	target_map(t, SPARE + GIB, MIB, PROT_RW);
	return target_inexact(t, 0);
}

static const char *unmap(struct target *t)
{
	target_unmap(t, SPARE, PAGE);
	return target_inexact(t, 0);
}

static const char *move(struct target *t)
{
	MUST(REMOTE(t, mremap, SPARE, MIB, MIB, MREMAP_MAYMOVE | MREMAP_FIXED, SPARE + GIB));
	return target_inexact(t, 0);
}

static const char *grow(struct target *t)
{
	MUST(REMOTE(t, mremap, SPARE, MIB, 2 * MIB, 0));
	return target_inexact(t, 0);
}

static const char *discard(struct target *t)
{
	MUST(REMOTE(t, madvise, SPARE, PAGE, MADV_DONTNEED));
	MUST(view_take(&t->view, t->id));
	return t->view.process->sequence ? "" : "the discard was not counted";
}

static const char *fork_child(struct target *t)
{
	struct target *child;
	const char *fault;

	target_map(t, SPARE + GIB, MIB, PROT_RW);
	child = target_clone(t, 0);
	fault = target_inexact(child, 0);
	if (!*fault && !view_region(&child->view, SPARE + GIB)->sequence)
		return "the child's map was imported, not inherited";
	return fault;
}

static const char *exec(struct target *t)
{
	target_exec(t, "puppet");
	return process_by_id(t->id).execs ? target_inexact(t, 0) : "the new program was missed";
}

static const char *end(struct target *t)
{
	struct nmt_process last;

	target_exit(t, 7);
	last = process_by_id(t->id);
	if (last.state != NMT_STATE_EXITED || last.exit_status != W_EXITCODE(7, 0))
		return "the exit was missed";
	return "";
}

/* No task ends when a fork fails, yet the state made for the child must be freed. */
static const char *fail_to_fork(struct target *t)
{
	const __u64 allowed = device_stats().tracker_bytes + 128 * KIB;

	cgroup_enter(t->pid);
	MUST(file_write(CGROUP "/pids.max", "1"));
	for (int i = 0; i < 200; i++)
		INSIST(REMOTE(t, clone, SIGCHLD) == -EAGAIN);
	for (int tenths = 0; tenths < 50 && device_stats().tracker_bytes > allowed; tenths++)
		usleep(100000);
	return device_stats().tracker_bytes > allowed ? "failed forks are still tracked" : "";
}

static const struct scenario {
	const char *hook;
	const char *(*play)(struct target *t);
	bool repairable;
} scenarios[] = {
	{ "perf_event_mmap", map, true },
	{ "unmap_vmas", unmap, true },
	{ "copy_vma", move, true },
	{ "vm_stat_account", grow, true },
	{ "do_madvise", discard },
	{ "uprobe_dup_mmap", fork_child },
	{ "uprobe_copy_process", fork_child },
	{ "setup_new_exec", exec },
	{ "perf_event_exit_task", end },
	{ "exit_mmap", fail_to_fork },
};

static struct target *prepared_target(void)
{
	struct target *t = target_start();

	target_map(t, SPARE, MIB, PROT_RW);
	t->id = attach(t->pid, NMT_ATTACH_FOLLOW);
	return t;
}

TEST_F(nmt, every_scenario_passes_with_all_hooks)
{
	for (size_t i = 0; i < COUNT(scenarios); i++)
		ASSERT_FINE(scenarios[i].play(prepared_target()));
}

TEST_F(nmt, each_scenario_fails_without_its_hook)
{
	for (const struct scenario *s = scenarios; s < scenarios + COUNT(scenarios); s++) {
		struct target *t;
		const char *fault;

		suite_reload(text("skip_hook=%s", s->hook));
		t = prepared_target();
		fault = s->play(t);
		TH_LOG("without %s: %s", s->hook, fault);
		EXPECT_STRNE("", fault);
		if (s->repairable) {
			EXPECT_LT(0, t->view.process->repaired_bytes);
			EXPECT_TRUE(t->view.process->degraded & NMT_DEGRADED_REPAIRED);
			ASSERT_FINE(target_wrong(t));
		}
		target_free(t);
	}
	device_close();
	ASSERT_EQ(0, module_unload());
}

#define SOURCES 5
#define BACKINGS (3 * SOURCES) /* each source at three offsets */

static struct source {
	int file, flags;
} sources[SOURCES];

/* Each pair of backings has a slot. This maps every slot from its first, or else from its second. */
static __s64 map_pairs(struct mailbox *box)
{
	for (unsigned int pair = 0; pair < BACKINGS * BACKINGS; pair++) {
		const unsigned int backing = box->args[0] ? pair % BACKINGS : pair / BACKINGS;
		const struct source *source = &sources[backing % SOURCES];
		const __u64 address = SPARE + pair * HUGE_PAGE;
		const __u64 offsets[] = { 0, HUGE_PAGE, address };

		INSIST(mmap((void *)address, HUGE_PAGE, PROT_READ,
			    MAP_FIXED | MAP_NORESERVE | source->flags, source->file,
			    offsets[backing / SOURCES]) != MAP_FAILED);
	}
	return 0;
}

/* Without this hook nothing shows that a mapping was replaced by one of its size and protection. */
TEST_F(nmt, the_repair_finds_another_file_or_offset)
{
	const int file = MUST(memfd_create("one", 0));
	struct target *t;

	sources[0] = (struct source){ -1, MAP_PLAIN };
	sources[1] = (struct source){ file, MAP_PRIVATE };
	sources[2] = (struct source){ file, MAP_SHARED };
	sources[3] = (struct source){ MUST(memfd_create("another", 0)), MAP_SHARED };
	sources[4] = (struct source){ MUST(memfd_create("huge", MFD_HUGETLB)), MAP_SHARED };
	suite_reload("skip_hook=unmap_vmas");
	t = target_tracked(0);
	RUN(t, map_pairs, false);
	EXPECT_STREQ("", target_inexact(t, 0));
	RUN(t, map_pairs, true);
	EXPECT_STREQ("", target_wrong(t));
	EXPECT_LT(0, t->view.process->repaired_bytes);
	target_free(t);
	device_close();
	ASSERT_EQ(0, module_unload());
}
