// SPDX-License-Identifier: GPL-2.0-only
/* The other ways to read: the events stream and debugfs. */
#include <sys/stat.h>

#include "churn.h"
#include "suite.h"

#define BATCH 256

static struct nmt_event events[BATCH];

static struct nmt_events next_events(__u64 id, __u32 timeout_ms)
{
	struct nmt_events request = {
		.id = id,
		.array = ARRAY_OF(events, BATCH),
		.timeout_ms = timeout_ms,
	};

	MUST(ASK(EVENTS, &request));
	return request;
}

TEST_F(nmt, each_transition_is_an_event)
{
	static const struct {
		int type, first, last;
	} expected[] = {
		{ NMT_EVENT_RESERVE, 0, 8 }, { NMT_EVENT_COMMIT, 2, 6 },
		{ NMT_EVENT_PROTECT, 2, 3 }, { NMT_EVENT_DISCARD, 3, 4 },
		{ NMT_EVENT_DISCARD, 4, 5 }, { NMT_EVENT_UNCOMMIT, 5, 6 },
		{ NMT_EVENT_TAG, 0, 1 },     { NMT_EVENT_RELEASE, 6, 8 },
	};
	struct target *t = target_tracked(0);

	ASSERT_EQ(0, next_events(t->id, 0).array.count);
	t->site = 1;
	target_map(t, SPARE, 8 * PAGE, PROT_NONE);
	target_protect(t, SPARE + 2 * PAGE, 4 * PAGE, PROT_RW);
	target_protect(t, SPARE + 2 * PAGE, PAGE, PROT_READ);
	MUST(REMOTE(t, madvise, SPARE + 3 * PAGE, PAGE, MADV_DONTNEED));
	MUST(REMOTE(t, madvise, SPARE + 3 * PAGE, PAGE, MADV_WILLNEED));
	MUST(REMOTE(t, madvise, SPARE + 4 * PAGE, PAGE, MADV_FREE));
	target_map(t, SPARE + 5 * PAGE, PAGE, PROT_NONE);
	MUST(SELF(t, TAG, nmt_tag_range, .start = SPARE, .length = PAGE, .name = "tag"));
	target_unmap(t, SPARE + 6 * PAGE, 2 * PAGE);

	ASSERT_EQ(COUNT(expected), next_events(t->id, 1000).array.count);
	ASSERT_EXACT(t);
	for (size_t i = 0; i < COUNT(expected); i++) {
		EXPECT_EQ(expected[i].type, events[i].type);
		EXPECT_EQ(SPARE + expected[i].first * PAGE, events[i].start);
		EXPECT_EQ(SPARE + expected[i].last * PAGE, events[i].end);
		EXPECT_EQ(t->pid, events[i].tid);
		EXPECT_LT(i ? events[i - 1].sequence : 0, events[i].sequence);
	}
	EXPECT_EQ(1, target_site_number(t, events[1].site));
	EXPECT_EQ(t->view.process->sequence, events[COUNT(expected) - 1].sequence);
}

/* Every byte that came or went is in the stream, in order. */
TEST_F(nmt, events_add_up_to_the_total)
{
	struct target *t = target_tracked(0);
	__u64 reserved = process_by_id(t->id).reserved, sequence = 0;

	next_events(t->id, 0);
	for (int round = 0; round < 40; round++) {
		struct nmt_events got;

		target_churn(t, round, 4, 40);
		target_wait(t);
		while ((got = next_events(t->id, 0)).array.count) {
			ASSERT_EQ(0, got.dropped);
			for (const struct nmt_event *e = events; e < events + got.array.count;
			     e++) {
				ASSERT_LE(sequence, e->sequence);
				sequence = e->sequence;
				reserved += e->type == NMT_EVENT_RESERVE ? e->end - e->start : 0;
				reserved -= e->type == NMT_EVENT_RELEASE ? e->end - e->start : 0;
			}
		}
	}
	ASSERT_EXACT(t);
	EXPECT_EQ(t->view.process->reserved, reserved);
}

static __s64 map_soon(struct mailbox *box)
{
	usleep(100000);
	return ADDRESS(mmap((void *)SPARE, PAGE, PROT_NONE, MAP_PLAIN, -1, 0));
}

