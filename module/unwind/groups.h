/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *group* is a series of a runtime's frames with no native frame between them. The runtime's own
 * records give the groups before the native walk begins, so they do not depend on any table. Each
 * has an address on the native stack, by which a *mixed walk* puts it among the native frames.
 */
#ifndef NMT_UNWIND_GROUPS_H
#define NMT_UNWIND_GROUPS_H

#include "arch/unwind.h"

#define NMT_MAX_GROUPS 176
#define NMT_MAX_EXITS 30
/* The native frames of a mixed stack keep the room that they have in any other. */
#define NMT_MAX_LINES (NMT_MAX_MIXED_FRAMES - NMT_MAX_FRAMES)

/* The values of @exit that are no index. */
#define NMT_GROUP_INSIDE 0xffff /* native code runs the group, so the walk goes on where it is */
#define NMT_GROUP_CUT 0xfffe /* the group's end was not found */

struct nmt_group {
	u64 address; /* the group follows the native frame that holds this */
	u16 first, count; /* in the array that has the frames of all groups */
	u16 exit; /* where the native walk goes on after a group of generated code */
};

struct nmt_groups {
	u64 code_start, code_size; /* of a runtime's generated code, which has no native frames */
	u16 count, exit_count;
	u16 frames; /* in all groups */
	u8 end; /* enum nmt_stack_end: why frames are missing, if any are */
	struct nmt_regs exits[NMT_MAX_EXITS];
	struct nmt_group all[]; /* the innermost first */
};

static inline size_t nmt_groups_size(unsigned int count)
{
	return sizeof(struct nmt_groups) + count * sizeof(struct nmt_group);
}

static_assert(sizeof(struct nmt_groups) + NMT_MAX_GROUPS * sizeof(struct nmt_group) <= 4096);

/* Makes a group of the frames that are in none yet, up to @frames in all. There must be room. */
static __always_inline void nmt_groups_add(struct nmt_groups *groups, u64 address, u16 frames,
					   u16 exit)
{
	/* Not an index, for the reason that nmt_workspace_set_line() gives. */
	struct nmt_group *group = groups->all + groups->count++;

	*group = (struct nmt_group){ address, groups->frames, frames - groups->frames, exit };
	groups->frames = frames;
}

#endif /* NMT_UNWIND_GROUPS_H */
