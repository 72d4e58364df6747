// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Two kinds of word are swapped. The *slots* are where the loader has put the addresses of an
 * allocator's functions. The values of the allocator's symbols are what it will put in the slots that
 * it fills later, and what dlsym() returns.
 *
 * A slot is known by what it holds, and not by its name. So each call still reaches the very function
 * that the loader chose for it.
 */
#include "../arch/arch.h"
#include "objects.h"
#include "python.h"
#include "signatures.h"
#include "swaps.h"
#include "text.h"

#define MAX_LOADER_DATA (1 << 20)

/* What is known about one binary that defines an allocator. */
struct allocator {
	const struct object *object;
	bool is_replacement; /* it is not a C library, whose other functions call malloc */
	bool may_nest;
	uintptr_t malloc, memalign; /* for its operator new to use; 0 if it must not */
};

static bool defines(const struct plan *plan, const struct object *object, const char *name)
{
	return object_find(plan->memory, object, name);
}

/* The function that @object defines by that name, also if its symbol has been swapped. */
static uintptr_t function_named(const struct plan *plan, const struct object *object,
				const char *name)
{
	const uintptr_t address = object_find(plan->memory, object, name);
	const int entry = plan_find_entry(plan, address);

	return entry == NO_ENTRY ? address : plan->functions[entry];
}

/* In these libraries operator new is known to be malloc. The debugging builds tell the two apart. */
static bool new_is_malloc(const struct plan *plan, const struct object *object)
{
	char name[NAME_SIZE];

	return object_name(plan->memory, object, object->soname, name) &&
	       !text_contains(name, "debug") &&
	       (text_after(name, "libjemalloc") || text_after(name, "libtcmalloc") ||
		text_after(name, "libmimalloc"));
}

static struct allocator describe_allocator(const struct plan *plan, const struct object *object)
{
	struct allocator allocator = {
		.object = object,
		.is_replacement = !defines(plan, object, "__libc_start_main"),
	};

	if (new_is_malloc(plan, object)) {
		allocator.malloc = function_named(plan, object, "malloc");
		allocator.memalign = function_named(plan, object, "memalign");
	}
	/* One that is not known may be a wrapper, which passes each call on to the next allocator. */
	allocator.may_nest = defines(plan, object, "mi_malloc") ||
			     (allocator.is_replacement && !allocator.malloc);
	return allocator;
}

static void swap_symbol(struct plan *plan, const struct allocator *allocator, uint32_t index,
			bool unseen)
{
	const struct object *object = allocator->object;
	struct signature signature;
	char name[NAME_SIZE];
	struct entry entry;
	Elf64_Sym symbol;

	if (!object_symbol(plan->memory, object, index, &symbol, name))
		return;
	/* A wrapper that puts a header before the next allocator's blocks has them counted twice. */
	if (symbol.st_shndx == SHN_UNDEF && allocator->is_replacement && !allocator->malloc &&
	    text_equals(name, "dlsym"))
		plan->flags |= PLAN_UNSEEN;
	if (symbol.st_shndx == SHN_UNDEF || !signature_of(name, &signature) ||
	    (signature.only_if_replaced && !allocator->is_replacement))
		return;
	if (ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
		plan->flags |= PLAN_UNSEEN;
	if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC)
		return;
	entry = (struct entry){ .next = object->base + symbol.st_value, .shape = signature.shape };
	entry.shape.may_nest = allocator->may_nest;
	if (signature.bank == BANK_NEW) {
		entry.plain = signature.shape.alignment ? allocator->memalign : allocator->malloc;
		if (!entry.plain)
			signature.bank = BANK_UNSEEN;
	}
	if ((signature.bank == BANK_UNSEEN) == unseen)
		plan_add_swap(plan, plan_add_entry(plan, signature.bank, &entry),
			      object->symbols + index * sizeof(symbol) +
				      offsetof(Elf64_Sym, st_value),
			      object->base, symbol.st_value);
}

static void swap_symbols(struct plan *plan, const struct object *object)
{
	const struct allocator allocator = describe_allocator(plan, object);
	const uint32_t count = object_nr_symbols(plan->memory, object);

	for (uint32_t i = 1; i < count; i++)
		swap_symbol(plan, &allocator, i, false);
	/* These come second, so that a function with two names gets the entry of the better one. */
	for (uint32_t i = 1; allocator.is_replacement && i < count; i++)
		swap_symbol(plan, &allocator, i, true);
}

