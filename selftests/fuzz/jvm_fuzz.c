// SPDX-License-Identifier: GPL-2.0-only
/*
 * nmtctl's reader of HotSpot's tables, and what it makes of them. The process's memory starts with
 * sound tables of every name in jvm_tables.c, and the input is a list of changes to that memory.
 */
#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binary/elf.h"
#include "binary/hotspot.h"
#include "util/alloc.h"

#define MEMORY_SIZE (64 << 10)

struct change {
	uint16_t word;
	uint8_t is_address, shift;
	uint32_t value;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint64_t sound[MEMORY_SIZE / 8], memory[MEMORY_SIZE / 8];
static size_t first_word, words;
static Elf *elf;

static ssize_t read_memory(const void *context, void *buffer, size_t size, uint64_t address)
{
	if (address >= MEMORY_SIZE)
		return -1;
	size = size < MEMORY_SIZE - address ? size : MEMORY_SIZE - address;
	memcpy(buffer, (const char *)context + address, size);
	return (ssize_t)size;
}

static uint32_t read_jvm(void)
{
	const struct source source = { read_memory, memory };
	struct jvm *jvm = new_array(1, sizeof(*jvm));
	struct vm_tables tables;
	uint32_t state;

	if (vm_tables_read(&tables, elf, &source, 0)) {
		jvm_find_layout(jvm, &tables);
		jvm_find_areas(jvm, &tables);
	}
	vm_tables_clear(&tables);
	assert(jvm->nr_areas <= MAX_JVM_AREAS);
	for (size_t i = 0; i < jvm->nr_areas; i++)
		assert(jvm->areas[i].start < jvm->areas[i].end);
	state = jvm->state;
	free(jvm);
	return state;
}

/* The library is linked at address 0, so its data needs no relocation. */
static void load_library(void)
{
	GElf_Shdr header;
	Elf_Scn *section;

	elf_version(EV_CURRENT);
	elf = elf_begin(open(JVM_TABLES, O_RDONLY), ELF_C_READ, NULL);
	section = elf_section_named(elf, ".data");
	assert(gelf_getshdr(section, &header) && header.sh_addr + header.sh_size <= MEMORY_SIZE);
	memcpy((char *)sound + header.sh_addr, elf_getdata(section, NULL)->d_buf, header.sh_size);
	first_word = header.sh_addr / 8;
	words = header.sh_size / 8;
	memcpy(memory, sound, sizeof(memory));
	assert(read_jvm() == JVM_KNOWN);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct change change;

	if (!elf)
		load_library();
	memcpy(memory, sound, sizeof(memory));
	for (; size >= sizeof(change); data += sizeof(change), size -= sizeof(change)) {
		memcpy(&change, data, sizeof(change));
		memory[first_word + change.word % words] = change.is_address & 1 ?
								   change.value % MEMORY_SIZE :
								   (uint64_t)(int32_t)change.value
									   << change.shift % 64;
	}
	read_jvm();
	return 0;
}
