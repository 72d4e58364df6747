/* SPDX-License-Identifier: GPL-2.0-only */
/* Putting an arm64 rule together, from whichever source. */
#ifndef NMTCTL_ARCH_ARM64_RULE_H
#define NMTCTL_ARCH_ARM64_RULE_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/nmt.h>

static inline bool slot_fits(int64_t slot, int64_t shift)
{
	return !slot || shift - slot == (int16_t)(shift - slot);
}

/*
 * A *slot* is how far below the CFA the caller's x29 or x30 is saved, or 0 if it is still in its
 * register. GCC has both at the bottom of a frame, which may be too far from the CFA for a rule.
 */
static inline struct nmt_rule rule_with_slots(enum nmt_cfa kind, int64_t cfa_offset,
					      int64_t bp_slot, int64_t link_slot)
{
	const int64_t shift = slot_fits(bp_slot, 0) && slot_fits(link_slot, 0) ? 0 : cfa_offset;

	if (cfa_offset != (int32_t)cfa_offset || !slot_fits(bp_slot, shift) ||
	    !slot_fits(link_slot, shift))
		return (struct nmt_rule){ .cfa = NMT_CFA_UNKNOWN };
	return (struct nmt_rule){
		.cfa = kind,
		.cfa_offset = (int32_t)cfa_offset,
		.bp_offset = (int16_t)(bp_slot ? shift - bp_slot : 0),
		.link_offset = (int16_t)(link_slot ? shift - link_slot : 0),
		.flags = (bp_slot ? NMT_RULE_BP_SAVED : 0) | (link_slot ? NMT_RULE_LINK_SAVED : 0) |
			 (shift ? NMT_RULE_FROM_BASE : 0),
	};
}

#endif
