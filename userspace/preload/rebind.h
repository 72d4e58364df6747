/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NMT_PRELOAD_REBIND_H
#define NMT_PRELOAD_REBIND_H

#include <stdbool.h>
#include <stddef.h>

struct binding {
	const char *name;
	void *function;
};

/* Point the loaded binaries' references to each name at its function. False if some stay as is. */
bool rebind(const struct binding *bindings, size_t count);

/* Whether a loaded binary refers to another's function whose name @matches. */
bool is_imported(bool (*matches)(const char *name));

#endif
