/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What nmtctl knows about the architecture that it was built for. Each architecture has a folder
 * here, with a constants.h, an instruction.h and a frame_state.h, and with files that implement
 * cfi_rule.h, flow.h and the rule for Go. Tests build arm64's on any host, with NMT_FOR_ARM64.
 */
#ifndef NMTCTL_ARCH_H
#define NMTCTL_ARCH_H

#if defined(__aarch64__) || defined(NMT_FOR_ARM64)
#include "arch/arm64/constants.h"
#elif defined(__x86_64__)
#include "arch/x86/constants.h"
#else
#error "nmtctl has no folder for this architecture in arch/"
#endif

#endif
