/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Each bank has a *handler*. It gets the five arguments that any function of an allocator may have,
 * which travel in registers whatever their types, and then its entry.
 *
 * nmtctl knows the handlers' names, to show each as the function that the program called.
 */
#ifndef NMT_SAMPLER_HANDLERS_H
#define NMT_SAMPLER_HANDLERS_H

#include "track.h"

#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e
#define ARGUMENTS a, b, c, d, e
#define HANDLER(name)                                          \
	uintptr_t name(PARAMETERS, const struct entry *entry); \
	uintptr_t name(PARAMETERS, const struct entry *entry)
#define CALL(function) ((uintptr_t(*)(PARAMETERS))(function))(ARGUMENTS)

#define INLINE static inline __attribute__((always_inline))

uintptr_t sampler_other(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
			const struct entry *entry);

#endif
