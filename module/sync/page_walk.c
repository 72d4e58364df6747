// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's walker is not exported, and nor are the page table locks. Three things keep a table
 * from being freed while it is read here:
 *
 * - The mmap lock keeps out munmap and exit, and on older kernels khugepaged.
 * - On newer ones khugepaged and MADV_DONTNEED free empty tables only after an RCU grace period.
 * - A table that hugetlb shares between processes is unshared only under the file's i_mmap_rwsem.
 *
 * Entries may still change, so each is read once, and a page is only asked for flags and counts.
 */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/page-flags.h>

#include "arch/pgtable.h"
#include "base/rwsem.h"
#include "page_walk.h"

#define ENTRIES_PER_WORK 16

static struct folio *folio_at(unsigned long pfn)
{
	return pfn_valid(pfn) ? page_folio(pfn_to_page(pfn)) : NULL;
}

/* MADV_FREE leaves a page anonymous, clean and not backed by swap. */
static bool page_is_lazily_freed(const struct vm_area_struct *vma, unsigned long pfn)
{
	struct folio *folio = vma->vm_ops ? NULL : folio_at(pfn);

	return folio && folio_test_anon(folio) && !folio_test_swapbacked(folio) &&
	       !folio_test_dirty(folio);
}

/* A writable page of a private mapping has no other mapping, which spares most pages this look. */
static bool page_may_be_shared(const struct nmt_page_walk *walk, const struct vm_area_struct *vma,
			       bool writable)
{
	return walk->counts_sharing && (!writable || vma->vm_flags & VM_SHARED);
}

static void count_sharing(struct nmt_page_walk *walk, unsigned long pfn, unsigned long pages)
{
	if (!pfn_valid(pfn))
		return;
	walk->work += pages / 4;
	for (; pages--; pfn++) {
		const int mappings = nmt_page_mapcount(pfn_to_page(pfn));

		if (mappings > 1) {
			walk->shared += PAGE_SIZE;
			walk->shared_pss += (PAGE_SIZE << NMT_PSS_SHIFT) / mappings;
		}
	}
}

/* Migration and device entries stand for a page, and poison and markers for nothing. */
static void count_absent_pte(struct nmt_page_walk *walk, pte_t pte)
{
	const unsigned int type = nmt_arch_swap_type(pte);
	const unsigned int first_page_type = MAX_SWAPFILES + SWP_HWPOISON_NUM;

	if (type < MAX_SWAPFILES)
		walk->swapped += PAGE_SIZE;
	else if (type - first_page_type < SWP_MIGRATION_NUM + SWP_DEVICE_NUM)
		walk->resident += PAGE_SIZE;
}

static void count_ptes(struct nmt_page_walk *walk, const struct vm_area_struct *vma, pte_t *entry,
		       unsigned long count)
{
	u64 plain = U64_MAX; /* the flags of the last page that needed no closer look */
	unsigned long resident = 0;
	pte_t last = __pte(0);

	walk->work += count / ENTRIES_PER_WORK;
	for (; count--; entry++) {
		const pte_t pte = ptep_get(entry);

		if (likely(nmt_arch_pte_flags(pte) == plain)) {
			resident++;
			continue;
		}
		if (pte_none(pte))
			continue;
		if (!pte_present(pte)) {
			count_absent_pte(walk, pte);
		} else if (!pte_special(pte)) {
			resident++;
			last = pte;
			if (page_may_be_shared(walk, vma, pte_write(pte)))
				count_sharing(walk, pte_pfn(pte), 1);
			else if (pte_dirty(pte))
				plain = nmt_arch_pte_flags(pte);
			if (!pte_dirty(pte) && page_is_lazily_freed(vma, pte_pfn(pte)))
				walk->lazy_free += PAGE_SIZE;
		}
	}
	walk->resident += resident << PAGE_SHIFT;
	walk->pfn = pte_pfn(last);
}

static void count_hugetlb_ptes(struct nmt_page_walk *walk, pte_t *entry, unsigned long count)
{
	struct nmt_page_walk pages = {};

	walk->work += count / ENTRIES_PER_WORK;
	for (; count--; entry++) {
		const pte_t pte = READ_ONCE(*entry);

		if (pte_present(pte))
			pages.resident += PAGE_SIZE;
		else if (!pte_none(pte))
			count_absent_pte(&pages, pte);
	}
	walk->huge += pages.resident;
}

