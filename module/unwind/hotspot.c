// SPDX-License-Identifier: GPL-2.0
/*
 * Walking HotSpot's frames. A thread that calls out of Java code leaves an *anchor* that says where.
 * From there each frame is the interpreter's, which has a frame pointer, or a blob's, which has a
 * size. A group ends at the stub through which native code called Java, and that has the next anchor.
 *
 * hotspot_follow() takes the frames that are in the cache, with no function call. At any other it
 * stops, and the frame's lines are worked out before it goes on.
 */
#include "arch/hotspot.h"
#include "hotspot.h"

#define MAX_CODE_HEAPS 4
/* Each byte of a heap's map says how many segments to go back, until one is the first of its blob. */
#define MAX_MAP_HOPS 64
#define SEGMENT_IS_FREE 255
#define MAX_SEGMENT_SHIFT 16
/* Stubs have no lines, and count too. */
#define MAX_STEPS (2 * NMT_MAX_LINES)
/* The anchor of a thread that runs no Java is not one, and does not point at its stack. */
#define LARGEST_STACK (1ULL << 32)

struct code_heap {
	u64 start, size, map;
	u64 first_blob; /* where that of segment 0 would be */
	u32 shift;
};

struct hotspot_walk {
	const struct nmt_jvm *jvm;
	struct nmt_workspace *workspace; /* these two are the JVM's */
	const struct nmt_hotspot *layout;
	struct code_heap heaps[MAX_CODE_HEAPS], *heaps_end;
	u64 interpreter, interpreter_size, call_return;

	struct nmt_regs regs;
	unsigned int count, steps_left;
	u64 inexact_sp; /* of a frame that has not recorded its place, as a call into the JVM does */

	/* The frame that was missed. @blob is 0 if it is interpreted. */
	u64 key, blob, method;
	u32 bci;
	u64 done_sp; /* the frame here has its lines, and is only to be left */
};

enum hotspot_stop {
	HOTSPOT_ON,
	HOTSPOT_ENTRY,
	HOTSPOT_MISSED,
	HOTSPOT_FULL,
	HOTSPOT_LOST,
};

/* Reads where the generated code lies. That fails while the JVM is starting. */
static bool hotspot_begin(struct hotspot_walk *h, const struct nmt_jvm *jvm)
{
	const struct nmt_hotspot *layout = jvm->layout;
	struct nmt_groups *groups = jvm->workspace->groups;
	u64 object, array, lowest = NMT_ADDRESS_MAX, highest = 0;
	const u64 limit = nmt_peek_limit();
	bool found = false;
	u32 count, size, i;

	h->jvm = jvm;
	h->workspace = jvm->workspace;
	h->layout = layout;
	h->count = groups->frames;
	h->steps_left = MAX_STEPS;
	h->inexact_sp = 0;
	h->done_sp = 0;
	if (!nmt_peek_begin())
		return false;
	nmt_peek(h->call_return, jvm->origin + layout->call_return, limit, out);
	nmt_peek(object, jvm->origin + layout->interpreter, limit, out);
	if (!object)
		goto out;
	nmt_peek(h->interpreter, object + layout->queue_start, limit, out);
	nmt_peek(size, object + layout->queue_size, limit, out);
	h->interpreter_size = size;
	nmt_peek(object, jvm->origin + layout->code_heaps, limit, out);
	nmt_peek(count, object + layout->array_length, limit, out);
	nmt_peek(array, object + layout->array_data, limit, out);
	count = min_t(u32, count, MAX_CODE_HEAPS);
	h->heaps_end = h->heaps + count;
	for (i = 0; i < count; i++) {
		struct code_heap *heap = h->heaps + i;
		u64 end;

		nmt_peek(object, array + i * sizeof(u64), limit, out);
		object = nmt_peek_confine(object, limit);
		nmt_peek_confined(heap->start, object + layout->heap_start, out);
		nmt_peek_confined(end, object + layout->heap_end, out);
		nmt_peek_confined(heap->map, object + layout->heap_map, out);
		nmt_peek_confined(heap->shift, object + layout->heap_shift, out);
		if (heap->shift > MAX_SEGMENT_SHIFT || end < heap->start)
			goto out;
		heap->size = end - heap->start;
		heap->first_blob = heap->start + layout->block_size;
		lowest = min(lowest, heap->start);
		highest = max(highest, end);
	}
	found = lowest < highest;
	groups->code_start = lowest;
	groups->code_size = found ? highest - lowest : 0;
out:
	nmt_peek_end();
	return found;
}

