/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocating the tracker's own memory. Every allocation is charged to an account, and says what it
 * is for, so that the least important things are refused first as a limit comes near.
 *
 * Allocating is safe in any hook, but not under a raw spinlock. Freeing is safe under one too.
 * Memory is not zeroed, and a hook never asks for more than a page.
 */
#ifndef NMT_BASE_MEMORY_H
#define NMT_BASE_MEMORY_H

#include "spares.h"

struct nmt_account;

/* The argument @how is one purpose, and NMT_ALLOC_SLEEP if the caller may sleep. */
enum nmt_purpose {
	NMT_FOR_MAP, /* regions, and what a process needs to be tracked at all */
	NMT_FOR_RECORDS, /* the last to be refused, since an unmap must get through to free more */
	NMT_FOR_DETAIL, /* stacks and tags */
	NMT_FOR_BLOCKS,
	NMT_FOR_IDLE, /* keeping sites that hold nothing */
	NMT_FOR_EXCHANGE, /* never refused, because it replaces something that is then freed */
};

#define NMT_PURPOSE_MASK 7U
#define NMT_ALLOC_SLEEP 8U

/* A slab cache for one type, with a reserve for hooks that get nothing from the allocator. */
struct nmt_cache {
	const char *name;
	unsigned int size;
	unsigned int reserve_size;
	bool holds_user_copy; /* each object is filled whole from user space, and so needs no clearing */
	struct kmem_cache *slab;
	struct nmt_spares reserve; /* reserve_lock in slab.c */
};

/* main.c lists every cache that is defined with this. */
#define NMT_CACHE(type, reserved)                                                      \
	{                                                                              \
		.name = #type, .size = sizeof(struct type), .reserve_size = (reserved) \
	}

void *nmt_cache_alloc(struct nmt_cache *cache, struct nmt_account *account, unsigned int how);
void nmt_cache_free(struct nmt_cache *cache, struct nmt_account *account, void *object);
/* Adds @count objects to @spares, or as many of them as it can. */
void nmt_cache_fill(struct nmt_cache *cache, struct nmt_account *account, struct nmt_spares *spares,
		    unsigned int count, unsigned int how);

/* For objects whose size varies. */
void *nmt_alloc(struct nmt_account *account, size_t size, unsigned int how);
void nmt_free(struct nmt_account *account, void *memory, size_t size);

/* Charges @to for an object of @size that @from has paid for. */
void nmt_account_move(struct nmt_account *from, struct nmt_account *to, size_t size);
bool nmt_account_has_room(const struct nmt_account *account, enum nmt_purpose purpose);

#endif /* NMT_BASE_MEMORY_H */
