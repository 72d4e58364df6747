// SPDX-License-Identifier: GPL-2.0
/*
 * Following CPython's list of frames. Each call of its evaluation loop runs one group of them, and
 * from 3.10 on leaves a record on the native stack, whose address places the group.
 */
#include "python.h"

/* A reference to a code object may have tags in these bits. */
#define CODE_TAGS 3ULL
/* Frames that are not shown count too, since a list of them may be a circle. */
#define MAX_STEPS 2048

struct python_walk {
	struct nmt_workspace *workspace;
	const struct nmt_python *layout;
	u64 frame, cframe;
	unsigned int count, steps_left;

	/* The frame that the cache did not have, and then what was made of it. */
	u64 code, key, made;
	s64 offset;
	bool has_made;
	bool overflowed; /* there was no room for some frame */
};

enum python_stop {
	PYTHON_DONE,
	PYTHON_MISSED,
	PYTHON_FULL,
	PYTHON_UNREADABLE,
};

/*
 * A new code object often gets the address of one that has just been freed, and so do its strings.
 * The key therefore has something of the contents of each. Needs nmt_peek_begin().
 */
static __always_inline bool code_make_key(const struct nmt_python *layout, u64 code, u64 limit,
					  u64 *key)
{
	u64 object, word, hash = nmt_hash_mix(*key, code);
	u32 first_line;

	nmt_peek_confined(first_line, code + layout->code_first_line, unreadable);
	nmt_peek_confined(object, code + layout->code_name, unreadable);
	nmt_peek_confined(word, nmt_peek_confine(object, limit) + layout->str_hash, unreadable);
	hash += word + first_line;

	nmt_peek_confined(object, code + layout->code_lines, unreadable);
	object = nmt_peek_confine(object, limit);
	nmt_peek_confined(word, object + layout->bytes_size, unreadable);
	hash = nmt_hash_mix(hash, word);
	nmt_peek_confined(word, object + layout->bytes_data, unreadable);
	hash += word;

	nmt_peek_confined(object, code + layout->code_file, unreadable);
	hash = nmt_hash_mix(hash, object);
	object = nmt_peek_confine(object, limit);
	nmt_peek_confined(word, object + layout->str_length, unreadable);
	nmt_peek(word, object + layout->str_ascii + word - sizeof(word), limit, unreadable);
	*key = nmt_hash_mix(hash, word);
	return true;
unreadable:
	return false;
}

/* The last group takes all the frames that there is no group for. */
static __always_inline void python_end_group(struct nmt_groups *groups, u64 address,
					     unsigned int count)
{
	if (count > groups->frames && groups->count < NMT_MAX_GROUPS - NMT_MAX_EXITS - 2)
		nmt_groups_add(groups, address, count, NMT_GROUP_INSIDE);
}

/* Goes on for as long as the cache has the frames. It calls no function. */
static __always_inline enum python_stop python_follow(struct python_walk *p)
{
	struct nmt_workspace *const workspace = p->workspace;
	const struct nmt_python *const layout = p->layout;
	const u64 limit = nmt_peek_limit();
	unsigned int count = p->count, left = p->steps_left;
	enum python_stop stop = PYTHON_UNREADABLE;
	u64 frame = p->frame;

	if (!nmt_peek_begin())
		return stop;
	for (; frame; left--) {
		const struct nmt_line_entry *entry;
		u64 code, offset, key, line;
		s32 position;
		u8 mark;

		if (unlikely(!left)) {
			stop = PYTHON_FULL;
			goto out;
		}
		frame = nmt_peek_confine(frame, limit);
		nmt_peek_confined(mark, frame + layout->frame_mark, out);
		if (mark >= layout->entry_mark && layout->entry == NMT_PYTHON_ENTRY_FRAMES) {
			python_end_group(workspace->groups, frame, count);
			nmt_peek_confined(frame, frame + layout->frame_previous, out);
			continue;
		}
		/* The last group that fits still needs its entry frame. */
		if (unlikely(count == NMT_MAX_LINES)) {
			p->overflowed = true;
			nmt_peek_confined(frame, frame + layout->frame_previous, out);
			continue;
		}
		nmt_peek_confined(code, frame + layout->frame_code, out);
		code = nmt_peek_confine(code & ~CODE_TAGS, limit);
		if (layout->code_bytecode) {
			nmt_peek_confined(offset, frame + layout->frame_position, out);
			offset -= code + layout->code_bytecode;
		} else {
			nmt_peek_confined(position, frame + layout->frame_position, out);
			offset = (s64)position * layout->position_unit;
		}
		key = workspace->salt + offset;
		if (!code_make_key(layout, code, limit, &key))
			goto out;
		entry = nmt_workspace_look_up(workspace, key);
		if (likely(entry)) {
			line = entry->frame;
		} else if (p->has_made && p->steps_left == left) {
			line = p->made;
		} else {
			p->code = code;
			p->offset = offset;
			p->key = key;
			stop = PYTHON_MISSED;
			goto out;
		}
		nmt_workspace_set_line(workspace, count, line);
		count += !!line;
		if (mark >= layout->entry_mark && layout->entry == NMT_PYTHON_CFRAMES) {
			python_end_group(workspace->groups, p->cframe, count);
			if (p->cframe)
				nmt_peek(p->cframe, p->cframe + layout->cframe_previous, limit,
					 out);
		}
		nmt_peek_confined(frame, frame + layout->frame_previous, out);
	}
	stop = PYTHON_DONE;
out:
	nmt_peek_end();
	p->frame = frame;
	p->count = count;
	p->steps_left = left;
	return stop;
}

/* Returns the frame for the code that was missed, or 0 if it is not to be shown. */
static noinline u64 python_make_frame(const struct python_walk *p)
{
	struct nmt_workspace *workspace = p->workspace;

	if (!nmt_workspace_may_miss(workspace) ||
	    !nmt_python_draft_line(workspace, p->layout, p->code, p->offset))
		return nmt_frame_at_line(NMT_FRAME_IN_PYTHON, NULL);
	if (workspace->draft.size)
		return nmt_workspace_add_line(workspace, p->key, NMT_FRAME_IN_PYTHON, 0);
	nmt_workspace_add_blank(workspace, p->key);
	return 0;
}

static bool python_find_top(struct python_walk *p, u64 state)
{
	const struct nmt_python *layout = p->layout;

	if (layout->state_cframe && !nmt_peek_value(p->cframe, state + layout->state_cframe))
		return false;
	if (layout->state_frame)
		return nmt_peek_value(p->frame, state + layout->state_frame);
	return nmt_peek_value(p->frame, p->cframe + layout->cframe_frame);
}

void nmt_python_read(struct nmt_workspace *workspace, const struct nmt_python *layout, u64 state)
{
	struct python_walk p = { .workspace = workspace,
				 .layout = layout,
				 .steps_left = MAX_STEPS };
	struct nmt_groups *groups = workspace->groups;
	enum python_stop stop = PYTHON_UNREADABLE;

	if (python_find_top(&p, state)) {
		while ((stop = python_follow(&p)) == PYTHON_MISSED) {
			p.made = python_make_frame(&p);
			p.has_made = true;
		}
	}
	if (p.count > groups->frames)
		nmt_groups_add(groups,
			       layout->entry == NMT_PYTHON_CFRAMES ? p.cframe : NMT_ADDRESS_MAX,
			       p.count, NMT_GROUP_INSIDE);
	if (stop == PYTHON_FULL || p.overflowed)
		groups->end = NMT_END_DEPTH;
	else if (stop != PYTHON_DONE)
		groups->end = NMT_END_UNREADABLE;
}
