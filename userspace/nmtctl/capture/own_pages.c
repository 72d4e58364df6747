// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tracking malloc puts a few pages into the process. The module sees them being mapped like any
 * others, by whichever call of the program came first, but they are not the program's doing.
 */
#include <linux/nmt_sampler.h>
#include <sys/param.h>

#include "capture/capture.h"

#define TRACKER_SITE 0 /* the module's ids begin at 1 */

bool is_sampler(const char *path)
{
	return same_name(path, "/" NMT_SAMPLER_NAME " (deleted)") ||
	       same_name(path, "/" NMT_SAMPLER_NAME);
}

static bool is_own_page(const struct profile *p, const struct region *r)
{
	if (r->backing == BACKING_DEVICE)
		return same_name(r->path, NMT_SELF_DEVICE);
	if (r->backing == BACKING_FILE)
		return is_sampler(r->path);
	return r->backing == BACKING_KERNEL && p->process.malloc_via == VIA_PROBES &&
	       same_name(r->path, "[uprobes]");
}

static void take_from_peaks(struct site *site, uint64_t bytes)
{
	if (!site)
		return;
	site->usage.peak_reserved -= MIN(site->usage.peak_reserved, bytes);
	site->usage.peak_committed -= MIN(site->usage.peak_committed, bytes);
}

void claim_own_pages(struct profile *p)
{
	uint64_t bytes = 0;
	struct site *site;

	for (size_t i = 0; i < profile_nr_parts(p); i++) {
		struct region *r = profile_part(p, i);

		if (!is_own_page(p, r))
			continue;
		/* A process keeps its sampler after a detach, and then may get probes. */
		if (r->backing == BACKING_FILE && p->process.malloc_mode && !p->process.malloc_via)
			p->process.malloc_via = VIA_REDIRECT;
		take_from_peaks(profile_find_site(p, r->reserve_site), region_size(r));
		r->reserve_site = TRACKER_SITE;
		r->commit_site = r->prot ? TRACKER_SITE : NO_ID;
		r->tid = NO_ID;
		r->thread_name = NULL;
		r->tag = NULL;
		bytes += region_size(r);
	}
	if (!bytes)
		return;
	site = profile_add_site(p, TRACKER_SITE);
	site->kind = SITE_TRACKER;
	site->usage.peak_reserved = bytes;
	site->usage.peak_committed = bytes;
	profile_sort_sites(p);
}
