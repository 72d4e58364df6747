/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The hierarchy that has the memory controller, in cgroup v1 or v2. A cgroup is named by its path in
 * that hierarchy, such as "/system.slice/app.service".
 */
#ifndef NMTCTL_CGROUPFS_H
#define NMTCTL_CGROUPFS_H

#include "capture/proc.h"
#include "profile/charges.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

bool cgroupfs_is_v1(void);

/* Where the cgroup at @path is in the file system. The caller frees it. */
char *cgroupfs_directory(const char *path);
bool cgroupfs_exists(const char *path);

/*
 * The path that a user means by @name, a directory or a path, which need not exist. The caller frees
 * it. NULL after a message.
 */
char *cgroupfs_resolve(const char *name);

/* Whether @name is a directory of another hierarchy, of which cgroup v1 has many. */
bool cgroupfs_is_foreign(const char *name);

/* Whether @path is @top or lies below it. */
bool cgroupfs_covers(const char *top, const char *path);

/* Its memory.current, or UNKNOWN where the controller is off. */
uint64_t cgroupfs_charge(const char *path);
/* The same with its parts. @reclaimable_slab may be NULL. */
void cgroupfs_read_charges(const char *path, struct charges *charges, uint64_t *reclaimable_slab);

/* How many processes the OOM killer has ended in it, or UNKNOWN. */
uint64_t cgroupfs_oom_kills(const char *path);

/* The lowest limit of the cgroup and its ancestors, or UNKNOWN. */
uint64_t cgroupfs_limit(const char *path);
/* Of the cgroup and its ancestors, the one with the least room, or else the cgroup. Free it. */
char *cgroupfs_tightest(const char *path, uint64_t *limit);

struct cgroup_node {
	char *path;
	uint64_t inode;
	size_t parent; /* an index; the first node is its own parent */
};

/* A cgroup and those below it, each after its parent. */
struct cgroup_tree {
	struct cgroup_node *all;
	size_t count;
	bool is_cut; /* there are too many */
};

struct cgroup_tree cgroupfs_tree(const char *path);
void cgroup_tree_free(struct cgroup_tree *tree);

/* The processes in @directory, of any hierarchy, and in those below it: sorted, and each once. */
struct pids cgroupfs_processes(const char *directory, bool *is_cut);
bool cgroupfs_has_own_processes(const char *path);

#endif
