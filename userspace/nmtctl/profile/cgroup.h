/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A cgroup's profile: its charges, the holders that explain what is charged outside any address
 * space, and its members. Like a process's profile it is plain data that can be saved and loaded, and
 * what is not known is UNKNOWN or NULL.
 */
#ifndef NMTCTL_CGROUP_H
#define NMTCTL_CGROUP_H

#include "profile/profile.h"

#define MAX_MEMBERS 32768
#define MAX_HOLDERS_OF_KIND 4096

enum holder_kind {
	HOLDER_TMPFS, /* files that have a name on a tmpfs */
	HOLDER_DELETED, /* tmpfs files that are deleted, and still open or mapped */
	HOLDER_MEMFD,
	HOLDER_SYSV,
	HOLDER_MAPPING, /* shared anonymous mappings */
	HOLDER_PIPE,
	HOLDER_UNIX_SOCKET,
	HOLDER_SOCKET, /* TCP and UDP */
	HOLDER_FILE, /* open files on a disk, whose size only hints at who fills the page cache */
	NR_HOLDER_KINDS
};

/* All the objects of one kind whose names have one pattern. */
struct holder {
	enum holder_kind kind;
	const char *name; /* a pattern for several; the program's if they have none */
	uint64_t pid; /* the member that holds most of it */
	uint64_t count;
	uint64_t bytes; /* in memory or in swap */
	uint64_t size; /* what it would take with no holes */
	bool uncertain; /* some of it may be charged to another cgroup, or was not counted */
};

/* A process that is in the cgroup, or was killed there. */
struct member {
	uint64_t pid, parent_pid;
	uint64_t start_ticks; /* since boot; it tells apart the holders of one pid */
	const char *comm, *title;
	uint64_t anonymous; /* resident and swapped bytes of private anonymous memory */
	uint64_t descriptors;
	bool forked; /* it has not called exec, and so began with its parent's pages */
	bool killed;
	bool stuck; /* reading its map could wait for ever; not saved */
	uint64_t id; /* of @profile */
	struct profile *profile; /* NULL if it is not tracked */
};

/* Why a cgroup's profile lacks something. */
enum cgroup_gap {
	GAP_VANISHED,
	GAP_NO_CONTROLLER,
	GAP_V1,
	GAP_MEMBERS,
	GAP_UNTRACKED,
	GAP_FILES,
	GAP_DESCRIPTORS,
	GAP_HOLDERS,
	NR_CGROUP_GAPS
};

struct cgroup_profile {
	const char *path; /* from the root of the hierarchy */
	const char *name; /* of its unit or container */
	const char *boot_id;
	uint64_t taken_at;
	uint64_t limit; /* the lowest of its own and its ancestors' */
	struct charges charged;
	uint64_t reclaimable_slab;
	bool gaps[NR_CGROUP_GAPS];

	struct holder *holders; /* the largest first */
	struct member *members;
	size_t nr_holders, nr_members;

	struct strmap strings;
};

/* A path that `attach --cgroup` has left standing. */
struct standing {
	const char *path;
	enum track_level level;
	uint64_t seconds; /* since the attach */
	uint64_t missed;
};

extern const char *const holder_kind_names[];
extern const struct reason cgroup_gaps[NR_CGROUP_GAPS];

struct cgroup_profile *cgroup_profile_new(void);
/* Frees its members' profiles too. */
void cgroup_profile_free(struct cgroup_profile *c);
const char *cgroup_intern(struct cgroup_profile *c, const char *s);

/* Each appends an unknown record. The pointer lasts until the next one of its kind is added. */
struct holder *cgroup_add_holder(struct cgroup_profile *c);
struct member *cgroup_add_member(struct cgroup_profile *c);

/* The page cache and the reclaimable slab: what the kernel can free without swap or a kill. */
uint64_t cgroup_reclaimable(const struct cgroup_profile *c);

/*
 * @name with a * in place of whatever looks like a serial number or a random suffix, in each part of a
 * path. A pattern is its own pattern. The caller frees it.
 */
char *name_pattern(const char *name);

/* A string that is the same for a holder in each profile of a cgroup. The caller frees it. */
char *holder_key(enum holder_kind kind, const char *name);

#endif
