/* SPDX-License-Identifier: GPL-2.0-only */
/* The two encodings of the store's binary columns: zlib's, and lists of numbers in LEB128. */
#ifndef NMTCTL_BLOB_H
#define NMTCTL_BLOB_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Start with zeros, and free @bytes. */
struct blob {
	uint8_t *bytes;
	size_t size, capacity;
};

void blob_add(struct blob *blob, const void *bytes, size_t size);
void blob_add_number(struct blob *blob, uint64_t number);

/* What is written to the stream is compressed as it comes. @blob is whole after fclose(). */
FILE *blob_compress(struct blob *blob);

/* Bytes that are being read. */
struct blob_reader {
	const uint8_t *next, *end;
};

/* False at the end. */
bool blob_next_number(struct blob_reader *reader, uint64_t *number);

/* With a 0 after its *@size bytes, or NULL if the checksum is wrong. The caller frees it. */
char *blob_expand(struct blob_reader compressed, size_t *size);

#endif
