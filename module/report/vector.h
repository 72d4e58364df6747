/* SPDX-License-Identifier: GPL-2.0 */
/* An array that grows, for the sections of a snapshot. */
#ifndef NMT_REPORT_VECTOR_H
#define NMT_REPORT_VECTOR_H

#include <linux/types.h>

struct nmt_vector {
	void *data;
	u32 count, capacity;
	u32 size; /* of an element as user space sees it */
	u32 stride; /* with what the module keeps after that */
};

static inline void *nmt_vector_at(const struct nmt_vector *vector, size_t index)
{
	return vector->data + index * vector->stride;
}

/* Both may sleep, and fail without memory. */
bool nmt_vector_reserve(struct nmt_vector *vector, u64 capacity);
/* Appends @count elements that are not initialised, and returns the first; or NULL. */
void *nmt_vector_grow(struct nmt_vector *vector, u32 count);

#endif /* NMT_REPORT_VECTOR_H */
