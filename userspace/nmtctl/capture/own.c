// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/capture.h"
#include "capture/own.h"

/* Nothing here may wait for another process's file system, which could be dead. */
static bool identify_program(pid_t pid, char path[PATH_MAX], struct statx *file)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	return readlink(link, path, PATH_MAX - 1) > 0 &&
	       (!file || !statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_INO, file));
}

bool own_is_process(pid_t pid)
{
	char own_path[PATH_MAX] = "", path[PATH_MAX] = "";
	struct statx own, other;

	/* The path alone would let a program hide by taking nmtctl's place in its container. */
	return identify_program(getpid(), own_path, &own) && identify_program(pid, path, NULL) &&
	       !strcmp(path, own_path) && identify_program(pid, path, &other) &&
	       own.stx_ino == other.stx_ino && own.stx_dev_major == other.stx_dev_major &&
	       own.stx_dev_minor == other.stx_dev_minor;
}

void own_detach(struct nmt *nmt)
{
	struct nmt_process self = { .size = sizeof(self), .find = NMT_FIND_PID, .pid = getpid() };

	if (nmt_get_process(nmt, &self) || self.state != NMT_STATE_LIVE)
		return;
	if (self.parent_id || !own_is_process(getppid()))
		nmt_detach_process(nmt, self.id);
}

/* Only root can open the device, and so only root can lock it. */
bool own_begin_proof(void)
{
	const int fd = open(NMT_DEVICE, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && !flock(fd, LOCK_EX);
}

static bool proof_is_under_way(void)
{
	const int fd = open(NMT_DEVICE, O_RDONLY | O_CLOEXEC);
	const bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB);

	if (fd >= 0)
		close(fd);
	return is_locked;
}

/* Any process can take the name, so it counts only while a proof runs, or if it went with the proof. */
bool own_is_subject(struct nmt *nmt, const struct nmt_process *process)
{
	struct nmt_process again = { .size = sizeof(again), .id = process->id };
	const char *name = NAME_OF(process->comm);
	const bool in_exec = !strcmp(name, basename(SUBJECT_PROGRAM));

	if (!in_exec && strcmp(name, SUBJECT_NAME) != 0)
		return false;
	return ((!in_exec || own_is_process(process->pid)) && proof_is_under_way()) ||
	       nmt_get_process(nmt, &again);
}
