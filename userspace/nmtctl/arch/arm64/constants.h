/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NMTCTL_ARCH_ARM64_CONSTANTS_H
#define NMTCTL_ARCH_ARM64_CONSTANTS_H

#define ARCH_MACHINE NMT_MACHINE_ARM64
#define ARCH_FRAME_STATE "arch/arm64/frame_state.h"

/* The bits of a pointer that are its address. The top byte is a tag. */
#define ARCH_ADDRESS_MASK (UINT64_MAX >> 8)

/* The kernel maps nothing at or above this bit unless the process asks for such an address. */
#define ARCH_USER_ADDRESS_BITS 48

#define ARCH_MIN_PAGE_SIZE 4096

/* The least of Go's index of pages that lies below the heap's part. The index starts at address 0. */
#define ARCH_GO_INDEX_BELOW_HEAP ARCH_MIN_PAGE_SIZE

/* The bytes that hold the dynamic loader's _start and _dl_start_user, which may have no FDE. */
#define ARCH_LOADER_ENTRY_SIZE 192

/*
 * Where a runtime may keep a pointer for each thread, as the members of struct nmt_thread_slots. A C
 * library's record of a thread ends at the thread pointer, and the variables of the first few binaries
 * follow it. glibc's first 32 keys start 280 bytes into a record of between 1,536 and 2,048 bytes.
 * musl's record has the address of its keys 88 bytes from its end.
 */
#define ARCH_THREAD_SLOTS                             \
	{ 0, 280 - 2048, 16, 64 }, { -88, 0, 8, 32 }, \
	{                                             \
		0, 16, 8, 128                         \
	}

#endif