TEST_F(nmt, a_waiting_reader_is_woken)
{
	struct target *t = target_tracked(0);
	const __u64 began = now_ms();

	next_events(t->id, 0);
	target_post(t, map_soon, 0, ARGS());
	ASSERT_EQ(1, next_events(t->id, 60000).array.count);
	EXPECT_EQ(SPARE, events[0].start);
	EXPECT_GT(began + 60000, now_ms());
}

static unsigned int types_until_the_end(__u64 id)
{
	unsigned int types = 0;
	struct nmt_events got;

	do {
		got = next_events(id, 30000);
		INSIST(got.array.count || got.flags & NMT_EVENTS_ENDED);
		for (__u32 i = 0; i < got.array.count; i++)
			types |= 1U << events[i].type;
	} while (!(got.flags & NMT_EVENTS_ENDED));
	return types;
}

TEST_F(nmt, the_stream_spans_fork_and_exec_and_ends_at_exit)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW);
	unsigned int types;

	next_events(t->id, 0);
	target_clone(t, 0);
	target_exec(t, "puppet");
	target_exit(t, 0);
	types = types_until_the_end(t->id);
	EXPECT_TRUE(types & 1U << NMT_EVENT_FORK);
	EXPECT_TRUE(types & 1U << NMT_EVENT_EXEC);
}

TEST_F(nmt, the_stream_ends_at_detach)
{
	struct target *t = target_tracked(0);

	next_events(t->id, 0);
	target_map(t, SPARE, PAGE, PROT_NONE);
	MUST(TRY(DETACH, nmt_detach, .id = t->id));
	EXPECT_EQ(1U << NMT_EVENT_RESERVE, types_until_the_end(t->id));
}

#define TAIL_REGIONS 3000

/* One call releases more regions than a hook has time for. Its argument says how to go on. */
static __s64 unmap_and_end(struct mailbox *box)
{
	MUST(munmap((void *)SPARE, GIB));
	if (box->args[0] == SYS_execve)
		execl(text("%s/tracking/puppet", getenv("NMT_BUILD")), "puppet", NULL);
	if (box->args[0] == SYS_exit_group)
		_exit(0);
	MUST(device_open());
	return TRY(DETACH, nmt_detach, .id = box->args[1]);
}

static void expect_the_tail(struct __test_metadata *_metadata, long ending)
{
	struct target *t = target_tracked(0);
	__u64 released = 0, dropped = 0;
	struct nmt_events got;

	supply_empty_tables();
	target_scatter(t, SPARE, TAIL_REGIONS);
	next_events(t->id, 0);
	target_post(t, unmap_and_end, 0, ARGS(ending, t->id));
	if (ending == SYS_ioctl)
		MUST(target_wait(t));
	else
		target_await_end(t);
	do {
		got = next_events(t->id, 30000);
		ASSERT_TRUE(got.array.count || got.flags & NMT_EVENTS_ENDED);
		dropped += got.dropped;
		for (const struct nmt_event *e = events; e < events + got.array.count; e++)
			released += e->type == NMT_EVENT_RELEASE && e->start - SPARE < GIB;
	} while (!(got.flags & NMT_EVENTS_ENDED));
	TH_LOG("%llu releases were listed, and %llu said to be missed", released, dropped);
	EXPECT_TRUE(released == TAIL_REGIONS || dropped);
}

TEST_F(nmt, no_event_is_lost_in_silence_at_exit)
{
	expect_the_tail(_metadata, SYS_exit_group);
}

TEST_F(nmt, nor_at_exec)
{
	expect_the_tail(_metadata, SYS_execve);
}

TEST_F(nmt, nor_at_detach)
{
	expect_the_tail(_metadata, SYS_ioctl);
}

static __s64 flap(struct mailbox *box)
{
	for (__u64 i = 0; i < box->args[0]; i++)
		munmap(mmap(NULL, PAGE, PROT_NONE, MAP_PLAIN, -1, 0), PAGE);
	return 0;
}

TEST_F(nmt, a_reader_that_stops_misses_the_oldest)
{
	const __u64 pairs = 10000;
	struct target *t = target_tracked(0);
	__u64 seen = 0, dropped = 0, last = 0;
	struct nmt_events got;

	supply_empty_tables();
	next_events(t->id, 0);
	RUN(t, flap, pairs);
	ASSERT_EXACT(t);
	while ((got = next_events(t->id, 0)).array.count) {
		seen += got.array.count;
		dropped += got.dropped;
		last = events[got.array.count - 1].sequence;
	}
	EXPECT_LT(0, dropped);
	EXPECT_EQ(2 * pairs, seen + dropped);
	EXPECT_EQ(t->view.process->sequence, last);
}

