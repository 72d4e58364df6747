/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Naming what a cgroup is charged for outside its address spaces. Nothing here waits for another
 * process's file system, reads from its descriptors, or changes what it can see of them.
 */
#ifndef NMTCTL_HOLDERS_H
#define NMTCTL_HOLDERS_H

#include <sys/stat.h>

#include "capture/page_owner.h"
#include "profile/cgroup.h"
#include "util/idmap.h"

/* Adds the holders to a profile that has its charges and its members. */
void capture_holders(struct cgroup_profile *c);

/* The rest is between the files that find them. */

/* What the search knows about one holder. */
struct holder_tally {
	uint64_t run_pid, run_bytes, most_bytes; /* a member's objects come one after another */
	unsigned int checks; /* how many in a row have given @owner */
	enum page_owner owner;
};

struct holder_search {
	struct cgroup_profile *c;
	struct page_owners owners;
	bool wants_shared, wants_buffers, wants_sockets,
		wants_files; /* the charge has enough of it */

	struct strmap keys; /* gives the index of a holder and of its tally */
	struct holder_tally *tallies;
	size_t nr_of_kind[NR_HOLDER_KINDS];

	struct idmap objects; /* that have been counted, by device and inode */
	struct idmap namespaces;
	struct strmap tmpfs_devices; /* in decimal, as are the next two */
	struct strmap segment_users; /* "NAMESPACE ID" gives a member that has it mapped */
	struct strmap socket_queues; /* an inode gives its bytes */
	size_t files_left, descriptors_left;
};

/* One file, segment, pipe or socket. */
struct held_object {
	enum holder_kind kind;
	const char *name;
	uint64_t pid; /* or UNKNOWN */
	uint64_t bytes, size;
	bool uncertain;
};

void holders_add(struct holder_search *s, const struct held_object *object);

/* The same for a file of shared memory at @path from @dir, unless another cgroup pays for it. */
void holders_add_shared(struct holder_search *s, struct held_object object, int dir,
			const char *path, const struct statx *file);

/* Whether an object is met for the first time. */
bool holders_is_new(struct holder_search *s, uint64_t device, uint64_t inode);

/* The inode of a process's namespace of @type, or 0. */
uint64_t namespace_of(pid_t pid, const char *type);
/* Whether that namespace is met for the first time. */
bool holders_is_new_namespace(struct holder_search *s, pid_t pid, const char *type);

/* Never asks a file's server. */
bool holders_stat(int dir, const char *path, int flags, struct statx *file);
uint64_t device_of(const struct statx *file);

/* holders_tmpfs.c: the files in each tmpfs that the process can see. */
void holders_search_mounts(struct holder_search *s, pid_t pid);
bool holders_is_tmpfs(const struct holder_search *s, uint64_t device);

/* holders_open.c: what the member has open or mapped. */
void holders_search_member(struct holder_search *s, struct member *member);

/* holders_buffers.c: what waits in descriptor @fd of the member, a pipe or a socket. */
void holders_add_pipe(struct holder_search *s, const struct member *member, int pidfd, int fd);
void holders_add_socket(struct holder_search *s, const struct member *member, int pidfd, int fd,
			uint64_t inode);
void holders_read_socket_queues(struct holder_search *s, pid_t pid);

/* holders_sysv.c: the segments in the process's namespace, after the members have been searched. */
void holders_search_segments(struct holder_search *s, pid_t pid);
void holders_note_segment_user(struct holder_search *s, pid_t pid, uint64_t id);

#endif
