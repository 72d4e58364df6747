// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "arch/arch.h"
#include "arch/cfi_rule.h"
#include "binary/bare_code.h"
#include "binary/cfi_program.h"
#include "binary/elf.h"
#include "binary/go_frames.h"
#include "binary/table.h"
#include "util/alloc.h"
#include "util/sort.h"

struct compiler {
	const struct cfi_machine *machine;
	struct table table;
	uint64_t covered; /* rows are final below this offset */
};

static const struct nmt_rule no_rule = { .cfa = NMT_CFA_NONE };

/* A row at the offset of the last one replaces it, and one with the same rule continues it. */
static inline void add_row(struct table *table, uint64_t offset, const struct nmt_rule *rule)
{
	if (table->count && table->rows[table->count - 1].offset == offset)
		table->count--;
	if (table->count && !memcmp(&table->rows[table->count - 1].rule, rule, sizeof(*rule)))
		return;
	*APPEND(table->rows, table->count) = (struct nmt_row){ offset, *rule };
}

static void cover_range(struct compiler *c, uint64_t start, uint64_t end, struct nmt_rule rule)
{
	add_row(&c->table, start, &rule);
	add_row(&c->table, end, &no_rule);
	c->covered = end;
}

static void compile_fde(struct compiler *c, struct cfi_program *program, const struct fde *fde)
{
	const struct nmt_rule unknown = { .cfa = NMT_CFA_UNKNOWN };
	uint64_t done = 0;

	if (fde->offset < c->covered || fde->offset > UINT32_MAX ||
	    fde->size > UINT32_MAX - fde->offset || c->table.count + 2 > NMT_MAX_ROWS)
		return;
	if (!fde->section) {
		cover_range(c, fde->offset, fde->offset + fde->size,
			    (struct nmt_rule){ .cfa = NMT_CFA_END });
		return;
	}
	cfi_program_start(program, fde);
	while (done < fde->size && c->table.count + 2 <= NMT_MAX_ROWS) {
		const uint64_t start = fde->offset + done;
		const struct cfi_row *row = cfi_program_next(program, &done);
		const struct nmt_rule rule = row ? cfi_rule_compile(c->machine, row) : unknown;

		add_row(&c->table, start, &rule);
	}
	c->covered = fde->offset + done;
	add_row(&c->table, c->covered, &no_rule);
}

static bool is_dynamic_loader(Elf *elf)
{
	Elf_Scn *section = elf_section_typed(elf, SHT_DYNAMIC);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Shdr header;
	GElf_Dyn entry;

	if (!data || !gelf_getshdr(section, &header))
		return false;
	for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == DT_SONAME)
			return !strncmp(elf_strptr(elf, header.sh_link, entry.d_un.d_val) ?: "",
					"ld-linux", 8);
	return false;
}

/* Constructors run below the loader's entry point. An FDE with no section stands for a first frame. */
static void add_loader_entry(struct fde_list *list, Elf *elf)
{
	struct fde entry = { .size = ARCH_LOADER_ENTRY_SIZE };
	GElf_Ehdr header;

	if (!is_dynamic_loader(elf) || !gelf_getehdr(elf, &header) ||
	    !elf_file_offset(elf, header.e_entry, &entry.offset))
		return;
	for (size_t i = 0; i < list->count; i++)
		if (list->fdes[i].offset - entry.offset < entry.size)
			entry.size = list->fdes[i].offset - entry.offset;
	if (entry.size)
		*APPEND(list->fdes, list->count) = entry;
}

static void compile_list(struct compiler *c, struct fde_list *list)
{
	struct cfi_program program = {};

	SORT_BY(list->fdes, list->count, offset);
	for (size_t i = 0; i < list->count; i++)
		compile_fde(c, &program, &list->fdes[i]);
}

/* Returns the spans that are left to derive rules for. The caller frees them. */
static struct code_span *compile_cfi(struct compiler *c, Elf *elf, bool with_debug_frame,
				     size_t *nr_spans)
{
	Dwarf *dwarf = with_debug_frame ? elf_dwarf(elf) : NULL;
	struct cfi_section eh_frame, debug_frame;
	struct fde_list list = {};
	struct code_span *spans;

	if (cfi_section_find(&eh_frame, elf, true))
		fde_collect(&list, elf, &eh_frame);
	if (dwarf && cfi_section_find(&debug_frame, elf, false))
		fde_collect(&list, elf, &debug_frame);
	add_loader_entry(&list, elf);
	compile_list(c, &list);
	spans = bare_code_find(elf, &list, nr_spans);
	free(list.fdes);
	dwarf_end(dwarf);
	return spans;
}

