/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NMT_LIBNMT_ARCH_ARM64_SYSCALL_H
#define NMT_LIBNMT_ARCH_ARM64_SYSCALL_H

static inline int arch_syscall(long number, long first, long second, long third)
{
	register long x8 asm("x8") = number;
	register long x0 asm("x0") = first;
	register long x1 asm("x1") = second;
	register long x2 asm("x2") = third;

	asm volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
	return (int)x0;
}

#endif
