// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/bare_code.h"
#include "binary/elf.h"
#include "binary/extract.h"
#include "binary/go_table.h"
#include "util/alloc.h"

#define MAX_FILE (64ULL << 30)
#define MAX_EXTRACT (512ULL << 20)
#define MAX_LINES (64ULL << 20)
#define MAX_UNITS (256ULL << 20)
#define FIRST_BYTES 4096

struct copier {
	int out;
	const struct source *source;
	uint64_t size, budget;
	bool failed, has_units;
	struct runtime_id runtime;
};

/* Copy a range, unless it lies outside the file or exceeds the budget. */
static void take_range(struct copier *c, uint64_t offset, uint64_t size)
{
	if (c->failed || offset > c->size || size > c->size - offset || size > c->budget)
		return;
	c->budget -= size;
	c->failed = !copy_range(c->out, c->source, offset, size);
}

static bool is_one_of(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

static bool section_is_used(Elf *elf, const GElf_Shdr *header)
{
	static const char *const names[] = {
		".eh_frame",	  ".eh_frame_hdr",     ".debug_frame",	 ".debug_line_str",
		".gnu_debuglink", ".gnu_debugaltlink", ".gnu_debugdata", NULL,
	};
	const char *name = elf_section_name(elf, header);

	switch (header->sh_type) {
	case SHT_NOBITS:
		return false;
	case SHT_SYMTAB:
	case SHT_DYNSYM:
	case SHT_STRTAB:
	case SHT_DYNAMIC:
	case SHT_NOTE:
	case SHT_GNU_versym:
	case SHT_GNU_verdef:
		return true;
	default:
		return is_one_of(name, names) ||
		       (!strcmp(name, ".debug_line") && header->sh_size <= MAX_LINES);
	}
}

static void take_first_bytes(struct copier *c, Elf *elf)
{
	(void)elf;
	take_range(c, 0, c->size < FIRST_BYTES ? c->size : FIRST_BYTES);
}

static void take_headers(struct copier *c, Elf *elf)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return;
	take_range(c, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize);
	take_range(c, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize);
}

static void take_section_names(struct copier *c, Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (!elf_getshdrstrndx(elf, &names) && gelf_getshdr(elf_getscn(elf, names), &header))
		take_range(c, header.sh_offset, header.sh_size);
}

/* Without section headers, .eh_frame is somewhere in the segment that holds its index. */
static void take_segments(struct copier *c, Elf *elf)
{
	GElf_Phdr index, segment;
	bool indexed = elf_segment_typed(elf, PT_GNU_EH_FRAME, &index);

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE ||
		    (indexed && segment.p_type == PT_LOAD &&
		     index.p_offset - segment.p_offset < segment.p_filesz))
			take_range(c, segment.p_offset, segment.p_filesz);
}

static void take_contents(struct copier *c, Elf *elf)
{
	GElf_Shdr header;

	if (!elf_nextscn(elf, NULL))
		take_segments(c, elf);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && section_is_used(elf, &header))
			take_range(c, header.sh_offset, header.sh_size);
}

static void take_go_piece(struct copier *c, Elf *elf, enum go_piece piece)
{
	uint64_t offset, size;

	if (go_piece_find(elf, piece, &offset, &size))
		take_range(c, offset, size);
}

static void take_go_table(struct copier *c, Elf *elf)
{
	take_go_piece(c, elf, GO_PIECE_RELOCATIONS);
	take_go_piece(c, elf, GO_PIECE_MODULE);
	take_go_piece(c, elf, GO_PIECE_TABLE);
	take_go_piece(c, elf, GO_PIECE_EXTRAS);
}

static void take_bare_code(struct copier *c, Elf *elf)
{
	struct cfi_section eh_frame;
	struct fde_list list = {};
	struct code_span *spans;
	size_t count;

	if (cfi_section_find(&eh_frame, elf, true))
		fde_collect(&list, elf, &eh_frame);
	spans = bare_code_find(elf, &list, &count);
	free(list.fdes);
	for (size_t i = 0; i < count; i++)
		take_range(c, spans[i].offset, spans[i].size);
	free(spans);
}

