// SPDX-License-Identifier: GPL-2.0-only
/* Figures are in bytes. Names that a process chose are escaped to printable ASCII. */
#include <linux/ctype.h>
#include <linux/slab.h>

#include "dump.h"
#include "report/describe.h"
#include "source/arming.h"
#include "source/features.h"
#include "target/binaries.h"
#include "unwind/line.h"

#define SHOWN_RECORDS 256

static const char *const region_kinds[] = {
	"anon", "brk", "stack", "file", "shmem", "hugetlb", "device", "kernel",
};

static void dump_name(struct seq_file *file, const char *text)
{
	for (; *text; text++)
		seq_printf(file,
			   isascii(*text) && isprint(*text) && *text != '\\' ? "%c" : "\\%03o",
			   (u8)*text);
}

static void dump_figure(struct seq_file *file, const char *name, u64 value)
{
	if (value == NMT_UNKNOWN)
		seq_printf(file, "%-18s -\n", name);
	else
		seq_printf(file, "%-18s %llu\n", name, value);
}

#define DUMP_FIELD(file, owner, field) dump_figure(file, #field, (owner)->field)

static void dump_range(struct seq_file *file, u64 start, u64 end, u8 prot)
{
	seq_printf(file, "%08llx-%08llx %c%c%c%c", start, end, prot & NMT_PROT_READ ? 'r' : '-',
		   prot & NMT_PROT_WRITE ? 'w' : '-', prot & NMT_PROT_EXEC ? 'x' : '-',
		   prot & NMT_PROT_SHARED ? 's' : 'p');
}

static void dump_pages(struct seq_file *file, const struct nmt_snapshot_data *snapshot)
{
	const struct nmt_vector *regions = &snapshot->sections[NMT_SECTION_REGIONS];
	const struct nmt_snapshot *head = &snapshot->head;
	const bool known = head->flags & NMT_SNAPSHOT_RESIDENT;
	u64 resident = 0, private_bytes = 0;
	u32 i;

	for (i = 0; i < regions->count; i++) {
		resident += nmt_snapshot_region_at(regions, i)->info.resident;
		private_bytes += nmt_snapshot_region_at(regions, i)->info.private_bytes;
	}
	dump_figure(file, "resident", known ? resident : NMT_UNKNOWN);
	dump_figure(file, "private", known ? private_bytes : NMT_UNKNOWN);
	DUMP_FIELD(file, head, pss);
	dump_figure(file, "touched",
		    head->touch_bytes ? head->touch_bytes * head->counts[NMT_SECTION_TOUCHES] :
					NMT_UNKNOWN);
}

static void dump_summary(struct seq_file *file, const struct nmt_snapshot_data *snapshot,
			 const void *element)
{
	const struct nmt_process *process = element;

	DUMP_FIELD(file, process, id);
	DUMP_FIELD(file, process, pid);
	seq_printf(file, "%-18s ", "comm");
	dump_name(file, process->comm);
	seq_printf(file, "\n%-18s %s\n", "level",
		   process->level == NMT_LEVEL_DETAIL ? "detail" : "summary");
	DUMP_FIELD(file, process, sequence);
	DUMP_FIELD(file, process, reserved);
	DUMP_FIELD(file, process, committed);
	dump_pages(file, snapshot);
	DUMP_FIELD(file, &snapshot->head, swapped);
	DUMP_FIELD(file, &snapshot->head, hugetlb);
	DUMP_FIELD(file, &snapshot->head, page_tables);
	DUMP_FIELD(file, process, malloc);
	DUMP_FIELD(file, process, peak_reserved);
	DUMP_FIELD(file, process, peak_committed);
	DUMP_FIELD(file, &snapshot->head, peak_committed_at);
	DUMP_FIELD(file, &snapshot->head, counted_peak);
	DUMP_FIELD(file, &snapshot->head, counted_peak_at);
	DUMP_FIELD(file, process, lost_events);
	DUMP_FIELD(file, process, repaired_bytes);
	DUMP_FIELD(file, process, tracker_bytes);
	seq_printf(file, "%-18s %#x\n", "degraded", process->degraded);
}

static void dump_region(struct seq_file *file, const struct nmt_snapshot_data *snapshot,
			const void *element)
{
	const struct nmt_region_info *region = element;

	dump_range(file, region->start, region->end, region->prot);
	seq_printf(file, " %s %llu %llu %llu %d %u %u ", region_kinds[region->kind],
		   region->resident, region->swapped, region->sequence, region->tid,
		   region->reserve_site, region->commit_site);
	dump_name(file, nmt_vector_at(&snapshot->sections[NMT_SECTION_STRINGS], region->path));
	seq_putc(file, '\n');
}

static void dump_line(struct seq_file *file, const struct nmt_line *line)
{
	if (!line) {
		seq_puts(file, "?\n");
		return;
	}
	dump_name(file, line->text);
	seq_putc(file, ' ');
	dump_name(file, nmt_line_file(line));
	seq_printf(file, ":%u\n", line->number);
}

