// SPDX-License-Identifier: GPL-2.0-only
/* Peaks and huge pages, a standing cgroup with its OOM kills, and the helper. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "sampler.h"
#include "soak.h"

static bool has_huge_touch(const struct view *view)
{
	for (__u32 i = 0; i < VIEW_COUNT(view, TOUCHES); i++)
		if (view->touches[i].huge_shift)
			return true;
	return false;
}

/* Grows by small pages and by huge ones, gives most back, and ends. */
static void spike(__u64 *seed)
{
	const __u64 size = 8 * HUGE_PAGE;
	struct target *t = target_tracked(NMT_ATTACH_TOUCH);

	target_map(t, SPARE, size, PROT_RW);
	MUST(REMOTE(t, madvise, SPARE, size - HUGE_PAGE, MADV_HUGEPAGE));
	MUST(REMOTE(t, madvise, SPARE + size - HUGE_PAGE, HUGE_PAGE, MADV_NOHUGEPAGE));
	target_touch(t, SPARE, size);
	usleep(random_below(seed, 500000));
	target_unmap(t, SPARE + HUGE_PAGE, size - HUGE_PAGE);
	insist_fine(target_inexact(t, 0));
	INSIST(t->view.process->peak_committed >= t->view.process->committed + size - HUGE_PAGE);
	if (t->view.head.counted_peak >= size / 2 && has_huge_touch(&t->view))
		storm_score();
	target_free(t);
}

const struct activity spiking = { "spiking", spike, 4000, .is_client = true,
				  .goal = "a counted peak and a huge page's touch" };

static pid_t service;

static void make_service_stand(__u64 *seed)
{
	give_sampler();
	MUST(TRY(CGROUP, nmt_cgroup, .op = NMT_CGROUP_ATTACH, .flags = NMT_ATTACH_TOUCH,
		 .malloc_source = NMT_MALLOC_REDIRECT, .sample_interval = SERVICE_INTERVAL,
		 .path = SERVICE_NAME));
}

/* A reload, the fuzzer or the store's limits may have taken the last state away. */
static void examine_kill(__u64 *seed)
{
	static struct view view;
	const __u64 id = id_of_pid(service);
	const int error = id ? view_take(&view, id) : -ENOENT;

	if (error == -ENOENT)
		return;
	MUST(error);
	insist_fine(view_inconsistent(&view));
	insist_fine(view_unhealthy(&view, ~NMT_DEGRADED_REPAIRED));
	INSIST(view.process->state == NMT_STATE_OOM_KILLED);
	if (view.process->malloc != NMT_UNKNOWN && view.process->malloc > 2 * MIB &&
	    VIEW_COUNT(&view, TOUCHES))
		storm_score();
}

/* The cgroup is made anew each time, as systemd does it. tail keeps all of an endless line. */
static void serve(__u64 *seed)
{
	int status;

	storm_as_client(make_service_stand, seed);
	INSIST(!mkdir(SERVICE, 0755) || errno == EEXIST);
	MUST(file_write(SERVICE "/memory.swap.max", "0"));
	MUST(file_write(SERVICE "/memory.max", "8M"));
	service = MUST(fork());
	if (!service) {
		MUST(file_write(SERVICE "/cgroup.procs", "0"));
		execlp("tail", "tail", "/dev/zero", NULL);
		_exit(127);
	}
	MUST(waitpid(service, &status, 0));
	INSIST(status == SIGKILL);
	storm_as_client(examine_kill, seed);
	INSIST(EVENTUALLY(!rmdir(SERVICE)));
}

const struct activity serving = { "serving", serve, 8000, .spans_reloads = true,
				  .goal = "the blocks and touches of a member's OOM kill" };

/* The kernel's own programs are children of kthreadd. */
static bool helper_is_supplying(const char *path)
{
	char *children = file_read("/proc/2/task/2/children"), *next = children;
	const size_t size = strlen(path) + sizeof(" supply");
	bool found = false;

	INSIST(children);
	for (long pid; !found && (pid = strtol(next, &next, 10));) {
		const int fd = open(text("/proc/%ld/cmdline", pid), O_RDONLY);
		char words[512];

		if (fd < 0)
			continue;
		found = read(fd, words, sizeof(words)) == size && !strcmp(words, path);
		close(fd);
	}
	free(children);
	return found;
}

/* Maps a new file as code, which the helper is then started for. */
static void help(__u64 *seed)
{
	char *path = realpath(text("%s/bin/nmtctl", getenv("NMT_PREFIX")), NULL);
	const int error = name_helper(path), file = stub_file();
	struct target *t = target_tracked(0);
	bool seen = false;

	/* The module gives its trial run ten seconds. */
	INSIST(!error || (error == -ENOEXEC && timeout_is_excused("the helper's trial run")));
	MUST(REMOTE(t, mmap, SPARE, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, file));
	for (int i = 0; i < 10 && !seen && !storm_is_waiting(); i++) {
		usleep(300000);
		seen = helper_is_supplying(path);
	}
	if (seen)
		storm_score();
	target_free(t);
	close(file);
	free(path);
}

const struct activity helping = { "helping", help, 15000, .is_client = true,
				  .goal = "the helper at work" };
