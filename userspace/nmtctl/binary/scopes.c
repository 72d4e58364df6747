// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binary/scopes.h"
#include "util/alloc.h"

/* These bound the work on a file whose entries nest without end, or refer to each other. */
#define MAX_NESTING 256
#define MAX_ORIGINS 8

/* A function's ranges make it the first scope. An inlined call's add it, inside @outer only. */
static bool offer_scope(struct lookup *lookup, const Dwarf_Die *die, const Dwarf_Die *outer)
{
	if (!outer) {
		free(lookup->scopes);
		lookup->scopes = NULL;
		lookup->nr_scopes = 0;
	} else if (!lookup->nr_scopes ||
		   lookup->scopes[lookup->nr_scopes - 1].addr != outer->addr) {
		return false;
	}
	*APPEND(lookup->scopes, lookup->nr_scopes) = *die;
	return true;
}

/* Returns whether @die became a scope of any address. */
static bool enter_scope(struct lookups *set, Dwarf_Die *die, const Dwarf_Die *outer)
{
	Dwarf_Addr base, start, end;
	bool entered = false;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		struct lookup *first;

		/* Linkers leave the functions that they have discarded at address 0. */
		if (!start || end <= start)
			continue;
		for (size_t count = lookups_within(set, start, end - start, &first); count--;)
			entered |= offer_scope(first++, die, outer);
	}
	return entered;
}

/*
 * Visit what is below @parent, which is in the scope @outer or in none. The code of a lambda can be
 * described inside a function that does not hold it, so only inlined calls are ever passed over.
 */
static void search_entries(struct lookups *set, Dwarf_Die *parent, const Dwarf_Die *outer,
			   int depth)
{
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			search_entries(set, &die, enter_scope(set, &die, NULL) ? &die : NULL,
				       depth + 1);
			break;
		case DW_TAG_inlined_subroutine:
			if (outer && enter_scope(set, &die, outer))
				search_entries(set, &die, &die, depth + 1);
			break;
		default:
			search_entries(set, &die, outer, depth + 1);
		}
	} while (!dwarf_siblingof(&die, &die));
}

static bool unit_holds_any(struct lookups *set, Dwarf_Die *unit)
{
	Dwarf_Addr base, start, end;
	struct lookup *first;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
		if (end > start && lookups_within(set, start, end - start, &first))
			return true;
	return false;
}

void find_scopes(struct lookups *set, Dwarf *dwarf)
{
	Dwarf_Lines *lines;
	size_t nr_lines;
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
		if (!die.addr || !unit_holds_any(set, &die))
			continue;
		if (!dwarf_getsrclines(&die, &lines, &nr_lines))
			search_lines(set, lines, nr_lines);
		search_entries(set, &die, NULL, 0);
	}
}

/* The entry that first declares the function which @scope is a copy of. */
static Dwarf_Die declaration_of(const Dwarf_Die *scope)
{
	Dwarf_Die die = *scope, origin;
	Dwarf_Attribute link;

	for (int i = 0; i < MAX_ORIGINS; i++) {
		if (!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
		    !dwarf_attr(&die, DW_AT_specification, &link))
			break;
		if (!dwarf_formref_die(&link, &origin))
			break;
		die = origin;
	}
	return die;
}

/* Step from @die to its child that is, or contains, @target. Entries have no link to their parent. */
static bool step_towards(Dwarf_Die *die, const Dwarf_Die *target)
{
	Dwarf_Die next;

	if (dwarf_child(die, die) || die->addr > target->addr)
		return false;
	while (!dwarf_siblingof(die, &next) && next.addr <= target->addr)
		*die = next;
	return true;
}

/* What @die adds to the names of the entries inside it, or NULL. */
static const char *qualifier_of(Dwarf_Die *die, const char *function)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_namespace:
		return dwarf_diename(die) ?: "(anonymous namespace)";
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return dwarf_diename(die)			   ?:
			       strncmp(function, "operator()", 10) ? "{unnamed type}" :
								     "{lambda}";
	default:
		return NULL;
	}
}

static void extend_name(char name[MAX_SYMBOL], const char *part)
{
	size_t length = strlen(name);

	snprintf(name + length, MAX_SYMBOL - length, "%s%s", length ? "::" : "", part);
}

static void name_function(char name[MAX_SYMBOL], Dwarf_Die *scope, int depth);

/* Compilers give no mangled name to some local functions, so it is built from what is around them. */
static void qualify_name(char name[MAX_SYMBOL], Dwarf_Die *scope, const char *function, int depth)
{
	Dwarf_Die target = declaration_of(scope), die, around = {};
	char classes[MAX_SYMBOL] = "";
	bool inside = dwarf_diecu(&target, &die, NULL, NULL);

	for (int i = 0; inside && i < MAX_NESTING; i++) {
		const char *qualifier = qualifier_of(&die, function);

		if (qualifier)
			extend_name(classes, qualifier);
		if (dwarf_tag(&die) == DW_TAG_subprogram) {
			around = die;
			*classes = '\0';
		}
		inside = step_towards(&die, &target) && die.addr != target.addr;
	}
	if (around.addr && depth < MAX_ORIGINS)
		name_function(name, &around, depth + 1);
	extend_name(classes, function);
	extend_name(name, classes);
}

static void name_function(char name[MAX_SYMBOL], Dwarf_Die *scope, int depth)
{
	const char *function = dwarf_diename(scope), *symbol;
	Dwarf_Attribute attribute;

	symbol = dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
	if (!symbol)
		symbol = dwarf_formstring(
			dwarf_attr_integrate(scope, DW_AT_MIPS_linkage_name, &attribute));
	*name = '\0';
	/* A linkage name that is not mangled is a private alias, such as glibc's __GI_mmap. */
	if (symbol && (!strncmp(symbol, "_Z", 2) || !strncmp(symbol, "_R", 2)))
		symbol_name(name, symbol, strnlen(symbol, MAX_MANGLED));
	else if (function)
		qualify_name(name, scope, function, depth);
}

void scope_name(char name[MAX_SYMBOL], Dwarf_Die *inlined)
{
	name_function(name, inlined, 0);
}

/* 0 if @die has no such number. */
static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

const char *scope_call_site(Dwarf_Die *inlined, int *line)
{
	Dwarf_Word number = number_of(inlined, DW_AT_call_line);
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (!number || number > INT_MAX || !dwarf_hasattr(inlined, DW_AT_call_file) ||
	    !dwarf_diecu(inlined, &unit, NULL, NULL) || dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	*line = (int)number;
	return dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL);
}

/* Such a part is "called" where the function's name is, which a recursive call cannot be. */
bool scope_is_split_part(Dwarf_Die *inlined, Dwarf_Die *outer)
{
	int line = 0, column = 0;

	if (declaration_of(inlined).addr != declaration_of(outer).addr)
		return false;
	dwarf_decl_line(inlined, &line);
	dwarf_decl_column(inlined, &column);
	return number_of(inlined, DW_AT_call_line) == (Dwarf_Word)line &&
	       number_of(inlined, DW_AT_call_column) == (Dwarf_Word)column;
}
