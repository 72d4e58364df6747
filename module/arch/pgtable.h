/* SPDX-License-Identifier: GPL-2.0 */
/* Page table entries. Each architecture supplies nmt_arch_swap_type(), for an absent entry. */
#ifndef NMT_ARCH_PGTABLE_H
#define NMT_ARCH_PGTABLE_H

#include "x86/pgtable.h"

#endif /* NMT_ARCH_PGTABLE_H */
