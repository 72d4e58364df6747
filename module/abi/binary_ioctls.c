// SPDX-License-Identifier: GPL-2.0
/* Binaries as user space sees them: their descriptions, their bytes and their tables. */
#include <linux/file.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "arch/unwind.h"
#include "base/user_array.h"
#include "binary_ioctls.h"
#include "sync/borrow.h"
#include "target/binaries.h"
#include "target/helper.h"
#include "target/tracee.h"
#include "target/vma.h"
#include "target/workspaces.h"

#define READ_CHUNK SZ_128K

/* The functions that find a binary return a reference or an error. */

static struct nmt_binary *binary_for_own_file(struct file *file)
{
	struct nmt_account *account = nmt_account_open(NULL, NMT_ALLOC_SLEEP);
	struct nmt_binary *binary;

	if (!account)
		return ERR_PTR(-ENOMEM);
	binary =
		nmt_binary_for_file(file, account, 0, __kuid_val(current_fsuid()), NMT_ALLOC_SLEEP);
	nmt_account_close(account);
	if (!binary)
		return ERR_PTR(nmt_account_error(NULL));
	nmt_binary_hold(binary, file);
	return binary;
}

static struct nmt_binary *binary_at_own_address(u64 address)
{
	const struct vm_area_struct *vma;
	struct nmt_binary *binary;
	struct file *file = NULL;

	if (mmap_read_lock_killable(current->mm))
		return ERR_PTR(-EINTR);
	vma = vma_lookup(current->mm, address);
	if (vma && vma->vm_file && nmt_vma_backing(vma) == NMT_KIND_FILE)
		file = get_file(vma->vm_file);
	mmap_read_unlock(current->mm);
	if (!file)
		return ERR_PTR(-ENOENT);
	binary = binary_for_own_file(file);
	fput(file);
	return binary;
}

/* Finds the first from @info's address on, and moves the address to where its code ends. */
static struct nmt_binary *binary_next_mapped(struct nmt_object_info *info)
{
	struct nmt_tracee *tracee = nmt_tracee_by_id(info->process_id);
	struct nmt_space *space = tracee ? nmt_tracee_space(tracee) : NULL;
	struct nmt_code_map *code = space ? nmt_code_view_get(&space->code) : NULL;
	const struct nmt_code_range *range = nmt_code_map_next(code, info->address);
	struct nmt_binary *binary = ERR_PTR(-ENOENT);

	while (range && range->kind != NMT_CODE_BINARY)
		range = nmt_code_map_next(code, range->end);
	if (range) {
		binary = nmt_binary_get(nmt_binary_at(range->slot));
		info->address = range->end;
	}
	nmt_code_map_put(code);
	nmt_space_put(space);
	nmt_tracee_put(tracee);
	return binary;
}

static struct nmt_binary *binary_next_wanted(const struct nmt_object_info *info)
{
	struct nmt_binary *binary =
		nmt_binary_next_wanted(info->object, msecs_to_jiffies(info->timeout_ms));

	if (binary)
		return binary;
	return ERR_PTR(info->timeout_ms && signal_pending(current) ? -EINTR : -ENOENT);
}

static struct nmt_binary *binary_requested(struct nmt_object_info *info)
{
	switch (info->find) {
	case NMT_OBJECT_ID:
		return nmt_binary_by_id(info->object) ?: ERR_PTR(-ENOENT);
	case NMT_OBJECT_WANTED:
		return binary_next_wanted(info);
	case NMT_OBJECT_ADDRESS:
		return binary_at_own_address(info->address);
	case NMT_OBJECT_MAPPED:
		return binary_next_mapped(info);
	}
	return ERR_PTR(-EOPNOTSUPP);
}

/* A path that does not fit is cut, and still ends with a NUL. */
static int path_copy_to_user(struct nmt_array *array, const struct nmt_name *path)
{
	char __user *to = u64_to_user_ptr(array->address);
	const u32 size = min(array->count, path ? path->size : 1);

	array->count = size;
	if (!size)
		return 0;
	if (path && copy_to_user(to, path->text, size - 1))
		return -EFAULT;
	return put_user('\0', to + size - 1);
}

int nmt_ioctl_describe_binary(struct nmt_object_info *info)
{
	struct nmt_binary *binary = binary_requested(info);
	const struct nmt_binary_file *file;
	int error;

	if (IS_ERR(binary))
		return PTR_ERR(binary);
	file = nmt_binary_file(binary);
	info->object = binary->id;
	info->process_id = file->tracee_id;
	info->file_size = file->key.size;
	info->inode = file->key.number;
	info->mtime_sec = file->key.mtime_sec;
	info->mtime_nsec = file->key.mtime_nsec;
	info->uid = file->uid;
	info->flags &= ~(NMT_OBJECT_HAS_TABLE | NMT_OBJECT_DESCRIBED);
	info->build_id_size = 0;
	info->runtime_kind = NMT_RUNTIME_NONE;
	info->runtime_version = 0;
	if (nmt_binary_table(binary)) {
		info->flags |= NMT_OBJECT_HAS_TABLE | (binary->runtime ? NMT_OBJECT_DESCRIBED : 0);
		info->runtime_kind = binary->runtime_kind;
		info->runtime_version = file->runtime_version;
		info->build_id_size = file->build_id_size;
		memcpy(info->build_id, file->build_id, sizeof(info->build_id));
	}
	error = path_copy_to_user(&info->path, file->path);
	nmt_binary_put(binary);
	return error;
}

