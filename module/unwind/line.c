// SPDX-License-Identifier: GPL-2.0
/* The set of all lines. It is a tree, so that no choice of names can make a search long. */
#include "base/random.h"
#include "base/stack.h"
#include "line.h"

static DEFINE_RAW_SPINLOCK(lines_lock);
static struct rb_root lines;
static u64 lines_seed;

struct line_key {
	u32 hash, number;
	u16 size;
	const char *text;
};

static struct line_key line_key_of_draft(const struct nmt_line_draft *draft)
{
	u64 hash = nmt_hash_mix(lines_seed, draft->number);
	size_t i;

	for (i = 0; i < draft->size; i++)
		hash = nmt_hash_mix(hash, (u8)draft->text[i]);
	return (struct line_key){ hash ^ hash >> 32, draft->number, draft->size, draft->text };
}

static int line_compare(const void *wanted, const struct rb_node *node)
{
	const struct nmt_line *line = rb_entry(node, struct nmt_line, node);
	const struct line_key *key = wanted;

	if (key->hash != line->hash)
		return key->hash < line->hash ? -1 : 1;
	if (key->number != line->number)
		return key->number < line->number ? -1 : 1;
	if (key->size != line->size)
		return key->size - line->size;
	return memcmp(key->text, line->text, key->size);
}

static bool line_is_less(struct rb_node *a, const struct rb_node *b)
{
	const struct nmt_line *line = rb_entry(a, struct nmt_line, node);
	const struct line_key key = { line->hash, line->number, line->size, line->text };

	return line_compare(&key, b) < 0;
}

static void line_unlink(struct nmt_line *line)
{
	lockdep_assert_held(&lines_lock);
	if (RB_EMPTY_NODE(&line->node))
		return;
	rb_erase(&line->node, &lines);
	RB_CLEAR_NODE(&line->node);
}

static void line_free(struct nmt_line *line)
{
	nmt_free(line->account, line, sizeof(*line) + line->size);
}

/* Returns a reference to the line that has @key. If there is none, it adds and returns @fresh. */
static struct nmt_line *lines_find_or_add(const struct line_key *key, struct nmt_line *fresh)
{
	struct nmt_line *line;
	struct rb_node *node;

	raw_spin_lock(&lines_lock);
	node = rb_find(key, &lines, line_compare);
	line = node ? rb_entry(node, struct nmt_line, node) : NULL;
	/* Its last user may be waiting for the lock, to free it. */
	if (line && !refcount_inc_not_zero(&line->refs)) {
		line_unlink(line);
		line = NULL;
	}
	if (!line && fresh)
		rb_add(&fresh->node, &lines, line_is_less);
	raw_spin_unlock(&lines_lock);
	return line ?: fresh;
}

struct nmt_line *nmt_line_find(struct nmt_account *account, const struct nmt_line_draft *draft)
{
	const struct line_key key = line_key_of_draft(draft);
	struct nmt_line *line = lines_find_or_add(&key, NULL), *fresh;

	if (line)
		return line;
	fresh = nmt_alloc(account, sizeof(*fresh) + draft->size, NMT_FOR_DETAIL);
	if (!fresh)
		return NULL;
	fresh->account = account;
	refcount_set(&fresh->refs, 1);
	fresh->hash = key.hash;
	fresh->number = draft->number;
	fresh->file_at = draft->file_at;
	fresh->size = draft->size;
	memcpy(fresh->text, draft->text, draft->size);
	line = lines_find_or_add(&key, fresh);
	if (line != fresh)
		line_free(fresh);
	return line;
}

void nmt_line_put(struct nmt_line *line)
{
	if (!line || !refcount_dec_and_test(&line->refs))
		return;
	raw_spin_lock(&lines_lock);
	line_unlink(line);
	raw_spin_unlock(&lines_lock);
	line_free(line);
}

void nmt_lines_init(void)
{
	lines_seed = nmt_random();
}
