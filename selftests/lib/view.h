/* SPDX-License-Identifier: GPL-2.0-only */
/* A snapshot, read whole, and the kernel's own view of the same process. */
#ifndef SELFTESTS_VIEW_H
#define SELFTESTS_VIEW_H

#include "device.h"

struct view {
	struct nmt_snapshot head;
	struct nmt_process *process;
	struct nmt_region_info *regions;
	struct nmt_site_info *sites;
	struct nmt_frame *frames;
	struct nmt_thread_info *threads;
	struct nmt_tag_info *tags;
	char *strings;
	struct nmt_touch_info *touches;
};

#define VIEW_COUNT(view, section) ((view)->head.counts[NMT_SECTION_##section])

/* @view is zeroed or was used before. Returns 0 or a negative errno. */
int view_take(struct view *view, __u64 id);

const struct nmt_region_info *view_find(const struct view *view, __u64 address);
const struct nmt_thread_info *view_thread(const struct view *view, pid_t tid);
const char *view_string(const struct view *view, __u32 offset);
__u64 view_committed_by(const struct view *view, __u32 site);
/* These give up if there is none. */
const struct nmt_region_info *view_region(const struct view *view, __u64 address);
const struct nmt_site_info *view_site(const struct view *view, __u32 id);
const char *view_tag(const struct view *view, __u64 address);

struct kernel_map {
	char *content;
	size_t count;
	struct kernel_vma {
		__u64 start, end, offset;
		const char *path;
		bool has_file;
		__u8 prot;
	} * vmas;
};

void kernel_map_read(struct kernel_map *map, pid_t pid);
void kernel_map_free(struct kernel_map *map);

/* Each of the checks returns "", or what is wrong. */

/* Order, sums and references: true of any snapshot, however busy the process. */
const char *view_inconsistent(const struct view *view);
/* Nothing was lost or repaired, and no reason for degrading is given but the @allowed ones. */
const char *view_unhealthy(const struct view *view, __u32 allowed);
/* Each byte has the kernel's protection, file and offset. */
const char *view_differs(const struct view *view, const struct kernel_map *map);
/* Takes a snapshot of a quiet process, and compares all of it with /proc. */
const char *view_take_and_compare(struct view *view, __u64 id, pid_t pid);

#endif
