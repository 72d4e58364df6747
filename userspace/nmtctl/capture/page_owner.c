// SPDX-License-Identifier: GPL-2.0-only
/*
 * A page that is in memory is mapped to be read, which neither copies it nor moves its charge. The
 * page map then gives its frame, and /proc/kpagecgroup the frame's cgroup.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "capture/cgroupfs.h"
#include "capture/kernel_file.h"
#include "capture/page_owner.h"
#include "util/alloc.h"

#define MAX_CHECKS 16384
#define MAX_OWN_DESCRIPTORS 256 /* the store is opened before anything else */
#define PAGES_OF_LARGE_FILE 4
#define LARGE_FILE (4 << 20)
#define PAGEMAP_PRESENT (1ULL << 63)
#define PAGEMAP_FRAME ((1ULL << 55) - 1)

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void sort_numbers(uint64_t *numbers, size_t count)
{
	if (count)
		qsort(numbers, count, sizeof(*numbers), compare_numbers);
}

static bool has_number(const uint64_t *numbers, size_t count, uint64_t number)
{
	return count && bsearch(&number, numbers, count, sizeof(number), compare_numbers);
}

/* Opening a file breaks a lease on it, and the signal for that can end its holder. */
static void read_leases(struct page_owners *owners)
{
	FILE *locks = kernel_file_open("/proc/locks");
	char line[256];

	if (!locks)
		return;
	while (fgets(line, sizeof(line), locks))
		if (strstr(line, "LEASE") && strchr(line, ':'))
			*APPEND(owners->leased, owners->nr_leased) =
				strtoull(strrchr(line, ':') + 1, NULL, 10);
	fclose(locks);
	sort_numbers(owners->leased, owners->nr_leased);
}

/* Closing a file drops the process's locks on it, and the recorder's store depends on those. */
static void find_held_files(struct page_owners *owners)
{
	struct stat file;

	for (int fd = STDERR_FILENO + 1; fd < MAX_OWN_DESCRIPTORS; fd++)
		if (!fstat(fd, &file) && S_ISREG(file.st_mode))
			*APPEND(owners->held, owners->nr_held) = file;
}

static bool is_held(const struct page_owners *owners, const struct statx *file)
{
	for (size_t i = 0; i < owners->nr_held; i++)
		if (owners->held[i].st_ino == file->stx_ino &&
		    owners->held[i].st_dev == makedev(file->stx_dev_major, file->stx_dev_minor))
			return true;
	return false;
}

void page_owners_open(struct page_owners *owners, const char *path)
{
	struct cgroup_tree tree = cgroupfs_tree(path);

	*owners = (struct page_owners){
		.pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC),
		.kpagecgroup = open("/proc/kpagecgroup", O_RDONLY | O_CLOEXEC),
	};
	if (owners->pagemap >= 0 && owners->kpagecgroup >= 0 && !tree.is_cut)
		owners->checks_left = MAX_CHECKS;
	for (size_t i = 0; i < tree.count; i++)
		*APPEND(owners->cgroups, owners->nr_cgroups) = tree.all[i].inode;
	cgroup_tree_free(&tree);
	sort_numbers(owners->cgroups, owners->nr_cgroups);
	read_leases(owners);
	find_held_files(owners);
}

void page_owners_close(struct page_owners *owners)
{
	if (owners->pagemap >= 0)
		close(owners->pagemap);
	if (owners->kpagecgroup >= 0)
		close(owners->kpagecgroup);
	free(owners->cgroups);
	free(owners->leased);
	free(owners->held);
}

static uint64_t read_entry(int fd, uint64_t index)
{
	uint64_t entry;

	return pread(fd, &entry, sizeof(entry), (off_t)(index * sizeof(entry))) == sizeof(entry) ?
		       entry :
		       0;
}

/* The owner of the first page with data from @offset on. */
static enum page_owner owner_of_page(const struct page_owners *owners, int fd, off_t offset)
{
	const size_t size = getpagesize();
	off_t data = lseek(fd, offset, SEEK_DATA);
	const off_t start = data - data % (off_t)size;
	void *page = data < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, start);
	uint64_t entry = 0, cgroup = 0;
	unsigned char in_memory;

	if (page == MAP_FAILED)
		return OWNER_UNKNOWN;
	/* A plain read would raise SIGBUS if the file had been cut meanwhile. */
	if (!mincore(page, size, &in_memory) && in_memory & 1 &&
	    mmap(page, size, PROT_READ, MAP_PRIVATE | MAP_FIXED | MAP_POPULATE, fd, start) == page)
		entry = read_entry(owners->pagemap, (uintptr_t)page / size);
	if (entry & PAGEMAP_PRESENT && entry & PAGEMAP_FRAME)
		cgroup = read_entry(owners->kpagecgroup, entry & PAGEMAP_FRAME);
	munmap(page, size);
	if (!cgroup)
		return OWNER_UNKNOWN;
	return has_number(owners->cgroups, owners->nr_cgroups, cgroup) ? OWNER_THIS : OWNER_OTHER;
}

/* The name may have come to mean a device or a FIFO, so nothing is opened until it has been seen. */
static int open_same_file(int dir, const char *path, const struct statx *file)
{
	int handle = openat(dir, path, O_PATH | O_CLOEXEC | (strchr(path, '/') ? 0 : O_NOFOLLOW));
	struct statx now;
	char link[32];
	int fd = -1;

	if (handle < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	if (!statx(handle, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &now) &&
	    S_ISREG(now.stx_mode) && now.stx_ino == file->stx_ino &&
	    now.stx_dev_major == file->stx_dev_major && now.stx_dev_minor == file->stx_dev_minor)
		fd = open(link, O_RDONLY | O_NONBLOCK | O_NOATIME | O_CLOEXEC);
	close(handle);
	return fd;
}

enum page_owner page_owner_of(struct page_owners *owners, int dir, const char *path,
			      const struct statx *file)
{
	const int pages = file->stx_blocks * 512 >= LARGE_FILE ? PAGES_OF_LARGE_FILE : 2;
	bool seen[OWNER_OTHER + 1] = {};
	int fd;

	if (is_held(owners, file))
		return OWNER_OTHER;
	if (!owners->checks_left || has_number(owners->leased, owners->nr_leased, file->stx_ino))
		return OWNER_UNKNOWN;
	owners->checks_left--;
	fd = open_same_file(dir, path, file);
	if (fd < 0)
		return OWNER_UNKNOWN;
	/* The last page counts, since one service may append to the file of another. */
	for (int i = 0; i < pages; i++)
		seen[owner_of_page(owners, fd, (off_t)((file->stx_size - 1) / (pages - 1) * i))] =
			true;
	close(fd);
	if (seen[OWNER_THIS] == seen[OWNER_OTHER])
		return OWNER_UNKNOWN;
	return seen[OWNER_THIS] ? OWNER_THIS : OWNER_OTHER;
}
