// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "capture/cgroupfs.h"
#include "capture/kernel_file.h"
#include "util/alloc.h"
#include "util/message.h"

#define MAX_CGROUPS 65536
#define V1_NO_LIMIT (1ULL << 62)

struct hierarchy {
	const char *mount;
	bool is_v1;
};

static struct hierarchy hierarchy_search(void)
{
	static char point[PATH_MAX];
	FILE *mountinfo = kernel_file_open("/proc/self/mountinfo");
	struct mount_entry mount = {};
	bool is_v1 = false;

	while (!is_v1 && mount_entry_next(mountinfo, &mount)) {
		is_v1 = !strcmp(mount.type, "cgroup") && strstr(mount.options, "memory");
		if (is_v1 || (!*point && !strcmp(mount.type, "cgroup2")))
			snprintf(point, sizeof(point), "%s", mount.point);
	}
	free(mount.line);
	if (mountinfo)
		fclose(mountinfo);
	return (struct hierarchy){ *point ? point : CGROUP_MOUNT, is_v1 };
}

/* A busy host has thousands of mounts, so the usual place is tried first. */
static const struct hierarchy *hierarchy(void)
{
	static struct hierarchy found;

	if (!found.mount)
		found = access(CGROUP_MOUNT "/memory.stat", F_OK) ||
					access(CGROUP_MOUNT "/cgroup.controllers", F_OK) ?
				hierarchy_search() :
				(struct hierarchy){ CGROUP_MOUNT, false };
	return &found;
}

bool cgroupfs_is_v1(void)
{
	return hierarchy()->is_v1;
}

char *cgroupfs_directory(const char *path)
{
	return new_string("%s%s", hierarchy()->mount, path[1] ? path : "");
}

static bool is_directory(const char *name)
{
	struct stat st;

	return !stat(name, &st) && S_ISDIR(st.st_mode);
}

static bool is_cgroup(const char *name)
{
	struct statfs fs;

	return is_directory(name) && !statfs(name, &fs) &&
	       (fs.f_type == CGROUP2_SUPER_MAGIC || fs.f_type == CGROUP_SUPER_MAGIC);
}

bool cgroupfs_exists(const char *path)
{
	char *directory = cgroupfs_directory(path);
	bool exists = is_cgroup(directory);

	free(directory);
	return exists;
}

bool cgroupfs_covers(const char *top, const char *path)
{
	size_t length = top[1] ? strlen(top) : 0;

	return !strncmp(path, top, length) && (!path[length] || path[length] == '/');
}

/* With one slash before each part. NULL if a part is "..". */
static char *path_normalize(const char *name)
{
	char *path = new_array(strlen(name) + 2, 1), *end = path;

	for (size_t length; *name; name += length + !!name[length]) {
		length = strcspn(name, "/");
		if (length == 2 && !strncmp(name, "..", 2)) {
			free(path);
			return NULL;
		}
		if (length && (length > 1 || *name != '.'))
			end = mempcpy(stpcpy(end, "/"), name, length);
	}
	*path = '/';
	return path;
}

bool cgroupfs_is_foreign(const char *name)
{
	char *real = is_cgroup(name) ? realpath(name, NULL) : NULL;
	bool foreign = real && !cgroupfs_covers(hierarchy()->mount, real);

	free(real);
	return foreign;
}

static char *not_a_cgroup(const char *name, char *path)
{
	fail("%s is not a cgroup; name a directory under %s, as /proc/PID/cgroup shows it", name,
	     hierarchy()->mount);
	free(path);
	return NULL;
}

char *cgroupfs_resolve(const char *name)
{
	const char *mount = hierarchy()->mount;
	char *real, *path, *directory;
	bool in_mount, is_file;

	if (!is_cgroup(mount)) {
		fail("no cgroup file system is mounted; mount cgroup2 on " CGROUP_MOUNT);
		return NULL;
	}
	if (cgroupfs_is_foreign(name)) {
		fail("%s is not in the memory controller's hierarchy; name a directory under %s",
		     name, mount);
		return NULL;
	}
	real = (is_cgroup(name) ? realpath(name, NULL) : NULL) ?: must(strdup(name));
	in_mount = cgroupfs_covers(mount, real);
	path = path_normalize(real + (in_mount ? strlen(mount) : 0));
	free(real);
	if (!path || strchr(path, '\n'))
		return not_a_cgroup(name, path);
	if (cgroupfs_exists(path))
		return path;
	directory = cgroupfs_directory(path);
	is_file = !access(directory, F_OK) || (*name == '/' && !access(name, F_OK));
	free(directory);
	return is_file ? not_a_cgroup(name, path) : path;
}