/* The names in HotSpot's tables are among its constants. */
static void take_runtime(struct copier *c, Elf *elf)
{
	GElf_Shdr header;

	c->runtime = runtime_identify(elf, c->source);
	if (c->runtime.kind == NMT_RUNTIME_HOTSPOT &&
	    gelf_getshdr(elf_section_named(elf, ".rodata"), &header))
		take_range(c, header.sh_offset, header.sh_size);
}

static bool section_is_for_units(Elf *elf, const GElf_Shdr *header)
{
	static const char *const names[] = {
		".debug_info", ".debug_abbrev", ".debug_str",	   ".debug_str_offsets",
		".debug_addr", ".debug_ranges", ".debug_rnglists", NULL,
	};

	return header->sh_type != SHT_NOBITS && is_one_of(elf_section_name(elf, header), names);
}

/* The bytes that libdw will need for a section that has not been copied yet. */
static uint64_t inflated_size(const struct copier *c, Elf *elf, const GElf_Shdr *header)
{
	union {
		Elf32_Chdr narrow;
		Elf64_Chdr wide;
	} packed = {};
	uint64_t size;

	if (header->sh_flags & SHF_COMPRESSED && header->sh_offset < c->size &&
	    sizeof(packed) <= c->size - header->sh_offset)
		c->source->read(c->source->context, &packed, sizeof(packed), header->sh_offset);
	size = gelf_getclass(elf) == ELFCLASS32 ? packed.narrow.ch_size : packed.wide.ch_size;
	return size > header->sh_size ? size : header->sh_size;
}

/* The units are of use only whole. They are taken last, so that they never cost the symbols. */
static void take_units(struct copier *c, Elf *elf)
{
	uint64_t room = c->budget < MAX_UNITS ? c->budget : MAX_UNITS;
	GElf_Shdr header;

	/* libdw does not find the supplementary file that .debug_sup names. */
	if (!elf_section_named(elf, ".debug_info") || elf_section_named(elf, ".debug_sup"))
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && section_is_for_units(elf, &header) &&
		    __builtin_sub_overflow(room, inflated_size(c, elf, &header), &room))
			return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && section_is_for_units(elf, &header))
			take_range(c, header.sh_offset, header.sh_size);
	c->has_units = true;
}

static void set_build_id(struct build_id *id, const void *bytes, ssize_t size)
{
	if (size > 0 && size <= NMT_BUILD_ID_SIZE) {
		memcpy(id->bytes, bytes, size);
		id->size = size;
	}
}

/* The section holds a path, a NUL and a build id. */
static void summarize_shared_link(struct elf_summary *summary, Elf *elf)
{
	Elf_Scn *section = elf_section_named(elf, ".gnu_debugaltlink");
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	const char *link = data ? data->d_buf : NULL;
	size_t size = link ? strnlen(link, data->d_size) + 1 : 0;

	if (link && size < data->d_size)
		set_build_id(&summary->shared_id, link + size, (ssize_t)(data->d_size - size));
	if (summary->shared_id.size && size <= sizeof(summary->shared_link))
		memcpy(summary->shared_link, link, size);
}

static void summarize_links(struct elf_summary *summary, Elf *elf, const struct copier *c)
{
	const char *link = dwelf_elf_gnu_debuglink(elf, &summary->debug_link_crc);
	GElf_Phdr segment;

	if (link && strlen(link) < sizeof(summary->debug_link) && !strchr(link, '/'))
		memcpy(summary->debug_link, link, strlen(link));
	if (elf_segment_typed(elf, PT_INTERP, &segment) &&
	    segment.p_filesz < sizeof(summary->interpreter) && segment.p_offset < c->size &&
	    segment.p_filesz <= c->size - segment.p_offset)
		c->source->read(c->source->context, summary->interpreter, segment.p_filesz,
				segment.p_offset);
}

