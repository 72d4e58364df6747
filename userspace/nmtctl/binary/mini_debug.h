/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * MiniDebugInfo, as Fedora and RHEL ship it: a stripped binary's .gnu_debugdata is an ELF file,
 * compressed with xz, that has the symbols which .dynsym lacks. This is only for the sandbox.
 */
#ifndef NMTCTL_MINI_DEBUG_H
#define NMTCTL_MINI_DEBUG_H

#include <gelf.h>

struct mini_debug {
	Elf *elf; /* NULL if the binary has none, or a damaged one */
	void *bytes;
};

struct mini_debug mini_debug_open(Elf *binary);
void mini_debug_close(struct mini_debug *mini);

#endif
