/* SPDX-License-Identifier: GPL-2.0-only */
/* Pages and folios: their flags, their counts, and reaching their bytes. */
#ifndef NMT_COMPAT_PAGES_H
#define NMT_COMPAT_PAGES_H

#include <linux/mm.h>

#ifndef page_folio
/* A folio is a page that is not the tail of a compound one. */
struct folio {
	struct page page;
};

#define page_folio(any_page) ((struct folio *)compound_head(any_page))
#define folio_page(folio, n) nth_page(&(folio)->page, n)
#define folio_test_anon(folio) PageAnon(&(folio)->page)
#define folio_test_dirty(folio) PageDirty(&(folio)->page)
#define folio_test_large(folio) PageHead(&(folio)->page)
#define folio_test_locked(folio) PageLocked(&(folio)->page)
#define folio_test_swapbacked(folio) PageSwapBacked(&(folio)->page)
#define folio_nr_pages(folio) compound_nr(&(folio)->page)
#define folio_shift(folio) page_shift(&(folio)->page)
#define folio_size(folio) page_size(&(folio)->page)
#define folio_try_get(folio) get_page_unless_zero(&(folio)->page)
#define folio_put(folio) put_page(&(folio)->page)
#endif

/* How many page table entries map @page, as smaps counts them. The page may be changing. */
static inline int nmt_page_mapcount(struct page *page)
{
#ifdef NMT_HAVE_PAGE_MAPCOUNT
	return page_mapcount(page);
#else
	const struct folio *folio = page_folio(page);

	if (!folio_test_large(folio))
		return atomic_read(&page->_mapcount) + 1;
	if (IS_ENABLED(CONFIG_NO_PAGE_MAPCOUNT))
		return DIV_ROUND_CLOSEST(folio_mapcount(folio), (int)folio_nr_pages(folio) ?: 1) +
		       atomic_read(&folio->_entire_mapcount) + 1;
	return atomic_read(&page->_mapcount) + 1 + atomic_read(&folio->_entire_mapcount) + 1;
#endif
}

#ifdef NMT_HAVE_PERCPU_RSS
#define nmt_mm_counter(mm, member) percpu_counter_sum_positive(&(mm)->rss_stat[member])
#else
#define nmt_mm_counter(mm, member) get_mm_counter(mm, member)
#endif

/* Where the kernel cannot be told not to fault a page in, any page counts as one that is absent. */
#ifndef NMT_HAVE_FOLL_NOFAULT
#define FOLL_NOFAULT BIT(31)
#endif

static inline long nmt_pin_remote_page(struct mm_struct *mm, unsigned long address,
				       unsigned int flags, struct page **page)
{
	if (!__is_defined(NMT_HAVE_FOLL_NOFAULT) && flags & FOLL_NOFAULT)
		return -EFAULT;
#ifdef NMT_HAVE_PIN_WITH_VMAS
	return pin_user_pages_remote(mm, address, 1, flags, page, NULL, NULL);
#else
	return pin_user_pages_remote(mm, address, 1, flags, page, NULL);
#endif
}

#ifndef NMT_HAVE_KMAP_LOCAL_PAGE
/* A 64-bit kernel has every page mapped. */
static inline void *kmap_local_page(struct page *page)
{
	return page_address(page);
}

static inline void kunmap_local(const void *address)
{
}
#endif

#ifndef NMT_HAVE_MEMZERO_PAGE
#include <linux/highmem.h>

static inline void memzero_page(struct page *page, size_t offset, size_t length)
{
	zero_user(page, offset, length);
}
#endif

#endif /* NMT_COMPAT_PAGES_H */
