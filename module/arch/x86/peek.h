/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping reads within user space on x86. */
#ifndef NMT_ARCH_X86_PEEK_H
#define NMT_ARCH_X86_PEEK_H

#include <linux/nospec.h>
#include <linux/uaccess.h>

static __always_inline u64 nmt_peek_limit(void)
{
	u64 limit = TASK_SIZE_MAX - sizeof(u64);

	/* Without five-level paging it is a constant, too wide for array_index_nospec()'s assembly. */
	OPTIMIZER_HIDE_VAR(limit);
	return limit;
}

/* An address outside user space becomes address 0, also under speculation. */
#define nmt_peek_confine(address, limit) array_index_nospec(address, limit)

static inline bool nmt_peek_bytes(void *to, u64 address, size_t size)
{
	return !copy_from_user_nofault(to, (const void __user *)address, size);
}

#endif /* NMT_ARCH_X86_PEEK_H */
