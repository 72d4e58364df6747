// SPDX-License-Identifier: GPL-2.0
/* Adding a ledger's tags. */
#include "ledger.h"

#define TABLE_SIZE (NMT_TAGS_MAX * sizeof(struct nmt_tag *))

struct nmt_cache nmt_tag_cache = NMT_CACHE(nmt_tag, 32);

static unsigned int tags_count(const struct nmt_tags *tags)
{
	/* Pairs with tags_append(). */
	return smp_load_acquire(&tags->count);
}

static u8 tags_find(const struct nmt_tags *tags, const char *name)
{
	unsigned int i;

	for (i = tags_count(tags); i; i--)
		if (!strcmp(tags->table[i - 1]->name, name))
			break;
	return i;
}

static struct nmt_tag *tag_new(struct nmt_account *account, const char *name, unsigned int how)
{
	struct nmt_tag *tag = nmt_cache_alloc(&nmt_tag_cache, account, how);

	if (tag) {
		*tag = (struct nmt_tag){};
		memcpy(tag->name, name, strnlen(name, NMT_TAG_SIZE - 1));
	}
	return tag;
}

static u8 tags_append(struct nmt_tags *tags, struct nmt_tag *tag)
{
	tags->table[tags->count] = tag;
	/* Pairs with tags_count(). */
	smp_store_release(&tags->count, tags->count + 1);
	return tags->count;
}

u8 nmt_tags_intern(struct nmt_ledger *ledger, const char *name, unsigned int how)
{
	struct nmt_tags *tags = &ledger->tags;
	u8 number = tags_find(tags, name);
	struct nmt_tag **table = NULL;
	struct nmt_tag *tag;

	if (number)
		return number;
	tag = tag_new(ledger->account, name, how | NMT_FOR_DETAIL);
	if (tag && !READ_ONCE(tags->table))
		table = nmt_alloc(ledger->account, TABLE_SIZE, how | NMT_FOR_DETAIL);
	nmt_ledger_lock(ledger);
	if (!tags->table)
		swap(tags->table, table);
	number = tags_find(tags, name);
	if (!number && tag && tags->table && !nmt_tags_are_full(tags)) {
		number = tags_append(tags, tag);
		tag = NULL;
	}
	if (!number)
		ledger->degraded |= NMT_DEGRADED_TAGS;
	nmt_ledger_unlock(ledger);
	if (table)
		nmt_free(ledger->account, table, TABLE_SIZE);
	if (tag)
		nmt_cache_free(&nmt_tag_cache, ledger->account, tag);
	return number;
}

bool nmt_tags_inherit(struct nmt_ledger *child, const struct nmt_ledger *parent)
{
	const unsigned int count = tags_count(&parent->tags);
	struct nmt_tags *tags = &child->tags;

	if (count)
		tags->table = nmt_alloc(child->account, TABLE_SIZE, NMT_FOR_MAP);
	while (tags->table && tags->count < count) {
		struct nmt_tag *tag =
			tag_new(child->account, parent->tags.table[tags->count]->name, NMT_FOR_MAP);

		if (!tag)
			break;
		tags_append(tags, tag);
	}
	return tags->count == count;
}

void nmt_tags_destroy(struct nmt_tags *tags, struct nmt_account *account)
{
	while (tags->count)
		nmt_cache_free(&nmt_tag_cache, account, tags->table[--tags->count]);
	if (tags->table)
		nmt_free(account, tags->table, TABLE_SIZE);
	tags->table = NULL;
}
