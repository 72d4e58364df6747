/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NMT_LIBNMT_ARCH_X86_SYSCALL_H
#define NMT_LIBNMT_ARCH_X86_SYSCALL_H

static inline int arch_syscall(long number, long first, long second, long third)
{
	asm volatile("syscall"
		     : "+a"(number)
		     : "D"(first), "S"(second), "d"(third)
		     : "rcx", "r11", "memory");
	return (int)number;
}

#endif
