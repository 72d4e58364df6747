/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading the calling task's memory without faulting it in. A read fails if the page is absent.
 *
 * nmt_peek_bytes() is for a single read. A series of nmt_peek() is cheaper, but must stand between
 * nmt_peek_begin() and nmt_peek_end() with no function call in between. Each architecture supplies
 * nmt_peek_bytes(), nmt_peek_confine(), and nmt_peek_limit(), the first address that it refuses.
 */
#ifndef NMT_ARCH_PEEK_H
#define NMT_ARCH_PEEK_H

#include "compat/env.h"

#ifdef __KERNEL__
#include <linux/uaccess.h>

#ifdef CONFIG_ARM64
#include "arm64/peek.h"
#else
#include "x86/peek.h"
#endif

static __always_inline bool nmt_peek_begin(void)
{
	pagefault_disable();
	if (likely(user_access_begin((void __user *)NULL, 0)))
		return true;
	pagefault_enable();
	return false;
}

static __always_inline void nmt_peek_end(void)
{
	user_access_end();
	pagefault_enable();
}

/* Reads @value at an address that has been confined, or less than a page after one. */
#define nmt_peek_confined(value, address, label) \
	unsafe_get_user(value, (typeof(value) __user *)(address), label)
#endif

/* A single read of a variable. @value must be on the kernel's stack. */
#define nmt_peek_value(value, address) nmt_peek_bytes(&(value), address, sizeof(value))

#define nmt_peek(value, address, limit, label) \
	nmt_peek_confined(value, nmt_peek_confine(address, limit), label)

#endif /* NMT_ARCH_PEEK_H */
