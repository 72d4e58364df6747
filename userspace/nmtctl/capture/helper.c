// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "capture/helper.h"
#include "capture/root_only.h"
#include "util/alloc.h"
#include "util/message.h"

/* The kernel resolves the helper's path from the root of the machine's first process. */
#define HOST_ROOT "/proc/1/root"
/* The kernel gives its first pid namespace this inode number on every machine. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

/* Whether @path is this very program for the kernel too, as it is not in a container or a chroot. */
static bool is_self_on_host(const char *path)
{
	char *on_host = new_string(HOST_ROOT "%s", path);
	struct stat space, self, found;
	bool same = !stat("/proc/1/ns/pid", &space) && space.st_ino == FIRST_PID_NAMESPACE &&
		    !stat("/proc/self/exe", &self) && !stat(on_host, &found) &&
		    self.st_dev == found.st_dev && self.st_ino == found.st_ino;

	free(on_host);
	return same;
}

struct library_check {
	const char *program;
	char *weak_part;
};

/* The loader looks for each of nmtctl's libraries beside libnmt first. */
static int check_library(struct dl_phdr_info *library, size_t size __attribute__((unused)),
			 void *context)
{
	struct library_check *check = context;
	int length = (int)(strrchr(check->program, '/') - check->program);
	const char *name = strrchr(library->dlpi_name, '/');
	char *path;

	if (!name)
		return 0;
	path = new_string("%.*s/" NMT_BIN_TO_LIB "%s", length, check->program, name);
	check->weak_part = path_weak_part(HOST_ROOT, path);
	free(path);
	return !!check->weak_part;
}

/* Why the kernel must not run @path as root, to be freed, or NULL. */
static char *find_danger(const char *path)
{
	struct library_check check = { .program = path };
	char *danger;

	if (!path || !is_self_on_host(path))
		return new_string("this nmtctl is not in the host's file system; run one that is");
	check.weak_part = path_weak_part(HOST_ROOT, path);
	if (!check.weak_part)
		dl_iterate_phdr(check_library, &check);
	if (!check.weak_part)
		return NULL;
	danger = new_string(
		"%s is not root's alone; install nmt, or run `nmtctl supply` now and then",
		check.weak_part);
	free(check.weak_part);
	return danger;
}

static char *explain_refusal(const char *path, int err)
{
	switch (-err) {
	case 0:
		return NULL;
	case ENOTTY:
		return new_string("the loaded module is too old to run nmtctl; load the new one");
	case EOPNOTSUPP:
		return new_string("helpers are turned off; run `nmtctl supply` now and then");
	case ENOEXEC:
		return new_string("the kernel could not run %s; run `nmtctl supply` now and then",
				  path);
	default:
		return new_string("the module refused %s as its helper: %s", path, strerror(-err));
	}
}

void helper_offer(struct nmt *nmt, bool explain)
{
	static bool offered;
	char *path, *reason;

	if (offered)
		return;
	offered = true;
	if (!strcmp(getenv("NMT_HELPER") ?: "", "off")) {
		nmt_set_helper(nmt, NULL);
		return;
	}
	path = realpath("/proc/self/exe", NULL);
	reason = find_danger(path) ?: explain_refusal(path, nmt_set_helper(nmt, path));
	if (reason && explain)
		note("code that is loaded while no nmtctl runs may lose its names: %s", reason);
	free(reason);
	free(path);
}
