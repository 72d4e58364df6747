/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a hook is placed. Each architecture supplies:
 *
 * nmt_arch_hook_site()		the address that ftrace hooks, given a kprobe on the function; 0 if
 *				ftrace cannot hook it
 */
#ifndef NMT_ARCH_FTRACE_H
#define NMT_ARCH_FTRACE_H

#ifdef CONFIG_X86_64
#include "x86/ftrace.h"
#elif defined(CONFIG_ARM64) && !defined(CONFIG_CPU_BIG_ENDIAN)
#include "arm64/ftrace.h"
#else
#error "nmt supports only x86-64 and little-endian arm64"
#endif

#endif /* NMT_ARCH_FTRACE_H */
