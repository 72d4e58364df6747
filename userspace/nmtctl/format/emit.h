/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * JSON written as it goes, since a tree of 600,000 regions would take gigabytes. Start with
 * (struct emitter){ .out = file }. @key is NULL inside an array. A newline ends the outermost value.
 */
#ifndef NMTCTL_EMIT_H
#define NMTCTL_EMIT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct emitter {
	FILE *out;
	bool one_line; /* otherwise each outer member, and each element of one, gets a line */
	bool lean; /* members that are null or false are left out */
	int depth;
	bool follows; /* the open object or array already has a member */
};

void emit_object(struct emitter *e, const char *key);
void emit_object_end(struct emitter *e);
void emit_array(struct emitter *e, const char *key);
void emit_array_end(struct emitter *e);

void emit_null(struct emitter *e, const char *key);
void emit_bool(struct emitter *e, const char *key, bool value);

/* NULL, UINT64_MAX and INT64_MIN are written as null. A string may hold any bytes. */
void emit_string(struct emitter *e, const char *key, const char *value);
void emit_number(struct emitter *e, const char *key, uint64_t value);
void emit_signed(struct emitter *e, const char *key, int64_t value);
void emit_address(struct emitter *e, const char *key, uint64_t value);
void emit_time(struct emitter *e, const char *key, uint64_t seconds);

#endif
