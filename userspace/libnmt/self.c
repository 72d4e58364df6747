// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a program can tell the module about itself, through /dev/nmt-self. */
#include <errno.h>
#include <libnmt.h>
#include <string.h>

#include "connection.h"

static int copy_name(char to[static NMT_TAG_SIZE], const char *name)
{
	return name && !memccpy(to, name, '\0', NMT_TAG_SIZE) ? -ENAMETOOLONG : 0;
}

int nmt_self_tag(const void *start, size_t length, const char *name)
{
	struct nmt_tag_range tag = {
		.size = sizeof(tag),
		.start = (uintptr_t)start,
		.length = length,
	};

	return copy_name(tag.name, name) ?: connection_call(NMT_IOC_TAG, &tag);
}

int nmt_self_tag_thread(const char *name)
{
	struct nmt_thread_tag tag = { .size = sizeof(tag) };

	return copy_name(tag.name, name) ?: connection_call(NMT_IOC_THREAD_TAG, &tag);
}

static int record(enum nmt_block_op op, enum nmt_block_kind kind, const void *start, size_t length)
{
	const struct nmt_block_record step = {
		.size = sizeof(step),
		.op = op,
		.kind = kind,
		.address = (uintptr_t)start,
		.length = length,
	};

	return connection_call(NMT_IOC_RECORD, &step);
}

int nmt_self_alloc(const void *block, size_t size)
{
	return block ? record(NMT_BLOCK_ALLOC, NMT_BLOCK_CUSTOM, block, size) : 0;
}

int nmt_self_free(const void *block)
{
	return block ? record(NMT_BLOCK_FREE, NMT_BLOCK_CUSTOM, block, 0) : 0;
}

int nmt_self_set_arena(const void *arena, size_t size)
{
	return record(size ? NMT_BLOCK_ALLOC : NMT_BLOCK_FREE, NMT_BLOCK_ARENA, arena, size);
}
