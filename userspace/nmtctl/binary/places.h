/* SPDX-License-Identifier: GPL-2.0-only */
/* The functions, files and lines of places in a binary's code. */
#ifndef NMTCTL_PLACES_H
#define NMTCTL_PLACES_H

#include <elfutils/libdw.h>

#include "binary/binary.h"
#include "util/strmap.h"

/* The most frames that one place can have. Calls that are inlined more deeply are left out. */
#define MAX_PLACE_FRAMES 64

/* A string that is not known is NULL. @line is valid if there is a @file. */
struct source_frame {
	const char *function, *file;
	uint32_t line;
};

enum place_kind {
	PLACE_NATIVE,
	PLACE_GO,
	PLACE_GO_WRAPPER, /* the compiler made it, and Go's own tracebacks leave it out */
	NR_PLACE_KINDS
};

struct place {
	uint64_t offset; /* in the file */
	enum place_kind kind;
	/* At least one. The last is the function that holds the code, and the others are inlined. */
	struct source_frame *frames;
	size_t nr_frames;
};

/* The places of one binary that have been named so far. Start with zeros. */
struct places {
	struct place *all; /* sorted by offset */
	size_t count;
	struct strmap strings;
	/* What they were named with. */
	struct debug_files debug;
	const struct extract *dwarf;
};

struct naming {
	uid_t uid; /* of the process whose frames these are */
	bool lines; /* find lines even where that means reading all of them */
	bool debuginfod;
};

/* Name those of @offsets, which rise strictly, that @places does not have yet. */
void places_name(struct places *places, struct binary *binary, const struct naming *naming,
		 const uint64_t *offsets, size_t count);

/* NULL if @offset could not be named. The pointer lasts until the next places_name(). */
const struct place *places_find(const struct places *places, uint64_t offset);

void places_clear(struct places *places);

/* The two halves of places_name(), which the fuzzers call too. */

struct places_request {
	const uint64_t *offsets;
	size_t count;
	Elf *elf; /* the binary */
	Elf *symbols; /* the file to take symbols from */
	Dwarf *dwarf; /* where to take lines from, or NULL */
	bool has_units; /* whether that can give inlined calls too */
};

/* For the sandbox: write the reply to @request. */
bool places_encode(int out, const struct places_request *request);

/* Add the places in a child's reply, unless anything in it is not valid. */
bool places_decode(struct places *places, const struct reply *reply, const uint64_t *offsets,
		   size_t count);

#endif
