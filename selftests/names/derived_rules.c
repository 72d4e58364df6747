// SPDX-License-Identifier: GPL-2.0-only
/*
 * The code analyser against the compilers. It is given all the code of a stripped binary that does
 * have unwind information, and the two must agree at the calls.
 */
#include <fcntl.h>

#include "cases.h"

#include "arch/flow.h"
#include "binary/elf.h"
#include "binary/table.h"

struct score {
	size_t calls, missing, wrong;
};

/* The rule at @offset, which must not fall from one call to the next. */
static struct nmt_rule rule_at(const struct table *table, size_t *next, uint64_t offset)
{
	while (*next < table->count && table->rows[*next].offset <= offset)
		++*next;
	return *next ? table->rows[*next - 1].rule : (struct nmt_rule){};
}

static int32_t from_cfa(struct nmt_rule rule, int16_t offset)
{
	return offset - (rule.flags & NMT_RULE_FROM_BASE ? rule.cfa_offset : 0);
}

static bool rules_agree(struct nmt_rule truth, struct nmt_rule derived)
{
	if (ARCH_MACHINE == NMT_MACHINE_X86)
		return truth.cfa == derived.cfa && truth.cfa_offset == derived.cfa_offset &&
		       truth.bp_offset == derived.bp_offset;
	/* On arm64 a compiler may describe by sp a frame that has a frame pointer too. */
	return (truth.cfa != derived.cfa || truth.cfa_offset == derived.cfa_offset) &&
	       (truth.cfa == derived.cfa || derived.cfa == NMT_CFA_BP) &&
	       !((truth.flags ^ derived.flags) & ~NMT_RULE_FROM_BASE) &&
	       from_cfa(truth, truth.bp_offset) == from_cfa(derived, derived.bp_offset) &&
	       from_cfa(truth, truth.link_offset) == from_cfa(derived, derived.link_offset);
}

static struct score score_span(Elf *elf, struct code_span *text)
{
	struct table truth = table_compile(elf), derived = table_derive(elf, text, 1);
	const struct code_request request = { .spans = text, .nr_spans = 1, .word = elf_word(elf) };
	size_t count, in_truth = 0, in_derived = 0;
	struct instruction *code = instructions_decode(&request, &count);
	struct score score = {};

	for (const struct instruction *at = code; at < code + count; at++) {
		const uint64_t offset = at->address - text->address + text->offset;
		const struct nmt_rule right = rule_at(&truth, &in_truth, offset);
		const struct nmt_rule found = rule_at(&derived, &in_derived, offset);

		if (at->flow != FLOW_CALL || (right.cfa != NMT_CFA_SP && right.cfa != NMT_CFA_BP))
			continue;
		score.calls++;
		if (found.cfa == NMT_CFA_NONE)
			score.missing++;
		else if (!rules_agree(right, found) && score.wrong++ < 10)
			printf("# at %#lx: rule %d%+d with bp at %d, and not %d%+d with bp at %d\n",
			       at->address, found.cfa, found.cfa_offset, found.bp_offset, right.cfa,
			       right.cfa_offset, right.bp_offset);
	}
	free(code);
	free(derived.rows);
	free(truth.rows);
	return score;
}

FIXTURE(binary){};

FIXTURE_VARIANT(binary)
{
	const char *path;
	size_t wrong_per_1000; /* 32-bit code pushes its arguments, so its depth changes more */
};

#ifdef ARM64_ROOT
FIXTURE_VARIANT_ADD(binary, glibc){ ARM64_ROOT "/usr/lib/aarch64-linux-gnu/libc.so.6", 1 };
FIXTURE_VARIANT_ADD(binary, redis){ ARM64_ROOT "/usr/bin/redis-check-rdb", 1 };
FIXTURE_VARIANT_ADD(binary, python){ ARM64_ROOT "/usr/bin/python3", 1 };
#else
FIXTURE_VARIANT_ADD(binary, glibc){ "/usr/lib/x86_64-linux-gnu/libc.so.6", 1 };
FIXTURE_VARIANT_ADD(binary, glibc_32){ "/lib32/libc.so.6", 5 };
FIXTURE_VARIANT_ADD(binary, redis){ "/usr/bin/redis-check-rdb", 1 };
FIXTURE_VARIANT_ADD(binary, python){ "/usr/bin/python3", 2 };
#endif

FIXTURE_SETUP(binary)
{
	elf_version(EV_CURRENT);
}

FIXTURE_TEARDOWN(binary)
{
}

TEST_F(binary, derived_rules_are_the_compilers)
{
	Elf *elf = elf_begin(open(variant->path, O_RDONLY), ELF_C_READ_MMAP_PRIVATE, NULL);
	struct score score;
	GElf_Shdr text;

	ASSERT_NE(gelf_getshdr(elf_section_named(elf, ".text"), &text), NULL);
	score = score_span(elf, &(struct code_span){ text.sh_addr, text.sh_offset, text.sh_size });
	TH_LOG("%zu calls: %zu have no rule, and %zu a wrong one", score.calls, score.missing,
	       score.wrong);
	ASSERT_GT(score.calls, 10000);
	ASSERT_LT(score.missing, score.calls / 10);
	ASSERT_LT(score.wrong, score.calls * variant->wrong_per_1000 / 1000);
}

TEST_HARNESS_MAIN
