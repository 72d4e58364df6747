/* SPDX-License-Identifier: GPL-2.0-only */
/* Sizes, counts, addresses and times, as people type and read them. */
#ifndef NMTCTL_UNITS_H
#define NMTCTL_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* Each takes the whole of @text, or returns false. */
bool parse_count(const char *text, uint64_t *count);
bool parse_size(const char *text, uint64_t *bytes); /* 4096, 0x1000, 512k, 1.5G, 2GB, 2 GiB */
bool parse_address(const char *text, uint64_t *address); /* hexadecimal, 0x or not */
bool parse_seconds(const char *text, double *seconds); /* 2, 0.5, 500ms, 10s, 5m, 1h */

/* The position of @text in a list that ends in NULL, ignoring case, or -1. */
int parse_choice(const char *text, const char *const *names);

/* Returned by value, so that printf("%s", size_text(n, 0).s) needs no buffer. */
struct short_text {
	char s[32];
};

/* UINT64_MAX gives "-". A @scale of 0 chooses a unit ("1.2G"); 1024 gives "1258291KB". */
struct short_text size_text(uint64_t bytes, uint64_t scale);
struct short_text change_text(int64_t bytes, uint64_t scale); /* "+290M" */
struct short_text count_text(uint64_t count); /* "65,530" */
struct short_text duration_text(uint64_t seconds); /* "45s", "10m", "3h20m", "12d" */
struct short_text time_text(uint64_t seconds); /* "2026-01-01T08:00:00Z" */

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
