// SPDX-License-Identifier: GPL-2.0
/*
 * The stack walker. The process controls its stack and its tables, so nothing read here is trusted:
 * every read may fail, and the only promise is to stop when the trace is full.
 *
 * walk_one_frame() knows every kind of code. walk_plain_frames() does the same for a series of
 * ordinary frames whose rules are in the cache, with no function call. A mixed walk runs the same two
 * from one group of a runtime's frames to the next.
 */
#include "walk.h"

struct walker {
	struct nmt_trace *trace;
	struct nmt_walk *walk;
	const struct nmt_code_map *code;
	const struct nmt_stack_reader *reader;
	struct nmt_rule_cache *cache; /* NULL for a saved stack */
	u64 salt;
	unsigned int room; /* the depth at which no more native frames fit */
};

/* A mixed walk pauses above a place on the stack, and in the code that a runtime has generated. */
struct walk_bound {
	u64 sp;
	u64 code_start, code_size;
};

static __always_inline bool walk_is_past(u64 sp, u64 pc, const struct walk_bound *bound)
{
	return sp > bound->sp || pc - bound->code_start < bound->code_size;
}

static bool live_stack_read(const struct nmt_stack_reader *reader, u64 address, u8 size, u64 *value)
{
	*value = 0;
	return nmt_peek_bytes(value, address, size);
}

static const struct nmt_stack_reader live_stack = { .read = live_stack_read };

/* Returns the range of the code at @pc, or NULL. */
static const struct nmt_code_range *walk_find_code(const struct nmt_code_map *code, u64 pc)
{
	const struct nmt_code_range *next = nmt_code_map_find(code, pc + 1);

	/* A probed call returns to the first byte of the probes' page, and @pc is one below that. */
	if (next && (next->start <= pc || next->kind == NMT_CODE_URETPROBE))
		return next;
	return nmt_code_map_find(code, pc);
}

static void entry_guess_rule(struct nmt_rule_entry *entry, const struct nmt_regs *regs)
{
	entry->rule = nmt_arch_frame_pointer_rule(regs);
	entry->site_flags = NMT_SITE_FRAME_POINTER;
}

/* Fills @entry for where the walk stands. Returns false if that binary has no table yet. */
static bool walk_look_up_rule(const struct walker *w, struct nmt_rule_entry *entry)
{
	const struct nmt_regs *regs = &w->walk->regs;
	const struct nmt_code_range *range = walk_find_code(w->code, regs->pc);
	const struct nmt_table *table;
	const struct nmt_rule *rule;

	*entry = (struct nmt_rule_entry){ .key = regs->pc + w->salt };
	if (!range) {
		entry->frame = nmt_frame_at_address(regs->pc);
		entry_guess_rule(entry, regs);
		return true;
	}
	entry->kind = range->kind;
	entry->frame = nmt_code_range_frame(range, regs->pc);
	if (range->kind != NMT_CODE_BINARY)
		return true;
	table = nmt_binary_table(nmt_binary_at(range->slot));
	rule = table ? nmt_table_find(table, regs->pc + range->bias) : NULL;
	if (rule)
		entry->rule = *rule;
	nmt_arch_mark_if_near(&entry->rule);
	return table;
}

/*
 * A key has two places, @way 0 and 1, so that two frames of one stack need not evict each other. Its
 * lowest bits are left out, since calls are rarely closer than four bytes.
 */
static __always_inline struct nmt_rule_entry *rule_cache_place(struct nmt_rule_cache *cache,
							       u64 key, unsigned int way)
{
	/* This is entries[(key / 4 ^ way) % NMT_RULE_CACHE_SIZE], in half the instructions. */
	const u32 place = ((u32)key ^ 4 * way) & 4 * (NMT_RULE_CACHE_SIZE - 1);

	return (void *)cache->entries + place * (sizeof(cache->entries[0]) / 4);
}

static __always_inline bool rule_cache_find(struct nmt_rule_cache *cache, u64 key,
					    const struct nmt_rule_entry **entry)
{
	*entry = rule_cache_place(cache, key, 0);
	if (likely((*entry)->key == key))
		return true;
	*entry = rule_cache_place(cache, key, 1);
	return (*entry)->key == key;
}

/*
 * The entry that gives way moves to its own second place, unless it was there already. Otherwise two
 * keys could go on pushing a third onto each other.
 */
