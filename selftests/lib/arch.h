/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests and their workloads have to know about the machine. stub.c has the rest. */
#ifndef SELFTESTS_ARCH_H
#define SELFTESTS_ARCH_H

#include <stdint.h>
#include <string.h>

/*
 * Two functions as a JIT compiler would write them. Each calls its first argument. FRAMED_CALL
 * keeps a frame pointer, and JUNK_CALL loads its second argument into that register.
 */
#ifdef __aarch64__

#define KERNEL_ADDRESS 0xffff800080010000ULL

typedef uint32_t code_unit;
/* stp x29, x30, [sp, #-16]!; mov x29, sp or x1; blr x0; ldp x29, x30, [sp], #16; ret */
#define FRAMED_CALL 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0
#define JUNK_CALL 0xa9bf7bfd, 0xaa0103fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0

#else

#define KERNEL_ADDRESS 0xffffffff81000000ULL

typedef uint8_t code_unit;
/* push %rbp; mov %rsp or %rsi, %rbp; call *%rdi; pop %rbp; ret */
#define FRAMED_CALL 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3
#define JUNK_CALL 0x55, 0x48, 0x89, 0xf5, 0xff, 0xd7, 0x5d, 0xc3

#endif

static inline void *write_code(void *where, const code_unit *code, size_t size)
{
	memcpy(where, code, size);
	__builtin___clear_cache((char *)where, (char *)where + size);
	return where;
}

#endif
