/* SPDX-License-Identifier: GPL-2.0-only */
/* The unwind rules and the names of Go's frames. This is only for the sandbox. */
#ifndef NMTCTL_GO_FRAMES_H
#define NMTCTL_GO_FRAMES_H

#include "arch/code_rules.h"
#include "binary/go_table.h"
#include "binary/places.h"

/* Give @sink the rules of all the table's functions. */
void go_rules_compile(Elf *elf, const struct go_table *table, struct rule_sink sink);

/* The id of the wrappers that Go's compiler generates. It differs by release. */
uint8_t go_wrapper_id(const struct go_table *table);

/*
 * Describe the code at @address as Go's own traceback does, unless it is not Go's. @place has room
 * for MAX_PLACE_FRAMES frames, whose strings then point into the table.
 */
bool go_place_at(const struct go_table *table, uint8_t wrapper_id, uint64_t address,
		 struct place *place);

/* A function's name as Go prints it, with "[...]" for the arguments of a generic one. */
void go_printed_name(char *printed, size_t size, const char *name);

#endif
