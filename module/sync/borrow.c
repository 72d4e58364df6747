// SPDX-License-Identifier: GPL-2.0
/*
 * The module holds no file for long, since that would block umount. It borrows one from a tracked
 * process's mapping when it needs it. That also works where a path would not: in containers, and
 * for files that have been deleted or replaced.
 */
#include <linux/file.h>

#include "borrow.h"
#include "mmap_walk.h"
#include "target/binaries.h"
#include "target/moved_text.h"
#include "target/tracee.h"

struct loan {
	struct nmt_binary *binary;
	u64 address;
	struct file *file;
};

static int borrow_step(struct mm_struct *mm, void *context)
{
	struct loan *loan = context;
	struct vm_area_struct *vma = vma_lookup(mm, loan->address);
	u64 bias;
	struct file *file = vma ? nmt_vma_code_file(vma, &bias) : NULL;

	if (file && nmt_binary_is_of(loan->binary, file))
		loan->file = get_file(file);
	return 0;
}

static void borrow_from_space(struct nmt_space *space, struct loan *loan)
{
	struct nmt_code_map *code = nmt_code_view_get(&space->code);
	const struct nmt_code_range *range = nmt_code_map_next(code, 0);

	while (range &&
	       (range->kind != NMT_CODE_BINARY || range->slot != nmt_binary_slot(loan->binary)))
		range = nmt_code_map_next(code, range->end);
	if (range) {
		loan->address = range->start;
		nmt_mmap_walk(space, borrow_step, loan);
	}
	nmt_code_map_put(code);
}

struct file *nmt_borrow_binary_file(u32 id)
{
	struct loan loan = { .binary = nmt_binary_by_id(id) };
	struct nmt_tracee_walk walk = {};

	if (!loan.binary)
		return ERR_PTR(-ENOENT);
	loan.file = nmt_binary_held_file(loan.binary);
	while (!loan.file && !signal_pending(current) && nmt_tracee_walk(&walk)) {
		struct nmt_space *space = nmt_tracee_space(walk.tracee);

		if (space)
			borrow_from_space(space, &loan);
		nmt_space_put(space);
	}
	nmt_tracee_put(walk.tracee);
	nmt_binary_put(loan.binary);
	if (loan.file)
		return loan.file;
	return ERR_PTR(signal_pending(current) ? -ERESTARTSYS : -ESTALE);
}