/* Returns 0 if no blob holds @pc. This is never cached, since a freed blob can keep its header. */
static __always_inline u64 hotspot_find_blob(const struct hotspot_walk *h, u64 pc, u64 limit)
{
	const struct code_heap *heap = h->heaps;
	unsigned int hops = MAX_MAP_HOPS;
	u64 segment;
	u8 back;

	while (pc - heap->start >= heap->size)
		if (++heap == h->heaps_end)
			return 0;
	for (segment = (pc - heap->start) >> heap->shift;; segment -= back) {
		nmt_peek(back, heap->map + segment, limit, unreadable);
		if (!back)
			break;
		if (back == SEGMENT_IS_FREE || !--hops)
			return 0;
	}
	return nmt_peek_confine(heap->first_blob + (segment << heap->shift), limit);
unreadable:
	return 0;
}

/* What a blob's keys start from. No two compilations have one number, and a stub has its name. */
static __always_inline bool blob_make_key(const struct hotspot_walk *h, u64 blob, u64 *key)
{
	u32 compile_id;
	u64 name;

	nmt_peek_confined(compile_id, blob + h->layout->blob_compile_id, unreadable);
	nmt_peek_confined(name, blob + h->layout->blob_name, unreadable);
	/* The code cache is smaller than 4 GiB, so the sum keeps the blob and its number apart. */
	*key = nmt_hash_mix(h->workspace->salt + blob + ((u64)compile_id << 32), name);
	return true;
unreadable:
	return false;
}

/* A call has the key of its return address. A scope's is an offset, and so never the same. */
static __always_inline u64 blob_key_at(u64 key, u64 address_or_scope)
{
	return nmt_hash_mix(key, address_or_scope);
}

static __always_inline enum hotspot_stop hotspot_step_interpreted(struct hotspot_walk *h,
								  struct nmt_regs *regs, u64 limit,
								  bool is_first)
{
	struct nmt_workspace *workspace = h->workspace;
	const struct nmt_hotspot *layout = h->layout;
	u64 method, bytecode, constant, pool, key;
	const struct nmt_line_entry *entry;
	u16 name;
	u32 bci;

	if (is_first && regs->sp == h->done_sp)
		goto leave;
	if (!nmt_arch_java_interpreted(regs, limit, &method, &bytecode))
		return HOTSPOT_LOST;
	nmt_peek(constant, method + layout->method_const, limit, unreadable);
	constant = nmt_peek_confine(constant, limit);
	nmt_peek_confined(pool, constant + layout->const_pool, unreadable);
	nmt_peek_confined(name, constant + layout->const_name, unreadable);
	bytecode -= constant + layout->const_bytecode;
	bci = bytecode > U16_MAX || (is_first && regs->sp == h->inexact_sp) ? NMT_NO_BCI : bytecode;
	/* A class that is loaded after another has gone may get all its addresses, but not its name. */
	nmt_peek(key, pool + layout->pool_class, limit, unreadable);
	nmt_peek(key, key + layout->class_name, limit, unreadable);
	key = nmt_hash_mix(nmt_hash_mix(workspace->salt + constant, key), (u64)bci << 16 | name);
	entry = nmt_workspace_look_up(workspace, key);
	if (unlikely(!entry)) {
		h->key = key;
		h->blob = 0;
		h->method = method;
		h->bci = bci;
		return HOTSPOT_MISSED;
	}
	nmt_workspace_set_line(workspace, h->count++, entry->frame);
leave:
	if (nmt_arch_java_leave_interpreted(regs, limit))
		return HOTSPOT_ON;
unreadable:
	return HOTSPOT_LOST;
}

