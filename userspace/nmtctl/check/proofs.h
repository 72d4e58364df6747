/* SPDX-License-Identifier: GPL-2.0-only */
/* The two series of proofs. Each appends its results, and leaves nothing tracked or kept. */
#ifndef NMTCTL_PROOFS_H
#define NMTCTL_PROOFS_H

#include "check/trial.h"

/* Unless @to_the_end, it stops at the first failure. */
void prove_hooks(struct trial *trial, struct check_results *results, bool to_the_end);
void prove_features(struct trial *trial, struct check_results *results);

#endif