static int file_copy_to_user(struct file *file, struct nmt_object_read *request, void *buffer)
{
	char __user *to = u64_to_user_ptr(request->array.address);
	loff_t position = request->offset;
	u32 done = 0;

	while (done < request->array.count) {
		const size_t size = min_t(u32, request->array.count - done, READ_CHUNK);
		const ssize_t got = kernel_read(file, buffer, size, &position);

		if (fatal_signal_pending(current) || got == -EINTR || got == -ERESTARTSYS)
			return -EINTR;
		if (got < 0)
			return -ESTALE;
		if (!got)
			break;
		if (copy_to_user(to + done, buffer, got))
			return -EFAULT;
		done += got;
		cond_resched();
	}
	request->array.count = done;
	return 0;
}

int nmt_ioctl_read_binary(struct nmt_object_read *request)
{
	struct file *file;
	void *buffer;
	int error;

	if (request->offset > S64_MAX - U32_MAX)
		return -EINVAL;
	file = nmt_borrow_binary_file(request->object);
	if (IS_ERR(file))
		return PTR_ERR(file);
	nmt_helper_postpone();
	buffer = kvmalloc(READ_CHUNK, GFP_KERNEL | __GFP_NOWARN);
	if (!buffer)
		error = -ENOMEM;
	else if (!(file->f_mode & FMODE_READ) || !file->f_op->read_iter || file->f_op->read)
		error = -ESTALE; /* kernel_read() would complain */
	else
		error = file_copy_to_user(file, request, buffer);
	kvfree(buffer);
	fput(file);
	return error;
}

static struct nmt_table *table_copy_from_user(const struct nmt_array *rows)
{
	struct nmt_table *table;
	int error = -EFAULT;

	table = kvmalloc(struct_size(table, rows, rows->count), GFP_KERNEL | __GFP_NOWARN);
	if (!table)
		return ERR_PTR(-ENOMEM);
	table->count = rows->count;
	if (!copy_from_user(table->rows, u64_to_user_ptr(rows->address),
			    flex_array_size(table, rows, rows->count)))
		error = nmt_table_check(table);
	if (!error)
		return table;
	kvfree(table);
	return ERR_PTR(error);
}

/* Returns a layout that has been checked, NULL if the request has none, or an error. */
static struct nmt_runtime *runtime_copy_from_user(const struct nmt_table_load *request)
{
	const struct nmt_array *array = &request->runtime;
	struct nmt_runtime *runtime;
	int error;

	if (!array->count)
		return NULL;
	if (array->count > 1 || array->stride > PAGE_SIZE ||
	    array->stride < offsetofend(struct nmt_runtime, hotspot.pad))
		return ERR_PTR(-EINVAL);
	runtime = kmalloc(sizeof(*runtime), GFP_KERNEL | __GFP_NOWARN);
	if (!runtime)
		return ERR_PTR(-ENOMEM);
	error = copy_struct_from_user(runtime, sizeof(*runtime), u64_to_user_ptr(array->address),
				      array->stride);
	if (!error)
		error = nmt_runtime_check(request->runtime_kind, runtime);
	if (!error)
		error = nmt_workspaces_prepare();
	if (!error)
		return runtime;
	kfree(runtime);
	return ERR_PTR(error);
}

static int binary_load_table(struct nmt_binary *binary, const struct nmt_table_load *request)
{
	struct nmt_table *table = NULL;
	struct nmt_runtime *runtime;

	if (nmt_binary_table(binary))
		return -EEXIST;
	runtime = runtime_copy_from_user(request);
	if (IS_ERR(runtime))
		return PTR_ERR(runtime);
	if (request->rows.count && nmt_table_fits(binary, request->rows.count))
		table = table_copy_from_user(&request->rows);
	if (IS_ERR(table)) {
		kfree(runtime);
		return PTR_ERR(table);
	}
	nmt_helper_postpone();
	return nmt_binary_set_table(binary, table, runtime, request);
}

int nmt_ioctl_load_table(const struct nmt_table_load *request)
{
	struct nmt_binary *binary;
	int error;

	if (request->flags & ~(NMT_TABLE_UNREADABLE | NMT_TABLE_FOR_USER) ||
	    request->runtime_kind > NMT_RUNTIME_HOTSPOT ||
	    (request->rows.count && request->machine != NMT_MACHINE))
		return -EOPNOTSUPP;
	if (request->pad || request->build_id_size > NMT_BUILD_ID_SIZE ||
	    (request->rows.count && request->rows.stride != sizeof(struct nmt_row)))
		return -EINVAL;
	binary = nmt_binary_by_id(request->object);
	if (!binary)
		return -ENOENT;
	error = binary_load_table(binary, request);
	nmt_binary_put(binary);
	return error;
}

int nmt_ioctl_name_helper(const struct nmt_helper *request)
{
	const u32 size = request->path.count;
	char *path;

	if (request->flags)
		return -EOPNOTSUPP;
	if (!size)
		return nmt_helper_set(NULL);
	path = nmt_array_get(&request->path, 1, PATH_MAX);
	if (IS_ERR(path))
		return PTR_ERR(path);
	if (path[0] == '/' && strnlen(path, size) == size - 1)
		return nmt_helper_set(path);
	kvfree(path);
	return -EINVAL;
}
