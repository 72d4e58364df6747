/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether this machine can run nmt, as far as that can be read without loading anything. */
#ifndef NMTCTL_MACHINE_H
#define NMTCTL_MACHINE_H

#include "profile/check.h"

struct module_facts {
	bool is_loaded;
	bool is_built; /* there is a file to load */
	bool is_signed;
};

void check_machine(struct check_results *results, const struct module_facts *module);

#endif