static void dump_site(struct seq_file *file, const struct nmt_snapshot_data *snapshot,
		      const void *element)
{
	static const char *const site_kinds[] = {
		"stack", "before-attach", "exec", "summary", "unknown", "khugepaged",
	};
	static const char *const ends[] = { "complete", "depth", "unreadable", "no-rule",
					    "no-table" };
	const struct nmt_snapshot_site *site = element;
	const struct nmt_site_info *info = &site->info;
	unsigned int i;

	seq_printf(file, "%u %s %s %llu %llu %llu\n", info->id, site_kinds[info->kind],
		   info->frames ? ends[info->end] : "-", info->peak_reserved, info->peak_committed,
		   info->malloc);
	for (i = 0; i < info->frames; i++) {
		const u64 frame = site->stack->frames[i];
		const struct nmt_binary *binary = nmt_frame_binary(frame);

		seq_putc(file, '\t');
		if (!nmt_frame_is_native(frame)) {
			dump_line(file, nmt_frame_line(frame));
			continue;
		}
		if (binary) {
			const struct nmt_name *path = nmt_binary_file(binary)->path;

			dump_name(file, path ? path->text : "?");
			seq_putc(file, '+');
		}
		seq_printf(file, "%#llx\n", nmt_frame_offset(frame));
	}
}

static void dump_touch(struct seq_file *file, const struct nmt_snapshot_data *snapshot,
		       const void *element)
{
	const struct nmt_touch_info *touch = element;

	seq_printf(file, "%08llx %u %llu %llu %d\n", touch->address, touch->site,
		   snapshot->head.touch_bytes, touch->huge_shift ? BIT_ULL(touch->huge_shift) : 0,
		   !!(touch->flags & NMT_TOUCH_UNUSED));
}

static void dump_peak(struct seq_file *file, const struct nmt_snapshot_data *snapshot,
		      const void *element)
{
	const struct nmt_site_info *site = element;

	seq_printf(file, "%u %llu %llu %llu %llu\n", site->id, site->committed_at_peak,
		   site->malloc_at_peak, site->resident_at_peak, site->touched_at_peak);
}

const struct nmt_dump_format nmt_dump_summary = { NMT_SECTION_PROCESS, "", dump_summary };

const struct nmt_dump_format nmt_dump_regions = {
	NMT_SECTION_REGIONS,
	"# range prot kind resident swapped sequence tid reserve_site commit_site path\n",
	dump_region,
};

const struct nmt_dump_format nmt_dump_sites = {
	NMT_SECTION_SITES,
	"# id kind end peak_reserved peak_committed malloc, then frames\n",
	dump_site,
};

const struct nmt_dump_format nmt_dump_touches = {
	NMT_SECTION_TOUCHES,
	"# address site bytes huge_page_size unused\n",
	dump_touch,
};

const struct nmt_dump_format nmt_dump_peaks = {
	NMT_SECTION_SITES,
	"# site committed malloc resident touched, each at the process's peak\n",
	dump_peak,
};

void nmt_dump_staging(struct seq_file *file, struct nmt_space *space)
{
	static const char *const ops[] = {
		"none",	  "map",     "overlay", "release", "tag",
		"rename", "discard", "exec",	"fork",	   "inherit",
	};
	struct nmt_record *copy = kvmalloc_array(SHOWN_RECORDS, sizeof(*copy), GFP_KERNEL);
	const struct nmt_record *record;
	unsigned int shown = 0, staged, i;

	nmt_ledger_lock(&space->ledger);
	staged = space->ledger.staging.count;
	for (record = space->ledger.staging.first; copy && record && shown < SHOWN_RECORDS;
	     record = record->next)
		copy[shown++] = *record;
	nmt_ledger_unlock(&space->ledger);
	seq_printf(file, "# %u of %u staged: sequence op range prot tid time\n", shown, staged);
	for (i = 0; i < shown; i++) {
		seq_printf(file, "%llu %s ", copy[i].sequence, ops[copy[i].op]);
		dump_range(file, copy[i].start, copy[i].end, copy[i].prot);
		seq_printf(file, " %d %llu\n", nmt_visible_tid(copy[i].tid), copy[i].time);
	}
	kvfree(copy);
}

void nmt_dump_stats(struct seq_file *file)
{
	struct nmt_stats stats = {};

	nmt_describe_module(&stats);
	seq_printf(file, "%-18s %s\n", "version", stats.version);
	DUMP_FIELD(file, &stats, abi_version);
	dump_figure(file, "hooks_armed", nmt_hooks_armed());
	DUMP_FIELD(file, &stats, live_processes);
	DUMP_FIELD(file, &stats, kept_processes);
	DUMP_FIELD(file, &stats, objects);
	DUMP_FIELD(file, &stats, tracker_bytes);
	DUMP_FIELD(file, &stats, table_bytes);
	DUMP_FIELD(file, &stats, allocations);
	DUMP_FIELD(file, &stats, events);
	DUMP_FIELD(file, &stats, backlog);
	DUMP_FIELD(file, &stats, lost_events);
	DUMP_FIELD(file, &stats, repaired_bytes);
	DUMP_FIELD(file, &stats, missed_children);
	DUMP_FIELD(file, &stats, evicted_processes);
	dump_figure(file, "missing_features", nmt_missing_features());
}
