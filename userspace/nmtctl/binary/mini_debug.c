// SPDX-License-Identifier: GPL-2.0-only
#include <lzma.h>
#include <stdlib.h>

#include "binary/elf.h"
#include "binary/mini_debug.h"
#include "util/alloc.h"

#define FIRST_SIZE (64UL << 10)
#define MAX_SIZE (256UL << 20)
#define MAX_DECODER_MEMORY (128UL << 20)

struct mini_debug mini_debug_open(Elf *binary)
{
	Elf_Scn *section = elf_section_named(binary, ".gnu_debugdata");
	const Elf_Data *packed = section ? elf_rawdata(section, NULL) : NULL;
	lzma_stream stream = LZMA_STREAM_INIT;
	struct mini_debug mini = {};
	lzma_ret result;

	if (!packed || !packed->d_buf)
		return mini;
	result = lzma_stream_decoder(&stream, MAX_DECODER_MEMORY, 0);
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	for (size_t size = FIRST_SIZE; result == LZMA_OK && size <= MAX_SIZE; size *= 2) {
		mini.bytes = must(realloc(mini.bytes, size));
		stream.next_out = (uint8_t *)mini.bytes + stream.total_out;
		stream.avail_out = size - stream.total_out;
		result = lzma_code(&stream, LZMA_FINISH);
	}
	if (result == LZMA_STREAM_END)
		mini.elf = elf_memory(mini.bytes, stream.total_out);
	lzma_end(&stream);
	return mini;
}

void mini_debug_close(struct mini_debug *mini)
{
	elf_end(mini->elf);
	free(mini->bytes);
}
