// SPDX-License-Identifier: GPL-2.0-only
/* Tasks come and go: fork, vfork, threads, exec and pid namespaces. */
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>

#include "suite.h"

#define FOLLOW NMT_ATTACH_FOLLOW

TEST_F(nmt, a_child_is_not_tracked_unless_followed)
{
	struct target *t = target_tracked(0), *child = target_clone(t, 0);

	EXPECT_EQ(0, child->id);
	target_map(child, SPARE, MIB, PROT_RW);
	target_exit(child, 0);
	ASSERT_EXACT(t);
	EXPECT_EQ(1, device_stats().live_processes);
	EXPECT_EQ(0, device_stats().kept_processes);
}

TEST_F(nmt, a_child_is_its_parent_at_the_fork)
{
	struct target *t = target_tracked(FOLLOW), *child;

	t->site = 1;
	target_map(t, SPARE, 16 * PAGE, PROT_RW);
	target_touch(t, SPARE, 16 * PAGE);
	MUST(REMOTE(t, madvise, SPARE + 4 * PAGE, 2 * PAGE, MADV_DONTFORK));
	MUST(REMOTE(t, madvise, SPARE + 8 * PAGE, 2 * PAGE, MADV_WIPEONFORK));
	child = target_clone(t, 0);
	/* Neither sees what the other does next. */
	target_unmap(t, SPARE, 2 * PAGE);
	target_protect(child, SPARE + 12 * PAGE, PAGE, PROT_NONE);
	ASSERT_EXACT(child);
	ASSERT_EXACT(t);
	EXPECT_EQ(NULL, view_find(&child->view, SPARE + 4 * PAGE));
	EXPECT_EQ(1, target_site_number(child, view_region(&child->view, SPARE)->reserve_site));
	EXPECT_EQ(t->id, child->view.process->parent_id);
	EXPECT_EQ(child->pid, child->view.process->pid);
}

TEST_F(nmt, descendants_outlive_their_parents)
{
	struct target *t = target_tracked(FOLLOW), *child, *grandchild;

	t->site = 1;
	target_map(t, SPARE, PAGE, PROT_RW);
	child = target_clone(t, 0);
	grandchild = target_clone(child, 0);
	target_exec(child, "puppet");
	target_kill(t);
	MUST(TRY(DETACH, nmt_detach, .id = t->id));
	ASSERT_EXACT(child);
	ASSERT_EXACT(grandchild);
	EXPECT_EQ(child->id, grandchild->view.process->parent_id);
	EXPECT_EQ(t->id, grandchild->view.process->root_id);
	EXPECT_EQ(1, target_site_number(grandchild,
					view_region(&grandchild->view, SPARE)->commit_site));
}

/* Until its event is read, a userfaultfd holds a fork after the address space has been copied. */
static __s64 hold_forks(struct mailbox *box)
{
	const int fd = MUST(syscall(SYS_userfaultfd, O_NONBLOCK));
	struct uffdio_api api = { .api = UFFD_API, .features = UFFD_FEATURE_EVENT_FORK };
	struct uffdio_register range = { { SPARE, PAGE }, UFFDIO_REGISTER_MODE_MISSING };

	MUST(ioctl(fd, UFFDIO_API, &api));
	MUST(ioctl(fd, UFFDIO_REGISTER, &range));
	return fd;
}

static int fork_holder;

static void *attach_in_mid_fork(void *target)
{
	struct target *t = target;
	struct nmt_attach request = { .pid = t->pid, .flags = FOLLOW, .level = NMT_LEVEL_DETAIL };
	struct pollfd held = { .fd = fork_holder, .events = POLLIN };
	struct uffd_msg event;

	MUST(poll(&held, 1, -1));
	MUST(ASK(ATTACH, &request));
	t->id = request.id;
	MUST(read(held.fd, &event, sizeof(event)));
	return NULL;
}

static struct target *fork_across_an_attach(struct target *t)
{
	struct target *child;
	pthread_t attacher;

	target_map(t, SPARE, PAGE, PROT_RW);
	fork_holder = MUST(syscall(SYS_pidfd_getfd, t->pidfd, RUN(t, hold_forks), 0));
	MUST(-pthread_create(&attacher, NULL, attach_in_mid_fork, t));
	child = target_clone(t, 0);
	MUST(-pthread_join(attacher, NULL));
	return child;
}

