/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *frame* is one word. Its top three bits are its kind, which says how to read the rest. A native
 * frame stands for an instruction, and after a call for the call's last byte.
 */
#ifndef NMT_UNWIND_FRAME_H
#define NMT_UNWIND_FRAME_H

#include "binary.h"

enum nmt_frame_kind {
	NMT_FRAME_AT_ADDRESS, /* code that is in no binary, such as a JIT's: its address */
	NMT_FRAME_IN_BINARY, /* the binary's slot, and an offset in its file */
	NMT_FRAME_IN_PYTHON, /* the address of a struct nmt_line, or 0 if it has no names */
	NMT_FRAME_IN_JAVA, /* the same */
};

#define NMT_FRAME_KIND_SHIFT 61
#define NMT_FRAME_INTERRUPTED BIT_ULL(60) /* it is not at a call */
#define NMT_FRAME_SLOT_SHIFT 40

static inline u64 nmt_frame_at_address(u64 address)
{
	return address % NMT_FRAME_INTERRUPTED;
}

static inline u64 nmt_frame_in_binary(unsigned int slot, u64 offset)
{
	return (u64)NMT_FRAME_IN_BINARY << NMT_FRAME_KIND_SHIFT |
	       (u64)slot << NMT_FRAME_SLOT_SHIFT | offset % BIT_ULL(NMT_FRAME_SLOT_SHIFT);
}

static inline enum nmt_frame_kind nmt_frame_kind(u64 frame)
{
	return frame >> NMT_FRAME_KIND_SHIFT;
}

/* Returns NULL for a frame of another kind. */
static inline struct nmt_binary *nmt_frame_binary(u64 frame)
{
	if (nmt_frame_kind(frame) != NMT_FRAME_IN_BINARY)
		return NULL;
	return nmt_binary_at((frame >> NMT_FRAME_SLOT_SHIFT) % NMT_BINARY_SLOTS);
}

static inline bool nmt_frame_is_native(u64 frame)
{
	return nmt_frame_kind(frame) <= NMT_FRAME_IN_BINARY;
}

/* A native frame's address or offset, as user space is given it: after a call, the return address. */
static inline u64 nmt_frame_offset(u64 frame)
{
	u64 place = frame % NMT_FRAME_INTERRUPTED;

	if (nmt_frame_kind(frame) == NMT_FRAME_IN_BINARY)
		place %= BIT_ULL(NMT_FRAME_SLOT_SHIFT);
	return place + !(frame & NMT_FRAME_INTERRUPTED);
}

#endif /* NMT_UNWIND_FRAME_H */
