/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Comparing names, with no C library. */
#ifndef NMT_SAMPLER_TEXT_H
#define NMT_SAMPLER_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Returns what follows @start in @text, or NULL if it does not begin so. */
static inline const char *text_after(const char *text, const char *start)
{
	while (*start)
		if (*text++ != *start++)
			return NULL;
	return text;
}

static inline bool text_equals(const char *text, const char *other)
{
	const char *rest = text_after(text, other);

	return rest && !*rest;
}

static inline bool text_contains(const char *text, const char *word)
{
	for (; *text; text++)
		if (text_after(text, word))
			return true;
	return false;
}

#endif
