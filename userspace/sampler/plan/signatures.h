/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an allocator's function does, as far as its name tells. */
#ifndef NMT_SAMPLER_SIGNATURES_H
#define NMT_SAMPLER_SIGNATURES_H

#include "../layout.h"

struct signature {
	enum bank bank;
	struct shape shape;
	bool only_if_replaced; /* the C and C++ libraries' own versions just call malloc or free */
};

/* False if the function hands out no block and takes none back. */
bool signature_of(const char *name, struct signature *signature);

#endif
