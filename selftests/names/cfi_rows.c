// SPDX-License-Identifier: GPL-2.0-only
/* nmtctl's reading of call frame information against libdw's, for each row and each register. */
#include <fcntl.h>

#include "cases.h"

#include "binary/cfi_program.h"
#include "binary/elf.h"

static struct cfi_op op_of(const Dwarf_Op *op)
{
	if (op->atom == DW_OP_bregx)
		return (struct cfi_op){ DW_OP_bregx, op->number, op->number2 };
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return (struct cfi_op){ DW_OP_bregx, op->atom - DW_OP_breg0, op->number };
	return (struct cfi_op){ op->atom, 0, op->number };
}

static bool cfa_agrees(const struct cfi_row *row, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count))
		count = 0;
	/* Only a long expression may be passed over. */
	if (count != row->nr_cfa_ops)
		return !row->nr_cfa_ops && count > 3;
	for (size_t i = 0; i < count; i++) {
		const struct cfi_op right = op_of(&ops[i]), *found = &row->cfa[i];

		if (found->atom != right.atom || found->reg != right.reg ||
		    found->number != right.number)
			return false;
	}
	return true;
}

/* Of a register that no instruction names, libdw knows more: that a call loses it, or that it is sp. */
static bool saved_agrees(struct saved found, Dwarf_Frame *frame, int reg)
{
	Dwarf_Op space[3], *ops;
	struct cfi_op second;
	size_t count;

	if (dwarf_frame_register(frame, reg, space, &ops, &count))
		return false;
	if (!count)
		return found.how == IN_PLACE || (ops && found.how == UNDEFINED);
	if (ops->atom != DW_OP_call_frame_cfa || count > 2)
		return found.how == ELSEWHERE;
	second = count == 2 ? op_of(&ops[1]) : (struct cfi_op){ DW_OP_plus_uconst };
	if (second.atom == DW_OP_plus_uconst)
		return found.how == FROM_CFA && found.offset == second.number;
	if (second.atom == DW_OP_bregx)
		return found.how == FROM_REGISTER && found.base == second.reg &&
		       found.offset == second.number;
	return found.how == ELSEWHERE ||
	       (found.how == IN_PLACE && second.atom == DW_OP_stack_value);
}

static bool row_agrees(const struct cfi_row *row, Dwarf_CFI *cfi, const struct fde *fde,
		       uint64_t start, uint64_t end)
{
	Dwarf_Addr right_end;
	Dwarf_Frame *frame;
	bool is_signal, agrees;

	if (dwarf_cfi_addrframe(cfi, fde->address + start, &frame))
		return !row && end == fde->size;
	agrees = row &&
		 dwarf_frame_info(frame, NULL, &right_end, &is_signal) == row->return_column &&
		 is_signal == row->is_signal && cfa_agrees(row, frame) &&
		 end == (right_end - fde->address < fde->size ? right_end - fde->address :
								fde->size);
	for (int reg = 0; agrees && reg < CFI_OTHER_REGISTER; reg++)
		agrees = saved_agrees(row->saved[reg], frame, reg);
	free(frame);
	return agrees;
}

FIXTURE(binary){};

FIXTURE_VARIANT(binary)
{
	const char *path;
	bool eh_frame;
	size_t least_rows;
};

FIXTURE_VARIANT_ADD(binary, glibc){ "/usr/lib/x86_64-linux-gnu/libc.so.6", true, 10000 };
FIXTURE_VARIANT_ADD(binary, glibc_32){ "/lib32/libc.so.6", true, 10000 };
FIXTURE_VARIANT_ADD(binary, cplusplus){ "/usr/lib/x86_64-linux-gnu/libstdc++.so.6", true, 10000 };
FIXTURE_VARIANT_ADD(binary, rare){ RARE, false, 24 };
#ifdef ARM64_ROOT
FIXTURE_VARIANT_ADD(binary, arm64){ ARM64_ROOT "/usr/lib/aarch64-linux-gnu/libc.so.6", true,
				    10000 };
#endif

FIXTURE_SETUP(binary)
{
	elf_version(EV_CURRENT);
}

FIXTURE_TEARDOWN(binary)
{
}

TEST_F(binary, rows_are_libdws)
{
	Elf *elf = elf_begin(open(variant->path, O_RDONLY), ELF_C_READ_MMAP_PRIVATE, NULL);
	Dwarf_CFI *cfi = variant->eh_frame ? dwarf_getcfi_elf(elf) : dwarf_getcfi(elf_dwarf(elf));
	struct cfi_program program = {};
	struct cfi_section section;
	struct fde_list list = {};
	size_t rows = 0;

	ASSERT_NE(cfi, NULL);
	ASSERT_TRUE(cfi_section_find(&section, elf, variant->eh_frame));
	fde_collect(&list, elf, &section);
	for (const struct fde *fde = list.fdes; fde < list.fdes + list.count; fde++) {
		cfi_program_start(&program, fde);
		for (uint64_t start = 0, end; start < fde->size; start = end, rows++) {
			const struct cfi_row *row = cfi_program_next(&program, &end);

			ASSERT_TRUE(row_agrees(row, cfi, fde, start, end))
			TH_LOG("at %#lx", fde->address + start);
		}
	}
	ASSERT_GE(rows, variant->least_rows);
}

TEST_HARNESS_MAIN
