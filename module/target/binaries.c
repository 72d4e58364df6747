// SPDX-License-Identifier: GPL-2.0
/* The table of binaries. */
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/hashtable.h>
#include <linux/mount.h>
#include <linux/slab.h>

#include "base/slab.h"
#include "base/work.h"
#include "binaries.h"
#include "params.h"
#include "paths.h"

#define MAX_PER_BUDGET (NMT_BINARY_SLOTS / 4)
/* How long a table outlives its last user, in case the program is started again. */
#define UNUSED_TIME (60 * HZ)
/* How long a file is held for a supplier, and for how much longer once it has given the table. */
#define HOLD_TIME (20 * HZ)
#define HOLD_AFTER_TABLE (2 * HZ)

struct nmt_cache nmt_binary_cache = NMT_CACHE(nmt_binary_file, 64);

/* It guards all of this group, changes to nmt_binary_slots, and a count of references leaving 0. */
static DEFINE_RAW_SPINLOCK(binaries_lock);
static DEFINE_HASHTABLE(by_key, 10);
static DECLARE_BITMAP(used_slots, NMT_BINARY_SLOTS);
static LIST_HEAD(tableless);
static unsigned int binary_count, last_serial, supplier_count, tables_loaded;
static const struct vfsmount *supplier_root; /* only ever compared */
static s64 table_bytes;

static DEFINE_MUTEX(reap_mutex); /* only its holder empties a slot */
static DECLARE_WAIT_QUEUE_HEAD(wanted_queue);
static const struct nmt_table empty_table;

static void file_key_make(const struct file *file, struct nmt_file_key *key)
{
	const struct inode *inode = file_inode(file);

	*key = (struct nmt_file_key){
		.inode = inode,
		.number = inode->i_ino,
		.size = i_size_read(inode),
		.mtime_sec = inode_get_mtime(inode).tv_sec,
		.mtime_nsec = inode_get_mtime(inode).tv_nsec,
		.generation = inode->i_generation,
		.device = inode->i_sb->s_dev,
	};
}

bool nmt_binary_is_of(const struct nmt_binary *binary, const struct file *file)
{
	struct nmt_file_key key;

	file_key_make(file, &key);
	return !memcmp(&key, &nmt_binary_file(binary)->key, sizeof(key));
}

/* Returns a reference, even if there was none. NULL is fine. */
static struct nmt_binary *binary_use(struct nmt_binary_file *entry)
{
	lockdep_assert_held(&binaries_lock);
	if (!entry)
		return NULL;
	entry->used_at = jiffies;
	return nmt_binary_get(&entry->binary);
}

static struct nmt_binary_file *binary_find(const struct nmt_file_key *key, uid_t uid)
{
	struct nmt_binary_file *entry;

	lockdep_assert_held(&binaries_lock);
	hash_for_each_possible(by_key, entry, hash, (unsigned long)key->inode)
		if (!memcmp(key, &entry->key, sizeof(*key)) &&
		    (!entry->for_user || entry->uid == uid))
			return entry;
	return NULL;
}

static size_t table_size(u32 rows)
{
	return rows ? sizeof(struct nmt_table) + rows * sizeof(struct nmt_row) : 0;
}

static void table_charge(struct nmt_binary_file *entry, s64 bytes)
{
	lockdep_assert_held(&binaries_lock);
	WRITE_ONCE(table_bytes, table_bytes + bytes);
	atomic_long_add(bytes, &entry->account->budget->table_bytes);
}

static void binary_free(struct nmt_binary_file *entry)
{
	if (entry->binary.table != &empty_table)
		kvfree(entry->binary.table);
	kfree(entry->binary.runtime);
	nmt_name_put(entry->path);
	nmt_cache_free(&nmt_binary_cache, entry->account, entry);
}

/* Returns false at a limit. */
static bool binary_insert(struct nmt_binary_file *entry)
{
	const unsigned int slot = find_first_zero_bit(used_slots, NMT_BINARY_SLOTS);
	struct nmt_budget *budget = entry->account->budget;

	lockdep_assert_held(&binaries_lock);
	if (slot == NMT_BINARY_SLOTS || atomic_read(&budget->binaries) >= MAX_PER_BUDGET)
		return false;
	last_serial = last_serial % (U32_MAX / NMT_BINARY_SLOTS) + 1;
	entry->binary.id = last_serial * NMT_BINARY_SLOTS + slot;
	__set_bit(slot, used_slots);
	WRITE_ONCE(nmt_binary_slots[slot], &entry->binary);
	hash_add(by_key, &entry->hash, (unsigned long)entry->key.inode);
	list_add_tail(&entry->tableless, &tableless);
	atomic_inc(&budget->binaries);
	WRITE_ONCE(binary_count, binary_count + 1);
	return true;
}

