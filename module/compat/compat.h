/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every difference between the kernels that nmt supports. The rest of the module is written for the
 * newest. Kbuild includes the NMT_HAVE_* results of probes.c, and then this file, in each source file.
 *
 * A backport has the kernel's own name, and is a function wherever it can be, so that the compiler
 * objects if the kernel has it too. What the kernel defines as a macro needs no probe.
 */
#ifndef NMT_COMPAT_H
#define NMT_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "files.h"
#include "ftrace.h"
#include "library.h"
#include "pages.h"
#include "uprobes.h"
#include "vmas.h"

#endif /* NMT_COMPAT_H */
