// SPDX-License-Identifier: GPL-2.0-only
/* A radix sort of the keys, from their lowest byte up. The elements move only once, at the end. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/sort.h"

struct ticket {
	uint64_t key;
	const char *element;
};

static void sort_by_byte(struct ticket *to, const struct ticket *from, size_t count,
			 unsigned int shift)
{
	size_t next[UINT8_MAX + 1] = {};

	for (size_t i = 0; i < count; i++)
		next[(uint8_t)(from[i].key >> shift)]++;
	for (size_t byte = 0, start = 0; byte <= UINT8_MAX; byte++) {
		const size_t length = next[byte];

		next[byte] = start;
		start += length;
	}
	for (size_t i = 0; i < count; i++)
		to[next[(uint8_t)(from[i].key >> shift)]++] = from[i];
}

static uint64_t key_at(const char *key)
{
	uint64_t value;

	memcpy(&value, key, sizeof(value));
	return value;
}

static bool is_sorted(const char *keys, size_t count, size_t size)
{
	for (size_t i = 1; i < count; i++)
		if (key_at(keys + i * size) < key_at(keys + (i - 1) * size))
			return false;
	return true;
}

void sort_by_number(void *array, size_t count, size_t size, size_t key_offset)
{
	struct ticket *tickets, *spare;
	uint64_t differing = 0;
	char *copy;

	if (!count || is_sorted((char *)array + key_offset, count, size))
		return;
	copy = memcpy(new_array(count, size), array, count * size);
	tickets = new_array(count, sizeof(*tickets));
	spare = new_array(count, sizeof(*spare));
	for (size_t i = 0; i < count; i++) {
		const char *element = copy + i * size;

		tickets[i] = (struct ticket){ key_at(element + key_offset), element };
		differing |= tickets[i].key ^ tickets[0].key;
	}
	for (unsigned int shift = 0; shift < 64; shift += 8) {
		struct ticket *sorted = spare;

		if (!(uint8_t)(differing >> shift))
			continue;
		sort_by_byte(sorted, tickets, count, shift);
		spare = tickets;
		tickets = sorted;
	}
	for (size_t i = 0; i < count; i++)
		memcpy((char *)array + i * size, tickets[i].element, size);
	free(spare);
	free(tickets);
	free(copy);
}
