/* SPDX-License-Identifier: GPL-2.0 */
/* Filling the strings of a snapshot, with each text once. */
#ifndef NMT_REPORT_STRINGS_H
#define NMT_REPORT_STRINGS_H

#include "base/name.h"
#include "vector.h"

struct nmt_strings {
	struct nmt_vector *bytes;
	u32 *offsets; /* a hash table of those that have been added */
	u32 mask, seed;
	const struct nmt_name *last; /* the next name is often the same one */
	u32 last_offset;
	bool failed;
};

/* @count is the most names that will be added. They must stay valid until the end. */
void nmt_strings_begin(struct nmt_strings *strings, struct nmt_vector *bytes, u32 count);
/* Returns the offset of @name; 0 for NULL. */
u32 nmt_strings_add(struct nmt_strings *strings, const struct nmt_name *name);
/* The same for a text whose NUL is the last of @size bytes; 0 for an empty one. */
u32 nmt_strings_add_text(struct nmt_strings *strings, const char *text, u32 size);
/* Returns -ENOMEM if any step has failed. */
int nmt_strings_end(struct nmt_strings *strings);

#endif /* NMT_REPORT_STRINGS_H */
