/* SPDX-License-Identifier: GPL-2.0 */
/* Page table entries on x86. */
#ifndef NMT_ARCH_X86_PGTABLE_H
#define NMT_ARCH_X86_PGTABLE_H

#include <linux/pgtable.h>
#include <linux/swap.h>

/* Whether a hugetlb page can be mapped in a table of the last level. */
#define NMT_HUGETLB_HAS_PTES false

/* For an absent entry. */
static inline unsigned int nmt_arch_swap_type(pte_t pte)
{
	return __swp_type(__pte_to_swp_entry(pte));
}

/* All of an entry but its page. */
static inline u64 nmt_arch_pte_flags(pte_t pte)
{
	return pte_flags(pte);
}

#endif /* NMT_ARCH_X86_PGTABLE_H */
