/* SPDX-License-Identifier: GPL-2.0 */
/* Copying to and from a struct nmt_array, whose stride may be that of another release. */
#ifndef NMT_BASE_USER_ARRAY_H
#define NMT_BASE_USER_ARRAY_H

#include "compat/env.h"

/* Checks the stride of an array that the module is to fill. */
int nmt_array_check(const struct nmt_array *array);
/* Writes one element, cut or padded with zeros to the caller's stride. */
int nmt_array_put(const struct nmt_array *array, u32 index, const void *element, u32 size);
/* Writes them all in the same way, from @elements that lie @stride apart. It may sleep. */
int nmt_array_put_all(const struct nmt_array *array, const void *elements, u32 size, u32 stride);
/* Returns a copy, for kvfree(), of an array whose stride must be @size; or an error. */
void *nmt_array_get(const struct nmt_array *array, u32 size, u32 max_count);

#endif /* NMT_BASE_USER_ARRAY_H */