static void rule_cache_add(struct nmt_rule_cache *cache, const struct nmt_rule_entry *entry)
{
	struct nmt_rule_entry *place = rule_cache_place(cache, entry->key, 0);

	if (place->key && rule_cache_place(cache, place->key, 0) == place)
		*rule_cache_place(cache, place->key, 1) = *place;
	*place = *entry;
}

/*
 * Whether a call can return to where the walk stands. A guess turns any word into a return address,
 * so from the first guess on, one in a binary must follow a call. A JIT may push its own.
 */
static bool walk_stands_in_code(const struct walker *w, const struct nmt_rule_entry *entry)
{
	const struct nmt_regs *regs = &w->walk->regs;

	if (regs->pc == NMT_ADDRESS_MAX) /* a return address of 0 */
		return false;
	if (entry->kind == NMT_CODE_NONE)
		return nmt_jit_ranges_cover(w->walk->jit, regs->pc, regs->pc + 1);
	if (!(w->trace->head.flags & NMT_SITE_FRAME_POINTER) || entry->kind != NMT_CODE_BINARY ||
	    entry->rule.cfa == NMT_CFA_SIGNAL || entry->rule.cfa == NMT_CFA_END)
		return true;
	return regs->interrupted || nmt_arch_may_follow_call(regs, w->reader);
}

/* Does what walk_look_up_rule() does, through the cache. It marks junk, and keeps that out. */
static bool walk_fetch_rule(const struct walker *w, struct nmt_rule_entry *entry)
{
	const u64 key = w->walk->regs.pc + w->salt;
	const struct nmt_rule_entry *cached;
	bool has_table;

	if (w->cache && rule_cache_find(w->cache, key, &cached)) {
		*entry = *cached;
		return true;
	}
	has_table = walk_look_up_rule(w, entry);
	entry->is_junk = !walk_stands_in_code(w, entry);
	if (w->cache && has_table && !entry->is_junk)
		rule_cache_add(w->cache, entry);
	return has_table;
}

/* Moves the walk from the probes' page to where the call would have returned, if that is known. */
static bool walk_skip_uretprobe(struct nmt_walk *walk)
{
	unsigned int i;

	for (i = 0; i < walk->uretprobe_count; i++) {
		if (walk->uretprobes[i].slot == nmt_arch_return_slot(&walk->regs)) {
			walk->regs.pc = walk->uretprobes[i].address - 1;
			return true;
		}
	}
	return false;
}

static int walk_leave_by_rule(const struct walker *w, struct nmt_rule_entry *entry)
{
	struct nmt_regs *regs = &w->walk->regs;
	const u64 sp = regs->sp;
	int result;

	switch (entry->rule.cfa) {
	case NMT_CFA_END:
		return NMT_END_COMPLETE;
	case NMT_CFA_UNKNOWN:
		return NMT_END_NO_RULE;
	case NMT_CFA_NONE:
		/* The entry point of a loader has no rule. */
		if (w->walk->first_sp - sp <= NMT_ENTRY_FRAME_BELOW)
			return NMT_END_COMPLETE;
		entry_guess_rule(entry, regs);
		break;
	}
	result = nmt_arch_leave_frame(regs, &entry->rule, w->reader);
	if (regs->sp != sp)
		w->trace->head.flags |= entry->site_flags;
	/* A guess that leads nowhere was wrong, whatever stopped it. */
	return entry->site_flags && result != NMT_WALK_ON ? NMT_END_NO_RULE : result;
}

static int walk_leave_vdso(const struct walker *w)
{
	const int result = nmt_arch_leave_vdso(&w->walk->regs, w->reader);

	if (nmt_arch_sp_is_guessed(&w->walk->regs))
		w->trace->head.flags |= NMT_SITE_FRAME_POINTER;
	return result;
}

static void trace_add_frame(struct nmt_trace *trace, u64 frame)
{
	trace->frames[trace->head.depth++] = frame;
	trace->hash = nmt_hash_mix(trace->hash, frame);
}

/* Records the frame where the walk stands, and moves on to its caller. */
static noinline int walk_one_frame(const struct walker *w)
{
	union nmt_stack_head *head = &w->trace->head;
	struct nmt_regs *regs = &w->walk->regs;
	struct nmt_rule_entry entry;
	bool has_table = walk_fetch_rule(w, &entry);

	if (entry.kind == NMT_CODE_URETPROBE && walk_skip_uretprobe(w->walk))
		has_table = walk_fetch_rule(w, &entry);
	if (entry.is_junk && head->depth)
		return NMT_END_NO_RULE;
	if (head->depth >= w->room)
		return NMT_END_DEPTH;
	/* The vDSO's system call stub says nothing, and its address differs from run to run. */
	if (entry.kind != NMT_CODE_VDSO || head->depth || !regs->interrupted)
		trace_add_frame(w->trace,
				entry.frame | (regs->interrupted ? NMT_FRAME_INTERRUPTED : 0));
	switch (entry.kind) {
	case NMT_CODE_VDSO:
		return walk_leave_vdso(w);
	case NMT_CODE_URETPROBE:
		return NMT_END_NO_RULE;
	default:
		return has_table ? walk_leave_by_rule(w, &entry) : NMT_END_NO_TABLE;
	}
}

