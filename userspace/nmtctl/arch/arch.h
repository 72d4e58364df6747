/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What nmtctl knows about the architecture that it was built for. Each architecture has a folder
 * here, with a constants.h and with files that implement cfi_rule.h and code_rules.h.
 */
#ifndef NMTCTL_ARCH_H
#define NMTCTL_ARCH_H

#ifdef __x86_64__
#include "arch/x86/constants.h"
#else
#error "nmtctl has no folder for this architecture in arch/"
#endif

#endif
