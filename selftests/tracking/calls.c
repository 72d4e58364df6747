// SPDX-License-Identifier: GPL-2.0-only
/* Each kind of call that changes an address space, checked against /proc. */
#include <sys/resource.h>
#include <sys/shm.h>

#include "suite.h"

#define MOVE_TO (MREMAP_MAYMOVE | MREMAP_FIXED)
#define FAR (SPARE + GIB)

#define ASSERT_CALL(target, ...)                           \
	do {                                               \
		ASSERT_LE(0, REMOTE(target, __VA_ARGS__)); \
		ASSERT_EXACT(target);                      \
	} while (0)

static int kind_at(const struct target *t, __u64 address)
{
	return view_region(&t->view, address)->kind;
}

static int sized_memfd(void)
{
	int fd = MUST(memfd_create("backing", 0));

	MUST(ftruncate(fd, MIB));
	return fd;
}

TEST_F(nmt, attach_imports_the_map_one_for_one)
{
	struct target *t = target_tracked(0);

	ASSERT_EXACT(t);
	EXPECT_EQ(t->view.head.mappings, VIEW_COUNT(&t->view, REGIONS));
	EXPECT_EQ(0, t->view.process->sequence);
	for (__u32 i = 0; i < VIEW_COUNT(&t->view, REGIONS); i++) {
		const struct nmt_region_info *region = &t->view.regions[i];

		EXPECT_TRUE(region->reservation & NMT_RESERVATION_IMPORTED);
		EXPECT_EQ(0, region->sequence);
		EXPECT_EQ(NMT_SITE_BEFORE_ATTACH, view_site(&t->view, region->reserve_site)->kind);
		EXPECT_EQ(0, view_site(&t->view, region->reserve_site)->frames);
	}
}

TEST_F(nmt, mmap_and_munmap)
{
	struct target *t = target_tracked(0);

	ASSERT_CALL(t, mmap, SPARE, 64 * PAGE - 1, PROT_RW, MAP_PLAIN | MAP_POPULATE, -1);
	EXPECT_EQ(NMT_KIND_ANON, kind_at(t, SPARE));
	EXPECT_EQ(64 * PAGE, view_region(&t->view, SPARE)->resident);
	ASSERT_CALL(t, munmap, SPARE, PAGE);
	ASSERT_CALL(t, munmap, SPARE + 63 * PAGE, 1);
	ASSERT_CALL(t, munmap, SPARE + 8 * PAGE, 8 * PAGE);
	ASSERT_CALL(t, munmap, SPARE + 8 * PAGE, 8 * PAGE);
	ASSERT_CALL(t, mmap, SPARE + 4 * PAGE, 16 * PAGE, PROT_READ, MAP_PLAIN | MAP_FIXED, -1);
	ASSERT_CALL(t, mlock, SPARE + 30 * PAGE, 2 * PAGE);
	ASSERT_CALL(t, munmap, SPARE - MIB, 2 * MIB);
	EXPECT_EQ(NULL, view_find(&t->view, SPARE + 4 * PAGE));
}

TEST_F(nmt, kinds_of_backing)
{
	const int program = MUST(open("/proc/self/exe", O_RDONLY)), memfd = sized_memfd();
	const int zero = MUST(open("/dev/zero", O_RDWR));
	struct target *t = target_tracked(0);

	ASSERT_CALL(t, mmap, SPARE, 4 * PAGE, PROT_READ, MAP_PRIVATE, program, PAGE);
	EXPECT_EQ(NMT_KIND_FILE, kind_at(t, SPARE));
	ASSERT_CALL(t, munmap, SPARE + PAGE, PAGE);
	ASSERT_CALL(t, mmap, FAR, 8 * PAGE, PROT_RW, MAP_SHARED | MAP_POPULATE, memfd);
	EXPECT_EQ(NMT_KIND_SHMEM, kind_at(t, FAR));
	ASSERT_CALL(t, remap_file_pages, FAR + PAGE, PAGE, 0, 20, 0);
	ASSERT_CALL(t, mmap, FAR, PAGE, PROT_RW, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1);
	EXPECT_EQ(NMT_KIND_SHMEM, kind_at(t, FAR));
	ASSERT_CALL(t, mmap, FAR, PAGE, PROT_RW, MAP_PRIVATE | MAP_FIXED, zero);
	ASSERT_CALL(t, mmap, FAR, PAGE, PROT_RW, MAP_SHARED | MAP_FIXED, zero);
	EXPECT_EQ(NMT_KIND_SHMEM, kind_at(t, FAR));
}

