/* SPDX-License-Identifier: GPL-2.0-only */
/* Machine code that makes a system call at a known address, with any stack and frame pointer. */
#ifndef SELFTESTS_STUB_H
#define SELFTESTS_STUB_H

#include "basics.h"

#define STUB_SIZE 32

/* On arm64 @bp is x29, @bx is x19 and @lr is x30. x86 ignores @lr. */
struct stub_frame {
	__u64 sp, bp, bx, lr;
};

/*
 * For unwind tables of stubs. FRAME_RULE() has the members of the rule for a frame of @size bytes
 * whose top word is the return address. FOREIGN_CFA is a kind that only the other machine has.
 */
#ifdef __aarch64__
#define OWN_MACHINE NMT_MACHINE_ARM64
#define FOREIGN_CFA NMT_CFA_PLT
#define FRAME_RULE(size) \
	.cfa = NMT_CFA_SP, .cfa_offset = (size), .link_offset = -8, .flags = NMT_RULE_LINK_SAVED
#else
#define OWN_MACHINE NMT_MACHINE_X86
#define FOREIGN_CFA NMT_CFA_GO_CALL
#define FRAME_RULE(size) .cfa = NMT_CFA_SP, .cfa_offset = (size)
#endif

void stubs_fill(void *code, size_t size);
__s64 stub_call(__u64 stub, const struct stub_frame *frame, long number, const __u64 args[6]);

/* A new file of stubs that nothing else maps, as a descriptor. */
#define STUB_FILE_SIZE (4 * PAGE)
int stub_file(void);

#endif
