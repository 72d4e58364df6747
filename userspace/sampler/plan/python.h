/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NMT_SAMPLER_PYTHON_H
#define NMT_SAMPLER_PYTHON_H

#include "plan.h"

/* If @object is CPython, plans the swaps that sample its small objects, which never reach malloc. */
void plan_python(struct plan *plan, const struct object *object);

#endif