static void write_summary(struct copier *c, Elf *elf)
{
	struct elf_summary summary = { .runtime = c->runtime };

	if (elf_kind(elf) == ELF_K_ELF) {
		const void *id = NULL;
		ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);

		summary.flags = SUMMARY_ELF |
				(elf_section_typed(elf, SHT_SYMTAB) ? SUMMARY_SYMTAB : 0) |
				(elf_section_named(elf, ".debug_line") ? SUMMARY_LINES : 0) |
				(c->has_units ? SUMMARY_UNITS : 0);
		set_build_id(&summary.build_id, id, id_size);
		summarize_shared_link(&summary, elf);
		summarize_links(&summary, elf, c);
	}
	c->failed = pwrite(c->out, &summary, sizeof(summary), (off_t)c->size) != sizeof(summary);
}

bool extract_write(int out, const struct source *source, uint64_t size)
{
	/* Each step parses what the ones before it have copied. */
	static void (*const steps[])(struct copier *, Elf *) = {
		take_first_bytes, take_headers,	  take_section_names, take_contents, take_runtime,
		take_go_table,	  take_bare_code, take_units,	      write_summary,
	};
	struct copier c = { .out = out, .source = source, .size = size, .budget = MAX_EXTRACT };

	if (size > MAX_FILE || ftruncate(out, (off_t)size))
		return false;
	elf_version(EV_CURRENT);
	for (size_t i = 0; i < ARRAY_SIZE(steps) && !c.failed; i++) {
		Elf *elf = elf_begin(out, ELF_C_READ, NULL);

		steps[i](&c, elf);
		elf_end(elf);
	}
	return !c.failed;
}

static bool summary_is_valid(const struct elf_summary *summary)
{
	return summary->build_id.size <= NMT_BUILD_ID_SIZE &&
	       summary->runtime.kind <= NMT_RUNTIME_HOTSPOT &&
	       summary->shared_id.size <= NMT_BUILD_ID_SIZE &&
	       !summary->shared_link[sizeof(summary->shared_link) - 1] &&
	       !summary->debug_link[sizeof(summary->debug_link) - 1] &&
	       !summary->interpreter[sizeof(summary->interpreter) - 1] &&
	       !strchr(summary->debug_link, '/');
}

const char *build_id_text(char text[BUILD_ID_TEXT_SIZE], const struct build_id *id)
{
	if (id->size < 2)
		return NULL;
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

struct build_id build_id_parse(const char *text)
{
	const size_t length = strspn(text, "0123456789abcdef");
	struct build_id id = {};

	if (text[length] || length % 2 || length > 2 * sizeof(id.bytes))
		return id;
	for (; *text; text += 2)
		id.bytes[id.size++] = (uint8_t)strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
	return id;
}

bool extract_open(struct extract *extract, int fd)
{
	struct elf_summary summary;
	off_t size = lseek(fd, 0, SEEK_END) - (off_t)sizeof(summary);
	void *map;

	*extract = (struct extract){};
	if (size < 0 || (uint64_t)size > MAX_FILE ||
	    pread(fd, &summary, sizeof(summary), size) != sizeof(summary) ||
	    !summary_is_valid(&summary))
		return false;
	if (!(summary.flags & SUMMARY_ELF))
		return true;
	map = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	if (map == MAP_FAILED)
		return false;
	*extract = (struct extract){ summary, map, size };
	return true;
}

void extract_close(struct extract *extract)
{
	if (extract->map)
		munmap(extract->map, extract->size);
	*extract = (struct extract){};
}

Elf *extract_elf(const struct extract *extract)
{
	/* libelf updates the header of a section that it inflates. */
	if (!extract || !extract->map ||
	    mprotect(extract->map, extract->size, PROT_READ | PROT_WRITE))
		return NULL;
	elf_version(EV_CURRENT);
	return elf_memory(extract->map, extract->size);
}
