// SPDX-License-Identifier: GPL-2.0
/* Arrays in the caller's memory. */
#include <linux/slab.h>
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

/* Each copy to user space has a high fixed cost, so the elements are gathered a page at a time. */
int nmt_array_put_all(const struct nmt_array *array, const void *elements, u32 size, u32 stride)
{
	char __user *to = u64_to_user_ptr(array->address);
	u32 left = array->count;
	char *page;

	if (!left)
		return 0;
	if (size == stride && size == array->stride)
		return copy_to_user(to, elements, (size_t)left * size) ? -EFAULT : 0;
	page = kzalloc(PAGE_SIZE, GFP_KERNEL);
	if (!page)
		return -ENOMEM;
	size = min(size, array->stride);
	while (left) {
		const u32 count = min_t(u32, left, PAGE_SIZE / array->stride);
		const u32 bytes = count * array->stride;
		u32 at;

		for (at = 0; at < bytes; at += array->stride, elements += stride)
			memcpy(page + at, elements, size);
		if (copy_to_user(to, page, bytes))
			break;
		to += bytes;
		left -= count;
		cond_resched();
	}
	kfree(page);
	return left ? -EFAULT : 0;
}

void *nmt_array_get(const struct nmt_array *array, u32 size, u32 max_count)
{
	if (!array->count || array->count > max_count || array->stride != size)
		return ERR_PTR(-EINVAL);
	return vmemdup_user(u64_to_user_ptr(array->address), (size_t)array->count * size);
}
