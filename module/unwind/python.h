/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the frames of CPython. */
#ifndef NMT_UNWIND_PYTHON_H
#define NMT_UNWIND_PYTHON_H

#include "workspace.h"

/* Adds the groups of the thread whose state is at @state. They must be the first groups. */
void nmt_python_read(struct nmt_workspace *workspace, const struct nmt_python *layout, u64 state);

/*
 * Fills the workspace's draft for the instruction at @offset in the code object at @code. Returns
 * false if that cannot be read. An empty draft stands for code that Python's tracebacks leave out.
 */
bool nmt_python_draft_line(struct nmt_workspace *workspace, const struct nmt_python *layout,
			   u64 code, s64 offset);

#endif /* NMT_UNWIND_PYTHON_H */
