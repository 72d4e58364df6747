/* SPDX-License-Identifier: GPL-2.0 */
/* Page table entries. Each architecture supplies what x86/pgtable.h has. */
#ifndef NMT_ARCH_PGTABLE_H
#define NMT_ARCH_PGTABLE_H

#ifdef CONFIG_ARM64
#include "arm64/pgtable.h"
#else
#include "x86/pgtable.h"
#endif

#endif /* NMT_ARCH_PGTABLE_H */