static uint64_t read_number(const char *path, const char *name)
{
	struct kernel_file file;

	kernel_file_read(&file, "%s%s/%s", hierarchy()->mount, path, name);
	return kernel_file_number(&file, "");
}

uint64_t cgroupfs_charge(const char *path)
{
	return read_number(path, cgroupfs_is_v1() ? "memory.usage_in_bytes" : "memory.current");
}

uint64_t cgroupfs_oom_kills(const char *path)
{
	struct kernel_file file;

	kernel_file_read(&file, "%s%s/%s", hierarchy()->mount, path,
			 cgroupfs_is_v1() ? "memory.oom_control" : "memory.events");
	return kernel_file_number(&file, "oom_kill ");
}

static uint64_t own_limit(const char *path)
{
	uint64_t limit =
		read_number(path, cgroupfs_is_v1() ? "memory.limit_in_bytes" : "memory.max");

	return limit >= V1_NO_LIMIT ? UNKNOWN : limit;
}

/* The kernel counts shared memory as files too. */
static uint64_t cache_without_shared(uint64_t files, uint64_t shared)
{
	return files == UNKNOWN ? UNKNOWN : files - MIN(known_or_zero(shared), files);
}

static void read_v1_parts(const struct kernel_file *stat, uint64_t *of)
{
	of[CHARGE_ANONYMOUS] = kernel_file_number(stat, "total_rss ");
	of[CHARGE_SHARED_MEMORY] = kernel_file_number(stat, "total_shmem ");
	of[CHARGE_PAGE_CACHE] = cache_without_shared(kernel_file_number(stat, "total_cache "),
						     of[CHARGE_SHARED_MEMORY]);
	of[CHARGE_SWAP] = kernel_file_number(stat, "total_swap ");
}

static void read_v2_parts(const char *path, const struct kernel_file *stat, uint64_t *of)
{
	uint64_t files = kernel_file_number(stat, "file ");

	of[CHARGE_ANONYMOUS] = kernel_file_number(stat, "anon ");
	of[CHARGE_SHARED_MEMORY] = kernel_file_number(stat, "shmem ");
	of[CHARGE_PAGE_CACHE] = cache_without_shared(files, of[CHARGE_SHARED_MEMORY]);
	of[CHARGE_SLAB] = kernel_file_number(stat, "slab ");
	of[CHARGE_PAGE_TABLES] = kernel_file_number(stat, "pagetables ");
	of[CHARGE_SOCKETS] = kernel_file_number(stat, "sock ");
	of[CHARGE_SWAP] = read_number(path, "memory.swap.current");
	/* The root has its parts, but no memory.current. */
	if (of[CHARGE_TOTAL] == UNKNOWN && !path[1] && files != UNKNOWN)
		of[CHARGE_TOTAL] =
			of[CHARGE_ANONYMOUS] + files + known_or_zero(of[CHARGE_SOCKETS]) +
			MAX(known_or_zero(kernel_file_number(stat, "kernel ")),
			    known_or_zero(of[CHARGE_SLAB]) + known_or_zero(of[CHARGE_PAGE_TABLES]));
}

void cgroupfs_read_charges(const char *path, struct charges *charges, uint64_t *reclaimable_slab)
{
	struct kernel_file stat;

	charges_init(charges);
	kernel_file_read(&stat, "%s%s/memory.stat", hierarchy()->mount, path);
	charges->of[CHARGE_TOTAL] = cgroupfs_charge(path);
	if (cgroupfs_is_v1())
		read_v1_parts(&stat, charges->of);
	else
		read_v2_parts(path, &stat, charges->of);
	if (charges->of[CHARGE_TOTAL] == UNKNOWN)
		charges_init(charges);
	charges_balance(charges);
	if (reclaimable_slab)
		*reclaimable_slab = charges->of[CHARGE_SLAB] == UNKNOWN ?
					    UNKNOWN :
					    MIN(kernel_file_number(&stat, "slab_reclaimable "),
						charges->of[CHARGE_SLAB]);
}

/* Cuts off the last part. Returns false at the root. */
static bool path_go_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash || !path[1])
		return false;
	slash[slash == path] = '\0';
	return true;
}

