// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stacks, which are found again by the CRC-64 of their frames. A frame is its kind, its offset plus 1
 * and its line plus 1, and then its function, object, build id and file. Each of those four ends in a
 * 0 byte, and is empty if it is not known.
 */
#include <lzma.h>
#include <stdlib.h>

#include "store/sql.h"
#include "util/alloc.h"

static void add_frame(struct blob *blob, const struct frame *frame)
{
	const char *const names[] = { frame->function, frame->object, frame->build_id,
				      frame->file };

	blob_add_number(blob, frame->kind);
	blob_add_number(blob, frame->offset + 1);
	blob_add_number(blob, frame->line + 1);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		blob_add(blob, names[i] ?: "", strlen(names[i] ?: "") + 1);
}

int64_t store_add_stack(struct store *store, const struct site *site)
{
	struct blob plain = {}, compressed = {};
	int64_t checksum, id;
	FILE *out;

	if (!site || !site->nr_frames)
		return 0;
	for (size_t i = 0; i < site->nr_frames; i++)
		add_frame(&plain, &site->frames[i]);
	checksum = (int64_t)lzma_crc64(plain.bytes, plain.size, 0);
	id = sql_run(store, "SELECT id FROM stacks WHERE checksum = ?", "i", checksum);
	if (!id) {
		out = blob_compress(&compressed);
		fwrite(plain.bytes, 1, plain.size, out);
		fclose(out);
		sql_run(store, "INSERT INTO stacks VALUES (NULL, ?, ?)", "ib", checksum,
			&compressed);
		id = sqlite3_last_insert_rowid(store->db);
	}
	free(compressed.bytes);
	free(plain.bytes);
	return id;
}

/* The byte at the reader's end is 0. */
static bool read_frame(struct blob_reader *reader, struct profile *p, struct frame *frame)
{
	const char **const names[] = { &frame->function, &frame->object, &frame->build_id,
				       &frame->file };
	uint64_t kind, offset, line;

	if (!blob_next_number(reader, &kind) || !blob_next_number(reader, &offset) ||
	    !blob_next_number(reader, &line) || kind > FRAME_JIT)
		return false;
	frame->kind = kind;
	frame->offset = offset - 1;
	frame->line = line - 1;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *name = (const char *)reader->next;
		size_t length = strlen(name);

		if (reader->next + length == reader->end)
			return false;
		*names[i] = length ? profile_intern(p, name) : NULL;
		reader->next += length + 1;
	}
	return true;
}

bool store_read_stack(struct store *store, int64_t id, struct profile *p, struct site *site)
{
	sqlite3_stmt *row = sql_query(store, "SELECT frames FROM stacks WHERE id = ?", "i", id);
	size_t size = 0;
	char *plain = sql_step(store, row) ? blob_expand(sql_blob(row, 0), &size) : NULL;
	struct blob_reader reader = { (uint8_t *)plain, plain ? (uint8_t *)plain + size : NULL };
	bool is_whole = plain;

	sqlite3_reset(row);
	while (is_whole && reader.next != reader.end)
		is_whole = read_frame(&reader, p, site_add_frame(site));
	free(plain);
	if (!is_whole)
		store->error = store->error ?: SQLITE_CORRUPT;
	return is_whole;
}
