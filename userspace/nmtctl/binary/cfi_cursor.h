/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the numbers that call frame information is made of. A read that fails gives 0. */
#ifndef NMTCTL_CFI_CURSOR_H
#define NMTCTL_CFI_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cfi_cursor {
	const uint8_t *at, *end;
	bool failed; /* then nothing is left to read */
};

static inline uint64_t cursor_fail(struct cfi_cursor *c)
{
	c->at = c->end;
	c->failed = true;
	return 0;
}

/* The next @size bytes, as a cursor of their own. */
static inline struct cfi_cursor cursor_take(struct cfi_cursor *c, uint64_t size)
{
	if (size > (uint64_t)(c->end - c->at)) {
		cursor_fail(c);
		return *c;
	}
	c->at += size;
	return (struct cfi_cursor){ c->at - size, c->at, false };
}

/* A little-endian number of up to 8 bytes. */
static inline uint64_t cursor_fixed(struct cfi_cursor *c, size_t size)
{
	const struct cfi_cursor bytes = cursor_take(c, size);
	uint64_t value = 0;

	if (!bytes.failed)
		memcpy(&value, bytes.at, size);
	return value;
}

static inline uint64_t cursor_leb128(struct cfi_cursor *c, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && c->at < c->end; shift += 7) {
		const uint8_t byte = *c->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return is_signed && byte & 0x40 ? value | ~0x7fULL << shift : value;
	}
	return cursor_fail(c);
}

static inline uint64_t cursor_unsigned(struct cfi_cursor *c)
{
	return c->at < c->end && *c->at < 0x80 ? *c->at++ : cursor_leb128(c, false);
}

/* In two's complement, so that no arithmetic on it can overflow. */
static inline uint64_t cursor_signed(struct cfi_cursor *c)
{
	return cursor_leb128(c, true);
}

#endif
