// SPDX-License-Identifier: GPL-2.0-only
/* The helper that the module runs when an object has no table and nothing supplies one. */
#include <limits.h>

#include "stand_in.h"
#include "suite.h"

/* Longer than the second for which the module holds a run back. */
#define QUIET_SECONDS 2

static struct stand_in *helper;

static const char *stand_in_path(void)
{
	return text("%s/tracking/stand_in", getenv("NMT_BUILD"));
}

/* Returns a target that wants no table yet. The stand-in is the helper, and has not run. */
static struct target *target_with_helper(void)
{
	struct target *t = target_tracked(0);

	supply_empty_tables();
	helper = stand_in_map(O_CREAT | O_TRUNC);
	MUST(name_helper(stand_in_path()));
	return t;
}

/* Maps a new binary. The target opens it by name, since it has none of the test's newer files. */
static void want_a_table(struct target *t)
{
	const int file = stub_file();
	int own;

	strcpy(t->box->data, text("/proc/%d/fd/%d", getpid(), file));
	own = MUST(REMOTE(t, openat, AT_FDCWD, ADDRESS(t->box->data), O_RDONLY));
	MUST(REMOTE(t, mmap, 0, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, own));
	close(file);
}

static bool is_running(unsigned int run)
{
	char *stat = file_read(text("/proc/%d/stat", helper->run[run].pid));
	const bool running = stat && strrchr(stat, ')')[2] != 'Z';

	free(stat);
	return running;
}

static int name_bytes(const void *path, __u32 count, __u32 stride)
{
	return TRY(HELPER, nmt_helper, .path = { ADDRESS(path), count, stride });
}

TEST_F(nmt, a_path_is_absolute_and_ends_with_its_nul)
{
	char *const long_path = memset(calloc(1, 2 * PATH_MAX), '/', 2 * PATH_MAX - 1);

	EXPECT_EQ(-EINVAL, name_helper("true"));
	EXPECT_EQ(-EINVAL, name_helper(""));
	EXPECT_EQ(-EINVAL, name_helper(long_path));
	EXPECT_EQ(-EINVAL, name_bytes("/bin/true", strlen("/bin/true"), 1));
	EXPECT_EQ(-EINVAL, name_bytes("/bin/true", sizeof("/bin/true") / 2, 2));
	EXPECT_EQ(-EFAULT, name_bytes(guarded_end(PAGE), 8, 1));
	EXPECT_EQ(0, name_bytes("/bin/true", sizeof("/bin/true"), 1));
	EXPECT_EQ(0, name_helper(NULL));
	EXPECT_EQ(0, name_helper(NULL));
}

TEST_F(nmt, a_new_path_must_pass_its_check)
{
	helper = stand_in_map(O_CREAT | O_TRUNC);
	EXPECT_EQ(-ENOEXEC, name_helper("/no/such/program"));
	EXPECT_EQ(-ENOEXEC, name_helper("/run"));
	EXPECT_EQ(-ENOEXEC, name_helper(STAND_IN_FILE));
	helper->check_status = 1;
	EXPECT_EQ(-ENOEXEC, name_helper(stand_in_path()));
	helper->check_status = -SIGKILL;
	EXPECT_EQ(-ENOEXEC, name_helper(stand_in_path()));
	helper->check_status = 0;
	EXPECT_EQ(0, name_helper(stand_in_path()));
	EXPECT_EQ(3, helper->checks);
	EXPECT_EQ(0, name_helper(stand_in_path()));
	EXPECT_EQ(3, helper->checks);
}

TEST_F(nmt, a_refused_path_leaves_the_last_helper_in_place)
{
	struct target *t = target_with_helper();

	ASSERT_EQ(-ENOEXEC, name_helper("/bin/false"));
	want_a_table(t);
	EXPECT_TRUE(EVENTUALLY(helper->runs));
}

TEST_F(nmt, it_runs_as_root_and_only_while_a_table_is_wanted)
{
	struct target *t = target_with_helper();

	helper->supplies = true;
	sleep(QUIET_SECONDS);
	ASSERT_EQ(0, helper->runs);
	want_a_table(t);
	ASSERT_TRUE(EVENTUALLY(!table_is_wanted()));
	ASSERT_TRUE(EVENTUALLY(!is_running(0)));
	sleep(QUIET_SECONDS);
	EXPECT_EQ(1, helper->runs);
	EXPECT_EQ(0, helper->wrong_arguments);
	EXPECT_EQ(0, helper->run[0].uid);
	EXPECT_FALSE(helper->run[0].inherited_the_callers_environment);
	ASSERT_EXACT(t);
}

