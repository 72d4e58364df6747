// SPDX-License-Identifier: GPL-2.0
/* Each access checks the mapping, and pins its page, under one hold of the mmap lock. */
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/wait.h>

#include "arch/shared_word.h"
#include "base/rwsem.h"
#include "remote.h"
#include "vma.h"

#define FOR_WRITING (FOLL_WRITE | FOLL_FORCE)

static DEFINE_SPINLOCK(remote_locks_lock); /* guards remote_locks */
static LIST_HEAD(remote_locks);
static DECLARE_WAIT_QUEUE_HEAD(remote_unlocked);

static bool remote_trylock(struct nmt_remote_lock *lock)
{
	const struct nmt_remote_lock *held;
	bool is_free = true;

	spin_lock(&remote_locks_lock);
	list_for_each_entry(held, &remote_locks, link)
		is_free &= held->mm != lock->mm;
	if (is_free)
		list_add(&lock->link, &remote_locks);
	spin_unlock(&remote_locks_lock);
	return is_free;
}

int nmt_remote_lock(struct nmt_remote_lock *lock, const struct mm_struct *mm)
{
	long left;

	lock->mm = mm;
	left = wait_event_killable_timeout(remote_unlocked, remote_trylock(lock), NMT_PATIENCE);
	return left > 0 ? 0 : (left ?: -ETIMEDOUT);
}

void nmt_remote_unlock(struct nmt_remote_lock *lock)
{
	spin_lock(&remote_locks_lock);
	list_del(&lock->link);
	spin_unlock(&remote_locks_lock);
	wake_up_all(&remote_unlocked);
}

static struct page *page_pin(struct mm_struct *mm, u64 address, unsigned int flags,
			     unsigned int how)
{
	const struct vm_area_struct *vma = vma_lookup(mm, address);
	struct page *page;
	long pinned;

	if (!vma || !vma->vm_file || nmt_vma_backing(vma) != NMT_KIND_FILE ||
	    vma->vm_flags & VM_MAYSHARE || (vma->vm_flags & VM_EXEC && !(how & NMT_REMOTE_CODE)))
		return ERR_PTR(-EFAULT);
	/*
	 * The process itself may be the server, and never answer. A swap's write follows a read that
	 * found the page in memory, so its fault only copies that page.
	 */
	if (file_inode(vma->vm_file)->i_sb->s_magic == FUSE_SUPER_MAGIC &&
	    !(how & NMT_REMOTE_PATIENT && flags & FOLL_WRITE))
		flags |= FOLL_NOFAULT;
	/* The lock is not dropped meanwhile, so the VMA is still the one that was checked. */
	pinned = nmt_pin_remote_page(mm, address & PAGE_MASK, flags, &page);
	if (pinned != 1)
		return ERR_PTR(pinned == -ENOMEM || pinned == -EINTR ? pinned : -EFAULT);
	if (flags & FOLL_WRITE && WARN_ON_ONCE(!folio_test_anon(page_folio(page)))) {
		unpin_user_page(page);
		return ERR_PTR(-EFAULT);
	}
	return page;
}

/* Returns a pinned page with the mmap lock held, which keeps a fork from copying it; or an error. */
static struct page *page_lock(struct mm_struct *mm, u64 address, unsigned int flags,
			      unsigned int how)
{
	const int error = nmt_down_read_timeout(&mm->mmap_lock);
	struct page *page;

	if (error)
		return ERR_PTR(error);
	page = page_pin(mm, address, flags, how);
	if (IS_ERR(page))
		up_read(&mm->mmap_lock);
	return page;
}

static void page_unlock(struct mm_struct *mm, struct page *page, bool written)
{
	unpin_user_pages_dirty_lock(&page, 1, written);
	up_read(&mm->mmap_lock);
}

static int page_read(struct mm_struct *mm, u64 address, void *bytes, size_t length,
		     unsigned int how)
{
	struct page *page = page_lock(mm, address, 0, how);

	if (IS_ERR(page))
		return PTR_ERR(page);
	memcpy_from_page(bytes, page, offset_in_page(address), length);
	page_unlock(mm, page, false);
	return 0;
}

int nmt_remote_read(struct mm_struct *mm, u64 address, void *bytes, size_t length)
{
	return page_read(mm, address, bytes, length, NMT_REMOTE_CODE);
}

int nmt_remote_write(struct mm_struct *mm, u64 address, const void *bytes, size_t length)
{
	struct page *page = page_lock(mm, address, FOLL_WRITE, 0);

	if (IS_ERR(page))
		return PTR_ERR(page);
	if (bytes)
		memcpy_to_page(page, offset_in_page(address), bytes, length);
	else
		memzero_page(page, offset_in_page(address), length);
	page_unlock(mm, page, true);
	return 0;
}

/* The word is read first, so that its page is copied only if it must change. */
int nmt_remote_swap(struct mm_struct *mm, u64 address, u64 from, u64 to, unsigned int how)
{
	u64 found;
	int error = page_read(mm, address, &found, sizeof(found), how);

	if (!error && found == from) {
		struct page *page = page_lock(mm, address, FOR_WRITING, how);
		void *bytes;

		if (IS_ERR(page))
			return PTR_ERR(page);
		bytes = kmap_local_page(page);
		if (!nmt_shared_word_swap(bytes + offset_in_page(address), from, to, &found))
			error = -ETIMEDOUT;
		kunmap_local(bytes);
		page_unlock(mm, page, true);
	}
	return error ?: (found == from || found == to ? 0 : -EAGAIN);
}

struct page *nmt_remote_pin(struct mm_struct *mm, u64 address)
{
	struct page *page = page_lock(mm, address, FOLL_WRITE | FOLL_LONGTERM, 0);

	if (!IS_ERR(page))
		up_read(&mm->mmap_lock);
	return page;
}
