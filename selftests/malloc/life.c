// SPDX-License-Identifier: GPL-2.0-only
/* What a process does to itself: fork, exec, signals, privileges and descriptors. */
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <libnmt.h>

#include "blocks.h"

#define NOBODY 65534
#define LAST_REUSED 1015

static long pid(const struct request *request)
{
	return getpid();
}

static void await_success(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, 0) == child && !status);
}

/* The child takes over the conversation until the command "exit". Both answer. */
static long become_child(const struct request *request)
{
	pid_t child = fork();

	if (child)
		await_success(child);
	return getpid();
}

static long leave(const struct request *request)
{
	exit(0);
}

static long execute(const struct request *request)
{
	return execl(arguments[0], arguments[0], "again", NULL);
}

static long drop(const struct request *request)
{
	CHECK(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
	return 0;
}

static long close_all(const struct request *request)
{
	return close_range(3, ~0U, 0);
}

/* From now on an ioctl on any of the reused numbers kills the process. */
static void guard_descriptors(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 3, 0, 2),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_REUSED, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(code) / sizeof(code[0]), code };

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

/* Puts a file of the program's own at every number that nmt might have been using. */
static long reuse(const struct request *request)
{
	int null = open("/dev/null", O_RDONLY);

	for (int fd = 3; fd <= LAST_REUSED; fd++)
		CHECK(dup2(null, fd) == fd);
	guard_descriptors();
	return 0;
}

static long check_reused(const struct request *request)
{
	struct stat null, st;

	CHECK(!stat("/dev/null", &null));
	for (int fd = 3; fd <= LAST_REUSED; fd++)
		CHECK(!fstat(fd, &st) && st.st_rdev == null.st_rdev);
	return 0;
}

static long limit_descriptors(const struct request *request)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = request->first;
	return setrlimit(RLIMIT_NOFILE, &limit);
}

/* vfork COUNT SIZE: as some runtimes do, the child closes everything and then allocates. */
static long vfork_and_close(const struct request *request)
{
	pid_t child = vfork();

	if (!child) {
		close_range(3, ~0U, 0);
		keep_blocks(request->first, request->second);
		_exit(0);
	}
	await_success(child);
	return 0;
}

static atomic_bool stopping;

static SITE void *busy_thread(void *size)
{
	while (!stopping)
		free(realloc(malloc((size_t)size), (size_t)size * 2));
	return NULL;
}

/* forks COUNT SIZE: fork while another thread is in the middle of its calls. */
static long forks(const struct request *request)
{
	pthread_t thread;

	stopping = false;
	CHECK(!pthread_create(&thread, NULL, busy_thread, (void *)request->second));
	for (long i = 0; i < request->first; i++) {
		pid_t child = fork();

		if (!child) {
			close_range(3, ~0U, 0);
			_exit(!keep_blocks(2, request->second));
		}
		await_success(child);
	}
	stopping = true;
	return pthread_join(thread, NULL);
}

static volatile sig_atomic_t alarms;

/* Closing a copy of each descriptor sends the interrupted call's successor down the slow path. */
static SITE void on_alarm(int number)
{
	static char pool[100000];
	int saved_errno = errno;

	for (int fd = 1000; fd < 1002; fd++)
		close(dup(fd));
	nmt_self_alloc(pool + alarms++, 1);
	errno = saved_errno;
}

static void use_sampler_and_libnmt(void)
{
	static char own;

	free(malloc(100));
	nmt_self_alloc(&own, 1);
	nmt_self_free(&own);
}

/* alarms COUNT: calls libnmt from a handler that interrupts libnmt and the sampler. Answers how often. */
static SITE long interrupted(const struct request *request)
{
	/* This binds the symbols. On arm64 no stack can be walked through glibc's lazy binding. */
	use_sampler_and_libnmt();
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 2000 }, { 0, 2000 } }, NULL);
	while (alarms < request->first)
		use_sampler_and_libnmt();
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	return alarms;
}

const struct command life_commands[] = {
	{ "pid", pid },
	{ "fork", become_child },
	{ "exit", leave },
	{ "exec", execute },
	{ "drop", drop },
	{ "close-all", close_all },
	{ "reuse", reuse },
	{ "check-reused", check_reused },
	{ "limit-descriptors", limit_descriptors },
	{ "vfork", vfork_and_close },
	{ "forks", forks },
	{ "alarms", interrupted },
	{},
};
