/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NMTCTL_ARCH_X86_CONSTANTS_H
#define NMTCTL_ARCH_X86_CONSTANTS_H

#define ARCH_MACHINE NMT_MACHINE_X86
#define ARCH_FRAME_STATE "arch/x86/frame_state.h"

/* The bits of a pointer that are its address. */
#define ARCH_ADDRESS_MASK UINT64_MAX

/* The kernel maps nothing at or above this bit unless the process asks for such an address. */
#define ARCH_USER_ADDRESS_BITS 47

#define ARCH_MIN_PAGE_SIZE 4096

/* The least of Go's index of pages that lies below the heap's part. The index starts at -2^47. */
#define ARCH_GO_INDEX_BELOW_HEAP (120ULL << 20)

/* The bytes that hold the dynamic loader's _start and _dl_start_user, which have no FDE. */
#define ARCH_LOADER_ENTRY_SIZE 128

/*
 * Where a runtime may keep a pointer for each thread, as the members of struct nmt_thread_slots: the
 * first 32 keys of glibc, the keys of musl, and the thread-local variables of the first few binaries.
 */
#define ARCH_THREAD_SLOTS                      \
	{ 0, 792, 16, 32 }, { 128, 0, 8, 32 }, \
	{                                      \
		0, -1024, 8, 128               \
	}

#endif