static void cover_piece(void *compiler, uint64_t offset, uint64_t size, struct nmt_rule rule)
{
	struct compiler *c = compiler;

	if (offset >= c->covered && offset <= UINT32_MAX && size <= UINT32_MAX - offset &&
	    c->table.count + 2 <= NMT_MAX_ROWS)
		cover_range(c, offset, offset + size, rule);
}

/* Gives @table the rules of @filler wherever it has none, if there is room. This uses @filler up. */
static void table_fill(struct table *table, struct table filler)
{
	const struct nmt_rule *own = &no_rule, *offered = &no_rule;
	struct nmt_row *rows;
	size_t count = 0;

	if (!filler.count || table->count + filler.count > NMT_MAX_ROWS) {
		free(filler.rows);
		return;
	}
	rows = new_array(table->count + filler.count, sizeof(*rows));
	for (size_t i = 0, j = 0; i < table->count || j < filler.count;) {
		const uint64_t x = i < table->count ? table->rows[i].offset : UINT64_MAX;
		const uint64_t y = j < filler.count ? filler.rows[j].offset : UINT64_MAX;
		const struct nmt_rule *rule;

		if (x <= y)
			own = &table->rows[i++].rule;
		if (y <= x)
			offered = &filler.rows[j++].rule;
		rule = own->cfa == NMT_CFA_NONE ? offered : own;
		if (!count || memcmp(&rows[count - 1].rule, rule, sizeof(*rule)) != 0)
			rows[count++] = (struct nmt_row){ MIN(x, y), *rule };
		/* Where the filler offers nothing, which is nearly everywhere, the rows stay as they are. */
		while (x < y && offered->cfa == NMT_CFA_NONE && i < table->count &&
		       table->rows[i].offset < y) {
			own = &table->rows[i].rule;
			rows[count++] = table->rows[i++];
		}
	}
	free(filler.rows);
	free(table->rows);
	*table = (struct table){ rows, count };
}

struct table table_derive(Elf *elf, struct code_span *spans, size_t count)
{
	struct compiler c = {};

	bare_code_derive(elf, spans, count, (struct rule_sink){ cover_piece, &c });
	return c.table;
}

struct table table_compile(Elf *elf)
{
	struct compiler cfi = { .machine = cfi_machine_of(elf) }, go = {};
	struct code_span *spans;
	struct go_table functions;
	size_t nr_spans;

	if (!cfi.machine)
		return cfi.table;
	if (go_table_open(&functions, elf))
		go_rules_compile(elf, &functions, (struct rule_sink){ cover_piece, &go });
	/* Go's own .debug_frame says less than its table, and is wrong where a stack is switched. */
	spans = compile_cfi(&cfi, elf, !go.table.count && elf_section_named(elf, ".debug_frame"),
			    &nr_spans);
	table_fill(&cfi.table, go.table);
	table_fill(&cfi.table, table_derive(elf, spans, nr_spans));
	free(spans);
	return cfi.table;
}

static bool write_table(int out, const struct child_inputs *inputs __attribute__((unused)),
			const void *extract)
{
	struct table table = table_compile(extract_elf(extract));
	bool written = child_write(out, table.rows, table.count * sizeof(*table.rows));

	free(table.rows);
	return written;
}

bool table_of_binary(struct binary *binary, struct table *table)
{
	struct child_job job = { .parse = write_table };
	enum child_result result;
	struct reply reply;

	*table = (struct table){};
	/* A module that was loaded again can give a binary the number that it had before. */
	binary_regain(binary, BINARY_TABLE);
	if (!binary_read(binary)) {
		if (binary->lost[BINARY_SYMBOLS])
			binary_lose(binary, BINARY_TABLE, CHILD_CRASHED);
		return binary->lost[BINARY_TABLE];
	}
	job.context = binary_extract(binary);
	if (!job.context)
		return true;
	result = child_ask(&job, NMT_MAX_ROWS * sizeof(*table->rows), &reply);
	if (result == CHILD_DECLINED)
		return false;
	if (result != CHILD_DONE)
		binary_lose(binary, BINARY_TABLE, result);
	*table = (struct table){ reply.bytes, reply.size / sizeof(*table->rows) };
	return true;
}
