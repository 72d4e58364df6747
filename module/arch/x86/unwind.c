// SPDX-License-Identifier: GPL-2.0
/* Applying unwind rules on x86, and leaving the frames that its kernel and its linker lay out. */
#include "arch/unwind.h"

/* Where the interrupted registers are, from the stack pointer after a handler has returned. */
struct signal_layout {
	u16 ip, sp, bp, bx;
};

static const struct signal_layout signal_64 = { .ip = 168, .sp = 160, .bp = 120, .bx = 128 };
static const struct signal_layout signal_32 = { .ip = 60, .sp = 32, .bp = 28, .bx = 36 };
static const struct signal_layout signal_32_rt = { .ip = 216, .sp = 188, .bp = 184, .bx = 192 };

/* In the real-time frame of i386, the second word points to the siginfo at this offset. */
#define RT_SIGINFO 12

/* __kernel_vsyscall has pushed ecx, edx and ebp above its return address. */
#define VSYSCALL_BP 0
#define VSYSCALL_RETURN 12

/* A lazy PLT entry of 16 bytes has pushed its index from this byte on. */
#define PLT_PUSHED 11

/* How the two forms of a call start. The indirect one takes from 2 to 7 bytes, but never 5. */
#define DIRECT_CALL 0xe8
#define DIRECT_CALL_LENGTH 5
#define INDIRECT_CALL 0x10ff
#define INDIRECT_CALL_MASK 0x38ff

static bool x86_read_word(const struct nmt_regs *regs, const struct nmt_stack_reader *reader,
			  u64 address, u64 *value)
{
	return reader->read(reader, address, regs->word, value);
}

static int x86_return_to(struct nmt_regs *regs, u64 address, u64 sp)
{
	regs->pc = address - 1;
	regs->sp = sp;
	regs->interrupted = false;
	return address ? NMT_WALK_ON : NMT_END_NO_RULE;
}

static int x86_leave_signal(struct nmt_regs *regs, const struct nmt_stack_reader *reader)
{
	const struct signal_layout *layout = &signal_64;
	const u64 sp = regs->sp;
	u64 second;

	if (regs->word == 4) {
		if (!x86_read_word(regs, reader, sp + 4, &second))
			return NMT_END_UNREADABLE;
		layout = second == sp + RT_SIGINFO ? &signal_32_rt : &signal_32;
	}
	regs->interrupted = true;
	if (x86_read_word(regs, reader, sp + layout->ip, &regs->pc) &&
	    x86_read_word(regs, reader, sp + layout->sp, &regs->sp) &&
	    x86_read_word(regs, reader, sp + layout->bp, &regs->bp) &&
	    x86_read_word(regs, reader, sp + layout->bx, &regs->bx))
		return NMT_WALK_ON;
	return NMT_END_UNREADABLE;
}

/* A task stands in the 32-bit vDSO at a system call. Only a signal handler returns into it. */
int nmt_arch_leave_vdso(struct nmt_regs *regs, const struct nmt_stack_reader *reader)
{
	u64 address;

	if (!regs->interrupted)
		return x86_leave_signal(regs, reader);
	if (!x86_read_word(regs, reader, regs->sp + VSYSCALL_BP, &regs->bp) ||
	    !x86_read_word(regs, reader, regs->sp + VSYSCALL_RETURN, &address))
		return NMT_END_UNREADABLE;
	return x86_return_to(regs, address, regs->sp + VSYSCALL_RETURN + 4);
}

/* Finds the caller's stack pointer. Returns false if that needs a word that cannot be read. */
static bool x86_find_cfa(const struct nmt_regs *regs, const struct nmt_rule *rule,
			 const struct nmt_stack_reader *reader, u64 *cfa)
{
	const u64 ip = regs->pc + !regs->interrupted;

	switch (rule->cfa) {
	case NMT_CFA_PLT:
		*cfa = regs->sp + (ip % 16 >= PLT_PUSHED ? 2ULL : 1ULL) * regs->word;
		return true;
	case NMT_CFA_SP:
	case NMT_CFA_SP_DEREF:
		*cfa = regs->sp + rule->cfa_offset;
		break;
	case NMT_CFA_BX:
		*cfa = regs->bx + rule->cfa_offset;
		break;
	default:
		*cfa = regs->bp + rule->cfa_offset;
	}
	if (rule->cfa != NMT_CFA_SP_DEREF && rule->cfa != NMT_CFA_BP_DEREF)
		return true;
	if (!x86_read_word(regs, reader, *cfa, cfa))
		return false;
	*cfa += rule->cfa_add;
	return true;
}

int nmt_arch_leave_frame(struct nmt_regs *regs, const struct nmt_rule *rule,
			 const struct nmt_stack_reader *reader)
{
	u64 cfa, base, address;

	if (rule->cfa == NMT_CFA_SIGNAL)
		return x86_leave_signal(regs, reader);
	if (!x86_find_cfa(regs, rule, reader, &cfa))
		return NMT_END_UNREADABLE;
	if (cfa <= regs->sp && !(rule->flags & NMT_RULE_OTHER_STACK))
		return NMT_END_NO_RULE;
	base = rule->flags & NMT_RULE_FROM_BP ? regs->bp : cfa;
	if (!x86_read_word(regs, reader, cfa - regs->word, &address))
		return NMT_END_UNREADABLE;
	if (rule->flags & NMT_RULE_BP_SAVED &&
	    !x86_read_word(regs, reader, base + rule->bp_offset, &regs->bp))
		return NMT_END_UNREADABLE;
	if (rule->flags & NMT_RULE_BX_SAVED &&
	    !x86_read_word(regs, reader, base + rule->bx_offset, &regs->bx))
		return NMT_END_UNREADABLE;
	return x86_return_to(regs, address, cfa);
}

struct nmt_rule nmt_arch_frame_pointer_rule(const struct nmt_regs *regs)
{
	return (struct nmt_rule){
		.cfa = NMT_CFA_BP,
		.cfa_offset = 2 * regs->word,
		.bp_offset = -2 * regs->word,
		.flags = NMT_RULE_BP_SAVED,
	};
}

bool nmt_arch_may_follow_call(const struct nmt_regs *regs, const struct nmt_stack_reader *reader)
{
	unsigned int length;
	u64 code;

	if (!reader->read(reader, regs->pc + 1 - sizeof(code), sizeof(code), &code))
		return true;
	for (length = 2; length < sizeof(code); length++) {
		const u16 start = code >> 8 * (sizeof(code) - length);

		if (length == DIRECT_CALL_LENGTH ? (u8)start == DIRECT_CALL :
						   (start & INDIRECT_CALL_MASK) == INDIRECT_CALL)
			return true;
	}
	return false;
}

bool nmt_arch_rule_is_known(const struct nmt_rule *rule)
{
	const u8 known = NMT_RULE_FROM_BP | NMT_RULE_BP_SAVED | NMT_RULE_BX_SAVED |
			 NMT_RULE_OTHER_STACK;

	return rule->cfa <= NMT_CFA_UNKNOWN && !(rule->flags & ~known);
}