TEST_F(nmt, it_is_run_for_tables_that_were_wanted_before_it_was_named)
{
	want_a_table(target_tracked(0));
	helper = stand_in_map(O_CREAT | O_TRUNC);
	helper->supplies = true;
	ASSERT_EQ(0, name_helper(stand_in_path()));
	EXPECT_TRUE(EVENTUALLY(!table_is_wanted()));
}

TEST_F(nmt, it_is_no_part_of_the_process_that_wanted_the_table)
{
	struct target *t = target_with_helper();
	char *cgroup;

	attach(t->pid, NMT_ATTACH_FOLLOW);
	cgroup_enter(t->pid);
	helper->hangs = true;
	want_a_table(t);
	ASSERT_TRUE(EVENTUALLY(helper->runs));
	EXPECT_EQ(0, id_of_pid(helper->run[0].pid));
	cgroup = file_read(text("/proc/%d/cgroup", helper->run[0].pid));
	EXPECT_STREQ("0::/\n", cgroup);
}

TEST_F(nmt, nothing_waits_for_it_and_only_one_runs)
{
	struct target *t = target_with_helper();

	helper->hangs = helper->supplies = true;
	want_a_table(t);
	ASSERT_TRUE(EVENTUALLY(helper->runs));
	want_a_table(t);
	target_exec(t, "puppet");
	ASSERT_EXACT(t);
	sleep(QUIET_SECONDS);
	EXPECT_TRUE(is_running(0));
	EXPECT_EQ(1, helper->runs);
	helper->hangs = false;
	EXPECT_TRUE(EVENTUALLY(!table_is_wanted()));
}

/* A busy host only makes a run later, so these times have no upper limit. */
TEST_F(nmt, it_runs_at_most_once_a_second)
{
	struct target *t = target_with_helper();
	const __u64 began = now_ms(), tick_ms = 10;

	helper->supplies = true;
	for (unsigned int run = 0; run < 4; run++) {
		want_a_table(t);
		ASSERT_TRUE(EVENTUALLY(helper->runs > run && !is_running(run)));
		EXPECT_LE(began + run * (1000 - tick_ms), helper->run[run].began_ms);
	}
}

TEST_F(nmt, and_less_often_while_it_brings_no_table)
{
	struct target *t = target_with_helper();
	const __u64 began = now_ms();

	want_a_table(t);
	ASSERT_TRUE(EVENTUALLY(helper->runs >= 3));
	TH_LOG("the third run came after %llu ms", helper->run[2].began_ms - began);
	EXPECT_LE(began + 2900, helper->run[2].began_ms);
}

TEST_F(nmt, naming_none_ends_it)
{
	struct target *t = target_with_helper();

	helper->hangs = true;
	want_a_table(t);
	ASSERT_TRUE(EVENTUALLY(helper->runs));
	ASSERT_EQ(0, name_helper(NULL));
	EXPECT_TRUE(EVENTUALLY(!is_running(0)));
	want_a_table(t);
	sleep(QUIET_SECONDS);
	EXPECT_EQ(1, helper->runs);
}

TEST_F(nmt, the_parameter_turns_it_off)
{
	struct target *t = target_with_helper();

	setting_change(PARAMETERS "helper", "N");
	EXPECT_EQ(-EOPNOTSUPP, name_helper("/bin/true"));
	want_a_table(t);
	sleep(QUIET_SECONDS);
	EXPECT_EQ(0, helper->runs);
	EXPECT_EQ(0, name_helper(NULL));
}

TEST_F(nmt, unloading_the_module_ends_it)
{
	struct target *t = target_with_helper();

	helper->hangs = true;
	want_a_table(t);
	ASSERT_TRUE(EVENTUALLY(helper->runs));
	detach_all();
	suite_reload("");
	EXPECT_TRUE(EVENTUALLY(!is_running(0)));
}
