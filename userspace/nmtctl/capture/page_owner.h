/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which cgroup pays for a file of shared memory. Many services write to one /tmp or /dev/shm, and
 * each page is charged to the cgroup that first used it.
 */
#ifndef NMTCTL_PAGE_OWNER_H
#define NMTCTL_PAGE_OWNER_H

#include <stdint.h>
#include <sys/stat.h>

enum page_owner {
	OWNER_UNKNOWN,
	OWNER_THIS,
	OWNER_OTHER,
};

struct page_owners {
	int pagemap, kpagecgroup;
	uint64_t *cgroups, *leased; /* inode numbers, sorted */
	size_t nr_cgroups, nr_leased;
	struct stat *held; /* the files that nmtctl itself has open */
	size_t nr_held;
	size_t checks_left;
};

/* OWNER_THIS will mean the cgroup at @path, or one below it. */
void page_owners_open(struct page_owners *owners, const char *path);
void page_owners_close(struct page_owners *owners);

/* Judges by a few pages of the regular tmpfs file @file, which is at @path from @dir. */
enum page_owner page_owner_of(struct page_owners *owners, int dir, const char *path,
			      const struct statx *file);

#endif