TEST_F(nmt, attaching_in_mid_fork_loses_nothing)
{
	struct target *t = target_start(), *child = fork_across_an_attach(t);

	ASSERT_EXACT(t);
	ASSERT_EXACT(child);
}

TEST_F(nmt, a_level_raised_in_mid_fork_reaches_the_child)
{
	struct target *t = target_start(), *child;

	MUST(TRY(ATTACH, nmt_attach, .pid = t->pid, .flags = FOLLOW, .level = NMT_LEVEL_SUMMARY));
	child = fork_across_an_attach(t);
	/* No snapshot asks for its code to be found. */
	ASSERT_TRUE(EVENTUALLY(
		!TRY(OBJECT, nmt_object_info, .find = NMT_OBJECT_MAPPED, .process_id = child->id)));
	child->site = 1;
	target_map(child, SPARE + GIB, PAGE, PROT_RW);
	ASSERT_EXACT(child);
	EXPECT_EQ(1,
		  target_site_number(child, view_region(&child->view, SPARE + GIB)->commit_site));
}

static atomic_bool forks_done;

/* Each request gives the target the probes, and after a while fails on its last id. */
static void *fail_to_probe(void *target)
{
	static __u64 ids[16384];
	struct nmt_object_info code = { .find = NMT_OBJECT_MAPPED };
	struct nmt_probe probe = { .kind = NMT_PROBE_FREE };
	const struct target *t = target;

	code.process_id = t->id;
	MUST(ASK(OBJECT, &code));
	probe.object = code.object;
	for (size_t i = 0; i < COUNT(ids) - 1; i++)
		ids[i] = t->id;
	while (!forks_done)
		INSIST(TRY(PROBES, nmt_probes, .ids = ARRAY_OF(ids, COUNT(ids)),
			   .probes = ARRAY_OF(&probe, 1)) == -ENOENT);
	return NULL;
}

TEST_F(nmt, probes_that_fail_in_mid_fork_do_not_reach_the_child)
{
	struct target *t = target_tracked(FOLLOW), *children[30];
	pthread_t prober;

	target_scatter(t, SPARE, 1000);
	MUST(-pthread_create(&prober, NULL, fail_to_probe, t));
	for (size_t i = 0; i < COUNT(children); i++)
		children[i] = target_clone(t, 0);
	forks_done = true;
	MUST(-pthread_join(prober, NULL));
	for (size_t i = 0; i < COUNT(children); i++)
		EXPECT_EQ(NMT_MALLOC_OFF, process_by_id(children[i]->id).malloc_source);
}

/*
 * The address space is copied before the pids controller refuses. What was made for the child then
 * belongs to no process, so only the module's count of its allocations shows it.
 */
TEST_F(nmt, a_failed_fork_leaves_nothing)
{
	struct target *t;

	suite_reload("");
	t = target_tracked(FOLLOW);
	cgroup_enter(t->pid);
	MUST(file_write(CGROUP "/pids.max", "1"));
	for (int i = 0; i < 10; i++)
		ASSERT_EQ(-EAGAIN, REMOTE(t, clone, SIGCHLD));
	ASSERT_EXACT(t);
	EXPECT_EQ(1, device_stats().live_processes);
	EXPECT_EQ(0, device_stats().kept_processes);
	detach_all();
	/* The descriptor holds the last snapshot. */
	MUST(device_open());
	EXPECT_TRUE(EVENTUALLY(!device_stats().allocations));
}

TEST_F(nmt, a_vfork_childs_exec_is_not_its_parents)
{
	for (__u32 flags = 0; flags <= FOLLOW; flags++) {
		struct target *t = target_tracked(flags);
		struct target *child = target_clone(t, CLONE_VM | CLONE_VFORK);

		target_map(child, SPARE, MIB, PROT_RW);
		target_exec(child, "puppet");
		ASSERT_EQ(child->pid, target_wait(t));
		ASSERT_EXACT(t);
		EXPECT_NE(NULL, view_find(&t->view, SPARE));
		EXPECT_EQ(0, t->view.process->execs);
		child->id = id_of_pid(child->pid);
		ASSERT_EQ(flags, child->id != 0);
		if (!flags)
			continue;
		ASSERT_EXACT(child);
		EXPECT_EQ(t->id, child->view.process->parent_id);
	}
}

