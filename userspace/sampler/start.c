// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * After an exec the process starts in the sampler, which lets the loader do its work and then plans
 * the swaps itself, before any constructor. So no nmtctl has to be there, and nothing waits for one.
 */
#include "track.h"

struct data data;

_Static_assert(offsetof(struct data, page.missed) == PAGE_MISSED_AT &&
		       offsetof(struct data, page.entry) == PAGE_ENTRY_AT,
	       "entry.S knows these offsets");

/* The code of arch/ calls these. */
uintptr_t sampler_prepare(uintptr_t *stack);
uintptr_t sampler_resume(void);
void sampler_begin(void);

/* The compiler may call these two even in freestanding code. */
void *memset(void *to, int byte, size_t size);
void *memcpy(void *to, const void *from, size_t size);

void *memset(void *to, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile char *)to)[i] = (char)byte;
	return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile char *)to)[i] = ((const char *)from)[i];
	return to;
}

/* The loader has just read the same structures, and the process has no other thread yet. */
const void *memory_at(struct memory *memory __attribute__((unused)), uintptr_t address,
		      size_t size __attribute__((unused)))
{
	return (const void *)address;
}

/* The initial stack has the count of arguments, the arguments, the environment and then the vector. */
static uintptr_t *find_entry_slot(uintptr_t *stack)
{
	uintptr_t *word = stack + 1 + stack[0] + 1;

	while (*word++)
		continue;
	while (word[0] != AT_NULL && word[0] != AT_ENTRY)
		word += 2;
	return word[0] == AT_ENTRY ? &word[1] : NULL;
}

static struct program this_program(void)
{
	return program_of(data.page.auxiliary, NMT_AUXILIARY_WORDS);
}

/* The module takes swaps only at the first such call, even if that brings none. */
static void hand_over(const struct nmt_swap *swaps, size_t count)
{
	struct nmt_sampler_call call = {
		.flags = NMT_CALL_BEGIN,
		.record = { .address = (uintptr_t)swaps, .length = count },
	};

	sampler_door(&call);
}

void sampler_begin(void)
{
	const struct program program = this_program();
	struct plan *plan = &data.plan;

	plan_redirect(plan, NULL, &program, (uintptr_t)&data - NMT_SAMPLER_DATA, data.page.exact);
	if (plan->flags & PLAN_UNSEEN)
		track_missed();
	hand_over(plan->nr_swaps || plan->flags ? plan->swaps : NULL, plan->nr_swaps);
}

/* A static program need not have loaded its headers. A loader has them just after its file's header. */
static bool starts_in_loader(const struct program *program)
{
	return program->loader ||
	       (program->headers % 4096 == sizeof(Elf64_Ehdr) && program_is_dynamic(NULL, program));
}

/*
 * glibc's loader runs the libraries' constructors before it jumps to the program. So if it starts with
 * the usual call, which loads and relocates everything, this returns that function for the sampler to
 * call. Otherwise it returns 0, and has the loader jump to the sampler in place of the program.
 */
uintptr_t sampler_prepare(uintptr_t *stack)
{
	const struct program program = this_program();
	struct start *start = &data.start;
	uintptr_t load = 0;

	if (starts_in_loader(&program))
		load = arch_first_call(data.page.entry, &start->resume);
	if (!load && program.loader)
		start->entry_slot = find_entry_slot(stack);
	if (start->entry_slot) {
		start->resume = *start->entry_slot;
		*start->entry_slot = (uintptr_t)sampler_loaded;
	} else if (!load) {
		hand_over(NULL, 0);
	}
	return load;
}

/* Once the loader has done its work. Returns where to go on. */
uintptr_t sampler_resume(void)
{
	if (data.start.entry_slot)
		*data.start.entry_slot = data.start.resume;
	sampler_begin();
	return data.start.resume;
}
