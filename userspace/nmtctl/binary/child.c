// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "binary/child.h"
#include "binary/sandbox.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/syscalls.h"

/* How long a child may go without running, in seconds: the first that does so, and later ones. */
#define FIRST_PATIENCE 5
#define LATER_PATIENCE 1
/* The output is in memory, but outside the child's own limit. */
#define MAX_OUTPUT (1LL << 30)
/* Not EXIT_FAILURE, which is how libdw ends a program that is out of memory. */
#define EXIT_DECLINED 100

/* The recorder is shielded from the OOM killer. A child whose input is hostile must not be. */
static void give_up_oom_shield(void)
{
	int score = open("/proc/self/oom_score_adj", O_RDWR);
	char sign;

	if (score < 0)
		return;
	if (read(score, &sign, 1) == 1 && sign == '-')
		child_write(score, "0", 1);
	close(score);
}

pid_t child_fork(void)
{
	struct sigaction old;
	pid_t child;

	/* An inherited SIG_IGN would discard the exit status. */
	if (!sigaction(SIGCHLD, NULL, &old) && old.sa_handler == SIG_IGN)
		signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (!child) {
		/* Whoever reads nmtctl's output must not have to wait for the child. */
		sys_close_range(STDIN_FILENO, STDERR_FILENO);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		give_up_oom_shield();
	}
	return child;
}

static bool ends_within_a_second(int pidfd)
{
	struct pollfd ended = { .fd = pidfd, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&ended, 1, 1000)) > 0;
}

void child_kill(pid_t child)
{
	int pidfd = sys_pidfd_open(child);

	kill(child, SIGKILL);
	if (ends_within_a_second(pidfd))
		waitpid(child, NULL, 0);
	close(pidfd);
}

/* Whether the child has run since its CPU time was *@cpu_ns, which this updates. */
static bool child_has_run(pid_t child, uint64_t *cpu_ns)
{
	uint64_t before = *cpu_ns;
	struct timespec used;
	clockid_t clock;

	if (!clock_getcpuclockid(child, &clock) && !clock_gettime(clock, &used))
		*cpu_ns = used.tv_sec * 1000000000ULL + used.tv_nsec;
	return *cpu_ns != before;
}

static bool output_is_too_large(int out)
{
	struct stat st;

	return fstat(out, &st) || st.st_blocks > MAX_OUTPUT / 512;
}

/* Wait for the child to end, which gives CHILD_DONE. A slow disk gets its time; silence does not. */
static enum child_result child_watch(pid_t child, int pidfd, int out, int patience)
{
	uint64_t cpu_ns = 0;

	for (int waited = 0, silent = 0; waited < SANDBOX_SECONDS; waited++) {
		bool ended = ends_within_a_second(pidfd);

		if (output_is_too_large(out))
			return CHILD_CRASHED;
		if (ended)
			return CHILD_DONE;
		silent = child_has_run(child, &cpu_ns) ? 0 : silent + 1;
		if (silent >= patience)
			return CHILD_SILENT;
	}
	return CHILD_OVERTIME;
}

static enum child_result child_wait(pid_t child, int out, int patience)
{
	int pidfd = sys_pidfd_open(child), status;
	enum child_result result = CHILD_DECLINED;

	if (pidfd >= 0) {
		result = child_watch(child, pidfd, out, patience);
		close(pidfd);
	}
	if (result != CHILD_DONE) {
		child_kill(child);
		return result;
	}
	if (waitpid(child, &status, 0) != child)
		return CHILD_DECLINED;
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_DECLINED)
		return CHILD_DECLINED;
	return status ? CHILD_CRASHED : CHILD_DONE;
}

/* The lowest descriptor from @first on that is @out or an input, or UINT_MAX. */
static unsigned int next_kept(unsigned int first, int out, const struct child_inputs *inputs)
{
	unsigned int next = UINT_MAX;

	for (size_t i = 0; i <= inputs->count; i++) {
		unsigned int fd = i < inputs->count ? inputs->files[i].fd : out;

		if (fd >= first && fd < next)
			next = fd;
	}
	return next;
}

/* Close every descriptor but @out and the inputs. */
static bool close_others(int out, const struct child_inputs *inputs)
{
	for (unsigned int first = 0, next = 0; next != UINT_MAX; first = next + 1) {
		next = next_kept(first, out, inputs);
		if (next > first && sys_close_range(first, next - 1))
			return false;
	}
	return true;
}

static bool child_do_job(const struct child_job *job, int out, pid_t parent)
{
	struct child_inputs inputs = job->inputs;

	/* An open step that gets stuck must not keep the module in use. */
	if (job->open && !(close_others(out, &inputs) && job->open(&inputs, job->context)))
		return false;
	return close_others(out, &inputs) && sandbox_enter(parent) &&
	       job->parse(out, &inputs, job->context);
}

enum child_result child_run(const struct child_job *job, int *out)
{
	static int patience = FIRST_PATIENCE;
	enum child_result result = CHILD_DECLINED;
	pid_t parent = getpid(), child;

	*out = memfd_create("nmt", MFD_CLOEXEC);
	if (*out < 0)
		return CHILD_DECLINED;
	child = child_fork();
	if (!child)
		_exit(child_do_job(job, *out, parent) ? EXIT_SUCCESS : EXIT_DECLINED);
	if (child > 0)
		result = child_wait(child, *out, patience);
	if (result == CHILD_SILENT) {
		if (patience == FIRST_PATIENCE && (job->open || job->inputs.count))
			note("one of the process's files does not answer; going on without its names");
		patience = LATER_PATIENCE;
	}
	if (result != CHILD_DONE) {
		close(*out);
		*out = -1;
	}
	return result;
}

enum child_result child_ask(const struct child_job *job, size_t limit, struct reply *reply)
{
	int out;
	enum child_result result = child_run(job, &out);
	size_t size;
	void *bytes;

	*reply = (struct reply){};
	if (result != CHILD_DONE)
		return result;
	size = lseek(out, 0, SEEK_END);
	bytes = size <= limit ? new_array(size, 1) : NULL;
	if (bytes && pread(out, bytes, size, 0) == (ssize_t)size) {
		*reply = (struct reply){ bytes, size };
	} else {
		free(bytes);
		result = CHILD_CRASHED;
	}
	close(out);
	return result;
}

bool child_write(int out, const void *bytes, size_t size)
{
	return !size || write(out, bytes, size) == (ssize_t)size;
}
