/* SPDX-License-Identifier: GPL-2.0-only */
/* The versions of CPython, and their layouts. */
#ifndef NMTCTL_PYTHON_H
#define NMTCTL_PYTHON_H

#include "binary/runtime.h"

/* A version is the major number times 256, plus the minor one, plus these for builds that differ. */
#define PYTHON_FREE_THREADED (1U << 16)
#define PYTHON_PRERELEASE (1U << 17) /* an alpha or a beta */
#define PYTHON_UNUSUAL (1U << 18) /* it has 32 bits, or traces its references */

/* For the sandbox. 0 for one that is older than 3.8. */
uint32_t python_version(Elf *elf, const struct source *file);

/* Returns false if the version is not known. */
bool python_layout(uint32_t version, struct nmt_runtime *layout);

/* The caller frees it. */
char *python_name(uint32_t version);

#endif
