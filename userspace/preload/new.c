// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * C++'s operators new and delete, by their mangled names. After the size or the pointer, each form
 * takes up to two words (a size, an alignment, a reference to std::nothrow). They travel in
 * registers, so one signature serves for passing them all on.
 */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

#include "next.h"
#include "track.h"

typedef void *(*new_fn)(size_t size, uintptr_t second, uintptr_t third);
typedef void (*delete_fn)(void *block, uintptr_t second, uintptr_t third);

enum {
	ALIGNED = 1,
	NOTHROW = 2
};

/* The linker gathers these into one array. */
struct form {
	const char *name;
	void *next;
};

extern struct form first_form[] __asm__("__start_forms");
extern struct form end_of_forms[] __asm__("__stop_forms");

#define FORM(symbol) \
	static struct form form##symbol __attribute__((section("forms"), used)) = { #symbol, NULL }

/* The next operators are the allocator's own. Others, such as libstdc++'s, just call malloc. */
static bool bypasses_malloc;

/* The form as the binary @path would find it among its own dependencies, unless that is ours. */
static new_fn find_in(const char *path, const struct form *form)
{
	void *binary = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	new_fn found;

	if (!binary)
		return NULL;
	found = dlsym(binary, form->name);
	dlclose(binary);
	return same_object(found, &bypasses_malloc) ? NULL : found;
}

/*
 * A C program has loaded C++ code, whose runtime is out of RTLD_NEXT's sight. Do what a runtime
 * does. Only it can call the new-handler and throw, so after a failure it has to be found.
 */
static __attribute__((noinline)) void *new_without_next(size_t size, uintptr_t second,
							uintptr_t third, const struct form *form,
							unsigned int flags, const void *caller)
{
	void *block = flags & ALIGNED ? memalign(second, size ?: 1) : malloc(size ?: 1);
	new_fn runtime = NULL;
	Dl_info info;

	if (block)
		return block;
	if (dladdr(caller, &info))
		runtime = find_in(info.dli_fname, form);
	runtime = runtime ?: find_in("libstdc++.so.6", form) ?: find_in("libc++.so.1", form);
	if (runtime)
		return runtime(size, second, third);
	if (!(flags & NOTHROW))
		abort();
	return NULL;
}

static inline __attribute__((always_inline)) void *new_counted(size_t size, uintptr_t second,
							       uintptr_t third, new_fn next_new)
{
	size_t mark = track_begin();

	return track_allocated(mark, next_new(size, second, third), size);
}

static __attribute__((noinline)) void delete_closely(void *block, uintptr_t second, uintptr_t third,
						     delete_fn next_delete)
{
	track_free_begin(block);
	next_delete(block, second, third);
	track_free_end();
}

/* Inlined, so that the return address is the operator's. */
static inline __attribute__((always_inline)) void *new_block(size_t size, uintptr_t second,
							     uintptr_t third,
							     const struct form *form,
							     unsigned int flags)
{
	if (!form->next && (!next_ready() || !form->next))
		return new_without_next(size, second, third, form, flags,
					__builtin_return_address(0));
	if (bypasses_malloc)
		return new_counted(size, second, third, form->next);
	return ((new_fn)form->next)(size, second, third);
}

static inline void delete_block(void *block, uintptr_t second, uintptr_t third,
				delete_fn next_delete)
{
	if (!next_delete)
		free(block);
	else if (bypasses_malloc && track_may_know(block))
		delete_closely(block, second, third, next_delete);
	else
		next_delete(block, second, third);
}

#define DEFINE_NEW(symbol, flags)                                            \
	FORM(symbol);                                                        \
	EXPORT void *symbol(size_t size, uintptr_t second, uintptr_t third); \
	void *symbol(size_t size, uintptr_t second, uintptr_t third)         \
	{                                                                    \
		return new_block(size, second, third, &form##symbol, flags); \
	}

#define DEFINE_DELETE(symbol)                                               \
	FORM(symbol);                                                       \
	EXPORT void symbol(void *block, uintptr_t second, uintptr_t third); \
	void symbol(void *block, uintptr_t second, uintptr_t third)         \
	{                                                                   \
		delete_block(block, second, third, form##symbol.next);      \
	}

DEFINE_NEW(_Znwm, 0)
DEFINE_NEW(_Znam, 0)
DEFINE_NEW(_ZnwmRKSt9nothrow_t, NOTHROW)
DEFINE_NEW(_ZnamRKSt9nothrow_t, NOTHROW)
DEFINE_NEW(_ZnwmSt11align_val_t, ALIGNED)
DEFINE_NEW(_ZnamSt11align_val_t, ALIGNED)
DEFINE_NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW)
DEFINE_NEW(_ZnamSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW)
DEFINE_DELETE(_ZdlPv)
DEFINE_DELETE(_ZdaPv)
DEFINE_DELETE(_ZdlPvm)
DEFINE_DELETE(_ZdaPvm)
DEFINE_DELETE(_ZdlPvRKSt9nothrow_t)
DEFINE_DELETE(_ZdaPvRKSt9nothrow_t)
DEFINE_DELETE(_ZdlPvSt11align_val_t)
DEFINE_DELETE(_ZdaPvSt11align_val_t)
DEFINE_DELETE(_ZdlPvmSt11align_val_t)
DEFINE_DELETE(_ZdaPvmSt11align_val_t)
DEFINE_DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t)
DEFINE_DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t)

void find_operators(void)
{
	/* A failed look-up is slow, and in a C program they would all fail. */
	if (!dlsym(RTLD_NEXT, form_Znwm.name))
		return;
	for (struct form *form = first_form; form < end_of_forms; form++)
		form->next = dlsym(RTLD_NEXT, form->name);
	bypasses_malloc = same_object(form_Znwm.next, next.malloc);
}
