// SPDX-License-Identifier: LGPL-2.1-or-later
/* The tables hold text and not pointers to it, since the sampler is never relocated. */
#include "signatures.h"
#include "text.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum scope {
	ALWAYS,
	IF_REPLACED,
	IF_PREFIXED, /* the bare name could mean anything */
};

/* clang-format off */
static const struct function {
	char name[24];
	uint8_t bank, scope, nr_arguments;
	struct shape shape;
} functions[] = {
	{ "malloc",		BANK_MALLOC,	ALWAYS,		1, { .size = 1 } },
	{ "valloc",		BANK_OTHER,	ALWAYS,		1, { .size = 1 } },
	{ "pvalloc",		BANK_OTHER,	ALWAYS,		1, { .size = 1 } },
	{ "mallocx",		BANK_MALLOC,	ALWAYS,		2, { .size = 1 } },
	{ "malloc_skip_new_handler", BANK_MALLOC, IF_PREFIXED,	1, { .size = 1 } },
	{ "zalloc",		BANK_MALLOC,	IF_PREFIXED,	1, { .size = 1 } },
	{ "calloc",		BANK_CALLOC,	ALWAYS,		2, { .count = 1, .size = 2 } },
	{ "mallocn",		BANK_CALLOC,	IF_PREFIXED,	2, { .count = 1, .size = 2 } },
	{ "memalign",		BANK_OTHER,	ALWAYS,		2, { .size = 2 } },
	{ "aligned_alloc",	BANK_OTHER,	ALWAYS,		2, { .size = 2 } },
	{ "posix_memalign",	BANK_OTHER,	ALWAYS,		3, { .size = 3, .result = RESULT_STORED } },
	{ "realloc",		BANK_REALLOC,	ALWAYS,		2, { .old = 1, .size = 2 } },
	{ "rallocx",		BANK_REALLOC,	ALWAYS,		3, { .old = 1, .size = 2 } },
	{ "rezalloc",		BANK_REALLOC,	IF_PREFIXED,	2, { .old = 1, .size = 2 } },
	{ "reallocarray",	BANK_OTHER,	IF_REPLACED,	3, { .old = 1, .count = 2, .size = 3 } },
	{ "reallocn",		BANK_OTHER,	IF_PREFIXED,	3, { .old = 1, .count = 2, .size = 3 } },
	{ "recalloc",		BANK_OTHER,	IF_PREFIXED,	3, { .old = 1, .count = 2, .size = 3 } },
	{ "aligned_recalloc",	BANK_OTHER,	IF_PREFIXED,	4, { .old = 1, .count = 2, .size = 3 } },
	{ "xallocx",		BANK_OTHER,	ALWAYS,		4, { .old = 1, .size = 2, .result = RESULT_USABLE } },
	{ "strdup",		BANK_OTHER,	IF_REPLACED,	1, { .result = RESULT_STRING } },
	{ "strndup",		BANK_OTHER,	IF_REPLACED,	2, { .result = RESULT_STRING } },
	{ "free",		BANK_FREE,	ALWAYS,		1, { .old = 1 } },
	{ "cfree",		BANK_FREE,	ALWAYS,		1, { .old = 1 } },
	{ "vfree",		BANK_FREE,	IF_REPLACED,	1, { .old = 1 } },
	{ "free_sized",		BANK_FREE,	ALWAYS,		2, { .old = 1 } },
	{ "free_size",		BANK_FREE,	IF_PREFIXED,	2, { .old = 1 } },
	{ "free_aligned_sized",	BANK_FREE,	ALWAYS,		3, { .old = 1 } },
	{ "dallocx",		BANK_FREE,	ALWAYS,		2, { .old = 1 } },
	{ "sdallocx",		BANK_FREE,	ALWAYS,		3, { .old = 1 } },
	{ "reallocf",		BANK_UNSEEN,	IF_REPLACED,	2, {} },
	{ "reallocarr",		BANK_UNSEEN,	IF_REPLACED,	3, {} },
};
/* clang-format on */

/* What jemalloc, tcmalloc, mimalloc and glibc put before the usual names. */
static const char prefixes[][8] = { "je_", "tc_", "mi_", "__libc_" };

