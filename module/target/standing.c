// SPDX-License-Identifier: GPL-2.0
/*
 * The exec hook asks about every exec on the machine. Spelling out a cgroup's path is slow, so the
 * cgroups that were found to be outside are remembered by their ids, which are never reused.
 */
#include <linux/hash.h>
#include <linux/nsproxy.h>

#include "base/slab.h"
#include "standing.h"

#define MAX_STANDING 256
#define OUTSIDE_BITS 8
/* A cgroup's id stays below this bit, so the generation can share a word with it. */
#define GENERATION_SHIFT 40

struct nmt_cache nmt_standing_cache = NMT_CACHE(nmt_standing, 0);

/* nmt_tracees_lock guards these three. The list is in the order of the ids. */
static LIST_HEAD(standing_list);
static unsigned int standing_count;
static u64 last_id; /* also the generation of @outside, which each new cgroup outdates */

static u64 outside[1 << OUTSIDE_BITS];

bool nmt_standing_any(void)
{
	return READ_ONCE(standing_count);
}

bool nmt_standing_any_records_touches(void)
{
	const struct nmt_standing *standing;
	bool any = false;

	raw_spin_lock(&nmt_tracees_lock);
	list_for_each_entry(standing, &standing_list, node)
		any |= nmt_level_records_touches(standing->level, standing->flags);
	raw_spin_unlock(&nmt_tracees_lock);
	return any;
}

static bool standing_covers(const struct nmt_standing *standing, const char *path)
{
	return !strncmp(path, standing->path, standing->length) &&
	       (!path[standing->length] || path[standing->length] == '/');
}

static noinline_for_stack struct nmt_standing *standing_search(struct cgroup *cgroup)
{
	struct nmt_standing *standing, *found = NULL;
	char path[NMT_CGROUP_PATH_SIZE + 1];

	/* A longer path is cut short, and what is left of it decides. */
	path[0] = '\0';
	cgroup_path(cgroup, path, sizeof(path));
	list_for_each_entry_rcu(standing, &standing_list, node)
		if (standing_covers(standing, path) && (!found || standing->length > found->length))
			found = standing;
	return found;
}

struct nmt_standing *nmt_standing_of(struct task_struct *task, unsigned int how)
{
	struct cgroup *cgroup = nmt_css_set_cgroup(task_css_set(task));
	u64 *slot = &outside[hash_64(cgroup_id(cgroup), OUTSIDE_BITS)];
	/* Pairs with standing_list_new(). */
	const u64 key = cgroup_id(cgroup) + (smp_load_acquire(&last_id) << GENERATION_SHIFT);
	struct nmt_standing *standing;

	if (READ_ONCE(*slot) == key || !nmt_may_lock(how))
		return NULL;
	standing = standing_search(cgroup);
	if (!standing)
		WRITE_ONCE(*slot, key);
	return standing;
}

void nmt_standing_enrol(const struct nmt_standing *standing, struct nmt_tracee *tracee)
{
	lockdep_assert_held(&nmt_tracees_lock);
	if (!standing->listed)
		return;
	WRITE_ONCE(tracee->standing_id, standing->id);
	WRITE_ONCE(tracee->flags, tracee->flags | standing->flags);
}

void nmt_standing_get_sampling(struct nmt_sampling *sampling)
{
	const struct nmt_standing *standing = nmt_standing_any() ? nmt_standing_of(current, 0) :
								   NULL;

	if (!standing)
		return;
	raw_spin_lock(&nmt_tracees_lock);
	if (standing->listed && standing->level == NMT_LEVEL_DETAIL)
		*sampling = standing->sampling;
	raw_spin_unlock(&nmt_tracees_lock);
}

/* Returns a tracee that the list holds, or NULL. */
static struct nmt_tracee *standing_track_current(struct nmt_standing *standing)
{
	struct nmt_tracee *fresh, *tracee;