/* Where calls leave their return address in a register, a stub that calls nothing needs no frame. */
static __always_inline bool stub_has_no_frame(const struct hotspot_walk *h, u64 blob,
					      const struct nmt_regs *regs, u64 limit)
{
	const u64 link = nmt_arch_link(regs);

	return link && !nmt_arch_java_link_is_saved(regs, limit) &&
	       hotspot_find_blob(h, link, limit) != blob;
}

/* A thread that is interrupted may be in a stub that has no size, or ahead of its method's frame. */
static __always_inline bool blob_leave_interrupted(const struct hotspot_walk *h, u64 blob,
						   s32 words, struct nmt_regs *regs, u64 limit)
{
	const struct nmt_hotspot *layout = h->layout;
	u64 code = blob;
	s32 offset = 0;
	s16 complete;

	if (words <= 0 && stub_has_no_frame(h, blob, regs, limit))
		return nmt_arch_java_leave_unbuilt(regs, limit);
	if (words <= 0)
		return nmt_arch_java_leave_linked(regs, limit);
	if (layout->code.base)
		nmt_peek_confined(code, blob + layout->code.base, unreadable);
	if (layout->code.add32)
		nmt_peek_confined(offset, blob + layout->code.add32, unreadable);
	nmt_peek_confined(complete, blob + layout->blob_frame_complete, unreadable);
	if (regs->pc < code + offset + complete)
		return nmt_arch_java_leave_unbuilt(regs, limit);
	return nmt_arch_java_leave_sized(regs, words, limit);
unreadable:
	return false;
}

static __always_inline enum hotspot_stop hotspot_step_blob(struct hotspot_walk *h,
							   struct nmt_regs *regs, u64 limit,
							   bool is_first)
{
	struct nmt_workspace *workspace = h->workspace;
	const u64 blob = hotspot_find_blob(h, regs->pc, limit);
	const struct nmt_line_entry *entry;
	unsigned int count = h->count;
	u64 key, place;
	s32 words;

	if (!blob || !blob_make_key(h, blob, &key))
		return HOTSPOT_LOST;
	place = is_first && regs->interrupted ? 0 : regs->pc + 1;
	while (!is_first || regs->sp != h->done_sp) {
		entry = nmt_workspace_look_up(workspace, blob_key_at(key, place));
		if (unlikely(!entry || count == NMT_MAX_LINES)) {
			h->key = key;
			h->blob = blob;
			return HOTSPOT_MISSED;
		}
		nmt_workspace_set_line(workspace, count, entry->frame);
		count += !!entry->frame;
		place = entry->next;
		if (!place)
			break;
	}
	h->count = count;
	nmt_peek_confined(words, blob + h->layout->blob_frame_size, unreadable);
	if (is_first && regs->sp == h->inexact_sp) {
		if (blob_leave_interrupted(h, blob, words, regs, limit))
			return HOTSPOT_ON;
	} else if (words > 0 && nmt_arch_java_leave_sized(regs, words, limit)) {
		return HOTSPOT_ON;
	}
unreadable:
	return HOTSPOT_LOST;
}

/* Only the first frame can have been interrupted or missed, so the others are spared those tests. */
static __always_inline enum hotspot_stop hotspot_step(struct hotspot_walk *h, struct nmt_regs *regs,
						      u64 limit, bool is_first)
{
	const bool may_be_empty = is_first && nmt_arch_link(regs);
	const u64 sp = regs->sp;
	enum hotspot_stop stop;

	if (regs->pc + 1 == h->call_return && !(is_first && regs->interrupted))
		return HOTSPOT_ENTRY;
	if (unlikely(!h->steps_left || h->count == NMT_MAX_LINES))
		return HOTSPOT_FULL;
	if (regs->pc - h->interpreter < h->interpreter_size)
		stop = hotspot_step_interpreted(h, regs, limit, is_first);
	else
		stop = hotspot_step_blob(h, regs, limit, is_first);
	if (stop != HOTSPOT_ON)
		return stop;
	if (unlikely(may_be_empty ? regs->sp < sp : regs->sp <= sp))
		return HOTSPOT_LOST;
	regs->interrupted = false;
	h->steps_left--;
	return HOTSPOT_ON;
}

