/* SPDX-License-Identifier: GPL-2.0-only */
/* Objects: the files that tracked processes run, by the module's numbers. */
#ifndef NMTCTL_OBJECT_H
#define NMTCTL_OBJECT_H

#include <libnmt.h>

#include "binary/elf.h"
#include "binary/fetch.h"

/* An extract that is looked for at its first use. */
struct lazy_extract {
	struct extract extract;
	bool tried, found;
};

struct object {
	struct nmt *nmt;
	struct nmt_object_info info; /* info.object is its number */
	char *path; /* in its process's root, without " (deleted)" */

	/* Private. */
	char *key; /* in the symbol cache */
	struct lazy_extract file, debug;
	bool debug_is_owners;
	Dwarf *dwarf;
};

/* NULL if the module has no such object. Nothing is read yet. */
struct object *object_open(struct nmt *nmt, uint32_t id);
void object_close(struct object *object);

/*
 * Read the object afresh, and keep it in the symbol cache. The bytes come from the mapped file
 * itself; once that is unmapped, from the cache or the recorded path. False if none has them.
 */
bool object_read(struct object *object);

/* Its extract: from the cache if it is there. NULL if it is out of reach, or not ELF. */
Elf *object_elf(struct object *object);

/*
 * The extract of its separate debug file, if it needs and has one, for naming the frames of user
 * @uid. One that another user could have planted is not for that.
 */
Elf *object_debug_elf(struct object *object, uid_t uid, bool debuginfod);

/* The line tables of either, or NULL. */
Dwarf *object_dwarf(struct object *object, uid_t uid, bool debuginfod);

/* The process that first mapped it. */
struct owner object_owner(const struct object *object);

/* Its build id in hexadecimal, for the caller to free, or NULL. */
char *object_build_id(struct object *object);

enum debug_source {
	DEBUG_SYSTEM, /* the host's /usr/lib/debug */
	DEBUG_OWNER, /* places that the object's owner may control */
	DEBUG_SERVER, /* debuginfod */
};

/* In debugfile.c: a descriptor for the extract of the debug file that matches, or -1. */
int debug_file_find(struct object *object, enum debug_source source);

#endif
