/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which file each binary is, and the life of its table. Processes share a binary when they map the
 * same inode with the same size and time. A binary is *wanted* while something refers to it and it
 * has no table. A *supplier* is a program that gives binaries their tables.
 */
#ifndef NMT_TARGET_BINARIES_H
#define NMT_TARGET_BINARIES_H

#include <linux/fs.h>

#include "base/account.h"
#include "base/name.h"
#include "unwind/binary.h"

struct nmt_file_key {
	/* Only ever compared. It tells btrfs snapshots apart, in which all the rest is the same. */
	const struct inode *inode;
	u64 number, size, mtime_sec;
	u32 mtime_nsec, generation, device, pad;
};

struct nmt_binary_file {
	struct nmt_binary binary;
	struct nmt_file_key key;
	struct nmt_name *path; /* may be NULL */
	struct nmt_account *account;
	u64 tracee_id; /* of the first to map it */
	uid_t uid; /* of the first to map it */

	/* These are guarded by binaries_lock. */
	struct hlist_node hash; /* unless its table was refused or unreadable */
	struct list_head tableless;
	bool for_user; /* a mapping by a user other than @uid makes a binary of its own */
	struct file *held; /* for a supplier to read, in case the mapping is gone by then */
	unsigned long held_until;
	unsigned long used_at;

	/* These are set before the table is, and never change afterwards. */
	u32 refused_rows; /* of a table that did not fit, or 0 */
	u32 runtime_version;
	u32 build_id_size;
	u8 build_id[NMT_BUILD_ID_SIZE];
};

extern struct nmt_cache nmt_binary_cache;

static inline struct nmt_binary_file *nmt_binary_file(const struct nmt_binary *binary)
{
	return container_of(binary, struct nmt_binary_file, binary);
}

static inline bool nmt_binary_was_refused(const struct nmt_binary *binary)
{
	return nmt_binary_table(binary) && nmt_binary_file(binary)->refused_rows;
}

/* These three return a reference, or NULL. The first is safe in a hook. */
struct nmt_binary *nmt_binary_for_file(struct file *file, struct nmt_account *account,
				       u64 tracee_id, uid_t uid, unsigned int how);
struct nmt_binary *nmt_binary_by_id(u32 id);
/* Finds the wanted binary with the lowest id above @id, and waits interruptibly for one. */
struct nmt_binary *nmt_binary_next_wanted(u32 id, long timeout);

bool nmt_binary_is_of(const struct nmt_binary *binary, const struct file *file);
/* Whether its table was refused, and would fit now. */
bool nmt_binary_deserves_retry(const struct nmt_binary *binary);

/* Keeps @file open for a few seconds, if a supplier is at hand and that cannot make umount fail. */
void nmt_binary_hold(struct nmt_binary *binary, struct file *file);
/* Returns a reference to the file that is held, or NULL. */
struct file *nmt_binary_held_file(struct nmt_binary *binary);

/* Whether a table of so many @rows is within the limits, after making room if need be. Sleeps. */
bool nmt_table_fits(struct nmt_binary *binary, u32 rows);
/*
 * Gives @binary the table that @request describes, and takes over @table, from kvmalloc(). If that
 * is NULL, or no longer fits, the binary gets an empty one. It also takes over @runtime, which is
 * NULL or from kmalloc(). Returns 0, -EEXIST or -ENOSPC.
 */
int nmt_binary_set_table(struct nmt_binary *binary, struct nmt_table *table,
			 struct nmt_runtime *runtime, const struct nmt_table_load *request);
/* A number that rises with each table. */
unsigned int nmt_tables_loaded(void);

/* A supplier has promised to be prompt, or is no longer there. Both may sleep. */
void nmt_binaries_add_supplier(void);
void nmt_binaries_remove_supplier(void);

/* Lets go of files, and frees the binaries that have been unused a while, or @all unused ones. */
void nmt_binaries_reap(bool all);
bool nmt_binaries_any_wanted(void);
unsigned int nmt_binaries_count(void);
u64 nmt_binaries_table_bytes(void);

#endif /* NMT_TARGET_BINARIES_H */
