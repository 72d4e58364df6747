/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *line* is a place in Python or Java source: a function, a file and a number. It is copied from
 * the process when a walk first meets it, so it outlives the code and the process. Equal lines are
 * one object, which makes equal stacks equal word for word.
 */
#ifndef NMT_UNWIND_LINE_H
#define NMT_UNWIND_LINE_H

#include "base/memory.h"
#include "frame.h"

#define NMT_LINE_NAME_SIZE 512 /* of a function or a file, with its NUL; the rest is cut off */
#define NMT_LINE_MAX_NUMBER (~0U >> NMT_FRAME_LINE_SHIFT)

struct nmt_line {
	struct rb_node node; /* lines_lock in line.c */
	struct nmt_account *account;
	refcount_t refs;
	u32 hash;
	u32 number; /* 0 if it is not known */
	u16 file_at, size; /* within @text, and of it */
	char text[]; /* the function and the file, each with a NUL */
};

/* A line while it is being copied. */
struct nmt_line_draft {
	u32 number;
	u16 file_at, size;
	char text[2 * NMT_LINE_NAME_SIZE];
};

static inline const char *nmt_line_file(const struct nmt_line *line)
{
	return line->text + line->file_at;
}

/* The three lowest bits of a line's address are 0, which makes room for the kind. */
static inline u64 nmt_frame_at_line(enum nmt_frame_kind kind, const struct nmt_line *line)
{
	return (u64)kind << NMT_FRAME_KIND_SHIFT | (uintptr_t)line >> (64 - NMT_FRAME_KIND_SHIFT);
}

/* Returns NULL for a native frame, and for one that has no names. */
static inline struct nmt_line *nmt_frame_line(u64 frame)
{
	if (nmt_frame_is_native(frame))
		return NULL;
	return (struct nmt_line *)(uintptr_t)(frame << (64 - NMT_FRAME_KIND_SHIFT));
}

static inline void nmt_line_draft_begin(struct nmt_line_draft *draft)
{
	draft->number = 0;
	draft->file_at = 0;
	draft->size = 0;
}

/* Adds to the name that is being written. Returns false, and adds nothing, if that is full. */
static inline bool nmt_line_draft_add(struct nmt_line_draft *draft, const u8 *bytes, size_t count)
{
	if (draft->size - draft->file_at + count >= NMT_LINE_NAME_SIZE)
		return false;
	for (; count--; bytes++)
		draft->text[draft->size++] = *bytes ?: '?';
	return true;
}

/* Ends the function, and the second time the file. */
static inline void nmt_line_draft_end_name(struct nmt_line_draft *draft)
{
	draft->text[draft->size++] = '\0';
	if (!draft->file_at)
		draft->file_at = draft->size;
}

/* Returns a reference to the line that equals @draft, or NULL without memory. */
struct nmt_line *nmt_line_find(struct nmt_account *account, const struct nmt_line_draft *draft);

/* NULL is fine for both, and both are safe under a raw spinlock. */
static inline void nmt_line_get(struct nmt_line *line)
{
	if (line)
		refcount_inc(&line->refs);
}

void nmt_line_put(struct nmt_line *line);

void nmt_lines_init(void);

#endif /* NMT_UNWIND_LINE_H */