TEST_F(nmt, a_vfork_childs_exit_is_not_its_parents)
{
	struct target *t = target_tracked(FOLLOW);

	target_exit(target_clone(t, CLONE_VM | CLONE_VFORK), 9);
	target_wait(t);
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_STATE_LIVE, t->view.process->state);
	target_exit(t, 3);
	EXPECT_EQ(W_EXITCODE(3, 0), process_by_id(t->id).exit_status);
}

TEST_F(nmt, a_process_that_shares_the_address_space)
{
	struct target *t = target_tracked(FOLLOW), *sharer = target_clone(t, CLONE_VM);

	target_map(sharer, SPARE, MIB, PROT_RW);
	MUST(REMOTE(sharer, mremap, SPARE, MIB, 2 * MIB, 0));
	ASSERT_EXACT(t);
	/* The old address space lives on, and is no longer the tracked process's. */
	target_exec(t, "puppet");
	target_map(sharer, SPARE + GIB, MIB, PROT_RW);
	ASSERT_EXACT(t);
	target_exit(sharer, 0);
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_STATE_LIVE, t->view.process->state);
}

static __s64 stack_address(struct mailbox *box)
{
	return ADDRESS(__builtin_frame_address(0));
}

static void end_thread(struct target *thread)
{
	target_post(thread, NULL, SYS_exit, ARGS(0));
	INSIST(EVENTUALLY(access(text("/proc/%d", thread->pid), F_OK)));
}

TEST_F(nmt, threads_are_listed_with_their_stacks)
{
	struct target *t = target_start(), *threads[3] = { t, target_thread(t) };

	t->id = attach(threads[1]->pid, 0);
	EXPECT_EQ(t->pid, process_by_id(t->id).pid);
	threads[2] = target_thread(t);
	EXPECT_EQ(t->id, id_of_pid(threads[2]->pid));
	MUST(REMOTE(threads[2], prctl, PR_SET_NAME, ADDRESS("late")));
	ASSERT_EXACT(t);
	ASSERT_EQ(3, VIEW_COUNT(&t->view, THREADS));
	for (int i = 0; i < 3; i++) {
		const struct nmt_thread_info *info = view_thread(&t->view, threads[i]->pid);

		ASSERT_NE(NULL, info);
		EXPECT_EQ(0, info->flags);
		EXPECT_EQ(view_region(&t->view, RUN(threads[i], stack_address)),
			  view_find(&t->view, info->stack - 1));
	}
	end_thread(threads[2]);
	ASSERT_EXACT(t);
	ASSERT_NE(NULL, view_thread(&t->view, threads[2]->pid));
	EXPECT_EQ(NMT_THREAD_ENDED, view_thread(&t->view, threads[2]->pid)->flags);
	EXPECT_STREQ("late", view_thread(&t->view, threads[2]->pid)->name);
}

TEST_F(nmt, a_process_outlives_its_first_thread)
{
	struct target *t = target_tracked(0), *thread = target_thread(t);

	target_post(t, NULL, SYS_exit, ARGS(0));
	ASSERT_TRUE(EVENTUALLY(task_state(t->pid) == 'Z'));
	target_map(thread, SPARE, MIB, PROT_RW);
	ASSERT_EXACT(thread);
	EXPECT_EQ(NMT_STATE_LIVE, thread->view.process->state);

	MUST(TRY(DETACH, nmt_detach, .id = t->id));
	thread->id = attach(t->pid, 0);
	ASSERT_EXACT(thread);
	target_exit(thread, 5);
	EXPECT_EQ(W_EXITCODE(5, 0), process_by_id(thread->id).exit_status);
}

TEST_F(nmt, exec_gives_the_same_id_a_fresh_map)
{
	struct target *t = target_tracked(0);
	const struct nmt_region_info *stack;
	__u64 sequence;

	target_map(t, SPARE, GIB, PROT_RW);
	sequence = process_by_id(t->id).sequence;
	EXPECT_EQ(-ENOENT, REMOTE(t, execve, ADDRESS("/no/such/program")));
	ASSERT_EXACT(t);
	target_exec(t, "puppet");
	ASSERT_EXACT(t);
	EXPECT_EQ(t->id, id_of_pid(t->pid));
	EXPECT_EQ(1, t->view.process->execs);
	EXPECT_STREQ("puppet", t->view.process->comm);
	EXPECT_LT(sequence, t->view.process->sequence);
	EXPECT_GT(GIB, t->view.process->peak_reserved);
	EXPECT_EQ(NMT_SITE_EXEC, view_site(&t->view, t->view.regions[0].reserve_site)->kind);
	ASSERT_EQ(1, VIEW_COUNT(&t->view, THREADS));
	stack = view_region(&t->view, t->view.threads[0].stack - 1);
	EXPECT_EQ(NMT_KIND_STACK, stack->kind);
}

