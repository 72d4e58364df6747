// SPDX-License-Identifier: GPL-2.0-only
/*
 * A process that has been tracked for long can have 65,536 sites that hold nothing. Naming and saving
 * their millions of frames would cost far more than all the rest, and only their peaks are of any use.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "capture/capture.h"
#include "util/alloc.h"
#include "util/idmap.h"

#define MAX_IDLE_SITES 1024
#define RECENT_SITES 4096

static uint64_t peak_of(const struct nmt_site_info *site)
{
	return MAX(MAX(site->peak_reserved, site->touched_at_peak),
		   MAX(site->peak_committed, site->peak_malloc));
}

static int compare_peaks(const void *a, const void *b)
{
	const struct nmt_site_info *x = a, *y = b;

	return COMPARE(peak_of(y), peak_of(x)) ?: COMPARE(x->id, y->id);
}

/* Most regions name a site that an earlier one did, and @recent saves looking that up again. */
static void mark_used(struct idmap *used, uint32_t *recent, uint32_t id)
{
	if (recent[id % RECENT_SITES] != id) {
		recent[id % RECENT_SITES] = id;
		idmap_index(used, ID_KEY(id));
	}
}

/* Numbers the sites that regions and touches name, from 0 up. No site has the id 0. */
static void index_used_sites(struct idmap *used, const struct nmt_image *image)
{
	uint32_t recent[RECENT_SITES] = {};

	for (size_t i = 0; i < image->head->counts[NMT_SECTION_REGIONS]; i++) {
		const struct nmt_region_info *r = &image->regions[i];

		mark_used(used, recent, r->reserve_site);
		mark_used(used, recent, r->commit_site);
		mark_used(used, recent, r->uncommit_site);
	}
	for (size_t i = 0; i < image->head->counts[NMT_SECTION_TOUCHES]; i++)
		mark_used(used, recent, image->touches[i].site);
}

struct nmt_site_info *choose_sites(const struct nmt_image *image, uint32_t *count)
{
	size_t all = image->head->counts[NMT_SECTION_SITES], busy = 0, idle = 0, nr_used;
	struct nmt_site_info *sites = new_array(all, sizeof(*sites));
	struct idmap used = {};

	index_used_sites(&used, image);
	nr_used = used.count;
	for (size_t i = 0; i < all; i++) {
		const struct nmt_site_info *site = &image->sites[i];

		if (site->kind != NMT_SITE_STACK || site->malloc || site->blocks ||
		    idmap_index(&used, ID_KEY(site->id)) < nr_used)
			sites[busy++] = *site;
		else
			sites[all - ++idle] = *site;
	}
	qsort(sites + busy, idle, sizeof(*sites), compare_peaks);
	*count = busy + MIN(idle, MAX_IDLE_SITES);
	idmap_clear(&used);
	return sites;
}