	fresh = nmt_tracee_new(current, READ_ONCE(standing->level), 0, standing->account->budget,
			       0);
	raw_spin_lock(&nmt_tracees_lock);
	tracee = nmt_tracee_find(task_tgid(current));
	if (!tracee && standing->listed) {
		if (fresh && nmt_tracees_have_room_for_child(fresh) && !nmt_tracee_list(fresh)) {
			tracee = fresh;
			tracee->attached = true;
			tracee->picked_up = true;
			nmt_standing_enrol(standing, tracee);
		} else {
			standing->missed++;
		}
	}
	raw_spin_unlock(&nmt_tracees_lock);
	nmt_tracee_put(fresh);
	if (tracee)
		nmt_tracee_limit_budget(tracee);
	return tracee;
}

struct nmt_tracee *nmt_standing_pick_up(struct nmt_tracee *tracee)
{
	struct nmt_standing *standing = nmt_standing_any() ? nmt_standing_of(current, 0) : NULL;

	if (!standing)
		return tracee;
	if (tracee) {
		raw_spin_lock(&nmt_tracees_lock);
		nmt_standing_enrol(standing, tracee);
		raw_spin_unlock(&nmt_tracees_lock);
		return tracee;
	}
	/* The kernel's helpers, among them nmt's own, belong to no service. */
	if (rcu_dereference(current->real_parent)->flags & PF_KTHREAD)
		return NULL;
	return standing_track_current(standing);
}

/* Turns the caller's path into the one from the true root, which for that root is empty. */
static int request_resolve_path(struct nmt_cgroup *request)
{
	const struct css_set *root = current->nsproxy->cgroup_ns->root_cset;
	size_t length = strnlen(request->path, sizeof(request->path));
	char prefix[NMT_CGROUP_PATH_SIZE];
	int prefix_length;

	if (length == sizeof(request->path) || request->path[0] != '/' ||
	    strstr(request->path, "//") || (length > 1 && request->path[length - 1] == '/'))
		return -EINVAL;
	rcu_read_lock();
	prefix_length = cgroup_path(nmt_css_set_cgroup(root), prefix, sizeof(prefix));
	rcu_read_unlock();
	if (length == 1)
		request->path[--length] = '\0';
	if (prefix_length == 1)
		return 0;
	if (prefix_length < 0 || prefix_length + length >= sizeof(prefix))
		return -EINVAL;
	memmove(request->path + prefix_length, request->path, length + 1);
	memcpy(request->path, prefix, prefix_length);
	return 0;
}

static struct nmt_standing *standing_at(const char *path)
{
	struct nmt_standing *standing;

	lockdep_assert_held(&nmt_tracees_lock);
	list_for_each_entry(standing, &standing_list, node)
		if (!strcmp(standing->path, path))
			return standing;
	return NULL;
}

static void standing_describe(const struct nmt_standing *standing, struct nmt_cgroup *request)
{
	lockdep_assert_held(&nmt_tracees_lock);
	request->id = standing->id;
	request->started_at = standing->started_at;
	request->level = standing->level;
	request->flags = standing->flags;
	request->missed = standing->missed;
	request->malloc_source = standing->sampling.source ? NMT_MALLOC_REDIRECT : NMT_MALLOC_OFF;
	request->sample_interval = standing->sampling.interval;
	strscpy_pad(request->path, standing->length ? standing->path : "/", sizeof(request->path));
}

static struct nmt_standing *standing_new(const char *path)
{
	struct nmt_standing *standing;
	struct nmt_account *account;

	standing =
		nmt_cache_alloc_with_account(&nmt_standing_cache, NULL, &account, NMT_ALLOC_SLEEP);
	if (!standing)
		return NULL;
	memset(standing, 0, sizeof(*standing));
	standing->started_at = nmt_now();
	standing->account = account;
	standing->level = NMT_LEVEL_DETAIL;
	standing->length = strscpy(standing->path, path, sizeof(standing->path));
	account->budget->cgroup_depth = 0;
	for (; *path; path++)
		account->budget->cgroup_depth += *path == '/';
	return standing;
}

