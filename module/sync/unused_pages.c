// SPDX-License-Identifier: GPL-2.0
/* A page is read only while a reference keeps it from being freed. Only one bit of it is told. */
#include <linux/highmem.h>

#include "base/slab.h"
#include "unused_pages.h"

#define JUDGED_PAGES 1024
#define WORK_PER_PAGE 16

void nmt_page_judge_init(struct nmt_page_judge *judge, u64 touches)
{
	/* An odd stride does not keep to one place in each huge page. */
	*judge = (struct nmt_page_judge){ .stride = touches / JUDGED_PAGES | 1 };
}

static bool page_has_data(struct nmt_page_judge *judge, struct page *page)
{
	const void *bytes;
	bool has_data;

	judge->work += WORK_PER_PAGE;
	if (PageHWPoison(page))
		return true;
	bytes = kmap_local_page(page);
	has_data = memchr_inv(bytes, 0, PAGE_SIZE);
	kunmap_local(bytes);
	return has_data;
}

static bool folio_has_data(struct nmt_page_judge *judge, struct folio *folio, u32 site)
{
	const long pages = folio_nr_pages(folio);
	bool has_data = false;
	long i;

	if (page_has_data(judge, folio_page(folio, 0)))
		return true;
	for (i = 0; i < judge->searched_count; i++)
		if (judge->searched[i].site == site)
			return judge->searched[i].has_data;
	if (judge->searched_count == NMT_SEARCHED_SITES)
		return false;
	for (i = pages - 1; i && !has_data; i--)
		has_data = page_has_data(judge, folio_page(folio, i));
	judge->searched[judge->searched_count].site = site;
	judge->searched[judge->searched_count++].has_data = has_data;
	return has_data;
}

static struct nmt_page_verdict page_examine(struct nmt_page_judge *judge, struct page *page,
					    u32 site)
{
	struct folio *folio = page_folio(page);
	struct nmt_page_verdict verdict = {};

	/* This reference may turn out to be the last, and freeing the folio takes locks. */
	if (!nmt_may_lock(0) || !folio_try_get(folio))
		return verdict;
	if (page_folio(page) == folio && folio_test_large(folio) && folio_test_anon(folio)) {
		verdict.huge_shift = folio_shift(folio);
		if (!page_has_data(judge, page) && folio_has_data(judge, folio, site))
			verdict.flags = NMT_TOUCH_UNUSED;
	}
	folio_put(folio);
	return verdict;
}

struct nmt_page_verdict nmt_page_judge(struct nmt_page_judge *judge, unsigned long pfn, u32 site)
{
	if (!(judge->asked++ % judge->stride))
		judge->last = page_examine(judge, pfn_to_page(pfn), site);
	return judge->last;
}
