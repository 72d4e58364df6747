/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NMT_PRELOAD_ARCH_X86_RELOCATIONS_H
#define NMT_PRELOAD_ARCH_X86_RELOCATIONS_H

#include <elf.h>
#include <stdbool.h>

/* Whether a relocation of this type fills a word through which its symbol is called. */
static inline bool arch_is_function_slot(Elf64_Word type)
{
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
}

#endif
