/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What libnmt does differently on each architecture.
 *
 * arch_ioctl() returns 0 or a negative errno, and leaves errno alone. An architecture's own version
 * makes the system call in place, since a call into libc adds a frame to every stack that is walked.
 */
#ifndef NMT_LIBNMT_ARCH_H
#define NMT_LIBNMT_ARCH_H

#ifdef __x86_64__
#include "x86/ioctl.h"
#else
#include "generic/ioctl.h"
#endif

#endif
