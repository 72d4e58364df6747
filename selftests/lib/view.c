// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "view.h"

static int read_section(const struct view *view, __u32 section, void *where, __u32 stride)
{
	const __u32 count = view->head.counts[section];
	void **elements = where;

	*elements = realloc(*elements, (size_t)count * stride + 1);
	INSIST(*elements);
	for (__u32 done = 0; done < count;) {
		struct nmt_read read = {
			.section = section,
			.first = done,
			.array = { ADDRESS(*elements) + (__u64)done * stride, count - done,
				   stride },
		};
		int error = ASK(READ, &read);

		if (error)
			return error;
		INSIST(read.array.count);
		done += read.array.count;
	}
	return 0;
}

#define READ_SECTION(view, section, field) \
	read_section(view, NMT_SECTION_##section, &(view)->field, sizeof(*(view)->field))

int view_take(struct view *view, __u64 id)
{
	int error;

	view->head = (struct nmt_snapshot){ .id = id };
	error = ASK(SNAPSHOT, &view->head);
	error = error ?: READ_SECTION(view, PROCESS, process);
	error = error ?: READ_SECTION(view, REGIONS, regions);
	error = error ?: READ_SECTION(view, SITES, sites);
	error = error ?: READ_SECTION(view, FRAMES, frames);
	error = error ?: READ_SECTION(view, THREADS, threads);
	error = error ?: READ_SECTION(view, TAGS, tags);
	error = error ?: READ_SECTION(view, TOUCHES, touches);
	return error ?: READ_SECTION(view, STRINGS, strings);
}

const struct nmt_region_info *view_find(const struct view *view, __u64 address)
{
	for (__u32 i = 0; i < VIEW_COUNT(view, REGIONS); i++)
		if (view->regions[i].start <= address && address < view->regions[i].end)
			return &view->regions[i];
	return NULL;
}

const struct nmt_region_info *view_region(const struct view *view, __u64 address)
{
	const struct nmt_region_info *region = view_find(view, address);

	if (!region)
		give_up("no region holds %#llx", address);
	return region;
}

static const struct nmt_site_info *find_site(const struct view *view, __u32 id)
{
	if (id - 1 < VIEW_COUNT(view, SITES) && view->sites[id - 1].id == id)
		return &view->sites[id - 1];
	for (__u32 i = 0; i < VIEW_COUNT(view, SITES); i++)
		if (view->sites[i].id == id)
			return &view->sites[i];
	return NULL;
}

const struct nmt_site_info *view_site(const struct view *view, __u32 id)
{
	const struct nmt_site_info *site = find_site(view, id);

	if (!site)
		give_up("there is no site %u", id);
	return site;
}

const struct nmt_thread_info *view_thread(const struct view *view, pid_t tid)
{
	for (__u32 i = 0; i < VIEW_COUNT(view, THREADS); i++)
		if (view->threads[i].tid == tid)
			return &view->threads[i];
	return NULL;
}

const char *view_string(const struct view *view, __u32 offset)
{
	return offset ? view->strings + offset : "";
}

__u64 view_committed_by(const struct view *view, __u32 site)
{
	__u64 bytes = 0;

	for (__u32 i = 0; i < VIEW_COUNT(view, REGIONS); i++)
		if (view->regions[i].commit_site == site)
			bytes += view->regions[i].end - view->regions[i].start;
	return bytes;
}

const char *view_tag(const struct view *view, __u64 address)
{
	const __u16 tag = view_region(view, address)->tag;

	return tag ? view->tags[tag].name : "";
}

static const char *region_fault(const struct view *view, const struct nmt_region_info *region)
{
	const __u64 size = region->end - region->start;

	if (region->start >= region->end || (region->start | region->end) % PAGE)
		return "is not a range of pages";
	if (region > view->regions && region[-1].end > region->start)
		return "is out of order";
	if (region->sequence > view->process->sequence)
		return "is newer than the snapshot";
	if (!find_site(view, region->reserve_site))
		return "has no reserving site";
	if (region->prot & NMT_PROT_ACCESS && !find_site(view, region->commit_site))
		return "has no committing site";
	if (!(region->prot & NMT_PROT_ACCESS) && region->commit_site)
		return "is inaccessible, yet has a committing site";
	if (region->uncommit_site && region->prot & NMT_PROT_ACCESS)
		return "is accessible, yet has an uncommitting site";
	if (region->uncommit_site && !find_site(view, region->uncommit_site))
		return "has an uncommitting site that is not listed";
	if (region->start >= NMT_FOLDED_START && !(view->process->degraded & NMT_DEGRADED_FOLDED))
		return "is folded, which the process does not say";
	if (region->start >= NMT_FOLDED_START && (!region->folded || region->folded > size / PAGE))
		return "stands for an impossible number of regions";
	if (region->path && region->path >= VIEW_COUNT(view, STRINGS))
		return "has a path outside the strings";
	if (region->tag && region->tag >= VIEW_COUNT(view, TAGS))
		return "has an unknown tag";
	if (view->head.flags & NMT_SNAPSHOT_RESIDENT && region->resident + region->swapped > size)
		return "holds more pages than fit";
	return NULL;
}

/* Where the ledger could not be trusted, the peak of committed may be the kernel's figure. */
static const char *peaks_inconsistent(const struct view *view)
{
	const struct nmt_process *process = view->process;
	__u64 committed = 0, malloced = 0, resident = 0;

	for (__u32 i = 0; i < VIEW_COUNT(view, SITES); i++) {
		committed += view->sites[i].committed_at_peak;
		malloced += view->sites[i].malloc_at_peak;
		resident += view->sites[i].resident_at_peak;
	}
	if (committed > process->peak_committed ||
	    (committed < process->peak_committed && !process->degraded))
		return text("sites had %llu of a committed peak of %llu", committed,
			    process->peak_committed);
	if (process->peak_malloc != NMT_UNKNOWN && malloced != process->peak_malloc)
		return text("sites had %llu of a malloc peak of %llu", malloced,
			    process->peak_malloc);
	if (resident != view->head.counted_peak)
		return text("sites had %llu of a counted peak of %llu", resident,
			    view->head.counted_peak);
	return "";
}

static const char *touches_inconsistent(const struct view *view)
{
	for (__u32 i = 0; i < VIEW_COUNT(view, TOUCHES); i++) {
		const struct nmt_touch_info *touch = &view->touches[i];

		if (!find_site(view, touch->site) || (i && touch[-1].address >= touch->address))
			return text("the touch at %llx has no site, or is out of order",
				    touch->address);
	}
	return peaks_inconsistent(view);
}

static const char *sites_inconsistent(const struct view *view)
{
	__u64 malloced = 0;

	for (__u32 i = 0; i < VIEW_COUNT(view, SITES); i++) {
		const struct nmt_site_info *site = &view->sites[i];

		if (site->frames > NMT_MAX_MIXED_FRAMES ||
		    (site->frames && site->first_frame + site->frames > VIEW_COUNT(view, FRAMES)))
			return text("site %u has frames outside the section", site->id);
		malloced += site->malloc;
	}
	if (view->process->malloc != NMT_UNKNOWN && view->process->malloc != malloced)
		return text("sites hold %llu malloc bytes of %llu", malloced,
			    view->process->malloc);
	return touches_inconsistent(view);
}

const char *view_inconsistent(const struct view *view)
{
	const struct nmt_process *process = view->process;
	const bool may_be_stale = process->degraded & NMT_DEGRADED_UNREAD ||
				  (process->state != NMT_STATE_LIVE && process->lost_events);
	__u64 reserved = 0, committed = 0;

	for (__u32 i = 0; i < VIEW_COUNT(view, REGIONS); i++) {
		const struct nmt_region_info *region = &view->regions[i];
		const char *fault = region_fault(view, region);

		if (fault)
			return text("region %llx-%llx %s", region->start, region->end, fault);
		reserved += region->end - region->start;
		if (region->prot & NMT_PROT_ACCESS)
			committed += region->end - region->start;
	}
	if (!may_be_stale && (reserved != process->reserved || committed != process->committed))
		return text("regions add up to %llu reserved and %llu committed, not %llu and %llu",
			    reserved, committed, process->reserved, process->committed);
	/* The kernel has no counter for it, so the total can be unknown. The regions are not. */
	if (process->committed != NMT_UNKNOWN)
		committed = process->committed;
	if (process->peak_reserved < process->reserved || process->peak_committed < committed)
		return text("the peaks are %llu reserved and %llu committed, below %llu and %llu",
			    process->peak_reserved, process->peak_committed, process->reserved,
			    committed);
	return sites_inconsistent(view);
}

const char *view_unhealthy(const struct view *view, __u32 allowed)
{
	const struct nmt_process *process = view->process;

	if (process->lost_events || process->repaired_bytes || process->degraded & ~allowed)
		return text("lost_events %llu, repaired_bytes %llu, degraded %#x",
			    process->lost_events, process->repaired_bytes, process->degraded);
	return "";
}
