// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/mount.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "binary/owner.h"
#include "util/alloc.h"
#include "util/syscalls.h"

#define NO_GROUP 65534
#define READING_CAPS (1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH)
/* What the child still needs for entering the sandbox. These give no access to files. */
#define SANDBOX_CAPS (1U << CAP_SETUID | 1U << CAP_SETGID)
/* For copying a mount. These are in effect only meanwhile. */
#define MOUNTING_CAPS (1U << CAP_SYS_ADMIN | 1U << CAP_SYS_CHROOT)

struct rights {
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	size_t nr_groups;
	unsigned long long caps;
};

/* Descriptors that owner_become() opens: each root, and the mount namespace that it is in. */
static int roots[] = { [ROOT_OWNER] = -1, [ROOT_HOST] = -1 };
static int namespaces[] = { [ROOT_OWNER] = -1, [ROOT_HOST] = -1 };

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
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3];
	/* The capabilities of any user but root may be those of a user namespace. */
	__u32 mounting, kept = SANDBOX_CAPS | (rights->uid ? 0 : rights->caps & READING_CAPS);

	if (syscall(SYS_capget, &header, caps) || setgroups(rights->nr_groups, rights->groups))
		return false;
	kept &= caps[0].permitted;
	mounting = caps[0].permitted & MOUNTING_CAPS;
	memset(caps, 0, sizeof(caps));
	caps[0].effective = kept;
	caps[0].permitted = kept | mounting;
	setfsgid(rights->gid);
	setfsuid(rights->uid);
	return (gid_t)setfsgid(-1) == rights->gid && (uid_t)setfsuid(-1) == rights->uid &&
	       !syscall(SYS_capset, &header, caps);
}

bool owner_become(const struct owner *owner)
{
	struct rights rights = { .uid = owner->uid, .gid = NO_GROUP };
	char path[32];
	bool done;
	int proc;

	snprintf(path, sizeof(path), "/proc/%d", owner->pid ?: owner->ancestor);
	proc = open(path, O_PATH);
	if (proc >= 0 && (!owner->pid || read_rights(proc, &rights))) {
		roots[ROOT_OWNER] = openat(proc, "root", O_PATH);
		namespaces[ROOT_OWNER] = openat(proc, "ns/mnt", O_RDONLY);
	}
	roots[ROOT_HOST] = open("/", O_PATH);
	namespaces[ROOT_HOST] = open("/proc/self/ns/mnt", O_RDONLY);
	done = owner->is_self || take_rights(&rights);
	free(rights.groups);
	return done;
}

static bool use_mounting_caps(bool use)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, caps))
		return false;
	caps[0].effective = caps[0].permitted & ~(use ? 0 : MOUNTING_CAPS);
	return !syscall(SYS_capset, &header, caps);
}

static int clone_mount(int path)
{
	return (int)syscall(SYS_open_tree, path, "", AT_EMPTY_PATH | OPEN_TREE_CLONE);
}

/*
 * Exchange the O_PATH descriptor @found for one on a private copy of its mount, so that umount does
 * not find the mount busy. The kernel copies a mount only for a process in the same namespace.
 */
static int leave_mount(enum root root, int found)
{
	int copy;

	use_mounting_caps(true);
	copy = clone_mount(found);
	if (copy < 0 && root == ROOT_OWNER && !setns(namespaces[ROOT_OWNER], CLONE_NEWNS)) {
		copy = clone_mount(found);
		if (setns(namespaces[ROOT_HOST], CLONE_NEWNS))
			_exit(EXIT_FAILURE);
	}
	if (!use_mounting_caps(false))
		_exit(EXIT_FAILURE);
	if (copy < 0)
		return found;
	close(found);
	return copy;
}

int owner_open(enum root root, const char *path, struct stat *st)
{
	struct open_how how = {
		.flags = O_PATH,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int found = sys_openat2(roots[root], path, &how), fd = -1;
	char again[32];

	if (found < 0)
		return -1;
	found = leave_mount(root, found);
	/* Opening a device has effects, and so has reading some files of /proc, whose size is 0. */
	if (!fstat(found, st) && S_ISREG(st->st_mode) && st->st_size) {
		snprintf(again, sizeof(again), "/proc/self/fd/%d", found);
		fd = open(again, O_RDONLY | O_NONBLOCK);
	}
	close(found);
	return fd;
}