static bool is_allocator(const struct plan *plan, const struct object *object)
{
	return (defines(plan, object, "malloc") && defines(plan, object, "free")) ||
	       defines(plan, object, "mi_malloc") || defines(plan, object, "tc_malloc") ||
	       defines(plan, object, "je_malloc");
}

/* Returns false if the process is better left alone. */
static bool find_allocators(struct plan *plan, struct objects *walk)
{
	while (objects_next(walk)) {
		const struct object *object = &walk->object;

		if (!is_allocator(plan, object))
			continue;
		if (defines(plan, object, "__sanitizer_get_allocated_size"))
			plan->flags |= PLAN_UNSEEN | PLAN_SANITIZER;
		else if (walk->count == 1 && defines(plan, object, "malloc"))
			plan->flags |= PLAN_UNSEEN | PLAN_OWN_MALLOC;
		else if (walk->count == 1 || plan->nr_allocators == MAX_ALLOCATORS)
			plan->flags |= PLAN_UNSEEN;
		else
			plan->allocators[plan->nr_allocators++] = *object;
	}
	return !(plan->flags & (PLAN_SANITIZER | PLAN_OWN_MALLOC));
}

/*
 * The entry that a slot will lead to when the loader fills it at its first call. Swapping that slot
 * does nothing now, but has it put back at the detach.
 */
static int entry_of_lazy_slot(const struct plan *plan, const struct object *object, uint32_t index)
{
	struct signature signature;
	char name[NAME_SIZE];
	Elf64_Sym symbol;

	if (!object_symbol(plan->memory, object, index, &symbol, name) ||
	    !signature_of(name, &signature))
		return NO_ENTRY;
	for (size_t i = 0; i < plan->nr_allocators; i++) {
		const uintptr_t address = object_find(plan->memory, &plan->allocators[i], name);

		if (address)
			return plan_find_entry(plan, address);
	}
	return NO_ENTRY;
}

static void swap_slots(struct plan *plan, const struct object *object, uintptr_t table,
		       size_t count)
{
	for (size_t i = 0; table && i < count; i++) {
		Elf64_Rela relocation;
		uintptr_t slot, value;
		int entry;

		if (!READ(plan->memory, table + i * sizeof(relocation), &relocation))
			break;
		slot = object->base + relocation.r_offset;
		if (!arch_is_slot(ELF64_R_TYPE(relocation.r_info)) ||
		    !READ(plan->memory, slot, &value))
			continue;
		entry = plan_find_entry(plan, value);
		if (entry == NO_ENTRY && arch_is_lazy_slot(ELF64_R_TYPE(relocation.r_info)))
			entry = entry_of_lazy_slot(plan, object, ELF64_R_SYM(relocation.r_info));
		plan_add_swap(plan, entry, slot, 0, value);
	}
}

/* glibc's loader looks its allocator up by itself, and keeps the addresses in plain variables. */
static void swap_loader_variables(struct plan *plan, const struct object *loader)
{
	uintptr_t at, end, value;

	for (size_t i = 0; object_segment(plan->memory, loader, &i, PF_W, &at, &end);) {
		if (end - at > MAX_LOADER_DATA)
			continue;
		for (at += -at % sizeof(value); at + sizeof(value) <= end; at += sizeof(value))
			if (READ(plan->memory, at, &value))
				plan_add_swap(plan, plan_find_entry(plan, value), at, 0, value);
	}
}

void plan_redirect(struct plan *plan, struct memory *memory, const struct program *program,
		   uintptr_t sampler, bool is_exact)
{
	struct objects walk;

	plan->memory = memory;
	plan->sampler = sampler;
	plan->is_exact = is_exact;
	if (!objects_begin(&walk, memory, program) || !find_allocators(plan, &walk) ||
	    !plan->nr_allocators)
		return;
	plan_read_entries(plan);
	for (size_t i = 0; i < plan->nr_allocators; i++)
		swap_symbols(plan, &plan->allocators[i]);
	for (objects_begin(&walk, memory, program); objects_next(&walk);) {
		const struct object *object = &walk.object;

		swap_slots(plan, object, object->relocations, object->nr_relocations);
		swap_slots(plan, object, object->lazy_relocations, object->nr_lazy_relocations);
		if (defines(plan, object, "_rtld_global"))
			swap_loader_variables(plan, object);
		plan_python(plan, object);
	}
	plan_order_swaps(plan);
}