static enum hotspot_stop hotspot_follow(struct hotspot_walk *h)
{
	const u64 limit = nmt_peek_limit();
	struct nmt_regs regs = h->regs;
	enum hotspot_stop stop;

	if (!nmt_peek_begin())
		return HOTSPOT_LOST;
	stop = hotspot_step(h, &regs, limit, true);
	while (stop == HOTSPOT_ON)
		stop = hotspot_step(h, &regs, limit, false);
	nmt_peek_end();
	h->regs = regs;
	return stop;
}

static u64 java_frame_without_names(void)
{
	return nmt_frame_at_line(NMT_FRAME_IN_JAVA, NULL);
}

static void hotspot_add_interpreted(struct hotspot_walk *h)
{
	struct nmt_workspace *workspace = h->workspace;
	u64 frame = java_frame_without_names();

	if (nmt_workspace_may_miss(workspace) && nmt_method_draft_line(h->jvm, h->method, h->bci))
		frame = nmt_workspace_add_line(workspace, h->key, NMT_FRAME_IN_JAVA, 0);
	workspace->lines[h->count++] = frame;
}

/* The JVM makes a frame that it has deoptimised return to a handler, and saves where it really was. */
static u64 blob_true_return(const struct hotspot_walk *h)
{
	const struct nmt_hotspot *layout = h->layout;
	const u64 address = h->regs.pc + 1;
	u64 handler, original;
	unsigned int i;
	s32 offset;

	for (i = 0; i < ARRAY_SIZE(layout->deopt); i++)
		if (nmt_blob_part(h->blob, &layout->deopt[i], &handler) && handler == address &&
		    nmt_peek_value(offset, h->blob + layout->blob_original_pc) &&
		    nmt_peek_value(original, h->regs.sp + offset))
			return nmt_arch_code_address(original);
	return address;
}

/* Fills the draft for a return address or 0. Without a scope, only the blob's own method is known. */
static bool blob_draft_call(const struct hotspot_walk *h, u64 address, u32 *caller)
{
	const struct nmt_jvm *jvm = h->jvm;
	u32 scope = 0;
	u64 method;

	*caller = 0;
	if (address && !nmt_blob_find_scope(jvm, h->blob, address, &scope))
		return false;
	if (scope)
		return nmt_blob_draft_scope(jvm, h->blob, scope, caller);
	return nmt_peek_value(method, h->blob + jvm->layout->blob_method) &&
	       nmt_method_draft_line(jvm, method, NMT_NO_BCI);
}

/* Adds a line for the method of the frame's call, and one for each that it was inlined into. */
static void hotspot_add_compiled(struct hotspot_walk *h)
{
	struct nmt_workspace *workspace = h->workspace;
	u64 place = h->regs.interrupted ? 0 : blob_true_return(h);
	bool is_call = true;

	do {
		const u64 key = blob_key_at(h->key, place);
		const struct nmt_line_entry *entry = nmt_workspace_look_up(workspace, key);
		u64 frame = java_frame_without_names();
		u32 next = 0;

		if (entry) {
			frame = entry->frame ?: frame;
			next = entry->next;
		} else if (nmt_workspace_may_miss(workspace) &&
			   (is_call ? blob_draft_call(h, place, &next) :
				      nmt_blob_draft_scope(h->jvm, h->blob, place, &next))) {
			frame = nmt_workspace_add_line(workspace, key, NMT_FRAME_IN_JAVA, next);
		}
		workspace->lines[h->count++] = frame;
		place = next;
		is_call = false;
	} while (place && h->count < NMT_MAX_LINES);
}

/* Adds the lines of the frame that was missed. Returns false if its blob is not one. */
static noinline bool hotspot_add_missed(struct hotspot_walk *h)
{
	struct nmt_workspace *workspace = h->workspace;
	bool is_method;

	/* Another thread may be changing the frame, so even a miss is a step. */
	h->steps_left--;
	h->done_sp = h->regs.sp;
	if (!h->blob)
		hotspot_add_interpreted(h);
	else if (!nmt_blob_is_method(h->jvm, h->blob, &is_method))
		return false;
	else if (is_method)
		hotspot_add_compiled(h);
	else if (nmt_workspace_may_miss(workspace))
		nmt_workspace_add_blank(
			workspace, blob_key_at(h->key, h->regs.interrupted ? 0 : h->regs.pc + 1));
	return true;
}

