// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "binary/owner.h"
#include "util/alloc.h"

#define NO_GROUP 65534
#define READING_CAPS (1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH)
/* What the child still needs for entering the sandbox. These give no access to files. */
#define SANDBOX_CAPS (1U << CAP_SETUID | 1U << CAP_SETGID)

struct rights {
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	size_t nr_groups;
	unsigned long long caps;
};

/* Set by owner_become(). */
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
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3];
	/* The capabilities of any user but root may be those of a user namespace. */
	__u32 kept = SANDBOX_CAPS | (rights->uid ? 0 : rights->caps & READING_CAPS);

	if (syscall(SYS_capget, &header, caps) || setgroups(rights->nr_groups, rights->groups))
		return false;
	kept &= caps[0].permitted;
	memset(caps, 0, sizeof(caps));
	caps[0].effective = caps[0].permitted = kept;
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

	snprintf(path, sizeof(path), "/proc/%d", owner->pid);
	proc = open(path, O_PATH);
	if (proc >= 0 && read_rights(proc, &rights))
		roots[ROOT_OWNER] = openat(proc, "root", O_PATH);
	roots[ROOT_HOST] = open("/", O_PATH);
	done = take_rights(&rights);
	free(rights.groups);
	return done;
}

int owner_open(enum root root, const char *path, struct stat *st)
{
	struct open_how how = {
		.flags = O_PATH,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int found = (int)syscall(SYS_openat2, roots[root], path, &how, sizeof(how)), fd = -1;
	char again[32];

	if (found < 0)
		return -1;
	/* Opening a device has effects, and so has reading some files of /proc, whose size is 0. */
	if (!fstat(found, st) && S_ISREG(st->st_mode) && st->st_size) {
		snprintf(again, sizeof(again), "/proc/self/fd/%d", found);
		fd = open(again, O_RDONLY | O_NONBLOCK);
	}
	close(found);
	return fd;
}