/*
 * Stops before the first frame that is not plain, or is past @bound if there is one. Returns true if
 * it came to the thread's first.
 */
static __always_inline bool walk_plain_frames(const struct walker *w,
					      const struct walk_bound *bound)
{
	const unsigned int room = bound ? w->room : NMT_MAX_FRAMES;
	const u64 limit = nmt_peek_limit(), salt = w->salt;
	struct nmt_rule_cache *const cache = w->cache;
	u64 *const full = w->trace->frames + room;
	struct nmt_regs regs = w->walk->regs;
	/* To count up to zero, and to carry the key in place of the pc, each saves an instruction. */
	long at = (long)w->trace->head.depth - room;
	u64 key = regs.pc + salt, hash = w->trace->hash;
	bool complete = false;

	if (at >= 0 || !nmt_peek_begin())
		return false;
	do {
		const struct nmt_rule_entry *entry;
		u64 frame;

		if ((bound && walk_is_past(regs.sp, key - salt, bound)) ||
		    !rule_cache_find(cache, key, &entry))
			break;
		frame = entry->frame;
		full[at] = frame;
		if (likely(nmt_arch_leave_near_frame(&regs, &entry->rule))) {
			key = regs.pc + salt;
			/* Without this, the compiler shares one sum between the branches, and jumps. */
			OPTIMIZER_HIDE_VAR(key);
		} else if (nmt_arch_leave_plain_frame(&regs, &entry->rule, limit)) {
			key = regs.pc + salt;
			w->trace->head.flags |= entry->site_flags;
		} else {
			complete = entry->rule.cfa == NMT_CFA_END;
			hash = complete ? nmt_hash_mix(hash, frame) : hash;
			at += complete;
			break;
		}
		hash = nmt_hash_mix(hash, frame);
	} while (++at);
	nmt_peek_end();
	regs.pc = key - salt;
	w->walk->regs = regs;
	w->trace->hash = hash;
	w->trace->head.depth = room + at;
	return complete;
}

/* A page fault and the sampler's door interrupt their first frame, whose rule is mostly plain too. */
static __always_inline void walk_leave_interrupted_frame(const struct walker *w)
{
	struct nmt_regs *regs = &w->walk->regs;
	const u64 limit = nmt_peek_limit();
	const struct nmt_rule_entry *entry;
	bool has_left;

	if (!rule_cache_find(w->cache, regs->pc + w->salt, &entry) || entry->site_flags ||
	    !nmt_peek_begin())
		return;
	has_left = nmt_arch_leave_plain_frame(regs, &entry->rule, limit);
	nmt_peek_end();
	if (has_left) {
		regs->interrupted = false;
		trace_add_frame(w->trace, entry->frame | NMT_FRAME_INTERRUPTED);
	}
}

static __always_inline bool walk_may_be_plain(const struct walker *w)
{
	return w->cache && nmt_arch_frame_may_be_plain(&w->walk->regs) &&
	       !w->walk->regs.interrupted;
}

static __always_inline struct walker live_walker(struct nmt_trace *trace, struct nmt_walk *walk,
						 const struct nmt_code_map *code,
						 struct nmt_rule_cache *cache, unsigned int room)
{
	/* A map with no code has no salt to keep its addresses apart, and needs no cache. */
	return (struct walker){
		.trace = trace,
		.walk = walk,
		.code = code,
		.reader = &live_stack,
		.cache = code ? cache : NULL,
		.salt = code ? code->salt : 0,
		.room = room,
	};
}

void nmt_walk_live(struct nmt_trace *trace, struct nmt_walk *walk, const struct nmt_code_map *code,
		   struct nmt_rule_cache *cache)
{
	const struct walker w = live_walker(trace, walk, code, cache, NMT_MAX_FRAMES);
	int end;

