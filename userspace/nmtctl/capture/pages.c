// SPDX-License-Identifier: GPL-2.0-only
/* What a snapshot says of pages beyond their counts: who touched them, and who had them at the peak. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "capture/capture.h"
#include "util/alloc.h"
#include "util/idmap.h"

#define THP "/sys/kernel/mm/transparent_hugepage/"
#define NR_SHIFTS 64

/* "PATH=VALUE" for a file that has one value, or marks the chosen one with brackets; or NULL. */
static char *read_setting(const char *path)
{
	FILE *file = fopen(path, "re");
	char line[128], *value = NULL;

	if (file && fgets(line, sizeof(line), file))
		value = strchr(line, '[') ? strchr(line, '[') + 1 : line;
	if (file)
		fclose(file);
	return value ? new_string("%s=%.*s", path, (int)strcspn(value, "]\n"), value) : NULL;
}

/* From Linux 6.8 each size has a setting of its own, which may defer to the general one. */
static char *read_huge_setting(unsigned int shift)
{
	char *path = new_string(THP "hugepages-%llukB/enabled", (1ULL << shift) / 1024);
	char *setting = read_setting(path);

	free(path);
	if (setting && !strstr(setting, "=inherit"))
		return setting;
	free(setting);
	return read_setting(THP "enabled");
}

/* Notes the setting that is behind most of the unused pages. */
static void add_huge_setting(struct profile *p, const struct nmt_image *snapshot)
{
	size_t counts[NR_SHIFTS] = {}; /* by size; khugepaged's are first */
	unsigned int most = 0;
	char *setting;

	for (size_t i = 0; i < snapshot->head->counts[NMT_SECTION_TOUCHES]; i++) {
		const struct nmt_touch_info *raw = &snapshot->touches[i];
		const struct site *site;
		unsigned int shift;

		if (!(raw->flags & NMT_TOUCH_UNUSED))
			continue;
		site = profile_find_site(p, raw->site);
		shift = site && site->kind == SITE_KHUGEPAGED ? 0 : raw->huge_shift % NR_SHIFTS;
		if (++counts[shift] > counts[most])
			most = shift;
	}
	if (!counts[most])
		return;
	setting = most ? read_huge_setting(most) : read_setting(THP "khugepaged/max_ptes_none");
	p->process.huge_setting = profile_intern(p, setting);
	free(setting);
}

void add_touches(struct profile *p, const struct nmt_image *snapshot)
{
	const uint64_t bytes = snapshot->head->touch_bytes;
	const struct region *r = NULL;
	struct idmap seen = {};

	if (!bytes)
		return;
	p->process.touch_interval = bytes;
	for (size_t i = 0; i < snapshot->head->counts[NMT_SECTION_TOUCHES]; i++) {
		const struct nmt_touch_info *raw = &snapshot->touches[i];
		size_t index;

		if (!r || raw->address >= r->end)
			r = profile_find_region(p, raw->address);
		/* The region was unmapped after the last look at the page, unless it was folded. */
		if (!r && !p->nr_folded)
			continue;
		index = idmap_index(&seen, ID_KEY(r ? r->start : UNKNOWN, raw->site));
		if (index == p->nr_touches)
			*profile_add_touch(p) =
				(struct touch){ .address = raw->address, .site = raw->site };
		p->touches[index].bytes += bytes;
		p->touches[index].unused += raw->flags & NMT_TOUCH_UNUSED ? bytes : 0;
	}
	idmap_clear(&seen);
	add_huge_setting(p, snapshot);
}

static void usage_add_at_peak(struct usage *sum, const struct nmt_site_info *raw)
{
	sum->at_peak.committed += raw->committed_at_peak;
	sum->at_peak.malloc += raw->malloc_at_peak;
	sum->at_peak.resident += raw->resident_at_peak;
	sum->at_peak.touched += raw->touched_at_peak;
}

/* A forked child reaches its first peak with its parent's regions, which have no time of their own. */
static uint64_t peak_time(const struct nmt_image *snapshot, uint64_t time)
{
	return wall_time(MAX(time, snapshot->process->started_at));
}

static void usage_forget_unknown_peaks(struct usage *usage, const struct nmt_image *snapshot)
{
	if (snapshot->process->malloc_source == NMT_MALLOC_OFF)
		usage->at_peak.malloc = UNKNOWN;
	if (!snapshot->head->counted_peak_at)
		usage->at_peak.resident = UNKNOWN;
	if (!snapshot->head->counted_peak_at || !snapshot->head->touch_bytes)
		usage->at_peak.touched = UNKNOWN;
}

void add_peaks(struct profile *p, const struct nmt_image *snapshot)
{
	const struct nmt_snapshot *head = snapshot->head;

	p->total.at_peak = (typeof(p->total.at_peak)){};
	for (size_t i = 0; i < p->nr_sites; i++)
		p->sites[i].usage.at_peak = p->total.at_peak;
	for (size_t i = 0; i < head->counts[NMT_SECTION_SITES]; i++) {
		const struct nmt_site_info *raw = &snapshot->sites[i];
		/* The shares of the idle sites that were left out must still add up. */
		struct site *site = profile_find_site(p, raw->id) ?:
					    profile_find_site(p, NMT_SITE_UNKNOWN);

		usage_add_at_peak(&p->total, raw);
		if (site)
			usage_add_at_peak(&site->usage, raw);
	}
	usage_forget_unknown_peaks(&p->total, snapshot);
	for (size_t i = 0; i < p->nr_sites; i++)
		usage_forget_unknown_peaks(&p->sites[i].usage, snapshot);
	p->peak_at.committed = peak_time(snapshot, head->peak_committed_at);
	if (head->peak_malloc_at)
		p->peak_at.malloc = peak_time(snapshot, head->peak_malloc_at);
	if (head->counted_peak_at)
		p->peak_at.resident = peak_time(snapshot, head->counted_peak_at);
}
