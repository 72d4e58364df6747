// SPDX-License-Identifier: LGPL-2.1-or-later
#include "swaps.h"
#include "../arch/arch.h"
#include "objects.h"

/* An entry is filled before any word leads to it. The turn of a word is its bank's number, plus 1. */
#define ENTRY_TURN 0

static uintptr_t entry_address(const struct plan *plan, int entry)
{
	return plan->sampler + ENTRIES_AT + (uintptr_t)entry * ENTRY_SIZE;
}

static uintptr_t thunk_address(const struct plan *plan, int entry)
{
	return plan->sampler + THUNKS_AT + (uintptr_t)entry * THUNK_SIZE;
}

static void note_function(struct plan *plan, int entry, uintptr_t function)
{
	plan->functions[entry] = function;
	if (!plan->lowest || function < plan->lowest)
		plan->lowest = function;
	if (function > plan->highest)
		plan->highest = function;
}

void plan_read_entries(struct plan *plan)
{
	uintptr_t function;

	for (int entry = 0; plan->sampler && entry < NR_ENTRIES; entry++)
		if (READ(plan->memory, entry_address(plan, entry), &function) && function)
			note_function(plan, entry, function);
}

int plan_find_entry(const struct plan *plan, uintptr_t address)
{
	const uintptr_t thunk = (address - thunk_address(plan, 0)) / THUNK_SIZE;

	if (plan->sampler && thunk < NR_ENTRIES)
		return plan->functions[thunk] ? (int)thunk : NO_ENTRY;
	if (!address || address < plan->lowest || address > plan->highest)
		return NO_ENTRY;
	for (int first = 0; first < NR_ENTRIES; first += BANK_SIZE)
		for (int entry = first; entry < first + BANK_SIZE && plan->functions[entry];
		     entry++)
			if (plan->functions[entry] == address)
				return entry;
	return NO_ENTRY;
}

static void append(struct plan *plan, uint8_t turn, uintptr_t address, uintptr_t from, uintptr_t to)
{
	plan->turns[plan->nr_swaps] = turn;
	plan->swaps[plan->nr_swaps++] = (struct nmt_swap){ address, from, to };
}

static bool has_room(struct plan *plan, uint32_t count)
{
	if (plan->nr_swaps + count <= NMT_MAX_SWAPS)
		return true;
	plan->flags |= PLAN_UNSEEN;
	return false;
}

int plan_add_entry(struct plan *plan, enum bank bank, const struct entry *wanted)
{
	const int first = (int)bank * BANK_SIZE;
	int entry = plan_find_entry(plan, wanted->next);
	uintptr_t at, plain;

	if (entry != NO_ENTRY)
		return entry;
	for (entry = first; entry < first + BANK_SIZE && plan->functions[entry]; entry++)
		continue;
	if (entry == first + BANK_SIZE || !has_room(plan, 4)) {
		plan->flags |= PLAN_UNSEEN;
		return NO_ENTRY;
	}
	/* The function comes last, since it says that the entry is whole. */
	at = entry_address(plan, entry);
	plain = bank == BANK_MALLOC ? thunk_address(plan, entry) + THUNK_CHECK_AT : wanted->plain;
	if (plain)
		append(plan, ENTRY_TURN, at + offsetof(struct entry, plain), 0, plain);
	if (bank == BANK_MALLOC)
		append(plan, ENTRY_TURN, at + offsetof(struct entry, route), 0, plain);
	append(plan, ENTRY_TURN, at + offsetof(struct entry, shape), 0, wanted->shape_word);
	append(plan, ENTRY_TURN, at + offsetof(struct entry, next), 0, wanted->next);
	note_function(plan, entry, wanted->next);
	return entry;
}

/* A function with no landing pad proves that its process needs none, so the thunk's own is passed by. */
static uintptr_t thunk_entrance(const struct plan *plan, int entry)
{
	uint32_t code;

	if (!READ(plan->memory, plan->functions[entry], &code))
		return thunk_address(plan, entry);
	return thunk_address(plan, entry) + arch_pad_to_skip(code);
}

void plan_add_swap(struct plan *plan, int entry, uintptr_t address, uintptr_t base, uintptr_t value)
{
	if (entry == NO_ENTRY || !has_room(plan, 1))
		return;
	/* Only an aligned word can be swapped while other threads read it. */
	if (address % sizeof(uintptr_t)) {
		plan->flags |= PLAN_UNSEEN;
		return;
	}
	append(plan, (uint8_t)(entry / BANK_SIZE + 1), address, plan->functions[entry] - base,
	       thunk_entrance(plan, entry) - base);
	plan->nr_pending += value + base == plan->functions[entry];
}

/* Each pass brings one turn's swaps forward, and keeps their order if it is the first. */
void plan_order_swaps(struct plan *plan)
{
	uint32_t placed = 0;

	for (int turn = ENTRY_TURN; turn <= NR_BANKS; turn++) {
		for (uint32_t i = placed; i < plan->nr_swaps; i++) {
			const struct nmt_swap swap = plan->swaps[i];

			if (plan->turns[i] != turn)
				continue;
			plan->swaps[i] = plan->swaps[placed];
			plan->turns[i] = plan->turns[placed];
			plan->swaps[placed++] = swap;
		}
	}
}