static void binary_remove(struct nmt_binary_file *entry)
{
	const unsigned int slot = nmt_binary_slot(&entry->binary);

	lockdep_assert_held(&binaries_lock);
	if (entry->binary.table)
		table_charge(entry, -(s64)table_size(entry->binary.table->count));
	hash_del(&entry->hash);
	list_del(&entry->tableless);
	atomic_dec(&entry->account->budget->binaries);
	WRITE_ONCE(nmt_binary_slots[slot], NULL);
	__clear_bit(slot, used_slots);
	WRITE_ONCE(binary_count, binary_count - 1);
}

/* Returns the binary of @fresh's file, which is another one if that came first; or NULL. */
static struct nmt_binary *binary_publish(struct nmt_binary_file *fresh)
{
	struct nmt_binary_file *entry;
	struct nmt_binary *binary;

	raw_spin_lock(&binaries_lock);
	entry = binary_find(&fresh->key, fresh->uid);
	if (!entry && binary_insert(fresh))
		entry = fresh;
	binary = binary_use(entry);
	raw_spin_unlock(&binaries_lock);
	if (entry != fresh) {
		nmt_name_put(fresh->path);
		nmt_cache_free(&nmt_binary_cache, fresh->account, fresh);
	}
	return binary;
}

struct nmt_binary *nmt_binary_for_file(struct file *file, struct nmt_account *account,
				       u64 tracee_id, uid_t uid, unsigned int how)
{
	struct nmt_binary_file *fresh;
	struct nmt_binary *binary;
	struct nmt_file_key key;

	file_key_make(file, &key);
	raw_spin_lock(&binaries_lock);
	binary = binary_use(binary_find(&key, uid));
	raw_spin_unlock(&binaries_lock);
	fresh = binary ? NULL : nmt_cache_alloc(&nmt_binary_cache, account, how);
	if (fresh) {
		*fresh = (struct nmt_binary_file){
			.key = key,
			.path = nmt_file_path(account, file, how),
			.account = account,
			.tracee_id = tracee_id,
			.uid = uid,
		};
		binary = binary_publish(fresh);
	}
	if (binary && !nmt_binary_table(binary)) {
		nmt_binary_hold(binary, file);
		nmt_housekeeping_request();
		if (nmt_may_lock(how))
			wake_up_all(&wanted_queue);
	}
	return binary;
}

struct nmt_binary *nmt_binary_by_id(u32 id)
{
	struct nmt_binary *binary;

	raw_spin_lock(&binaries_lock);
	binary = nmt_binary_at(id % NMT_BINARY_SLOTS);
	binary = binary && binary->id == id ? binary_use(nmt_binary_file(binary)) : NULL;
	raw_spin_unlock(&binaries_lock);
	return binary;
}

static struct nmt_binary *binary_find_wanted(u32 id)
{
	struct nmt_binary_file *entry, *best = NULL;
	struct nmt_binary *binary;

	raw_spin_lock(&binaries_lock);
	list_for_each_entry(entry, &tableless, tableless)
		if (entry->binary.id > id && atomic_read(&entry->binary.refs) &&
		    (!best || entry->binary.id < best->binary.id))
			best = entry;
	binary = binary_use(best);
	raw_spin_unlock(&binaries_lock);
	return binary;
}

struct nmt_binary *nmt_binary_next_wanted(u32 id, long timeout)
{
	struct nmt_binary *binary = NULL;

	wait_event_interruptible_timeout(wanted_queue, binary || (binary = binary_find_wanted(id)),
					 timeout);
	return binary;
}

bool nmt_binaries_any_wanted(void)
{
	const struct nmt_binary_file *entry;
	bool wanted = false;

	raw_spin_lock(&binaries_lock);
	list_for_each_entry(entry, &tableless, tableless) {
		wanted = atomic_read(&entry->binary.refs);
		if (wanted)
			break;
	}
	raw_spin_unlock(&binaries_lock);
	return wanted;
}

/*
 * A file that is open for writing could not be executed while it was held. A mount could not be
 * unmounted, which is no loss for the kernel's own mounts (memfds) or for the supplier's root.
 */
static bool file_may_be_held(struct file *file)
{
	const struct vfsmount *mount = file_user_path(file)->mnt;

	return !(file->f_mode & FMODE_WRITE) &&
	       (mount == supplier_root || READ_ONCE(mount->mnt_flags) & MNT_INTERNAL);
}

void nmt_binary_hold(struct nmt_binary *binary, struct file *file)
{
	struct nmt_binary_file *entry = nmt_binary_file(binary);

	raw_spin_lock(&binaries_lock);
	if (supplier_count && !entry->held && file_may_be_held(file)) {
		entry->held = get_file(file);
		entry->held_until = jiffies + HOLD_TIME;
	}
	raw_spin_unlock(&binaries_lock);
}

struct file *nmt_binary_held_file(struct nmt_binary *binary)
{
	struct file *file;

	raw_spin_lock(&binaries_lock);
	file = nmt_binary_file(binary)->held;
	if (file)
		get_file(file);
	raw_spin_unlock(&binaries_lock);
	return file;
}

