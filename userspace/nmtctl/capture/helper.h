/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The helper is the nmtctl that the kernel runs, as root, when code needs a table and no nmtctl is
 * there to supply one. This names it to the module. cli/supply.c is what it does.
 */
#ifndef NMTCTL_HELPER_H
#define NMTCTL_HELPER_H

#include <stdbool.h>

#include <libnmt.h>

/*
 * Make this nmtctl the helper, if that is safe, or name none if NMT_HELPER is "off". With @explain,
 * one line says why it cannot be the helper. Only a command's first call does anything.
 */
void helper_offer(struct nmt *nmt, bool explain);

#endif
