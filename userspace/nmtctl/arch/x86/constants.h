/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NMTCTL_ARCH_X86_CONSTANTS_H
#define NMTCTL_ARCH_X86_CONSTANTS_H

/* The kernel maps nothing at or above this bit unless the process asks for such an address. */
#define ARCH_USER_ADDRESS_BITS 47

#define ARCH_MIN_PAGE_SIZE 4096

/* The bytes that hold the dynamic loader's _start and _dl_start_user, which have no FDE. */
#define ARCH_LOADER_ENTRY_SIZE 128

#endif