static void standing_release(struct work_struct *work)
{
	struct nmt_standing *standing =
		container_of(to_rcu_work(work), struct nmt_standing, retirement);

	nmt_cache_free(&nmt_standing_cache, standing->account, standing);
}

static void standing_list_new(struct nmt_standing *standing)
{
	lockdep_assert_held(&nmt_tracees_lock);
	standing->id = last_id + 1;
	standing->listed = true;
	list_add_tail_rcu(&standing->node, &standing_list);
	WRITE_ONCE(standing_count, standing_count + 1);
	/* A search that sees the new generation sees the new cgroup too. */
	smp_store_release(&last_id, standing->id);
}

static void standing_unlist(struct nmt_standing *standing)
{
	lockdep_assert_held(&nmt_tracees_lock);
	standing->listed = false;
	list_del_rcu(&standing->node);
	WRITE_ONCE(standing_count, standing_count - 1);
	nmt_retire(&standing->retirement, standing_release);
}

static int standing_configure(struct nmt_standing *standing, const struct nmt_cgroup *request)
{
	struct nmt_sampling *sampling = &standing->sampling;

	lockdep_assert_held(&nmt_tracees_lock);
	if (request->malloc_source) {
		if (sampling->source && sampling->interval != request->sample_interval)
			return -EEXIST;
		*sampling = (struct nmt_sampling){ request->sample_interval, NMT_MALLOC_PRELOAD };
	}
	WRITE_ONCE(standing->level, request->level ?: standing->level);
	standing->flags |= request->flags | NMT_ATTACH_FOLLOW;
	return 0;
}

int nmt_standing_add(struct nmt_cgroup *request)
{
	int error = request_resolve_path(request);
	struct nmt_standing *fresh, *standing;

	if (error)
		return error;
	fresh = standing_new(request->path);
	if (!fresh)
		return nmt_account_error(NULL);
	raw_spin_lock(&nmt_tracees_lock);
	standing = standing_at(request->path);
	if (!standing && standing_count < MAX_STANDING)
		standing = fresh;
	error = standing ? standing_configure(standing, request) : -ENOSPC;
	if (!error) {
		if (standing == fresh)
			standing_list_new(fresh);
		standing_describe(standing, request);
	}
	raw_spin_unlock(&nmt_tracees_lock);
	request->created = standing == fresh;
	if (standing != fresh)
		nmt_cache_free(&nmt_standing_cache, fresh->account, fresh);
	return error;
}

int nmt_standing_find(struct nmt_cgroup *request)
{
	const int error = request_resolve_path(request);
	struct nmt_standing *standing;

	if (error)
		return error;
	raw_spin_lock(&nmt_tracees_lock);
	standing = standing_at(request->path);
	if (standing)
		standing_describe(standing, request);
	raw_spin_unlock(&nmt_tracees_lock);
	return standing ? 0 : -ENOENT;
}

int nmt_standing_remove(struct nmt_cgroup *request)
{
	struct nmt_standing *standing;
	int error = -ENOENT;

	raw_spin_lock(&nmt_tracees_lock);
	list_for_each_entry(standing, &standing_list, node) {
		if (standing->id == request->id) {
			standing_describe(standing, request);
			standing_unlist(standing);
			error = 0;
			break;
		}
	}
	raw_spin_unlock(&nmt_tracees_lock);
	return error;
}

int nmt_standing_next(struct nmt_cgroup *request)
{
	struct nmt_standing *standing;
	int error = -ENOENT;

	raw_spin_lock(&nmt_tracees_lock);
	list_for_each_entry(standing, &standing_list, node) {
		if (standing->id > request->id) {
			standing_describe(standing, request);
			error = 0;
			break;
		}
	}
	raw_spin_unlock(&nmt_tracees_lock);
	return error;
}

void nmt_standing_remove_all(void)
{
	struct nmt_standing *standing, *next;

	raw_spin_lock(&nmt_tracees_lock);
	list_for_each_entry_safe(standing, next, &standing_list, node)
		standing_unlist(standing);
	raw_spin_unlock(&nmt_tracees_lock);
}
