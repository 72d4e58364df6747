// SPDX-License-Identifier: GPL-2.0
/* Touches by address. */
#include "base/rbtree.h"
#include "ledger.h"

static struct nmt_touch *touch_of_node(const struct rb_node *node)
{
	return node ? rb_entry(node, struct nmt_touch, node) : NULL;
}

static bool touch_is_at_or_above(const struct rb_node *node, const void *address)
{
	return rb_entry(node, struct nmt_touch, node)->address >= *(const u64 *)address;
}

/* Returns the link that holds the touch at @address, or the empty one where it would go. */
static struct rb_node **touches_find_link(struct nmt_touches *touches, u64 address,
					  struct rb_node **parent)
{
	struct rb_node **link = &touches->tree.rb_node;

	for (*parent = NULL; *link && touch_of_node(*link)->address != address;) {
		*parent = *link;
		link = touch_of_node(*link)->address > address ? &(*link)->rb_left :
								 &(*link)->rb_right;
	}
	return link;
}

static void touch_leave_site(struct nmt_ledger *ledger, struct nmt_touch *touch)
{
	nmt_site_real(touch->site)->touches--;
	nmt_site_put(ledger, touch->site);
}

void nmt_touch_add(struct nmt_ledger *ledger, u64 address, struct nmt_site *site,
		   bool had_own_fault)
{
	struct rb_node *parent, **link = touches_find_link(&ledger->touches, address, &parent);
	struct nmt_touch *touch = touch_of_node(*link);

	nmt_ledger_assert_locked(ledger);
	if (touch) {
		touch_leave_site(ledger, touch);
	} else {
		touch = nmt_stock_take(&ledger->stock, NMT_ITEM_TOUCH);
		if (unlikely(!touch)) {
			ledger->degraded |= NMT_DEGRADED_TOUCHES | NMT_DEGRADED_MEMORY;
			return;
		}
		touch->address = address;
		INIT_HLIST_NODE(&touch->fresh);
		rb_link_node(&touch->node, parent, link);
		rb_insert_color(&touch->node, &ledger->touches.tree);
		ledger->touches.count++;
	}
	if (hlist_unhashed(&touch->fresh)) {
		hlist_add_head(&touch->fresh, &ledger->touches.fresh);
		ledger->touches.fresh_count++;
	}
	touch->site = nmt_site_get(site);
	touch->state = NMT_TOUCH_PRESENT;
	touch->had_own_fault = had_own_fault;
	touch->flags = 0;
	touch->huge_shift = 0;
	nmt_site_real(site)->touches++;
}

void nmt_touch_counted(struct nmt_ledger *ledger, struct nmt_touch *touch)
{
	nmt_ledger_assert_locked(ledger);
	if (!hlist_unhashed(&touch->fresh)) {
		hlist_del_init(&touch->fresh);
		ledger->touches.fresh_count--;
	}
}

void nmt_touch_drop(struct nmt_ledger *ledger, struct nmt_touch *touch)
{
	nmt_touch_counted(ledger, touch);
	rb_erase(&touch->node, &ledger->touches.tree);
	ledger->touches.count--;
	touch_leave_site(ledger, touch);
	nmt_stock_return(&ledger->stock, NMT_ITEM_TOUCH, touch);
}

void nmt_touch_move(struct nmt_ledger *ledger, struct nmt_touch *touch, u64 address)
{
	struct rb_node *parent, **link;

	nmt_ledger_assert_locked(ledger);
	rb_erase(&touch->node, &ledger->touches.tree);
	link = touches_find_link(&ledger->touches, address, &parent);
	if (*link) {
		nmt_touch_drop(ledger, touch_of_node(*link));
		link = touches_find_link(&ledger->touches, address, &parent);
	}
	touch->address = address;
	rb_link_node(&touch->node, parent, link);
	rb_insert_color(&touch->node, &ledger->touches.tree);
}

struct nmt_touch *nmt_touches_find(struct nmt_ledger *ledger, u64 address)
{
	nmt_ledger_assert_locked(ledger);
	return touch_of_node(
		nmt_rb_first_after(&ledger->touches.tree, &address, touch_is_at_or_above));
}

struct nmt_touch *nmt_touch_next(struct nmt_touch *touch)
{
	return touch_of_node(rb_next(&touch->node));
}

bool nmt_touches_drop_one(struct nmt_ledger *ledger)
{
	struct nmt_touch *touch = nmt_touches_find(ledger, 0);

	if (touch)
		nmt_touch_drop(ledger, touch);
	return touch;
}
