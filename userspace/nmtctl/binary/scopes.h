/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The scopes of a code address are the DWARF entries of the function that holds it, and then of each
 * inlined call around it, from the outermost in. This parses, and so is only for the sandbox.
 */
#ifndef NMTCTL_SCOPES_H
#define NMTCTL_SCOPES_H

#include "binary/symbols.h"

/* After find_symbols(): find scopes and lines, reading only the units that hold an address. */
void find_scopes(struct lookups *set, Dwarf *dwarf);

/* The name of the function that was inlined, spelt as symbol_name() would; "" if it is not known. */
void scope_name(char name[MAX_SYMBOL], Dwarf_Die *inlined);

/* The file in which the inlined call was made, with its @line; or NULL. */
const char *scope_call_site(Dwarf_Die *inlined, int *line);

/*
 * Whether @inlined is no call in the source. GCC splits a function in two, and describes the second
 * part as if it were inlined into the first.
 */
bool scope_is_split_part(Dwarf_Die *inlined, Dwarf_Die *outer);

#endif