TEST_F(nmt, exec_from_another_thread)
{
	struct target *t = target_tracked(0), *thread = target_thread(t);

	target_thread(t);
	target_exec(thread, "puppet");
	ASSERT_EQ(t->pid, thread->pid);
	target_map(thread, SPARE, MIB, PROT_RW);
	ASSERT_EXACT(thread);
	EXPECT_EQ(t->id, id_of_pid(t->pid));
	EXPECT_EQ(NMT_STATE_LIVE, thread->view.process->state);
	EXPECT_EQ(t->pid, view_region(&thread->view, SPARE)->tid);
	target_exit(thread, 4);
	EXPECT_EQ(W_EXITCODE(4, 0), process_by_id(t->id).exit_status);
}

TEST_F(nmt, detach_and_attach_again)
{
	struct target *t = target_tracked(0);
	const __u64 first = t->id;

	target_map(t, SPARE, MIB, PROT_RW);
	ASSERT_EQ(0, TRY(DETACH, nmt_detach, .id = first));
	EXPECT_EQ(0, id_of_pid(t->pid));
	target_unmap(t, SPARE, PAGE);
	t->id = attach(t->pid, 0);
	EXPECT_LT(first, t->id);
	ASSERT_EXACT(t);
}

static __s64 look_from_inside(struct mailbox *box)
{
	struct view view = {};

	MUST(device_open());
	INSIST(attach(1, 0) == box->args[0]);
	MUST(view_take(&view, box->args[0]));
	INSIST(view.process->pid == 1);
	INSIST(view_region(&view, SPARE)->tid == 1 && view_thread(&view, 1));
	/* What is outside has no pid here. */
	INSIST(process_by_id(box->args[1]).pid == 0);
	return TRY(ATTACH, nmt_attach, .pid = box->args[2]);
}

TEST_F(nmt, pids_are_in_the_callers_namespace)
{
	struct target *t = target_tracked(FOLLOW), *inner = target_clone(t, CLONE_NEWPID);

	target_map(inner, SPARE, PAGE, PROT_RW);
	ASSERT_EXACT(inner);
	EXPECT_EQ(inner->pid, inner->view.process->pid);
	EXPECT_EQ(1, inner->view.process->inner_pid);
	EXPECT_EQ(inner->pid, view_region(&inner->view, SPARE)->tid);
	EXPECT_NE(NULL, view_thread(&inner->view, inner->pid));
	EXPECT_EQ(-ESRCH, RUN(inner, look_from_inside, inner->id, t->id, t->pid));

	/* The last state outlives the namespace. */
	target_kill(inner);
	MUST(REMOTE(t, wait4, inner->pid));
	EXPECT_EQ(inner->id, id_of_pid(inner->pid));
	EXPECT_EQ(1, process_by_id(inner->id).inner_pid);
}

TEST_F(nmt, a_reused_pid_is_another_process)
{
	struct target *t = target_tracked(0);
	const __u64 first = t->id;
	const pid_t pid = t->pid;

	target_map(t, SPARE, MIB, PROT_RW);
	target_free(t);
	EXPECT_EQ(first, id_of_pid(pid));
	/* A kernel thread may take the pid first. */
	for (int tries = 0;; tries++) {
		MUST(file_write("/proc/sys/kernel/ns_last_pid", text("%d", pid - 1)));
		t = target_start();
		if (t->pid == pid)
			break;
		ASSERT_GT(20, tries);
	}
	EXPECT_EQ(0, id_of_pid(pid));
	t->id = attach(pid, 0);
	EXPECT_NE(first, t->id);
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_STATE_EXITED, process_by_id(first).state);
	target_free(t);
	EXPECT_LT(first, id_of_pid(pid));
}
