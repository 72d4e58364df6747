// SPDX-License-Identifier: GPL-2.0
/* From a VMA to a range of code and its binary. */
#include "arch/task.h"
#include "binaries.h"
#include "moved_text.h"
#include "space_code.h"
#include "vma.h"

static void space_degrade(struct nmt_space *space, u32 reason)
{
	nmt_ledger_lock(&space->ledger);
	if (!space->ledger.closed) {
		space->ledger.degraded |= reason;
		nmt_space_queue_work(space);
	}
	nmt_ledger_unlock(&space->ledger);
}

static void space_set_code(struct nmt_space *space, const struct nmt_code_range *range,
			   bool executable, unsigned int how)
{
	const struct nmt_code_map *map;

	if (!nmt_code_view_set(&space->code, space->ledger.account, range, executable, how))
		space_degrade(space, NMT_DEGRADED_MEMORY);
	rcu_read_lock();
	map = rcu_dereference(space->code.map);
	if (map && map->range_count == NMT_CODE_RANGES)
		space_degrade(space, NMT_DEGRADED_TABLES);
	rcu_read_unlock();
}

void nmt_space_remove_code(struct nmt_space *space, u64 start, u64 end, unsigned int how)
{
	const struct nmt_code_range range = { .start = start, .end = end };

	space_set_code(space, &range, false, how);
}

/* The kind of an executable VMA that has no binary. */
static enum nmt_code_kind vma_special_code(struct vm_area_struct *vma)
{
	const char *label = nmt_vma_label(vma);

	if (label && !strcmp(label, "[uprobes]"))
		return NMT_CODE_URETPROBE;
	if (label && !strcmp(label, "[vdso]") && nmt_arch_vdso_has_frames(vma->vm_mm))
		return NMT_CODE_VDSO;
	return NMT_CODE_NONE;
}

/*
 * Returns the binary that the view already has for @vma, with a reference, or NULL. A binary whose
 * table was refused or unreadable is found only here, so that a new mapping asks for the table
 * again and a check does not.
 */
static struct nmt_binary *space_known_binary(struct nmt_space *space, struct vm_area_struct *vma,
					     const struct file *file)
{
	const struct nmt_code_range *range;
	struct nmt_binary *binary = NULL;

	rcu_read_lock();
	range = nmt_code_map_find(rcu_dereference(space->code.map), vma->vm_start);
	if (range && range->kind == NMT_CODE_BINARY) {
		binary = nmt_binary_at(range->slot);
		if (nmt_binary_is_of(binary, file) && !nmt_binary_deserves_retry(binary))
			nmt_binary_get(binary);
		else
			binary = NULL;
	}
	rcu_read_unlock();
	return binary;
}

static struct nmt_binary *space_binary_for(struct nmt_space *space, struct vm_area_struct *vma,
					   struct file *file, unsigned int how)
{
	const uid_t uid = current->mm == vma->vm_mm ? __kuid_val(current_fsuid()) :
						      READ_ONCE(space->uid);
	struct nmt_binary *binary = space_known_binary(space, vma, file);

	if (!binary)
		binary = nmt_binary_for_file(file, space->ledger.account,
					     READ_ONCE(space->tracee_id), uid, how);
	if (!binary)
		space_degrade(space, NMT_DEGRADED_TABLES);
	return binary;
}

void nmt_space_note_code(struct nmt_space *space, struct vm_area_struct *vma, unsigned int how)
{
	struct nmt_code_range range = { .start = vma->vm_start, .end = vma->vm_end };
	const bool executable = vma->vm_flags & VM_EXEC;
	struct nmt_binary *binary = NULL;
	u64 bias;
	struct file *file = nmt_vma_code_file(vma, &bias);

	if (file)
		binary = space_binary_for(space, vma, file, how);
	else if (executable)
		range.kind = vma_special_code(vma);
	if (binary) {
		range.kind = NMT_CODE_BINARY;
		range.slot = nmt_binary_slot(binary);
		range.bias = bias;
	}
	space_set_code(space, &range, executable, how);
	nmt_binary_put(binary);
}
