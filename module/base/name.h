/* SPDX-License-Identifier: GPL-2.0 */
/* A *name* is an immutable, shared string: the path of a file or of a cgroup. NULL is no name. */
#ifndef NMT_BASE_NAME_H
#define NMT_BASE_NAME_H

#include "memory.h"

struct nmt_name {
	refcount_t refs;
	u32 size; /* with the NUL */
	struct nmt_account *account;
	u64 file; /* which file the path named, or 0 */
	char text[];
};

/* The longest text, with its NUL, that a hook can have memory for. */
#define NMT_HOOK_NAME_MAX (4096 - sizeof(struct nmt_name))

/* Returns NULL without memory. */
static inline struct nmt_name *nmt_name_new(struct nmt_account *account, const char *text, u64 file,
					    unsigned int how)
{
	const size_t size = strlen(text) + 1;
	struct nmt_name *name = NULL;

	if (size <= NMT_HOOK_NAME_MAX || how & NMT_ALLOC_SLEEP)
		name = nmt_alloc(account, sizeof(*name) + size, how);
	if (!name)
		return NULL;
	refcount_set(&name->refs, 1);
	name->size = size;
	name->account = account;
	name->file = file;
	memcpy(name->text, text, size);
	return name;
}

static inline struct nmt_name *nmt_name_get(struct nmt_name *name)
{
	if (name)
		refcount_inc(&name->refs);
	return name;
}

static inline void nmt_name_put(struct nmt_name *name)
{
	if (name && refcount_dec_and_test(&name->refs))
		nmt_free(name->account, name, sizeof(*name) + name->size);
}

static inline bool nmt_name_equal(const struct nmt_name *a, const struct nmt_name *b)
{
	return a == b || (a && b && a->file == b->file && !strcmp(a->text, b->text));
}

#endif /* NMT_BASE_NAME_H */
