// SPDX-License-Identifier: GPL-2.0-only
/* arm64's rules for the frames in arm64_frames.S, which compilers' output seldom has, and for Go's. */
#include <fcntl.h>

#include "cases.h"

#include "binary/elf.h"
#include "binary/table.h"

FIXTURE(frames)
{
	Elf *elf;
	struct table table;
};

FIXTURE_SETUP(frames)
{
	elf_version(EV_CURRENT);
	self->elf = elf_begin(open(FRAMES, O_RDONLY), ELF_C_READ_MMAP_PRIVATE, NULL);
	self->table = table_compile(self->elf);
}

FIXTURE_TEARDOWN(frames)
{
}

/* Such as "sp+48 x29@cfa-48 x30@cfa-40". */
static const char *describe(struct nmt_rule rule)
{
	static const char *const kinds[] = {
		[NMT_CFA_NONE] = "none",       [NMT_CFA_SP] = "sp",
		[NMT_CFA_BP] = "x29",	       [NMT_CFA_SIGNAL] = "signal",
		[NMT_CFA_END] = "end",	       [NMT_CFA_UNKNOWN] = "unknown",
		[NMT_CFA_GO_CALL] = "go-call", [NMT_CFA_GO_SWITCH] = "go-switch",
	};
	const char *base = rule.flags & NMT_RULE_FROM_BASE ? kinds[rule.cfa] : "cfa";
	static char text[128];
	char *at = stpcpy(text, kinds[rule.cfa]);

	if (rule.cfa_offset)
		at += sprintf(at, "%+d", rule.cfa_offset);
	if (rule.flags & NMT_RULE_BP_SAVED)
		at += sprintf(at, " x29@%s%+d", base, rule.bp_offset);
	if (rule.flags & NMT_RULE_LINK_SAVED)
		at += sprintf(at, " x30@%s%+d", base, rule.link_offset);
	if (rule.flags & NMT_RULE_OTHER_STACK)
		strcpy(at, " away");
	return text;
}

static const char *rule_at_offset(const struct table *table, uint64_t offset)
{
	struct nmt_rule rule = {};

	for (size_t i = 0; i < table->count && table->rows[i].offset <= offset; i++)
		rule = table->rows[i].rule;
	return describe(rule);
}

static uint64_t offset_of(Elf *elf, const char *label)
{
	Elf_Scn *section = elf_section_typed(elf, SHT_SYMTAB);
	uint64_t offset;
	GElf_Shdr header;
	GElf_Sym symbol;

	gelf_getshdr(section, &header);
	for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++)
		if (!strcmp(elf_strptr(elf, header.sh_link, symbol.st_name), label) &&
		    elf_file_offset(elf, symbol.st_value, &offset))
			return offset;
	abort();
}

#define EXPECT_RULE(label, wanted) \
	EXPECT_STREQ(wanted, rule_at_offset(&self->table, offset_of(self->elf, "at_" #label)))

TEST_F(frames, described)
{
	EXPECT_RULE(signed_entry, "sp");
	EXPECT_RULE(signed_before_saving, "sp");
	EXPECT_RULE(signed_call, "sp+48 x29@cfa-48 x30@cfa-40");
	EXPECT_RULE(signed_return, "sp");
	EXPECT_RULE(large_call, "sp+131072 x29@sp+16 x30@sp+24");
	EXPECT_RULE(large_by_x29, "x29+131056 x29@x29+0 x30@x29+8");
	EXPECT_RULE(link_in_another_register, "unknown");
	EXPECT_RULE(first_frame, "end");
}

TEST_F(frames, derived)
{
	EXPECT_RULE(bare_call, "sp+32 x30@cfa-24");
	EXPECT_RULE(bare_case, "sp+32 x30@cfa-24");
	EXPECT_RULE(bare_shortcut, "sp");
	EXPECT_RULE(bare_large_call, "sp+40000 x30@sp+0");
	EXPECT_RULE(bare_large_return, "sp");
	EXPECT_RULE(alloca_call, "x29+64 x29@cfa-64 x30@cfa-56");
	EXPECT_RULE(alloca_restored, "sp+96");
	EXPECT_RULE(clone_parent, "sp");
	EXPECT_RULE(clone_child, "end");
	EXPECT_RULE(unknown_stack, "none");
	EXPECT_RULE(start, "end");
	EXPECT_STREQ("signal",
		     rule_at_offset(&self->table, offset_of(self->elf, "at_sigreturn") - 1));
}

/* The linker describes none of it. Its first 32 bytes call the loader. */
TEST_F(frames, plt)
{
	GElf_Shdr plt;

	ASSERT_NE(NULL, gelf_getshdr(elf_section_named(self->elf, ".plt"), &plt));
	for (uint64_t offset = 32; offset < 48; offset += 4)
		EXPECT_STREQ("sp", rule_at_offset(&self->table, plt.sh_offset + offset));
}

#define EXPECT_GO(wanted, name, size, first_size, switched) \
	EXPECT_STREQ(wanted, describe(code_rule_for_go(     \
				     &(struct go_frame){ name, 8, size, first_size, switched })))

TEST(go)
{
	EXPECT_GO("sp", "main.f", 0, 48, false);
	EXPECT_GO("sp+48 x29@cfa-56 x30@cfa-48", "main.f", 48, 48, false);
	EXPECT_GO("sp+65536 x29@sp-8 x30@sp+0", "main.f", 65536, 65536, false);
	EXPECT_GO("sp+32 x29@cfa-24 x30@cfa-16", "runtime.callCgoMmap", 32, 16, false);
	EXPECT_GO("sp+192 x29@cfa-16 x30@cfa-8", "crosscall2", 192, 192, false);
	EXPECT_GO("x29+56 x29@cfa-56 x30@cfa-48 away", "runtime.cgocallback", 48, 48, true);
	EXPECT_GO("go-call+16 x29@cfa-24 x30@cfa-16 away", "runtime.asmcgocall", 16, 16, true);
	EXPECT_GO("go-switch+16 x29@cfa-24 x30@cfa-16 away", "runtime.systemstack", 16, 16, true);
	EXPECT_GO("unknown", "gogo", 0, 0, true);
	EXPECT_GO("unknown", "runtime.sigpanic", 64, 64, false);
}

TEST_HARNESS_MAIN