/* mimalloc's endings, with the arguments that each adds. */
static const struct {
	char text[12];
	uint8_t nr_arguments;
} endings[] = { { "", 0 }, { "_small", 0 }, { "_aligned", 1 }, { "_aligned_at", 2 } };

/* Another function with an allocator's prefix handles blocks if it has one of these words, */
static const char handling_words[][12] = { "alloc", "free", "new", "dup", "destroy", "realpath" };
/* unless it also has one of these. */
static const char harmless_words[][12] = { "size", "stats",    "nallocx",  "sallocx",
					   "mode", "heap_new", "register", "is_" };

static bool contains_any(const char *text, const char (*words)[12], size_t count)
{
	while (count--)
		if (text_contains(text, words[count]))
			return true;
	return false;
}

/* What follows the name of each standard form of new. The last two of each kind are aligned. */
static const char new_forms[2][4][32] = {
	{ "", "RKSt9nothrow_t", "St11align_val_t", "St11align_val_tRKSt9nothrow_t" },
	{ "", "_nothrow", "_aligned", "_aligned_nothrow" },
};

/* C++'s operators by their mangled names, and the C names that tcmalloc and mimalloc give them. */
static bool operator_signature(const char *name, bool prefixed, struct signature *signature)
{
	const char *form = text_after(name, prefixed ? "newarray" : "_Znam") ?:
				   text_after(name, prefixed ? "new" : "_Znwm");

	*signature = (struct signature){ BANK_FREE, .only_if_replaced = true };
	/* A placement form takes a further pointer, and does nothing. */
	if (prefixed		       ? text_after(name, "delete") :
	    text_after(name, "_ZdlPv") ?:
					 text_after(name, "_ZdaPv"))
		return !text_contains(name, "S_");
	signature->bank = BANK_UNSEEN;
	for (size_t i = 0; form && i < COUNT(new_forms[0]); i++) {
		if (text_equals(form, new_forms[prefixed][i])) {
			signature->bank = BANK_NEW;
			signature->shape.alignment = i < 2 ? 0 : 2;
		}
	}
	return form && !text_contains(form, "Pv");
}

/* mimalloc's functions for one heap take that first. */
static void shift_arguments(struct signature *signature)
{
	struct shape *shape = &signature->shape;

	shape->size += !!shape->size;
	shape->count += !!shape->count;
	shape->old += !!shape->old;
	if (signature->bank != BANK_UNSEEN)
		signature->bank = BANK_OTHER;
}

/* Returns how many arguments the function has, or 0 if @name is not one of its forms. */
static int match_function(const struct function *function, const char *name, bool prefixed)
{
	const char *rest = text_after(name, function->name);

	if (!rest || (!prefixed && (*rest || function->scope == IF_PREFIXED)))
		return 0;
	for (size_t i = 0; i < COUNT(endings); i++)
		if (text_equals(rest, endings[i].text))
			return function->nr_arguments + endings[i].nr_arguments;
	return 0;
}

bool signature_of(const char *name, struct signature *signature)
{
	const char *plain = NULL, *in_heap;
	bool prefixed;

	for (size_t i = 0; i < COUNT(prefixes) && !plain; i++)
		plain = text_after(name, prefixes[i]);
	prefixed = plain;
	plain = plain ?: name;
	in_heap = prefixed ? text_after(plain, "heap_") : NULL;
	for (const struct function *f = functions; f < functions + COUNT(functions); f++) {
		const int nr_arguments = match_function(f, in_heap ?: plain, prefixed);

		if (!nr_arguments)
			continue;
		*signature = (struct signature){ f->bank, f->shape, f->scope != ALWAYS };
		if (in_heap)
			shift_arguments(signature);
		if (nr_arguments + !!in_heap > MAX_ARGUMENTS)
			signature->bank = BANK_UNSEEN;
		return true;
	}
	if (operator_signature(plain, prefixed, signature))
		return true;
	*signature = (struct signature){ BANK_UNSEEN, .only_if_replaced = true };
	return prefixed && contains_any(plain, handling_words, COUNT(handling_words)) &&
	       !contains_any(plain, harmless_words, COUNT(harmless_words));
}
