/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A binary is a file that a tracked process runs: a program or a library. The module's interface
 * calls it an object. This finds its bytes and those of its debug file, and keeps both in the cache.
 *
 * Twins are binaries that differ only in their bytes: they have the same path, inode number, size and
 * time, as files in two btrfs snapshots can. The module tells them apart, and so must the cache.
 *
 * Nothing in a binary is parsed in nmtctl's own process. table.h, places.h and allocator.h each ask
 * one question about a binary in a sandboxed child, and check the answer. A new question, such as a
 * runtime's offsets, is one more file like those.
 */
#ifndef NMTCTL_BINARY_H
#define NMTCTL_BINARY_H

#include "binary/child.h"
#include "binary/extract.h"
#include "binary/owner.h"

/* What a binary can lose because its parser crashed or hung. */
enum binary_part {
	BINARY_TABLE,
	BINARY_SYMBOLS,
	BINARY_DEBUG, /* its lines and inlined calls, and all that its debug file would give */
	NR_BINARY_PARTS
};

/* An extract that is looked for at its first use. */
struct lazy_extract {
	struct extract extract;
	bool tried, found;
	bool is_owners; /* it came from a place that the owner may control */
};

struct binary {
	struct nmt_object_info info; /* info.object is the module's number for it */
	char *path; /* in its process's root, without " (deleted)" */
	struct owner owner; /* the process that first mapped it */
	bool lost[NR_BINARY_PARTS];

	/* Private. */
	struct source mapped;
	char *key; /* in the symbol cache; a twin has the same. NULL for a saved binary */
	char build_id[BUILD_ID_TEXT_SIZE];
	struct lazy_extract file, debug, shared;
};

/* Nothing is read yet. @mapped reads the very file that is mapped, for as long as it is. */
void binary_init(struct binary *binary, const struct nmt_object_info *info, const char *path,
		 struct owner owner, struct source mapped);

/*
 * The same for a binary that a saved snapshot names. It is read from @path if the file there has
 * @build_id, and otherwise its debug file stands in for it. It never enters the cache.
 */
void binary_init_saved(struct binary *binary, const char *path, const char *build_id,
		       bool debuginfod);
void binary_release(struct binary *binary);

/*
 * Read the binary afresh, and keep it in the symbol cache. The bytes come from the mapped file
 * itself; once that is unmapped, from the cache or the recorded path. False if none has them.
 */
bool binary_read(struct binary *binary);

/* Its extract: from the cache if it is there. NULL if it is out of reach, or not ELF. */
const struct extract *binary_extract(struct binary *binary);

/* The extracts of the files that hold a binary's debug information. Either may be NULL. */
struct debug_files {
	const struct extract *separate;
	const struct extract *shared; /* what dwz took out of that one, or out of the binary */
};

/*
 * Those that the binary needs and has, for naming the frames of user @uid. A file that another user
 * could have planted is not given for that.
 */
struct debug_files binary_debug_files(struct binary *binary, uid_t uid, bool debuginfod);

/* Its build id in hexadecimal, or NULL. */
const char *binary_build_id(struct binary *binary);

/* Record that the child which should have given @part failed in this way. */
void binary_lose(struct binary *binary, enum binary_part part, enum child_result why);

/* Forget that @part was lost. */
void binary_regain(struct binary *binary, enum binary_part part);

#endif