TEST_F(nmt, aio_ring)
{
	struct target *t = target_tracked(0);
	__u64 *context = (__u64 *)t->box->data;

	ASSERT_CALL(t, io_setup, 128, ADDRESS(context));
	EXPECT_EQ(NMT_KIND_KERNEL, kind_at(t, *context));
	ASSERT_CALL(t, io_destroy, *context);
}

TEST_F(nmt, failed_mmaps)
{
	const int unmappable = MUST(open("/proc/version", O_RDONLY));
	const int fixed = MAP_PRIVATE | MAP_FIXED;
	struct target *t = target_tracked(0);

	target_map(t, SPARE, 8 * MIB, PROT_RW);
	/* Refused before anything is touched. */
	EXPECT_EQ(-EEXIST, REMOTE(t, mmap, SPARE, PAGE, 0, MAP_PLAIN | MAP_FIXED_NOREPLACE, -1));
	EXPECT_EQ(-EBADF, REMOTE(t, mmap, SPARE, PAGE, PROT_READ, fixed, 999));
	ASSERT_EXACT(t);
	/* Refused after the old mapping has gone, and over nothing. */
	EXPECT_GT(0, REMOTE(t, mmap, SPARE + PAGE, PAGE, PROT_READ, fixed, unmappable));
	ASSERT_EXACT(t);
	EXPECT_GT(0, REMOTE(t, mmap, FAR, PAGE, PROT_READ, fixed, unmappable));
	ASSERT_EXACT(t);
	EXPECT_EQ(-ENOMEM, REMOTE(t, mmap, SPARE + HUGE_PAGE, HUGE_PAGE, PROT_RW,
				  fixed | MAP_ANONYMOUS | MAP_HUGETLB, -1));
	ASSERT_EXACT(t);
	/* Refused by the commit limit. */
	EXPECT_EQ(-ENOMEM, REMOTE(t, mmap, SPARE, 1024 * GIB, PROT_RW, MAP_PLAIN | MAP_FIXED, -1));
	ASSERT_EXACT(t);
}

TEST_F(nmt, mprotect_splits_and_merges)
{
	struct target *t = target_tracked(0);

	target_map(t, SPARE, 64 * PAGE, PROT_NONE);
	for (int prot = 0; prot < 8; prot++)
		ASSERT_CALL(t, mprotect, SPARE + 4 * prot * PAGE, 6 * PAGE, prot);
	target_touch(t, SPARE + 12 * PAGE, PAGE);
	ASSERT_CALL(t, mprotect, SPARE, 64 * PAGE, PROT_NONE);
	ASSERT_CALL(t, mprotect, SPARE, 64 * PAGE, PROT_RW);
}

TEST_F(nmt, mprotect_fails_part_way)
{
	const int read_only = MUST(open("/proc/self/exe", O_RDONLY));
	struct target *t = target_tracked(0);

	target_map(t, SPARE, 12 * PAGE, PROT_NONE);
	target_unmap(t, SPARE + 4 * PAGE, 4 * PAGE);
	EXPECT_EQ(-ENOMEM, REMOTE(t, mprotect, SPARE, 12 * PAGE, PROT_READ));
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_PROT_READ, view_region(&t->view, SPARE)->prot);
	EXPECT_EQ(0, view_region(&t->view, SPARE + 8 * PAGE)->prot);

	MUST(REMOTE(t, mmap, SPARE + 4 * PAGE, 4 * PAGE, 0, MAP_SHARED | MAP_FIXED, read_only));
	EXPECT_EQ(-EACCES, REMOTE(t, mprotect, SPARE, 12 * PAGE, PROT_RW));
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_PROT_READ | NMT_PROT_WRITE, view_region(&t->view, SPARE)->prot);
}

