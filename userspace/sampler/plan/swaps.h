/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The entries and the swaps of a plan while it is being made. */
#ifndef NMT_SAMPLER_SWAPS_H
#define NMT_SAMPLER_SWAPS_H

#include "plan.h"

#define NO_ENTRY (-1)

/* Notes the entries that the sampler has from earlier redirects. */
void plan_read_entries(struct plan *plan);
/* The entry for which @address is the function or the thunk, or NO_ENTRY. */
int plan_find_entry(const struct plan *plan, uintptr_t address);
/* Returns the entry of @entry's function, which is added if it has none; or NO_ENTRY. */
int plan_add_entry(struct plan *plan, enum bank bank, const struct entry *entry);

/* Has the word at @address lead to @entry's thunk. It holds an address less @base, and now @value. */
void plan_add_swap(struct plan *plan, int entry, uintptr_t address, uintptr_t base,
		   uintptr_t value);
void plan_order_swaps(struct plan *plan);

#endif
