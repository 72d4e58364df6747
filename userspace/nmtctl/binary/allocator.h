/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding a malloc implementation's entry points among an object's symbols. */
#ifndef NMTCTL_ALLOCATOR_H
#define NMTCTL_ALLOCATOR_H

#include "binary/object.h"

#define MAX_ENTRY_POINTS 128

struct allocator {
	struct nmt_probe probes[MAX_ENTRY_POINTS]; /* one for each function, whatever its aliases */
	size_t count; /* 0 unless the object has both a malloc and a free */
	bool incomplete; /* there were more */
	bool own_new; /* it has an operator new that does not call malloc */
	bool needs_new; /* it calls another object's operator new */
};

void allocator_find(struct allocator *allocator, struct object *object);

#endif