	trace->hash = 0;
	if (walk->regs.interrupted && w.cache && nmt_arch_frame_may_be_plain(&walk->regs))
		walk_leave_interrupted_frame(&w);
	do {
		if (walk_may_be_plain(&w) && walk_plain_frames(&w, NULL))
			end = NMT_END_COMPLETE;
		else
			end = walk_one_frame(&w);
	} while (end == NMT_WALK_ON);
	trace->head.end = end;
}

/* Returns NMT_WALK_ON once the walk is past @bound, or why it ended before that. */
static int walk_until(const struct walker *w, const struct walk_bound *bound)
{
	const struct nmt_regs *regs = &w->walk->regs;
	int end = NMT_WALK_ON;

	while (end == NMT_WALK_ON && !walk_is_past(regs->sp, regs->pc, bound)) {
		if (walk_may_be_plain(w) && walk_plain_frames(w, bound))
			end = NMT_END_COMPLETE;
		else if (!walk_is_past(regs->sp, regs->pc, bound))
			end = walk_one_frame(w);
	}
	return end;
}

static __always_inline void trace_add_group(struct nmt_trace *trace, const struct nmt_group *group,
					    const u64 *lines)
{
	const u64 *from = lines + group->first, *const end = from + group->count;
	u64 *to = trace->frames + trace->head.depth, hash = trace->hash;

	for (; from < end; from++) {
		hash = nmt_hash_mix(hash, *from);
		*to++ = *from;
	}
	trace->hash = hash;
	trace->head.depth += group->count;
}

static unsigned int walk_groups(struct walker *w, const struct nmt_groups *groups, const u64 *lines)
{
	struct walk_bound bound = { 0, groups->code_start, groups->code_size };
	unsigned int i, placed = 0;
	int end = NMT_WALK_ON;

	w->room = NMT_MAX_MIXED_FRAMES - groups->frames;
	for (i = 0; i < groups->count; i++) {
		const struct nmt_group *group = &groups->all[i];

		bound.sp = group->address;
		if (end == NMT_WALK_ON)
			end = walk_until(w, &bound);
		trace_add_group(w->trace, group, lines);
		w->room += group->count;
		if (end != NMT_WALK_ON)
			continue;
		placed++;
		if (group->exit == NMT_GROUP_CUT)
			end = groups->end;
		else if (group->exit != NMT_GROUP_INSIDE)
			w->walk->regs = groups->exits[group->exit];
	}
	bound = (struct walk_bound){ .sp = NMT_ADDRESS_MAX };
	if (end == NMT_WALK_ON)
		end = walk_until(w, &bound);
	w->trace->head.end = end == NMT_END_COMPLETE ? groups->end : end;
	return placed;
}

unsigned int nmt_walk_mixed(struct nmt_trace *trace, struct nmt_walk *walk,
			    const struct nmt_code_map *code, struct nmt_rule_cache *cache,
			    const struct nmt_groups *groups, const u64 *lines)
{
	struct walker w = live_walker(trace, walk, code, cache, 0);

	trace->hash = 0;
	return walk_groups(&w, groups, lines);
}

bool nmt_walk_to_generated(struct nmt_trace *trace, struct nmt_walk *walk,
			   const struct nmt_code_map *code, struct nmt_rule_cache *cache,
			   const struct nmt_groups *groups)
{
	const struct walk_bound bound = { NMT_ADDRESS_MAX, groups->code_start, groups->code_size };
	const struct walker w = live_walker(trace, walk, code, cache, NMT_MAX_MIXED_FRAMES);
	int end;

	trace->hash = 0;
	end = walk_until(&w, &bound);
	if (end != NMT_WALK_ON)
		trace->head.end = end;
	return end == NMT_WALK_ON;
}

void nmt_walk_resume(struct nmt_trace *trace, struct nmt_walk *walk,
		     const struct nmt_code_map *code, const struct nmt_stack_reader *reader,
		     const struct nmt_groups *groups, const u64 *lines)
{
	struct walker w = {
		.trace = trace,
		.walk = walk,
		.code = code,
		.reader = reader,
		.room = NMT_MAX_FRAMES,
	};
	const unsigned int known = trace->head.depth - 1 - (groups ? groups->frames : 0);
	int end;

	/* The walk still stands in its last frame, and records it again. */
	trace->head.depth = 0;
	trace->hash = 0;
	while (trace->head.depth < known)
		trace_add_frame(trace, trace->frames[trace->head.depth]);
	if (groups) {
		walk_groups(&w, groups, lines);
		return;
	}
	do
		end = walk_one_frame(&w);
	while (end == NMT_WALK_ON);
	trace->head.end = end;
}
