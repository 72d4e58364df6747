// SPDX-License-Identifier: GPL-2.0
/* Applying unwind rules on arm64, and leaving the frames that its kernel lays out. */
#include "arch/unwind.h"
#include "goroutine.h"

/* Where the interrupted registers are, from the stack pointer after a handler has returned. */
#define SIGNAL_BP 544
#define SIGNAL_LINK 552
#define SIGNAL_SP 560
#define SIGNAL_PC 568

#define RECORD_LINK 8
#define RECORD_SIZE 16

/* bl, blr, and the forms of blr that check a signature. */
#define DIRECT_CALL 0x94000000
#define DIRECT_CALL_MASK 0xfc000000
#define INDIRECT_CALL 0xd63f0000
#define INDIRECT_CALL_MASK 0xfefff000

static bool arm64_read(const struct nmt_stack_reader *reader, u64 address, u64 *value)
{
	return reader->read(reader, address, sizeof(*value), value);
}

static int arm64_leave_signal(struct nmt_regs *regs, const struct nmt_stack_reader *reader)
{
	const u64 sp = regs->sp;

	/* The kernel's frame has no fixed size, so its record does not say where it starts. */
	if (regs->sp_is_low)
		return NMT_END_NO_RULE;
	regs->interrupted = true;
	if (!arm64_read(reader, sp + SIGNAL_PC, &regs->pc) ||
	    !arm64_read(reader, sp + SIGNAL_SP, &regs->sp) ||
	    !arm64_read(reader, sp + SIGNAL_BP, &regs->bp) ||
	    !arm64_read(reader, sp + SIGNAL_LINK, &regs->link))
		return NMT_END_UNREADABLE;
	regs->link = nmt_arch_code_address(regs->link);
	return NMT_WALK_ON;
}

/*
 * The vDSO has no unwind information. A signal handler returns into it. A function that stands there
 * has its return address in the link register, unless it has called another: the walk then stays in
 * the vDSO, and is cut.
 */
int nmt_arch_leave_vdso(struct nmt_regs *regs, const struct nmt_stack_reader *reader)
{
	u64 saved;

	if (!regs->link)
		return regs->interrupted ? NMT_END_NO_RULE : arm64_leave_signal(regs, reader);
	if (!arm64_read(reader, regs->bp + RECORD_LINK, &saved))
		return NMT_END_NO_RULE;
	/* It has made a record of its own. */
	if (nmt_arch_code_address(saved) == regs->link && !arm64_read(reader, regs->bp, &regs->bp))
		return NMT_END_UNREADABLE;
	nmt_arm64_return_to(regs, regs->link, regs->sp, true);
	regs->interrupted = false;
	return NMT_WALK_ON;
}

/*
 * Returns the sp of a function whose callee was left by a guess. One that saves a frame record points
 * x29 at it. For any other the guess has to go on: a JIT mostly ends its frames with their records.
 */
static u64 arm64_sp_from_record(const struct nmt_regs *regs, const struct nmt_rule *rule)
{
	const u8 record = NMT_RULE_BP_SAVED | NMT_RULE_LINK_SAVED;
	u64 sp = regs->bp - rule->bp_offset;

	if ((rule->flags & record) != record || rule->link_offset != rule->bp_offset + RECORD_LINK)
		return regs->sp;
	if (!(rule->flags & NMT_RULE_FROM_BASE))
		sp -= rule->cfa_offset;
	return max(sp, regs->sp);
}

/* Returns what the rule's cfa_offset counts from, or 0 if that is not known. */
static u64 arm64_find_base(const struct nmt_regs *regs, const struct nmt_rule *rule,
			   const struct nmt_stack_reader *reader)
{
	const u64 goroutine_sp = rule->cfa == NMT_CFA_GO_SWITCH ? goroutine_sp_at_switch(regs) : 0;

	switch (rule->cfa) {
	case NMT_CFA_SP:
		return regs->sp_is_low ? arm64_sp_from_record(regs, rule) : regs->sp;
	case NMT_CFA_BP:
		return regs->bp;
	case NMT_CFA_GO_CALL:
		return regs->link || regs->sp_is_low ? 0 : goroutine_sp_at_call(reader, regs->sp);
	case NMT_CFA_GO_SWITCH:
		/* In the first frame, the function may not have changed stacks yet. */
		return goroutine_sp ?: (regs->bp && !regs->link ? regs->bp + NMT_RECORD_BELOW : 0);
	}
	return 0;
}