TEST_F(nmt, mremap_in_place)
{
	struct target *t = target_tracked(0);

	target_map(t, SPARE, 8 * PAGE, PROT_RW);
	ASSERT_CALL(t, mremap, SPARE, 8 * PAGE, 16 * PAGE, 0);
	ASSERT_CALL(t, mremap, SPARE + 12 * PAGE, 4 * PAGE, 8 * PAGE - 1, 0);
	ASSERT_CALL(t, mremap, SPARE, 20 * PAGE, 4 * PAGE, 0);
	ASSERT_CALL(t, mremap, SPARE, 4 * PAGE, 4 * PAGE, 0);
	/* Growth that fails, and growth that closes a gap. */
	target_map(t, SPARE + 8 * PAGE, 4 * PAGE, PROT_RW);
	EXPECT_EQ(-ENOMEM, REMOTE(t, mremap, SPARE, 4 * PAGE, 9 * PAGE, 0));
	ASSERT_EXACT(t);
	ASSERT_CALL(t, mremap, SPARE, 4 * PAGE, 8 * PAGE, 0);
}

TEST_F(nmt, mremap_moves)
{
	struct target *t = target_tracked(0);

	target_map(t, SPARE, 64 * PAGE, PROT_RW);
	target_touch(t, SPARE, 64 * PAGE);
	ASSERT_CALL(t, mremap, SPARE, 4 * PAGE, MIB, MREMAP_MAYMOVE);
	ASSERT_CALL(t, mremap, SPARE + 8 * PAGE, 4 * PAGE, 4 * PAGE, MOVE_TO, FAR);
	ASSERT_CALL(t, mremap, SPARE + 12 * PAGE, 4 * PAGE, 8 * PAGE, MOVE_TO, FAR + 4 * PAGE);
	ASSERT_CALL(t, mremap, SPARE + 20 * PAGE, 8 * PAGE, 2 * PAGE, MOVE_TO, FAR + PAGE);
	ASSERT_CALL(t, mremap, FAR, PAGE, PAGE, MOVE_TO, SPARE + 8 * PAGE);
	ASSERT_CALL(t, mremap, SPARE + 32 * PAGE, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP);
	ASSERT_CALL(t, mremap, SPARE + 40 * PAGE, PAGE, PAGE, MOVE_TO | MREMAP_DONTUNMAP, FAR);
	/* Older kernels clear the destination before they find that there is no source. */
	EXPECT_EQ(-EFAULT, REMOTE(t, mremap, SPARE - MIB, PAGE, PAGE, MOVE_TO, FAR));
	ASSERT_EXACT(t);
}

TEST_F(nmt, mremap_of_files)
{
	const int memfd = sized_memfd();
	struct target *t = target_tracked(0);

	MUST(REMOTE(t, mmap, SPARE, 8 * PAGE, PROT_RW, MAP_SHARED, memfd, 2 * PAGE));
	ASSERT_CALL(t, mremap, SPARE, 8 * PAGE, 12 * PAGE, 0);
	ASSERT_CALL(t, mremap, SPARE + 4 * PAGE, 2 * PAGE, 6 * PAGE, MOVE_TO, FAR);
	/* A size of 0 duplicates a shared mapping. */
	ASSERT_CALL(t, mremap, SPARE + PAGE, 0, 3 * PAGE, MREMAP_MAYMOVE);
	ASSERT_CALL(t, mremap, FAR, 0, 2 * PAGE, MOVE_TO, SPARE + 4 * PAGE);
}

/* Newer kernels move them all, and older ones refuse. */
TEST_F(nmt, mremap_across_mappings)
{
	struct target *t = target_tracked(0);

	target_map(t, SPARE, 12 * PAGE, PROT_RW);
	target_protect(t, SPARE + 2 * PAGE, 2 * PAGE, PROT_NONE);
	target_unmap(t, SPARE + 6 * PAGE, 2 * PAGE);
	target_map(t, FAR, 16 * PAGE, PROT_READ);
	REMOTE(t, mremap, SPARE, 12 * PAGE, 12 * PAGE, MOVE_TO, FAR + PAGE);
	ASSERT_EXACT(t);
}

