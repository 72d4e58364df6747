/* SPDX-License-Identifier: GPL-2.0-only */
/* What compilers and linkers add to the names of functions. */
#ifndef NMTCTL_SYMBOL_H
#define NMTCTL_SYMBOL_H

/* Cuts off a suffix such as ".part.0", ".cold" or "@GLIBC_2.2.5", in place. */
void symbol_strip_suffixes(char *name);

#endif
