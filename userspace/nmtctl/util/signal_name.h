/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NMTCTL_SIGNAL_NAME_H
#define NMTCTL_SIGNAL_NAME_H

#include <stdint.h>

/* The signal's name without "SIG", or NULL if it has none. */
const char *signal_name(uint64_t number);

#endif