TEST_F(nmt, brk)
{
	struct target *t = target_tracked(0);
	const __u64 base = REMOTE(t, brk, 0);

	ASSERT_CALL(t, brk, base + MIB + 1);
	EXPECT_EQ(NMT_KIND_BRK, kind_at(t, base + MIB));
	ASSERT_CALL(t, brk, base + MIB + 2);
	ASSERT_CALL(t, brk, base + PAGE);
	EXPECT_EQ(NULL, view_find(&t->view, base + MIB));
	target_map(t, (base + 2 * MIB) & -PAGE, PAGE, PROT_READ);
	EXPECT_EQ(base + PAGE, REMOTE(t, brk, base + 4 * MIB));
	ASSERT_EXACT(t);
}

TEST_F(nmt, system_v_segments)
{
	const int segment = MUST(shmget(IPC_PRIVATE, 16 * PAGE, 0600));
	struct target *t = target_tracked(0);

	MUST(REMOTE(t, shmat, segment, FAR, SHM_RDONLY));
	MUST(shmctl(segment, IPC_RMID, NULL));
	target_map(t, SPARE, 32 * PAGE, PROT_RW);
	ASSERT_CALL(t, shmat, segment, SPARE + PAGE, SHM_REMAP);
	EXPECT_EQ(NMT_KIND_SHMEM, kind_at(t, SPARE + PAGE));
	target_touch(t, SPARE, 8 * PAGE);
	ASSERT_CALL(t, mprotect, SPARE + 4 * PAGE, PAGE, PROT_NONE);
	ASSERT_CALL(t, munmap, SPARE + 8 * PAGE, PAGE);
	ASSERT_CALL(t, shmdt, SPARE + PAGE);
	ASSERT_CALL(t, shmdt, FAR);
}

static __s64 poke(struct mailbox *box)
{
	__atomic_store_n((char *)box->args[0], 1, __ATOMIC_RELAXED);
	return 0;
}

TEST_F(nmt, stack_growth)
{
	struct target *t = target_tracked(0);
	const __u64 deep = ADDRESS(&t) - MIB;

	ASSERT_EXACT(t);
	ASSERT_EQ(NULL, view_find(&t->view, deep));
	RUN(t, poke, deep);
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_KIND_STACK, kind_at(t, deep));
	EXPECT_EQ(t->pid, view_region(&t->view, deep)->tid);

	ASSERT_CALL(t, mmap, SPARE, PAGE, PROT_RW, MAP_PLAIN | MAP_FIXED | MAP_GROWSDOWN, -1);
	RUN(t, poke, SPARE - 3 * PAGE);
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_KIND_STACK, kind_at(t, SPARE - 3 * PAGE));
	ASSERT_CALL(t, mprotect, SPARE, PAGE, PROT_READ | PROT_GROWSDOWN);
}

TEST_F(nmt, stack_growth_by_another_process)
{
	struct target *t = target_tracked(0);
	const int memory = MUST(open(text("/proc/%d/mem", t->pid), O_RDONLY));
	const __u64 deep = ADDRESS(&t) - MIB;
	const __u64 own_id = attach(getpid(), 0);
	const __u64 own_size = process_by_id(own_id).reserved;
	char byte;

	ASSERT_EQ(1, pread(memory, &byte, 1, deep));
	EXPECT_EQ(own_size, process_by_id(own_id).reserved);
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_SITE_UNKNOWN,
		  view_site(&t->view, view_region(&t->view, deep)->reserve_site)->kind);
}