uint64_t cgroupfs_limit(const char *path)
{
	char *above = must(strdup(path));
	uint64_t lowest = UNKNOWN;

	do {
		uint64_t limit = own_limit(above);

		lowest = MIN(lowest, limit);
	} while (path_go_up(above));
	free(above);
	return lowest;
}

char *cgroupfs_tightest(const char *path, uint64_t *limit)
{
	char *above = must(strdup(path));
	size_t length = strlen(path);
	uint64_t least = UNKNOWN;

	*limit = UNKNOWN;
	do {
		uint64_t max = own_limit(above), used;

		if (max == UNKNOWN)
			continue;
		used = cgroupfs_charge(above);
		if (max - MIN(used, max) < least) {
			least = max - MIN(used, max);
			length = strlen(above);
			*limit = max;
		}
	} while (path_go_up(above));
	free(above);
	return must(strndup(path, length));
}

static void tree_add_children(struct cgroup_tree *tree, const char *mount, size_t parent)
{
	const char *path = tree->all[parent].path;
	char *name = new_string("%s%s", mount, path);
	struct stat st;
	/* A directory has a link from each of its children, and most have none. */
	DIR *dir = !stat(name, &st) && st.st_nlink != 2 ? opendir(name) : NULL;

	free(name);
	if (!dir)
		return;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		tree->is_cut = tree->count == MAX_CGROUPS;
		if (tree->is_cut)
			break;
		*APPEND(tree->all, tree->count) = (struct cgroup_node){
			new_string("%s/%s", path[1] ? path : "", entry->d_name), entry->d_ino,
			parent
		};
	}
	closedir(dir);
}

static struct cgroup_tree tree_read(const char *mount, const char *path)
{
	char *name = new_string("%s%s", mount, path);
	struct cgroup_tree tree = {};
	struct stat st;

	if (!stat(name, &st))
		*APPEND(tree.all, tree.count) =
			(struct cgroup_node){ must(strdup(path)), st.st_ino, 0 };
	free(name);
	for (size_t i = 0; i < tree.count && !tree.is_cut; i++)
		tree_add_children(&tree, mount, i);
	return tree;
}

struct cgroup_tree cgroupfs_tree(const char *path)
{
	return tree_read(hierarchy()->mount, path);
}

void cgroup_tree_free(struct cgroup_tree *tree)
{
	for (size_t i = 0; i < tree->count; i++)
		free(tree->all[i].path);
	free(tree->all);
	*tree = (struct cgroup_tree){};
}

static pid_t process_of_thread(pid_t tid)
{
	struct kernel_file status;

	kernel_file_read(&status, "/proc/%d/status", tid);
	return (pid_t)known_or_zero(kernel_file_number(&status, "Tgid:"));
}

/* Returns false if the list cannot be read, as a threaded cgroup's list of processes cannot. */
static bool pids_add_list(struct pids *pids, const char *directory, const char *path,
			  bool by_thread)
{
	FILE *list = kernel_file_open("%s%s/cgroup.%s", directory, path,
				      by_thread ? "threads" : "procs");
	char line[24];
	bool whole;

	if (!list)
		return false;
	while (fgets(line, sizeof(line), list)) {
		pid_t pid = (pid_t)strtol(line, NULL, 10);

		if (pid && by_thread)
			pid = process_of_thread(pid);
		if (pid)
			*APPEND(pids->all, pids->count) = pid;
	}
	whole = !ferror(list);
	fclose(list);
	return whole;
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

struct pids cgroupfs_processes(const char *directory, bool *is_cut)
{
	struct cgroup_tree tree = tree_read(directory, "/");
	struct pids pids = {};
	size_t kept = 0;

	for (size_t i = 0; i < tree.count; i++)
		if (!pids_add_list(&pids, directory, tree.all[i].path, false) && !i)
			pids_add_list(&pids, directory, tree.all[i].path, true);
	*is_cut = tree.is_cut;
	cgroup_tree_free(&tree);
	if (pids.count)
		qsort(pids.all, pids.count, sizeof(*pids.all), compare_pids);
	for (size_t i = 0; i < pids.count; i++)
		if (!kept || pids.all[i] != pids.all[kept - 1])
			pids.all[kept++] = pids.all[i];
	pids.count = kept;
	return pids;
}

bool cgroupfs_has_own_processes(const char *path)
{
	return read_number(path, "cgroup.procs") != UNKNOWN;
}
