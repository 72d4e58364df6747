/* SPDX-License-Identifier: GPL-2.0 */
/* The two searches that the kernel's rbtree lacks. */
#ifndef NMT_BASE_RBTREE_H
#define NMT_BASE_RBTREE_H

#include "compat/env.h"

/* Whether @node comes after @key. */
typedef bool nmt_rb_after_fn(const struct rb_node *node, const void *key);

/* Returns the first node that comes after @key, or NULL. */
static __always_inline struct rb_node *nmt_rb_first_after(const struct rb_root *tree,
							  const void *key, nmt_rb_after_fn *after)
{
	struct rb_node *node = tree->rb_node, *found = NULL;

	while (node) {
		if (after(node, key)) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return found;
}

/* Returns the last node that does not come after @key, or NULL. */
static __always_inline struct rb_node *nmt_rb_last_up_to(const struct rb_root *tree,
							 const void *key, nmt_rb_after_fn *after)
{
	struct rb_node *node = tree->rb_node, *found = NULL;

	while (node) {
		if (after(node, key)) {
			node = node->rb_left;
		} else {
			found = node;
			node = node->rb_right;
		}
	}
	return found;
}

#endif /* NMT_BASE_RBTREE_H */
