/* SPDX-License-Identifier: GPL-2.0-only */
/* The user-space side of module/compat/env.h, and the controls that tests have over it. */
#ifndef NMT_ENV_H
#define NMT_ENV_H

#include <assert.h>
#include <errno.h>
#include <stdbool.h>
#include <string.h>

#include <linux/types.h>
#include <linux/bitops.h>
#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/rbtree_augmented.h>

#undef static_assert
#define static_assert(condition) _Static_assert(condition, #condition)
#undef __aligned
#define __aligned(bytes) __attribute__((aligned(bytes)))
#define __uninitialized
#define U16_MAX 0xffff
#undef WARN_ON_ONCE
#define WARN_ON_ONCE(condition)       \
	({                            \
		assert(!(condition)); \
		false;                \
	})
/* It has spare objects freed at once, which AddressSanitizer needs as KASAN does. */
#define PAGE_SHIFT 12
#define CONFIG_KASAN 1
#define IS_ENABLED(CONFIG_OPTION) (CONFIG_OPTION)
#ifndef swap
#define swap(a, b)                       \
	do {                             \
		typeof(a) swapped = (a); \
                                         \
		(a) = (b);               \
		(b) = swapped;           \
	} while (0)
#endif

/* The tests have one thread. */
#define cond_resched() ((void)0)
#define data_race(expression) (expression) /* as there is no other thread */
#define raw_spinlock_t int
#define DEFINE_RAW_SPINLOCK(lock) int lock
#define raw_spin_lock_init(lock) (*(lock) = 0)
#define lockdep_assert_held(lock) assert(*(lock))
#define raw_spin_lock(lock) assert(!(*(lock))++)
#define raw_spin_unlock(lock) assert(!--*(lock))
/* So a barrier is a plain store, */
#define smp_store_release(pointer, value) (*(pointer) = (value))
/* or a plain load. */
#define smp_load_acquire(pointer) (*(pointer))
#define atomic_inc(atomic) ((atomic)->counter++)
#define atomic_dec_return_release(atomic) (--(atomic)->counter)

struct work_struct {
	int unused;
};

struct rcu_work {
	struct work_struct work;
};

typedef void (*work_func_t)(struct work_struct *work);
#define to_rcu_work(pointer) container_of(pointer, struct rcu_work, work)

#define refcount_t int
#define refcount_set(refs, value) (*(refs) = (value))
#define refcount_inc(refs) assert((*(refs))++ > 0)
#define refcount_inc_not_zero(refs) (*(refs) && ++*(refs))
#define refcount_dec_and_test(refs) (assert(*(refs) > 0), !--*(refs))

/* The "user memory" that a walk sees: a few pages, any of which may be absent. */
#define ENV_MEMORY 0x70000000ULL
#define ENV_PAGES 16
#define ENV_PAGE 4096
#define ENV_BINARIES 8

struct env {
	long fail_in; /* this allocation from now fails, if it is above 0 */
	bool no_memory;
	unsigned int refused; /* a bit for each enum nmt_purpose that has reached its limit */
	long allocations;
	bool peeking;
	u8 memory[ENV_PAGES * ENV_PAGE] __aligned(8);
	bool absent[ENV_PAGES];
};

extern struct env env;

struct nmt_account {
	long bytes;
};

void env_reset(u64 seed);
/* Below @limit. */
u64 env_random(u64 limit);
/* Whether all memory and all references to binaries have been given back. */
bool env_clean(void);

bool nmt_peek_bytes(void *to, u64 address, size_t size);
#define nmt_peek_begin() (assert(!env.peeking), env.peeking = true)
#define nmt_peek_end() (assert(env.peeking), env.peeking = false)
#ifdef CONFIG_ARM64
#define nmt_peek_limit() (BIT_ULL(48) - 1)
#else
#define nmt_peek_limit() (BIT_ULL(47) - ENV_PAGE)
#endif
#define nmt_peek_confine(address, limit) ((address) < (limit) ? (address) : 0)
#define nmt_peek_confined(value, address, label)                       \
	do {                                                           \
		assert(env.peeking && (u64)(address) < BIT_ULL(47));   \
		if (!nmt_peek_bytes(&(value), address, sizeof(value))) \
			goto label;                                    \
	} while (0)

#endif