static const char *debugfs_path(pid_t pid, const char *name)
{
	return text(DEBUGFS "nmt/%d/%s", pid, name);
}

static bool debugfs_has(pid_t pid, const char *name, const char *wanted)
{
	char *content = file_read(debugfs_path(pid, name));
	bool found = content && strstr(content, wanted);

	free(content);
	return found;
}

static bool has_directory(pid_t pid)
{
	return !access(debugfs_path(pid, "staging"), F_OK);
}

TEST_F(nmt, debugfs_shows_the_same_process)
{
	static const char *const names[] = { "summary", "regions", "sites", "staging", "../stats" };
	struct target *t = target_tracked(0);
	struct stat status;

	target_map(t, SPARE, 1234 * PAGE, PROT_RW);
	ASSERT_EXACT(t);
	ASSERT_TRUE(EVENTUALLY(has_directory(t->pid)));
	for (size_t i = 0; i < COUNT(names); i++) {
		ASSERT_EQ(0, stat(debugfs_path(t->pid, names[i]), &status));
		EXPECT_EQ(S_IFREG | 0400, status.st_mode);
		EXPECT_TRUE(debugfs_has(t->pid, names[i], ""));
	}
	EXPECT_TRUE(debugfs_has(t->pid, "summary", text("%llu", t->view.process->reserved)));
	EXPECT_TRUE(debugfs_has(t->pid, "summary", text("%llu", t->view.process->committed)));
	for (__u32 i = 0; i < VIEW_COUNT(&t->view, REGIONS); i++)
		EXPECT_TRUE(debugfs_has(t->pid, "regions", text("%llx", t->view.regions[i].end)));
	EXPECT_TRUE(debugfs_has(t->pid, "sites", text("%llu", 1234 * PAGE)));
	EXPECT_EQ(1, file_number(DEBUGFS "nmt/stats", "live_processes"));
}

static bool is_seen_staged(struct target *t)
{
	target_map(t, SPARE, PAGE, PROT_RW);
	return debugfs_has(t->pid, "staging", text("%llx", SPARE));
}

TEST_F(nmt, debugfs_shows_records_until_they_are_promoted)
{
	struct target *t = target_tracked(0);

	EXPECT_TRUE(EVENTUALLY(is_seen_staged(t)));
	ASSERT_EXACT(t);
	EXPECT_FALSE(debugfs_has(t->pid, "staging", text("%llx", SPARE)));
	EXPECT_EQ(0, process_by_id(t->id).backlog);
}

TEST_F(nmt, debugfs_follows_children_and_detach)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *child = target_clone(t, 0);

	ASSERT_TRUE(EVENTUALLY(has_directory(child->pid)));
	MUST(TRY(DETACH, nmt_detach, .id = child->id));
	EXPECT_TRUE(EVENTUALLY(!has_directory(child->pid)));
	EXPECT_TRUE(has_directory(t->pid));
}

TEST_F(nmt, debugfs_escapes_the_names_that_a_process_chooses)
{
	static const char name[] = "a\033[2J\nb";
	const int file = MUST(memfd_create(name, 0));
	struct target *t = target_tracked(0);

	MUST(REMOTE(t, prctl, PR_SET_NAME, ADDRESS(name)));
	MUST(REMOTE(t, mmap, SPARE, PAGE, PROT_READ, MAP_SHARED, file));
	MUST(SELF(t, TAG, nmt_tag_range, .start = SPARE, .length = PAGE, .name = "a\033[2J\nb"));
	MUST(view_take(&t->view, t->id));
	EXPECT_STREQ(name, t->view.process->comm);
	EXPECT_STREQ(text("/memfd:%s (deleted)", name),
		     view_string(&t->view, view_region(&t->view, SPARE)->path));
	ASSERT_TRUE(EVENTUALLY(debugfs_has(t->pid, "summary", "2J")));
	EXPECT_FALSE(debugfs_has(t->pid, "summary", "\033"));
	EXPECT_FALSE(debugfs_has(t->pid, "regions", "\033"));
	EXPECT_FALSE(debugfs_has(t->pid, "regions", "\nb"));
}
