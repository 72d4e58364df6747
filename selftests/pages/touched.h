/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of touches share. */
#ifndef NMT_TOUCHED_H
#define NMT_TOUCHED_H

#include "suite.h"

#define SAMPLE (256 * KIB)
#define ANY_SITE (~0U)

/* A range that is filled has one sample in each window, and may be one off at its ends. */
#define EXPECT_ABOUT(expected, bytes)                   \
	do {                                            \
		const __u64 bytes_ = (bytes);           \
                                                        \
		EXPECT_LE((expected), bytes_ + SAMPLE); \
		EXPECT_GE((expected) + SAMPLE, bytes_); \
	} while (0)

/* A target with small pages that has mapped @size at SPARE before the attach. */
static inline struct target *arena_target(__u64 size, __u32 flags)
{
	struct target *t = target_start();

	MUST(REMOTE(t, prctl, PR_SET_THP_DISABLE, 1));
	target_map(t, SPARE, size, PROT_RW);
	t->id = attach(t->pid, NMT_ATTACH_TOUCH | flags);
	return t;
}

static inline void touch_from(struct target *t, unsigned int site, __u64 offset, __u64 size)
{
	t->site = site;
	target_touch(t, SPARE + offset, size);
	t->site = 0;
}

static inline void advise(struct target *t, __u64 offset, __u64 size, int advice)
{
	MUST(REMOTE(t, madvise, SPARE + offset, size, advice));
}

/* Whether a count has found at least nine tenths of the kernel's peak. */
static inline bool peak_is_counted(struct target *t)
{
	MUST(view_take(&t->view, t->id));
	return t->view.head.counted_peak >= t->view.process->peak_resident / 10 * 9;
}

/* What the last view has for a numbered site, in this range and with all of these flags. */
static inline __u64 touched_in(const struct target *t, unsigned int site, __u64 offset, __u64 size,
			       __u16 flags)
{
	__u64 bytes = 0;

	for (__u32 i = 0; i < VIEW_COUNT(&t->view, TOUCHES); i++) {
		const struct nmt_touch_info *touch = &t->view.touches[i];

		if (touch->address - (SPARE + offset) < size && (touch->flags & flags) == flags &&
		    (site == ANY_SITE || target_site_number(t, touch->site) == site))
			bytes += t->view.head.touch_bytes;
	}
	return bytes;
}

static inline __u64 touched_by(const struct target *t, unsigned int site)
{
	return touched_in(t, site, 0, 64 * GIB, 0);
}

#endif
