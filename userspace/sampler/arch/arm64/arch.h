/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NMT_SAMPLER_ARCH_ARM64_H
#define NMT_SAMPLER_ARCH_ARM64_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#define ARCH_ADDRESS_SPACE (1ULL << 48)

static inline bool arch_is_lazy_slot(uint32_t type)
{
	return type == R_AARCH64_JUMP_SLOT;
}

static inline bool arch_is_slot(uint32_t type)
{
	return arch_is_lazy_slot(type) || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

/* A landing pad costs no more than a nop. */
static inline uintptr_t arch_pad_to_skip(uint32_t code __attribute__((unused)))
{
	return 0;
}

/* The stack pointer as it was at the first instruction of the calling function. */
#define arch_entry_stack_pointer() ((uintptr_t)__builtin_dwarf_cfa())

/* A landing pad or a nop, or the clearing of x29 or x30, all of which entry.S can stand in for. */
static inline bool arch_is_preamble(uint32_t code)
{
	const uint32_t nop = 0xd503201f, landing_pad = 0xd503245f;
	const uint32_t clear_x29 = 0xd280001d, clear_x30 = 0xd280001e;

	return code == nop || code == landing_pad || code == clear_x29 || code == clear_x30;
}

/* If the code at @entry is "mov x0, sp; bl f", returns f and sets @after. Otherwise 0. */
static inline uintptr_t arch_first_call(uintptr_t entry, uintptr_t *after)
{
	const uint32_t move = 0x910003e0, call = 0x94000000, call_mask = 0xfc000000;
	const uint32_t *code = (const uint32_t *)entry;

	for (int i = 0; i < 3 && arch_is_preamble(*code); i++)
		code++;
	if (code[0] != move || (code[1] & call_mask) != call)
		return 0;
	*after = (uintptr_t)(code + 2);
	/* The distance is a signed number of instructions, in the lower 26 bits. */
	return (uintptr_t)(code + 1 + ((int32_t)(code[1] << 6) >> 6));
}

#endif
