// SPDX-License-Identifier: GPL-2.0
/* Filling a workspace's cache, and its streams. */
#include "workspace.h"

/* The oldest entry of the set makes way. */
static void workspace_add_entry(struct nmt_workspace *workspace, const struct nmt_line_entry *entry)
{
	struct nmt_line_entry *set = nmt_workspace_set(workspace, entry->key);
	struct nmt_line *oldest = nmt_frame_line(set[NMT_LINE_WAYS - 1].frame);
	unsigned int way;

	if (oldest)
		workspace->evicted[workspace->evicted_count++] = oldest;
	for (way = NMT_LINE_WAYS - 1; way; way--)
		set[way] = set[way - 1];
	set[0] = *entry;
}

void nmt_workspace_add_blank(struct nmt_workspace *workspace, u64 key)
{
	workspace_add_entry(workspace, &(struct nmt_line_entry){ .key = key });
}

u64 nmt_workspace_add_line(struct nmt_workspace *workspace, u64 key, enum nmt_frame_kind kind,
			   u32 next)
{
	struct nmt_line *line = nmt_line_find(workspace->account, &workspace->draft);
	const struct nmt_line_entry entry = { key, nmt_frame_at_line(kind, line), next };

	if (line)
		workspace_add_entry(workspace, &entry);
	else
		workspace->starved = true;
	return entry.frame;
}

void nmt_workspace_empty(struct nmt_workspace *workspace)
{
	unsigned int set, way;

	for (set = 0; set < ARRAY_SIZE(workspace->cache); set++)
		for (way = 0; way < NMT_LINE_WAYS; way++)
			nmt_line_put(nmt_frame_line(workspace->cache[set][way].frame));
	memset(workspace->cache, 0, sizeof(workspace->cache));
}

void nmt_stream_load(struct nmt_stream *stream)
{
	const u64 start = stream->address - stream->address % NMT_STREAM_CHUNK;
	u32 *left = &stream->workspace->stream_bytes_left;

	stream->loaded = true;
	if (!stream->failed && *left >= NMT_STREAM_CHUNK &&
	    nmt_peek_bytes(stream->chunk, start, NMT_STREAM_CHUNK)) {
		*left -= NMT_STREAM_CHUNK;
		return;
	}
	stream->failed = true;
	memset(stream->chunk, 0, NMT_STREAM_CHUNK);
}
