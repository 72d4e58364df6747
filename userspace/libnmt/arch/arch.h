/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What libnmt does differently on each architecture.
 *
 * arch_syscall() returns its result or a negative errno, and leaves errno alone. An architecture's own
 * version makes the system call in place, since a call into libc adds a frame to every stack that is
 * walked, and the preloaded library has no libc.
 */
#ifndef NMT_LIBNMT_ARCH_H
#define NMT_LIBNMT_ARCH_H

#ifdef __x86_64__
#include "x86/syscall.h"
#elif defined(__aarch64__)
#include "arm64/syscall.h"
#else
#include "generic/syscall.h"
#endif

#endif
