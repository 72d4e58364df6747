/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the sampler needs from an architecture. Its entry.S has the door, the start and the thunks.
 * The thunk of a malloc may ignore its entry's route, and check every block. The header has:
 *
 * - ARCH_ADDRESS_SPACE, a size that no block can have;
 * - arch_is_lazy_slot() and arch_is_slot(), for the relocations that hold a function's address;
 * - arch_pad_to_skip(), which may always return 0;
 * - arch_entry_stack_pointer(), and arch_first_call(), which decodes the start of glibc's loader.
 */
#ifndef NMT_SAMPLER_ARCH_H
#define NMT_SAMPLER_ARCH_H

#include <linux/nmt_sampler.h>

#pragma GCC visibility push(hidden)
void sampler_door(struct nmt_sampler_call *call);
/* Stands in for the program's entry point. */
void sampler_loaded(void);
#pragma GCC visibility pop

#ifdef __x86_64__
#include "x86/arch.h"
#elif defined(__aarch64__)
#include "arm64/arch.h"
#else
#error "the sampler has not been ported to this architecture"
#endif

#endif
