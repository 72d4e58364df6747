/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How HotSpot lays out its frames. Each architecture supplies the inline functions of x86/hotspot.h,
 * which but for nmt_arch_java_from_native() must stand between nmt_peek_begin() and nmt_peek_end().
 * One that returns false has met memory that it could not read, and has left the registers as they
 * were.
 */
#ifndef NMT_ARCH_HOTSPOT_H
#define NMT_ARCH_HOTSPOT_H

#ifdef CONFIG_ARM64
#include "arm64/hotspot.h"
#else
#include "x86/hotspot.h"
#endif

#endif /* NMT_ARCH_HOTSPOT_H */
