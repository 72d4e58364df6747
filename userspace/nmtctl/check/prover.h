/* SPDX-License-Identifier: GPL-2.0-only */
/* Proving that the loaded module works on this kernel, and remembering that it does. */
#ifndef NMTCTL_PROVER_H
#define NMTCTL_PROVER_H

#include "profile/check.h"

/*
 * Proves the hooks, unless that has been done since the boot with this build of the module. It must
 * come before an attach, and before promise_tables(). Returns 0, or -1 after a message.
 */
int require_proof(void);

/* Appends the results for the hooks and, if they work, for the features. */
void prove_everything(struct check_results *results);

#endif