static void count_huge_page(struct nmt_page_walk *walk, const struct vm_area_struct *vma,
			    unsigned long pfn, bool dirty, bool writable, u64 bytes)
{
	struct folio *folio = folio_at(pfn);

	if (vma->vm_flags & VM_HUGETLB) {
		walk->huge += bytes;
		return;
	}
	/* In anonymous memory, the only page that is not anonymous is the huge zero page. */
	if (!folio || (!vma->vm_ops && !folio_test_anon(folio)))
		return;
	walk->resident += bytes;
	walk->huge += bytes;
	walk->pfn = pfn;
	if (page_may_be_shared(walk, vma, writable))
		count_sharing(walk, pfn, bytes >> PAGE_SHIFT);
	if (!dirty && page_is_lazily_freed(vma, pfn))
		walk->lazy_free += bytes;
}

/* These two return where they have stopped. */
static u64 count_pmd(struct nmt_page_walk *walk, const struct vm_area_struct *vma, pmd_t pmd,
		     u64 end)
{
	const u64 address = walk->address;

	end = pmd_addr_end(address, end);
	if (pmd_none(pmd))
		return end;
	if (!pmd_present(pmd)) { /* a huge page that is being migrated */
		if (vma->vm_flags & VM_HUGETLB)
			walk->huge += end - address;
		else
			walk->resident += end - address;
	} else if (pmd_leaf(pmd)) {
		count_huge_page(walk, vma, pmd_pfn(pmd) + pte_index(address), pmd_dirty(pmd),
				pmd_write(pmd), end - address);
	} else if (NMT_HUGETLB_HAS_PTES && vma->vm_flags & VM_HUGETLB) {
		count_hugetlb_ptes(walk, pte_offset_kernel(&pmd, address),
				   (end - address) >> PAGE_SHIFT);
	} else {
		count_ptes(walk, vma, pte_offset_kernel(&pmd, address),
			   (end - address) >> PAGE_SHIFT);
	}
	return end;
}

static u64 count_from_pgd(struct nmt_page_walk *walk, struct vm_area_struct *vma, u64 end)
{
	const u64 address = walk->address;
	pgd_t *pgdp = pgd_offset(vma->vm_mm, address), pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;

	if (pgd_none(pgd))
		return pgd_addr_end(address, end);
	/* A level that is folded at run time is found from the entry's place, and not from a copy. */
	p4dp = p4d_offset_lockless(pgdp, pgd, address);
	p4d = READ_ONCE(*p4dp);
	if (!p4d_present(p4d))
		return p4d_addr_end(address, end);
	pudp = pud_offset_lockless(p4dp, p4d, address);
	pud = READ_ONCE(*pudp);
	end = pud_addr_end(address, end);
	if (!pud_present(pud))
		return end;
	if (pud_leaf(pud)) {
		count_huge_page(walk, vma, pud_pfn(pud) + ((address & ~PUD_MASK) >> PAGE_SHIFT),
				true, pud_write(pud), end - address);
		return end;
	}
	return count_pmd(walk, vma, READ_ONCE(*pmd_offset_lockless(pudp, pud, address)), end);
}

int nmt_page_walk(struct nmt_page_walk *walk, struct vm_area_struct *vma, u64 end)
{
	const vm_flags_t shared_hugetlb = VM_HUGETLB | VM_MAYSHARE;
	struct rw_semaphore *sharing = NULL;

	walk->work++;
	if (vma->vm_flags & VM_PFNMAP) {
		walk->address = end;
		return 0;
	}
	if ((vma->vm_flags & shared_hugetlb) == shared_hugetlb) {
		const int error = nmt_down_read_timeout(&vma->vm_file->f_mapping->i_mmap_rwsem);

		if (error)
			return error;
		sharing = &vma->vm_file->f_mapping->i_mmap_rwsem;
	}
	rcu_read_lock();
	walk->address = count_from_pgd(walk, vma, end);
	rcu_read_unlock();
	if (sharing)
		up_read(sharing);
	return 0;
}