/* Moves to the frame that the anchor at @anchor names, which must lie above @sp. Needs a peek. */
static __always_inline bool anchor_follow(struct hotspot_walk *h, u64 anchor, u64 sp, u64 limit)
{
	const struct nmt_hotspot *layout = h->layout;
	u64 java_sp, pc, fp;

	anchor = nmt_peek_confine(anchor, limit);
	nmt_peek_confined(java_sp, anchor + layout->anchor_sp, unreadable);
	nmt_peek_confined(pc, anchor + layout->anchor_pc, unreadable);
	nmt_peek_confined(fp, anchor + layout->anchor_fp, unreadable);
	return java_sp - sp < LARGEST_STACK &&
	       nmt_arch_java_from_anchor(&h->regs, java_sp, pc, fp, limit);
unreadable:
	return false;
}

/* Ends the group at an entry from native code. Returns HOTSPOT_ON if Java had called that code. */
static enum hotspot_stop hotspot_leave_entry(struct hotspot_walk *h, u64 address)
{
	struct nmt_groups *groups = h->workspace->groups;
	struct nmt_regs *exit_regs = groups->exits + groups->exit_count;
	const u64 limit = nmt_peek_limit();
	enum hotspot_stop stop = HOTSPOT_LOST;
	u64 wrapper;

	if (groups->exit_count == NMT_MAX_EXITS)
		return HOTSPOT_FULL;
	if (!nmt_peek_begin())
		return stop;
	if (nmt_arch_java_leave_entry(&h->regs, limit, &wrapper)) {
		*exit_regs = h->regs;
		nmt_groups_add(groups, address, h->count, groups->exit_count++);
		wrapper += h->layout->wrapper_anchor;
		stop = anchor_follow(h, wrapper, h->regs.sp, limit) ? HOTSPOT_ON : HOTSPOT_ENTRY;
	}
	nmt_peek_end();
	return stop;
}

static void hotspot_read_groups(struct hotspot_walk *h)
{
	struct nmt_groups *groups = h->workspace->groups;
	enum hotspot_stop stop;
	u64 address;

	do {
		address = h->regs.sp - 1;
		while ((stop = hotspot_follow(h)) == HOTSPOT_MISSED && hotspot_add_missed(h))
			;
		if (stop == HOTSPOT_ENTRY)
			stop = hotspot_leave_entry(h, address);
	} while (stop == HOTSPOT_ON);
	if (stop == HOTSPOT_ENTRY)
		return;
	nmt_groups_add(groups, address, h->count, NMT_GROUP_CUT);
	groups->end = stop == HOTSPOT_FULL ? NMT_END_DEPTH : NMT_END_NO_RULE;
}

bool nmt_hotspot_read(const struct nmt_jvm *jvm, u64 thread, const struct nmt_regs *regs)
{
	const struct nmt_groups *groups = jvm->workspace->groups;
	const u64 limit = nmt_peek_limit();
	struct hotspot_walk h;
	bool anchored;

	if (!hotspot_begin(&h, jvm) || !nmt_peek_begin())
		return false;
	anchored = anchor_follow(&h, thread + jvm->layout->thread_anchor, regs->sp, limit);
	nmt_peek_end();
	if (!anchored || h.regs.pc - groups->code_start >= groups->code_size)
		return true;
	hotspot_read_groups(&h);
	return false;
}

void nmt_hotspot_read_from(const struct nmt_jvm *jvm, const struct nmt_regs *regs)
{
	struct hotspot_walk h;

	if (!hotspot_begin(&h, jvm))
		return;
	h.regs = *regs;
	nmt_arch_java_from_native(&h.regs);
	h.inexact_sp = h.regs.sp;
	hotspot_read_groups(&h);
}
