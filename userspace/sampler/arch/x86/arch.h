/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NMT_SAMPLER_ARCH_X86_H
#define NMT_SAMPLER_ARCH_X86_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#define ARCH_ADDRESS_SPACE (1ULL << 47)
#define ENDBR64 0xfa1e0ff3

static inline bool arch_is_lazy_slot(uint32_t type)
{
	return type == R_X86_64_JUMP_SLOT;
}

static inline bool arch_is_slot(uint32_t type)
{
	return arch_is_lazy_slot(type) || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

/* How far into its thunk a call may enter, if the function itself starts with @code. */
static inline uintptr_t arch_pad_to_skip(uint32_t code)
{
	return code == ENDBR64 ? 0 : sizeof(code);
}

/* The stack pointer as it was at the first instruction of the calling function. */
#define arch_entry_stack_pointer() ((uintptr_t)__builtin_dwarf_cfa() - sizeof(uintptr_t))

/* If the code at @entry is "mov %rsp, %rdi; call f", returns f and sets @after. Otherwise 0. */
static inline uintptr_t arch_first_call(uintptr_t entry, uintptr_t *after)
{
	const uint32_t move_and_call = 0xe8e78948;
	const struct __attribute__((packed)) {
		uint32_t opcodes;
		int32_t distance;
	} *code = (const void *)entry;

	if (code->opcodes == ENDBR64)
		code = (const void *)(entry + sizeof(code->opcodes));
	if (code->opcodes != move_and_call)
		return 0;
	*after = (uintptr_t)(code + 1);
	return *after + code->distance;
}

#endif
