// SPDX-License-Identifier: GPL-2.0
/* Replacing the map of a code view. */
#include "code_view.h"

/* A check, and an unmap that has downgraded the mmap lock, can race to change the map. */
#define MAX_TRIES 4

#define view_map(view) rcu_dereference_protected((view)->map, lockdep_is_held(&(view)->lock))

void nmt_code_view_init(struct nmt_code_view *view)
{
	raw_spin_lock_init(&view->lock);
}

void nmt_code_view_inherit(struct nmt_code_view *child, struct nmt_code_view *parent)
{
	raw_spin_lock(&parent->lock);
	RCU_INIT_POINTER(child->map, nmt_code_map_get(view_map(parent)));
	child->stale = parent->stale;
	child->jit = parent->jit;
	raw_spin_unlock(&parent->lock);
}

struct nmt_code_map *nmt_code_view_get(struct nmt_code_view *view)
{
	struct nmt_code_map *map;

	raw_spin_lock(&view->lock);
	map = nmt_code_map_get(view_map(view));
	raw_spin_unlock(&view->lock);
	return map;
}

static void view_install(struct nmt_code_view *view, struct nmt_code_map *map)
{
	struct nmt_code_map *old = view_map(view);

	rcu_assign_pointer(view->map, nmt_code_map_get(map));
	nmt_code_map_put(old);
}

void nmt_code_view_close(struct nmt_code_view *view)
{
	raw_spin_lock(&view->lock);
	view->closed = true;
	view_install(view, NULL);
	raw_spin_unlock(&view->lock);
}

/* Returns 0, -ENOMEM, or -EAGAIN if another change came first. */
static int view_try_set(struct nmt_code_view *view, struct nmt_account *account,
			const struct nmt_code_range *range, unsigned int how)
{
	struct nmt_code_map *old = nmt_code_view_get(view), *map = NULL;
	int error = 0;

	if (nmt_code_map_agrees(old, range))
		goto out;
	map = nmt_code_map_with(account, old, range, how);
	if (!map) {
		error = -ENOMEM;
		goto out;
	}
	raw_spin_lock(&view->lock);
	if (view_map(view) != old)
		error = -EAGAIN;
	else if (!view->closed)
		view_install(view, map);
	raw_spin_unlock(&view->lock);
out:
	nmt_code_map_put(map);
	nmt_code_map_put(old);
	return error;
}

bool nmt_code_view_set(struct nmt_code_view *view, struct nmt_account *account,
		       const struct nmt_code_range *range, bool executable, unsigned int how)
{
	unsigned int tries = MAX_TRIES;
	int error;

	if (executable && range->kind == NMT_CODE_NONE &&
	    !nmt_jit_ranges_cover(&view->jit, range->start, range->end)) {
		raw_spin_lock(&view->lock);
		nmt_jit_ranges_add(&view->jit, range->start, range->end);
		raw_spin_unlock(&view->lock);
	}
	do
		error = view_try_set(view, account, range, how);
	while (error == -EAGAIN && --tries);
	if (!error)
		return true;
	/* A missing or outdated range does no harm until other code runs there. Then it would lie. */
	raw_spin_lock(&view->lock);
	if (executable && nmt_code_map_overlaps(view_map(view), range->start, range->end))
		view_install(view, NULL);
	WRITE_ONCE(view->stale, view->stale + 1);
	raw_spin_unlock(&view->lock);
	return false;
}

void nmt_code_view_mark_stale(struct nmt_code_view *view)
{
	raw_spin_lock(&view->lock);
	WRITE_ONCE(view->stale, view->stale + 1);
	raw_spin_unlock(&view->lock);
}

void nmt_code_view_mark_checked(struct nmt_code_view *view, unsigned int staleness)
{
	raw_spin_lock(&view->lock);
	WRITE_ONCE(view->stale, view->stale - staleness);
	raw_spin_unlock(&view->lock);
}