int nmt_arch_leave_frame(struct nmt_regs *regs, const struct nmt_rule *rule,
			 const struct nmt_stack_reader *reader)
{
	const bool link_is_saved = rule->flags & NMT_RULE_LINK_SAVED;
	u64 base, cfa, address = regs->link;

	if (regs->word != sizeof(address))
		return NMT_END_NO_RULE;
	if (rule->cfa == NMT_CFA_SIGNAL)
		return arm64_leave_signal(regs, reader);
	base = arm64_find_base(regs, rule, reader);
	cfa = base + rule->cfa_offset;
	/* Only a function that has saved nothing can have an empty frame. */
	if (!base || ((cfa < regs->sp || (cfa == regs->sp && link_is_saved)) &&
		      !(rule->flags & NMT_RULE_OTHER_STACK)))
		return NMT_END_NO_RULE;
	if (!(rule->flags & NMT_RULE_FROM_BASE))
		base = cfa;
	if (link_is_saved && !arm64_read(reader, base + rule->link_offset, &address))
		return NMT_END_UNREADABLE;
	if (rule->flags & NMT_RULE_BP_SAVED &&
	    !arm64_read(reader, base + rule->bp_offset, &regs->bp))
		return NMT_END_UNREADABLE;
	address = nmt_arch_code_address(address);
	nmt_arm64_return_to(regs, address, cfa, rule->flags & NMT_RULE_LOW_CFA);
	regs->interrupted = false;
	if (address)
		return NMT_WALK_ON;
	/* An entry point clears both registers, and may then jump to a function, as musl's does. */
	return link_is_saved && !regs->bp ? NMT_END_COMPLETE : NMT_END_NO_RULE;
}

struct nmt_rule nmt_arch_frame_pointer_rule(const struct nmt_regs *regs)
{
	return (struct nmt_rule){
		.cfa = NMT_CFA_BP,
		.cfa_offset = RECORD_SIZE,
		.bp_offset = -RECORD_SIZE,
		.link_offset = RECORD_LINK - RECORD_SIZE,
		.flags = NMT_RULE_BP_SAVED | NMT_RULE_LINK_SAVED | NMT_RULE_LOW_CFA,
	};
}

bool nmt_arch_may_follow_call(const struct nmt_regs *regs, const struct nmt_stack_reader *reader)
{
	const u64 call = regs->pc + 1 - sizeof(u32);
	u64 code;

	if (call % sizeof(u32))
		return false;
	return !reader->read(reader, call, sizeof(u32), &code) ||
	       (code & DIRECT_CALL_MASK) == DIRECT_CALL ||
	       (code & INDIRECT_CALL_MASK) == INDIRECT_CALL;
}

bool nmt_arch_rule_is_known(const struct nmt_rule *rule)
{
	const u32 kinds = BIT(NMT_CFA_NONE) | BIT(NMT_CFA_SP) | BIT(NMT_CFA_BP) |
			  BIT(NMT_CFA_SIGNAL) | BIT(NMT_CFA_END) | BIT(NMT_CFA_UNKNOWN) |
			  BIT(NMT_CFA_GO_CALL) | BIT(NMT_CFA_GO_SWITCH);
	const u8 flags = NMT_RULE_BP_SAVED | NMT_RULE_OTHER_STACK | NMT_RULE_LINK_SAVED |
			 NMT_RULE_FROM_BASE | NMT_RULE_LOW_CFA;

	return rule->cfa <= NMT_CFA_GO_SWITCH && kinds & BIT(rule->cfa) && !(rule->flags & ~flags);
}

/* Up to 1.20, Go also leaves the frame pointers as they were when it moves a goroutine's stack. */
bool nmt_arch_detached_stack(const struct nmt_regs *regs, u64 *start, u64 *end)
{
	const u64 running = goroutine_that_switched(regs);
	u64 sp, high;

	if (!running || !nmt_peek_value(sp, running + GO_SAVED_SP) ||
	    !nmt_peek_value(high, running + GO_STACK_HIGH) || sp < NMT_RECORD_BELOW || sp >= high ||
	    high >= nmt_peek_limit())
		return false;
	*start = sp - NMT_RECORD_BELOW;
	*end = high;
	return true;
}

void nmt_arch_settle(struct nmt_regs *regs)
{
	regs->goroutine = goroutine_sp_at_switch(regs);
	regs->is_settled = true;
}