TEST_F(nmt, discards_change_only_resident_bytes)
{
	struct target *t = target_tracked(0);
	__u64 committed;

	target_map(t, SPARE, 64 * PAGE, PROT_RW);
	target_touch(t, SPARE, 64 * PAGE);
	ASSERT_EXACT(t);
	committed = t->view.process->committed;
	ASSERT_CALL(t, madvise, SPARE, 16 * PAGE, MADV_DONTNEED);
	EXPECT_EQ(48 * PAGE, view_region(&t->view, SPARE)->resident);
	ASSERT_CALL(t, madvise, SPARE + 16 * PAGE, 48 * PAGE, MADV_FREE);
	EXPECT_EQ(-ENOMEM, REMOTE(t, madvise, SPARE, GIB, MADV_DONTNEED));
	EXPECT_EQ(-EINVAL, REMOTE(t, madvise, SPARE + 1, -PAGE, MADV_DONTNEED));
	ASSERT_EXACT(t);
	EXPECT_EQ(committed, t->view.process->committed);
}

TEST_F(nmt, limits_of_the_process_are_reported)
{
	const struct rlimit limit = { GIB, GIB };
	struct target *t = target_tracked(0);
	char program[256] = {};

	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_UNKNOWN, t->view.head.rlimit_as);
	MUST(prlimit(t->pid, RLIMIT_AS, &limit, NULL));
	cgroup_enter(t->pid);
	EXPECT_EQ(-ENOMEM, REMOTE(t, mmap, 0, GIB, PROT_NONE, MAP_PLAIN, -1));
	ASSERT_EXACT(t);
	EXPECT_EQ(GIB, t->view.head.rlimit_as);
	EXPECT_STREQ(CGROUP_NAME, view_string(&t->view, t->view.head.cgroup));
	MUST(readlink("/proc/self/exe", program, sizeof(program) - 1));
	EXPECT_STREQ(program, view_string(&t->view, t->view.head.exe));
}

/* The numbers of i386 and of 32-bit Arm. */
#define SYS_brk32 45
#define SYS_munmap32 91
#define SYS_mprotect32 125
#define SYS_mremap32 163
#define SYS_mmap32 192
#ifdef __aarch64__
#define SYS_madvise32 220
#else
#define SYS_madvise32 219
#endif

TEST_F(nmt, a_32_bit_task)
{
	const __u64 low = 0x30000000, high = 0xa0000000;
	struct target *t = target_tracked(0);

	target_exec(t, "puppet32");
	ASSERT_EXACT(t);
	ASSERT_CALL(t, mmap32, high, 16 * PAGE, PROT_RW, MAP_PLAIN | MAP_POPULATE, -1);
	ASSERT_CALL(t, mremap32, high, 16 * PAGE, 32 * PAGE, 0);
	ASSERT_CALL(t, mremap32, high, 4 * PAGE, 8 * PAGE, MOVE_TO, low);
	ASSERT_CALL(t, mremap32, low, 2 * PAGE, MIB, MREMAP_MAYMOVE);
	ASSERT_CALL(t, mprotect32, high + 8 * PAGE, PAGE, PROT_NONE);
	ASSERT_CALL(t, madvise32, high + 10 * PAGE, PAGE, MADV_DONTNEED);
	ASSERT_CALL(t, munmap32, high + 12 * PAGE, PAGE);
	ASSERT_CALL(t, brk32, REMOTE(t, brk32, 0) + MIB);

	MUST(TRY(DETACH, nmt_detach, .id = t->id));
	t->id = attach(t->pid, 0);
	ASSERT_EXACT(t);
}

/* An arm64 task has no way into the other table of system calls. */
#ifdef __x86_64__
static __s64 grow_through_int80(struct mailbox *box)
{
	const __u64 junk = 0xdeadULL << 32;
	long result = SYS_mremap32;

	asm volatile("int $0x80"
		     : "+a"(result)
		     : "b"(junk | box->args[0]), "c"(junk | PAGE), "d"(junk | 4 * PAGE), "S"(junk)
		     : "r8", "r9", "r10", "r11", "memory");
	return result;
}

TEST_F(nmt, a_32_bit_call_from_a_64_bit_task)
{
	struct target *t = target_tracked(0);
	const __u64 low = target_map(t, 0x30000000, PAGE, PROT_RW);

	ASSERT_EQ(low, RUN(t, grow_through_int80, low));
	ASSERT_EXACT(t);
}
#endif
