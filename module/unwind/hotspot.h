/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the frames of HotSpot. A *blob* is one piece of its generated code, with a header. */
#ifndef NMT_UNWIND_HOTSPOT_H
#define NMT_UNWIND_HOTSPOT_H

#include "workspace.h"

/* The bytecode index of a frame whose place in its method is not known. */
#define NMT_NO_BCI (~0U)

struct nmt_jvm {
	struct nmt_workspace *workspace;
	const struct nmt_hotspot *layout;
	u64 origin; /* what the layout's variables count from */
};

/*
 * Adds the groups of the calling thread, whose record is at @thread and which stands at @regs. If the
 * thread has not said where it left Java code, this only notes where that code lies, and returns true.
 */
bool nmt_hotspot_read(const struct nmt_jvm *jvm, u64 thread, const struct nmt_regs *regs);
/* Adds the groups from @regs on, which a native walk has brought into generated code. */
void nmt_hotspot_read_from(const struct nmt_jvm *jvm, const struct nmt_regs *regs);

/* The rest is for code that the cache does not have. Each returns false if it cannot be read. */

bool nmt_blob_part(u64 blob, const struct nmt_blob_part *part, u64 *address);
/* Whether the blob is a method's, and not a stub. */
bool nmt_blob_is_method(const struct nmt_jvm *jvm, u64 blob, bool *is_method);
/* Finds the innermost scope of the call that returns to @address. It is 0 if there is none. */
bool nmt_blob_find_scope(const struct nmt_jvm *jvm, u64 blob, u64 address, u32 *scope);
/* Fills the workspace's draft for a scope, and gives the scope that it was inlined into, or 0. */
bool nmt_blob_draft_scope(const struct nmt_jvm *jvm, u64 blob, u32 scope, u32 *caller);
/* Fills the workspace's draft for a bytecode of a method. */
bool nmt_method_draft_line(const struct nmt_jvm *jvm, u64 method, u32 bci);

#endif /* NMT_UNWIND_HOTSPOT_H */
