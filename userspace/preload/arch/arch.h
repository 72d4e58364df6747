/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the interposer does differently on each architecture. */
#ifndef NMT_PRELOAD_ARCH_H
#define NMT_PRELOAD_ARCH_H

#ifdef __x86_64__
#include "x86/relocations.h"
#else
#error "the interposer has no folder for this architecture in arch/"
#endif

#endif
