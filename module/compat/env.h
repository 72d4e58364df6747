/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's types and primitives, for the folders that also build on the host: ledger/, unwind/
 * and the unwind rules in arch/. The unit tests supply the same names in user space.
 */
#ifndef NMT_COMPAT_ENV_H
#define NMT_COMPAT_ENV_H

#ifdef __KERNEL__
#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/bug.h>
#include <linux/build_bug.h>
#include <linux/list.h>
#include <linux/lockdep.h>
#include <linux/minmax.h>
#include <linux/overflow.h>
#include <linux/rbtree_augmented.h>
#include <linux/refcount.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/workqueue.h>
#include <asm/page.h>
#else
#include <nmt_env.h>
#endif

#include "../../include/uapi/linux/nmt_sampler.h"

#define NMT_ADDRESS_MAX (~(u64)0)

#endif /* NMT_COMPAT_ENV_H */
