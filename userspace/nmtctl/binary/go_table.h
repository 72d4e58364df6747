/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The table of functions that Go's linker puts in every binary, stripped or not: .gopclntab. Go 1.18
 * and later are known. This parses, and so is only for the sandbox.
 */
#ifndef NMTCTL_GO_TABLE_H
#define NMTCTL_GO_TABLE_H

#include <gelf.h>
#include <stdbool.h>

/* Some bytes of the file. */
struct go_bytes {
	const uint8_t *at;
	uint64_t size;
};

struct go_table {
	uint64_t text, text_size; /* the address of the code that it describes */
	uint32_t nr_functions;
	int word;

	/* Private. */
	uint8_t code_unit; /* the bytes in which lengths of code are counted */
	bool is_old; /* from before Go 1.20 */
	struct go_bytes names, units, files, values, functions, extras;
};

struct go_function {
	uint64_t address, size;
	const char *name; /* never NULL */
	uint8_t id; /* not 0 for a function that the runtime treats specially */
	bool is_outermost; /* no function calls it */
	bool switches_stack;

	/* Private. */
	struct go_bytes record;
};

/* What the table says about each instruction of a function. */
enum go_column {
	GO_FRAME_SIZE,
	GO_FILE,
	GO_LINE,
	GO_INLINED_CALL,
};

/* A column is a series of runs. The present one has @value, and ends @end bytes into the function. */
struct go_runs {
	int32_t value;
	uint64_t end;

	/* Private. */
	uint8_t unit;
	struct go_bytes rest;
};

struct go_inlined_call {
	const char *name;
	uint8_t id;
	uint32_t site; /* an offset in the function, whose file and line are those of the call */
};

/* The pieces of a Go binary that an extract needs. Each is found through the ones before it. */
enum go_piece {
	GO_PIECE_RELOCATIONS,
	GO_PIECE_MODULE,
	GO_PIECE_TABLE,
	GO_PIECE_EXTRAS,
};

/* Where @piece lies in the file. Returns false if there is none, as in every other binary. */
bool go_piece_find(Elf *elf, enum go_piece piece, uint64_t *offset, uint64_t *size);

/* The table lasts as long as @elf does. */
bool go_table_open(struct go_table *table, Elf *elf);

/* These return false where there is no such function, or its record is damaged. */
bool go_function_get(const struct go_table *table, uint32_t index, struct go_function *function);
bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function);

/* go_runs_next() moves to the first run too. It returns false after the last. */
struct go_runs go_runs_of(const struct go_table *table, const struct go_function *function,
			  enum go_column column);
bool go_runs_next(struct go_runs *runs);

/* The value at @offset in the function, or -1. */
int32_t go_value_at(const struct go_table *table, const struct go_function *function,
		    enum go_column column, uint64_t offset);

/* These take a value of the columns GO_FILE and GO_INLINED_CALL. The first may return NULL. */
const char *go_file_name(const struct go_table *table, const struct go_function *function,
			 int32_t number);
bool go_inlined_call_get(const struct go_table *table, const struct go_function *function,
			 int32_t number, struct go_inlined_call *call);

#endif