/* One budget may take half of the limit. */
static bool table_has_room(const struct nmt_binary_file *entry, u32 rows)
{
	const s64 limit = nmt_limit_bytes(max_table), size = table_size(rows);

	if (rows > NMT_MAX_ROWS)
		return false;
	return !rows ||
	       (READ_ONCE(table_bytes) + size <= limit &&
		atomic_long_read(&entry->account->budget->table_bytes) + size <= limit / 2);
}

bool nmt_binary_deserves_retry(const struct nmt_binary *binary)
{
	const struct nmt_binary_file *entry = nmt_binary_file(binary);

	return nmt_binary_was_refused(binary) && table_has_room(entry, entry->refused_rows);
}

bool nmt_table_fits(struct nmt_binary *binary, u32 rows)
{
	if (!table_has_room(nmt_binary_file(binary), rows))
		nmt_binaries_reap(true);
	return table_has_room(nmt_binary_file(binary), rows);
}

int nmt_binary_set_table(struct nmt_binary *binary, struct nmt_table *table,
			 struct nmt_runtime *runtime, const struct nmt_table_load *request)
{
	struct nmt_binary_file *entry = nmt_binary_file(binary);
	const u32 rows = request->rows.count;
	int error = 0;

	raw_spin_lock(&binaries_lock);
	if (binary->table) {
		error = -EEXIST;
		goto unlock;
	}
	if (rows && (!table || !table_has_room(entry, rows))) {
		entry->refused_rows = rows;
		error = -ENOSPC;
	}
	entry->for_user = request->flags & NMT_TABLE_FOR_USER;
	binary->runtime = runtime;
	binary->runtime_kind = request->runtime_kind;
	entry->runtime_version = request->runtime_version;
	entry->build_id_size = request->build_id_size;
	memcpy(entry->build_id, request->build_id, request->build_id_size);
	entry->held_until = jiffies + HOLD_AFTER_TABLE;
	list_del_init(&entry->tableless);
	/* The file's next mapping then makes a new binary, which asks again. */
	if (error || request->flags & NMT_TABLE_UNREADABLE)
		hash_del(&entry->hash);
	/* Pairs with nmt_binary_table(). */
	smp_store_release(&binary->table, table && !error ? table : &empty_table);
	table_charge(entry, table_size(binary->table->count));
	/* Pairs with nmt_tables_loaded(). */
	smp_store_release(&tables_loaded, tables_loaded + 1);
	/* Pairs with nmt_code_map_find_runtimes(). */
	smp_store_release(&nmt_runtimes_loaded, nmt_runtimes_loaded + !!runtime);
unlock:
	raw_spin_unlock(&binaries_lock);
	if (error)
		kvfree(table);
	if (error == -EEXIST)
		kfree(runtime);
	return error;
}

unsigned int nmt_tables_loaded(void)
{
	/* Pairs with nmt_binary_set_table(): whoever has seen the count finds the table. */
	return smp_load_acquire(&tables_loaded);
}

void nmt_binaries_add_supplier(void)
{
	raw_spin_lock(&binaries_lock);
	supplier_count++;
	supplier_root = READ_ONCE(current->fs->root.mnt);
	raw_spin_unlock(&binaries_lock);
}

void nmt_binaries_remove_supplier(void)
{
	raw_spin_lock(&binaries_lock);
	supplier_count--;
	raw_spin_unlock(&binaries_lock);
	nmt_binaries_reap(false);
}

static bool binary_should_go(struct nmt_binary_file *entry, bool all)
{
	/* Pairs with the release in nmt_binary_put(). */
	if (atomic_read_acquire(&entry->binary.refs)) {
		entry->used_at = jiffies;
		return false;
	}
	if (entry->held)
		return false;
	return all || !entry->binary.table || hlist_unhashed(&entry->hash) ||
	       binary_count > NMT_BINARY_SLOTS / 2 ||
	       time_after(jiffies, entry->used_at + UNUSED_TIME);
}

static void binary_reap(unsigned int slot, bool all)
{
	struct nmt_binary_file *entry;
	struct file *file = NULL;
	bool gone;

	lockdep_assert_held(&reap_mutex);
	raw_spin_lock(&binaries_lock);
	entry = nmt_binary_file(nmt_binary_at(slot));
	if (!supplier_count || time_after(jiffies, entry->held_until))
		swap(file, entry->held);
	gone = binary_should_go(entry, all);
	if (gone)
		binary_remove(entry);
	raw_spin_unlock(&binaries_lock);
	if (file)
		fput(file);
	if (gone)
		binary_free(entry);
}

void nmt_binaries_reap(bool all)
{
	unsigned int slot;

	mutex_lock(&reap_mutex);
	for_each_set_bit(slot, used_slots, NMT_BINARY_SLOTS) {
		binary_reap(slot, all);
		cond_resched();
	}
	mutex_unlock(&reap_mutex);
}

unsigned int nmt_binaries_count(void)
{
	return READ_ONCE(binary_count);
}

u64 nmt_binaries_table_bytes(void)
{
	return READ_ONCE(table_bytes);
}
