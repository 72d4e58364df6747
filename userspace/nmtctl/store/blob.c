// SPDX-License-Identifier: GPL-2.0-only
#define ZLIB_CONST
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "store/blob.h"
#include "util/alloc.h"

#define CHUNK 16384
#define LEVEL 3 /* the next costs half as much again, and saves a twentieth */
#define MAX_EXPANDED (1ULL << 31)

struct compressor {
	z_stream stream;
	struct blob *blob;
};

static void blob_reserve(struct blob *blob, size_t more)
{
	if (blob->bytes && blob->size + more <= blob->capacity)
		return;
	blob->capacity = 2 * blob->size + more + 1;
	blob->bytes = must(realloc(blob->bytes, blob->capacity));
}

void blob_add(struct blob *blob, const void *bytes, size_t size)
{
	blob_reserve(blob, size);
	memcpy(blob->bytes + blob->size, bytes, size);
	blob->size += size;
}

void blob_add_number(struct blob *blob, uint64_t number)
{
	blob_reserve(blob, 10);
	for (; number >= 0x80; number >>= 7)
		blob->bytes[blob->size++] = number | 0x80;
	blob->bytes[blob->size++] = number;
}

bool blob_next_number(struct blob_reader *reader, uint64_t *number)
{
	*number = 0;
	for (unsigned int shift = 0; shift < 64 && reader->next != reader->end; shift += 7) {
		*number |= (uint64_t)(*reader->next & 0x7f) << shift;
		if (*reader->next++ < 0x80)
			return true;
	}
	return false;
}

/* One call of deflate() or inflate(), whose output goes to the end of @blob. */
static int blob_take_output(struct blob *blob, z_stream *stream, int (*step)(z_stream *, int),
			    int flush)
{
	int result;

	blob_reserve(blob, CHUNK);
	stream->next_out = blob->bytes + blob->size;
	stream->avail_out = CHUNK;
	result = step(stream, flush);
	blob->size += CHUNK - stream->avail_out;
	return result;
}

static ssize_t compressor_write(void *cookie, const char *bytes, size_t size)
{
	struct compressor *c = cookie;

	c->stream.next_in = (const Bytef *)bytes;
	c->stream.avail_in = size;
	while (c->stream.avail_in)
		blob_take_output(c->blob, &c->stream, deflate, Z_NO_FLUSH);
	return (ssize_t)size;
}

static int compressor_close(void *cookie)
{
	struct compressor *c = cookie;

	while (blob_take_output(c->blob, &c->stream, deflate, Z_FINISH) == Z_OK)
		;
	deflateEnd(&c->stream);
	free(c);
	return 0;
}

FILE *blob_compress(struct blob *blob)
{
	static const cookie_io_functions_t functions = { .write = compressor_write,
							 .close = compressor_close };
	struct compressor *c = new_array(1, sizeof(*c));

	c->blob = blob;
	must(deflateInit(&c->stream, LEVEL) == Z_OK ? c : NULL);
	return must(fopencookie(c, "w", functions));
}

char *blob_expand(struct blob_reader compressed, size_t *size)
{
	z_stream stream = { .next_in = compressed.next,
			    .avail_in = compressed.end - compressed.next };
	struct blob plain = {};
	int result = inflateInit(&stream);

	while (result == Z_OK && plain.size < MAX_EXPANDED)
		result = blob_take_output(&plain, &stream, inflate, Z_NO_FLUSH);
	inflateEnd(&stream);
	if (result != Z_STREAM_END) {
		free(plain.bytes);
		return NULL;
	}
	*size = plain.size;
	blob_add(&plain, "", 1);
	return (char *)plain.bytes;
}
