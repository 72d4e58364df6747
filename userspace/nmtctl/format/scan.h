/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * JSON read a value at a time. json-c parses each value; the caller steps through the outer object
 * and its arrays, so that memory does not grow with the file.
 */
#ifndef NMTCTL_SCAN_H
#define NMTCTL_SCAN_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SCAN_MAX_FILE (4ULL << 30)
#define SCAN_MAX_VALUE (4U << 20)

struct scanner {
	FILE *in;
	struct json_tokener *tokener;
	const char *error; /* the first one; every later call then fails */
	uint64_t line;
	uint64_t bytes_read;
	size_t next, end;
	char buffer[64 << 10];
};

struct scanner *scanner_new(FILE *in);
void scanner_free(struct scanner *s);

/* The next character that is not white space, or EOF. */
int scan_peek(struct scanner *s);

/* Pass over @text if it comes next. */
bool scan_accept(struct scanner *s, const char *text);
bool scan_expect(struct scanner *s, const char *text);

/* The caller puts *@value, which is NULL for null. */
bool scan_value(struct scanner *s, struct json_object **value);

/* Whether the error is that the input ended in the middle of a value. */
bool scan_ended_early(const struct scanner *s);

/* Whether item number @index follows in an object or array that ends with @close. */
bool scan_more(struct scanner *s, size_t index, const char *close);

#endif
