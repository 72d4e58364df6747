// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "binary/fetch.h"
#include "util/alloc.h"
#include "util/message.h"

/* In seconds. */
#define FIRST_PATIENCE 5
#define LATER_PATIENCE 1
#define MAX_WAIT 60

#define NO_GROUP 65534
#define READING_CAPS (1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH)

struct rights {
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	size_t nr_groups;
	unsigned long long caps;
};

/* Set in the child only. */
static int roots[] = { [ROOT_OWNER] = -1, [ROOT_HOST] = -1 };

static void parse_groups(struct rights *rights, char *list)
{
	for (char *word; (word = strtok_r(list, " \t\n", &list));)
		*APPEND(rights->groups, rights->nr_groups) = strtoul(word, NULL, 10);
}

/* The last of the four ids on a line of /proc/PID/status is the one for files. */
static unsigned int file_id(const char *line)
{
	return strtoul(strrchr(line, '\t') ?: "-1", NULL, 10);
}

static bool read_rights(int proc, struct rights *rights)
{
	FILE *status = fdopen(openat(proc, "status", O_RDONLY), "r");
	char *line = NULL;
	size_t size;

	if (!status)
		return false;
	while (getline(&line, &size, status) > 0) {
		if (!strncmp(line, "Uid:", 4))
			rights->uid = file_id(line);
		else if (!strncmp(line, "Gid:", 4))
			rights->gid = file_id(line);
		else if (!strncmp(line, "Groups:", 7))
			parse_groups(rights, line + 7);
		else if (!strncmp(line, "CapEff:", 7))
			rights->caps = strtoull(line + 7, NULL, 16);
	}
	free(line);
	fclose(status);
	return true;
}

/* Only the ids for files change, so the owner cannot signal or trace this process. */
static bool take_rights(const struct rights *rights)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[2] = {};

	/* Any other user's capabilities may be those of a user namespace. */
	if (!rights->uid)
		caps[0].effective = caps[0].permitted = rights->caps & READING_CAPS;
	if (setgroups(rights->nr_groups, rights->groups))
		return false;
	setfsgid(rights->gid);
	setfsuid(rights->uid);
	return (gid_t)setfsgid(-1) == rights->gid && (uid_t)setfsuid(-1) == rights->uid &&
	       !syscall(SYS_capset, &header, caps);
}

static bool become(const struct owner *owner)
{
	struct rights rights = { .uid = owner->uid, .gid = NO_GROUP };
	char path[32];
	bool done;
	int proc;

	snprintf(path, sizeof(path), "/proc/%d", owner->pid);
	proc = open(path, O_PATH);
	if (proc >= 0 && read_rights(proc, &rights))
		roots[ROOT_OWNER] = openat(proc, "root", O_PATH);
	roots[ROOT_HOST] = open("/", O_PATH);
	done = take_rights(&rights);
	free(rights.groups);
	return done;
}

int fetch_open(enum root root, const char *path, struct stat *st)
{
	struct open_how how = {
		.flags = O_PATH,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int found = (int)syscall(SYS_openat2, roots[root], path, &how, sizeof(how)), fd = -1;
	char again[32];

	if (found < 0)
		return -1;
	/* Opening a device can act on it. The files of /proc, where reading can, have no size. */
	if (!fstat(found, st) && S_ISREG(st->st_mode) && st->st_size) {
		snprintf(again, sizeof(again), "/proc/self/fd/%d", found);
		fd = open(again, O_RDONLY | O_NONBLOCK);
	}
	close(found);
	return fd;
}

/* 0 if the child has not run at all, as when it waits for a file system. */
static uint64_t progress(pid_t child, uint64_t *cpu_ns)
{
	uint64_t before = *cpu_ns;
	struct timespec used;
	clockid_t clock;

	if (!clock_getcpuclockid(child, &clock) && !clock_gettime(clock, &used))
		*cpu_ns = used.tv_sec * 1000000000ULL + used.tv_nsec;
	return *cpu_ns - before;
}

/* A slow disk gets its time. Silence does not, and after one silence the next gets less. */
static bool ends_in_time(pid_t child)
{
	static int patience = FIRST_PATIENCE;
	struct pollfd ended = { .fd = pidfd_open(child, 0), .events = POLLIN };
	uint64_t cpu_ns = 0;
	int ready = 0;

	for (int waited = 0, silent = 0; !ready && silent < patience && waited < MAX_WAIT;
	     waited++) {
		ready = (int)TEMP_FAILURE_RETRY(poll(&ended, 1, 1000));
		silent = ready || progress(child, &cpu_ns) ? 0 : silent + 1;
	}
	close(ended.fd);
	if (ready > 0)
		return true;
	if (patience == FIRST_PATIENCE)
		note("one of the process's files does not answer; going on without its names");
	patience = LATER_PATIENCE;
	return false;
}

int fetch(const struct owner *owner, fetch_fn *fn, void *context)
{
	int out = memfd_create("nmt", MFD_CLOEXEC), status = -1;
	struct sigaction old;
	pid_t child;

	if (out < 0)
		return -1;
	/* An inherited SIG_IGN would discard the exit status. */
	if (!sigaction(SIGCHLD, NULL, &old) && old.sa_handler == SIG_IGN)
		signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (!child) {
		/* If it gets stuck, it must not keep the reader of nmtctl's output waiting. */
		close_range(STDIN_FILENO, STDERR_FILENO, 0);
		_exit((!owner || become(owner)) && fn(out, context) ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	if (child > 0 && ends_in_time(child))
		waitpid(child, &status, 0);
	else if (child > 0)
		kill(child, SIGKILL);
	if (!status)
		return out;
	close(out);
	return -1;
}
