/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's general helpers. */
#ifndef NMT_COMPAT_LIBRARY_H
#define NMT_COMPAT_LIBRARY_H

#include <linux/compiler.h>
#include <linux/thread_info.h>

#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

#ifndef NMT_HAVE_RB_ADD
#include <linux/rbtree.h>

static __always_inline void rb_add(struct rb_node *node, struct rb_root *tree,
				   bool (*less)(struct rb_node *, const struct rb_node *))
{
	struct rb_node **place = &tree->rb_node, *above = NULL;

	for (; *place; place = less(node, above) ? &above->rb_left : &above->rb_right)
		above = *place;
	rb_link_node(node, above, place);
	rb_insert_color(node, tree);
}

static __always_inline struct rb_node *rb_find(const void *key, const struct rb_root *tree,
					       int (*compare)(const void *, const struct rb_node *))
{
	struct rb_node *node;
	int order;

	for (node = tree->rb_node; node; node = order < 0 ? node->rb_left : node->rb_right) {
		order = compare(key, node);
		if (!order)
			break;
	}
	return node;
}
#endif

#ifndef NMT_HAVE_KMALLOC_SIZE_ROUNDUP
#include <linux/log2.h>
#include <linux/slab.h>

/* The caches are for the powers of two, and for 96 and 192 bytes where the alignment allows. */
static inline size_t kmalloc_size_roundup(size_t size)
{
	if (!size || size > KMALLOC_MAX_SIZE)
		return size;
	if (KMALLOC_MIN_SIZE <= 32 && size > 64 && size <= 96)
		return 96;
	if (KMALLOC_MIN_SIZE <= 64 && size > 128 && size <= 192)
		return 192;
	return max_t(size_t, roundup_pow_of_two(size), KMALLOC_MIN_SIZE);
}
#endif

#ifndef NMT_HAVE_SIZE_MUL
#include <linux/overflow.h>

static inline size_t size_mul(size_t a, size_t b)
{
	return array_size(a, b);
}
#endif

#ifndef TIF_NOTIFY_SIGNAL
#error "nmt needs TIF_NOTIFY_SIGNAL, which 5.10 has from 5.10.162: update the kernel"
#endif

#ifndef NMT_HAVE_CLEAR_NOTIFY_SIGNAL
static inline void clear_notify_signal(void)
{
	test_and_clear_thread_flag(TIF_NOTIFY_SIGNAL);
}
#endif

#endif /* NMT_COMPAT_LIBRARY_H */
