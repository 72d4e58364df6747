// SPDX-License-Identifier: GPL-2.0-only
/*
 * The operations that are measured. Each stack holds one piece of memory, and a step replaces that
 * piece with one of another size. So 256 pieces are alive at any time, and none is given back by
 * the call that follows its making.
 */
#include <stdlib.h>

#include "steps.h"

#define GRANULE (16L << 10)
#define RESERVATION (1L << 20)
#define MAX_ADDED 65536
#define READ_WRITE (PROT_READ | PROT_WRITE)

struct piece {
	char *start;
	long size; /* committed, or asked of malloc */
	long mapped; /* 0 for a block */
};

static struct piece pieces[STACKS], added[MAX_ADDED];
static unsigned int added_count;
/* A sequence for each stack, so that the sizes do not depend on the order in which threads run. */
static uint32_t sequences[STACKS];

/*
 * What the compiler leaves in the frame pointer decides how much junk bpftrace follows, and whether
 * it takes a fault. A value that is no user address ends its walk at once, which is its best case.
 */
#define WITHOUT_FRAME_POINTER(call)                         \
	do {                                                \
		register long junk asm("rbp") = -1;         \
                                                            \
		asm volatile("" : "+r"(junk) : : "memory"); \
		call;                                       \
		asm volatile("" : : "r"(junk) : "memory");  \
	} while (0)

/* From 16 to 128 KiB. */
static long next_mapping_size(unsigned int stack)
{
	return (1 + random_below(&sequences[stack], 8)) * GRANULE;
}

OWN_FRAME void replace_mapping(unsigned int stack)
{
	struct piece *piece = &pieces[stack];

	if (piece->start)
		munmap(piece->start, piece->mapped);
	piece->size = next_mapping_size(stack);
	piece->mapped = piece->size;
	WITHOUT_FRAME_POINTER(piece->start = map(NULL, piece->size, READ_WRITE, 0));
}

/* Uncommits, releases, reserves and commits, with the calls that a JVM uses. */
OWN_FRAME void replace_reservation(unsigned int stack)
{
	struct piece *piece = &pieces[stack];

	if (piece->start) {
		WITHOUT_FRAME_POINTER(
			map(piece->start, piece->size, PROT_NONE, MAP_FIXED | MAP_NORESERVE));
		munmap(piece->start, piece->mapped);
	}
	piece->size = next_mapping_size(stack);
	piece->mapped = RESERVATION;
	WITHOUT_FRAME_POINTER(piece->start = map(NULL, RESERVATION, PROT_NONE, MAP_NORESERVE));
	WITHOUT_FRAME_POINTER(map(piece->start, piece->size, READ_WRITE, MAP_FIXED));
}

OWN_FRAME void replace_block(unsigned int stack)
{
	struct piece *piece = &pieces[stack];

	free(piece->start);
	piece->size = 16 + random_below(&sequences[stack], 4081);
	WITHOUT_FRAME_POINTER(piece->start = malloc(piece->size));
}

/* Leaks a mapping. */
OWN_FRAME void add_mapping(unsigned int stack)
{
	struct piece *piece = &added[added_count];

	if (added_count == MAX_ADDED)
		errx(1, "at most %d mappings can be added", MAX_ADDED);
	added_count++;
	piece->size = next_mapping_size(stack);
	piece->mapped = piece->size;
	WITHOUT_FRAME_POINTER(piece->start = map(NULL, piece->size, READ_WRITE, 0));
}

long held_bytes(void)
{
	long bytes = 0;

	for (unsigned int i = 0; i < STACKS; i++)
		bytes += pieces[i].size;
	for (unsigned int i = 0; i < added_count; i++)
		bytes += added[i].size;
	return bytes;
}

static void release_piece(struct piece *piece)
{
	if (piece->mapped)
		munmap(piece->start, piece->mapped);
	else if (piece->start)
		free(piece->start);
	*piece = (struct piece){};
}

void release_held(void)
{
	for (unsigned int i = 0; i < STACKS; i++) {
		release_piece(&pieces[i]);
		sequences[i] = i * 2654435761U;
	}
	while (added_count)
		release_piece(&added[--added_count]);
}
