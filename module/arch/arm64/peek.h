/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading user space on arm64. A pointer keeps the tag in its top byte, because a read of tagged
 * memory is checked against it.
 */
#ifndef NMT_ARCH_ARM64_PEEK_H
#define NMT_ARCH_ARM64_PEEK_H

#include <linux/uaccess.h>

/* It is also the mask of the bits that an address can have. */
static __always_inline u64 nmt_peek_limit(void)
{
	return TASK_SIZE_64 - 1;
}

/* Each read is an unprivileged load, and the kernel's macro keeps it out of the kernel's half. */
#define nmt_peek_confine(address, limit) ((void)(limit), (u64)(address))

/* copy_from_user_nofault() would refuse a tagged pointer. */
static inline bool nmt_peek_bytes(void *to, u64 address, size_t size)
{
	unsigned long left;

	if (!access_ok((const void __user *)untagged_addr(address), size))
		return false;
	pagefault_disable();
	left = __copy_from_user_inatomic(to, (const void __user *)address, size);
	pagefault_enable();
	return !left;
}

#endif /* NMT_ARCH_ARM64_PEEK_H */
