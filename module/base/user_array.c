// SPDX-License-Identifier: GPL-2.0
/* Arrays in the caller's memory. */
#include <linux/uaccess.h>

#include "user_array.h"

int nmt_array_check(const struct nmt_array *array)
{
	return array->count && (!array->stride || array->stride > PAGE_SIZE) ? -EINVAL : 0;
}

int nmt_array_put(const struct nmt_array *array, u32 index, const void *element, u32 size)
{
	char __user *to = u64_to_user_ptr(array->address + (u64)index * array->stride);

	size = min(size, array->stride);
	if (copy_to_user(to, element, size) ||
	    (size < array->stride && clear_user(to + size, array->stride - size)))
		return -EFAULT;
	return 0;
}

void *nmt_array_get(const struct nmt_array *array, u32 size, u32 max_count)
{
	if (!array->count || array->count > max_count || array->stride != size)
		return ERR_PTR(-EINVAL);
	return vmemdup_user(u64_to_user_ptr(array->address), (size_t)array->count * size);
}
