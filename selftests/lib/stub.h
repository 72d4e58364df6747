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

void stubs_fill(void *code, size_t size);
__s64 stub_call(__u64 stub, const struct stub_frame *frame, long number, const __u64 args[6]);

/* A new file of stubs that nothing else maps, as a descriptor. */
#define STUB_FILE_SIZE (4 * PAGE)
int stub_file(void);

#endif
