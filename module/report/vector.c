// SPDX-License-Identifier: GPL-2.0
/* Growing a vector. */
#include <linux/slab.h>

#include "vector.h"

bool nmt_vector_reserve(struct nmt_vector *vector, u64 capacity)
{
	void *data;

	if (capacity <= vector->capacity)
		return true;
	if (capacity > INT_MAX / vector->stride)
		return false;
	data = kvmalloc(capacity * vector->stride, GFP_KERNEL | __GFP_NOWARN);
	if (!data)
		return false;
	if (vector->count)
		memcpy(data, vector->data, (size_t)vector->count * vector->stride);
	kvfree(vector->data);
	vector->data = data;
	vector->capacity = capacity;
	return true;
}

void *nmt_vector_grow(struct nmt_vector *vector, u32 count)
{
	const u64 needed = (u64)vector->count + count;

	if ((needed > vector->capacity || !vector->data) &&
	    !nmt_vector_reserve(vector, 2 * needed + 16))
		return NULL;
	vector->count = needed;
	return nmt_vector_at(vector, needed - count);
}
