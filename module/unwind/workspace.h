/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *workspace* has what a mixed walk needs and the kernel's stack has no room for, and a cache from
 * a runtime's code to its lines. It serves one event at a time, of any process.
 *
 * Runtimes free code and reuse its addresses. So a key mixes the code map's salt and the address with
 * words of the code itself that differ from one function to the next.
 */
#ifndef NMT_UNWIND_WORKSPACE_H
#define NMT_UNWIND_WORKSPACE_H

#include "base/stack.h"
#include "groups.h"
#include "line.h"

#define NMT_LINE_SET_BITS 9
#define NMT_LINE_WAYS 4
/* What one walk may spend on code that is not in the cache. Beyond that its frames have no names. */
#define NMT_MAX_MISSES 512
#define NMT_MAX_STREAM_BYTES (256 * 1024)

struct nmt_line_entry {
	u64 key;
	u64 frame; /* it holds the frame's line; 0 if the code has no frame */
	u32 next; /* for the runtime: what follows an inlined frame */
};

struct nmt_workspace {
	/* These are about the present walk. */
	struct nmt_account *account; /* pays for new lines */
	u64 salt;
	u32 misses_left, stream_bytes_left;
	u32 evicted_count;
	u32 placed; /* see nmt_walk_mixed() */
	bool starved; /* a frame has no names for lack of memory */
	bool may_be_in_java; /* the thread is the JVM's, and has not said where it left Java code */

	u32 failed_searches;
	unsigned long busy; /* for target/workspaces.c */
	struct nmt_groups *groups; /* it lies behind this struct */
	u64 lines[NMT_MAX_LINES]; /* the frames of the groups */
	u64 frames[NMT_MAX_MIXED_FRAMES]; /* of the trace */
	struct nmt_line *evicted[NMT_MAX_MISSES]; /* the trace may still have them */
	struct nmt_line_draft draft;
	struct nmt_line_entry cache[1 << NMT_LINE_SET_BITS][NMT_LINE_WAYS];
};

static inline size_t nmt_workspace_size(void)
{
	return sizeof(struct nmt_workspace) + nmt_groups_size(NMT_MAX_GROUPS);
}

/* @memory is nmt_workspace_size() bytes of zeros. */
static inline struct nmt_workspace *nmt_workspace_init(void *memory)
{
	struct nmt_workspace *workspace = memory;

	workspace->groups = memory + sizeof(*workspace);
	return workspace;
}

static inline void nmt_workspace_begin(struct nmt_workspace *workspace, struct nmt_account *account,
				       u64 salt)
{
	workspace->account = account;
	workspace->salt = salt;
	workspace->misses_left = NMT_MAX_MISSES;
	workspace->stream_bytes_left = NMT_MAX_STREAM_BYTES;
	workspace->placed = 0;
	workspace->starved = false;
	workspace->may_be_in_java = false;
	memset(workspace->groups, 0, offsetof(struct nmt_groups, exits));
}

/* The lines of the trace are not held after this. It is safe under a raw spinlock. */
static inline void nmt_workspace_end(struct nmt_workspace *workspace)
{
	while (workspace->evicted_count)
		nmt_line_put(workspace->evicted[--workspace->evicted_count]);
}

static __always_inline struct nmt_line_entry *nmt_workspace_set(struct nmt_workspace *workspace,
								u64 key)
{
	return workspace->cache[(u32)(key ^ key >> 32) * 0x61c88647U >> (32 - NMT_LINE_SET_BITS)];
}

/* For use during a peek, where nothing may be called: UBSAN's check of an array's index is a call. */
static __always_inline void nmt_workspace_set_line(struct nmt_workspace *workspace,
						   unsigned int index, u64 frame)
{
	u64 *lines = workspace->lines;

	lines[index] = frame;
}

/* Returns NULL if @key is not in the cache. It calls no function. */
static __always_inline const struct nmt_line_entry *nmt_workspace_look_up(
	struct nmt_workspace *workspace, u64 key)
{
	const struct nmt_line_entry *set = nmt_workspace_set(workspace, key);
	unsigned int way;

#pragma GCC unroll 4
	for (way = 0; way < NMT_LINE_WAYS; way++)
		if (set[way].key == key)
			return &set[way];
	return NULL;
}

/* Whether the walk may work out one more entry. Each call of the next two needs one of this. */
static inline bool nmt_workspace_may_miss(struct nmt_workspace *workspace)
{
	return workspace->misses_left && workspace->misses_left--;
}

/* Remembers that the code with @key has no frame. */
void nmt_workspace_add_blank(struct nmt_workspace *workspace, u64 key);
/* Returns the frame for the draft, and remembers it. Without memory the frame has no names. */
u64 nmt_workspace_add_line(struct nmt_workspace *workspace, u64 key, enum nmt_frame_kind kind,
			   u32 next);
/* Empties the cache. */
void nmt_workspace_empty(struct nmt_workspace *workspace);

#define NMT_STREAM_CHUNK 128

/* Reads the process's bytes one after another, within the walk's budget. */
struct nmt_stream {
	struct nmt_workspace *workspace;
	u64 address; /* of the next byte */
	bool loaded, failed;
	u8 chunk[NMT_STREAM_CHUNK] __aligned(8);
};

static inline void nmt_stream_open(struct nmt_stream *stream, struct nmt_workspace *workspace,
				   u64 address)
{
	stream->workspace = workspace;
	stream->address = address;
	stream->loaded = false;
	stream->failed = false;
}

void nmt_stream_load(struct nmt_stream *stream);

/* Once the stream has failed, every byte is 0. */
static inline u8 nmt_stream_byte(struct nmt_stream *stream)
{
	if (unlikely(!stream->loaded || !(stream->address % NMT_STREAM_CHUNK)))
		nmt_stream_load(stream);
	return stream->chunk[stream->address++ % NMT_STREAM_CHUNK];
}

#endif /* NMT_UNWIND_WORKSPACE_H */
