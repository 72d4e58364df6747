// SPDX-License-Identifier: GPL-2.0-only
/* The categories that analysis/ gives to made-up maps, each laid out as a real program's is. */
#include <sys/mman.h>

#include "cases.h"

#undef ARRAY_SIZE
#include "analysis/analysis.h"
#include "util/alloc.h"

#define KiB (1ULL << 10)
#define MiB (1ULL << 20)
#define GiB (1ULL << 30)
#define HIGH (0x7f00ULL << 32) /* where the kernel puts mappings */
#define RW (PROT_READ | PROT_WRITE)
#define RX (PROT_READ | PROT_EXEC)
#define LIBC "/usr/lib/libc.so.6"
#define OLD 1 /* the site of what was mapped before the attach */

static struct profile *p;
static uint64_t next_start; /* each region follows the last, unless a test moves this */

FIXTURE(map){};

FIXTURE_SETUP(map)
{
	p = profile_new();
	p->process.exe = profile_intern(p, "/bin/app");
	profile_add_site(p, OLD)->kind = SITE_BEFORE_ATTACH;
	next_start = HIGH;
}

FIXTURE_TEARDOWN(map)
{
	profile_free(p);
}

/* A site whose frames are these functions of @object, innermost first, called from main(). */
static uint32_t add_site(const char *object, const char *const *functions, size_t count)
{
	struct site *site = profile_add_site(p, p->nr_sites + 1);

	for (size_t i = 0; i <= count; i++) {
		struct frame *frame = site_add_frame(site);

		frame->object = i < count ? profile_intern(p, object) : p->process.exe;
		frame->function = profile_intern(p, i < count ? functions[i] : "main");
	}
	return site->id;
}

#define SITE(object, ...)                                 \
	add_site(object, (const char *[]){ __VA_ARGS__ }, \
		 ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })))

static size_t add(uint64_t size, int prot, uint32_t site, enum backing backing, const char *path)
{
	struct region *r = profile_add_region(p);

	r->start = next_start;
	r->end = next_start + size;
	r->prot = prot;
	r->backing = backing;
	r->path = profile_intern(p, path);
	r->reserve_site = site;
	r->commit_site = prot ? site : NO_ID;
	r->before_attach = site == OLD;
	r->reservation = p->nr_regions;
	next_start = r->end;
	return p->nr_regions - 1;
}

static size_t anon(uint64_t size, int prot, uint32_t site)
{
	return add(size, prot, site, BACKING_ANON, NULL);
}

static void see_thread(uint32_t tid, uint64_t address, bool ended, uint64_t sequence)
{
	*APPEND(p->sightings, p->nr_sightings) =
		(struct stack_sighting){ tid, ended, "worker", address, sequence };
}

#define EXPECT_CATEGORY(name, index) EXPECT_STREQ(name, p->regions[index].category)

TEST_F(map, an_image_goes_on_past_what_lies_in_its_holes)
{
	const char *loader = "/usr/lib/ld-linux-aarch64.so.1";
	size_t head, text, vdso, data, copy;

	head = add(4 * KiB, PROT_READ, OLD, BACKING_FILE, loader);
	p->regions[head].file_offset = 0;
	anon(8 * KiB, RW, OLD);
	text = add(156 * KiB, RX, OLD, BACKING_FILE, loader);
	p->regions[text].file_offset = 64 * KiB;
	next_start += 48 * KiB;
	vdso = add(8 * KiB, RX, OLD, BACKING_KERNEL, "[vdso]");
	data = add(16 * KiB, RW, OLD, BACKING_FILE, loader);
	p->regions[data].file_offset = 220 * KiB;
	next_start += MiB;
	anon(8 * KiB, PROT_READ, OLD);
	copy = add(16 * KiB, PROT_READ, OLD, BACKING_FILE, loader);
	p->regions[copy].file_offset = 224 * KiB;

	analyze_captured(p, NULL, 0);
	EXPECT_CATEGORY("Image", head);
	EXPECT_CATEGORY("Kernel", vdso);
	EXPECT_CATEGORY("Image", data);
	EXPECT_CATEGORY("Mapped File", copy);
}

TEST_F(map, backing_decides_when_nothing_else_does)
{
	static const struct {
		enum backing backing;
		int prot;
		const char *path, *category;
	} kinds[] = {
		{ BACKING_ANON, RW, NULL, "Anonymous" },
		{ BACKING_ANON, RX, NULL, "JIT Code" },
		{ BACKING_BRK, RW, NULL, "Heap" },
		{ BACKING_STACK, RW, NULL, "Thread Stack" },
		{ BACKING_FILE, RW, "/data/blob", "Mapped File" },
		{ BACKING_SHMEM, RW, "/tmp/spool", "Mapped File" },
		{ BACKING_SHMEM, RW, "/dev/shm/ring", "Shared Memory" },
		{ BACKING_SHMEM, RW, "/memfd:frame (deleted)", "Shared Memory" },
		{ BACKING_HUGETLB, RW, "/anon_hugepage (deleted)", "Huge Pages" },
		{ BACKING_DEVICE, RW, "/dev/dri/card0", "Device" },
		{ BACKING_KERNEL, RX, "[vdso]", "Kernel" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		add(MiB, kinds[i].prot, OLD, kinds[i].backing, kinds[i].path);
	analyze_captured(p, NULL, 0);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		EXPECT_CATEGORY(kinds[i].category, i);
}

TEST_F(map, an_image_has_its_bss_but_not_a_large_neighbour)
{
	size_t data, bss, neighbour;

	add(MiB, RX, OLD, BACKING_FILE, "/lib/liba.so");
	data = add(4 * KiB, RW, OLD, BACKING_FILE, "/lib/liba.so");
	bss = anon(64 * KiB, RW, OLD);
	add(MiB, RX, OLD, BACKING_FILE, "/lib/libb.so");
	neighbour = anon(100 * MiB, RW, OLD);
	analyze_captured(p, NULL, 0);
	EXPECT_CATEGORY("Image", data);
	EXPECT_CATEGORY("Image", bss);
	EXPECT_CATEGORY("Anonymous", neighbour);
}

TEST_F(map, the_innermost_frame_that_matches_a_rule_decides)
{
	const struct {
		uint32_t site;
		const char *category;
	} stacks[] = {
		{ SITE(LIBC, "mmap", "malloc"), "Heap" },
		{ SITE(LIBC, "mmap", "__libc_calloc"), "Heap" },
		{ SITE(LIBC, "mmap", NULL, NULL), "Heap" },
		{ SITE("/lib/libjemalloc.so.2", NULL), "Heap" },
		{ SITE("/bin/app", "mmap", "_mi_os_alloc"), "Heap" },
		{ SITE("/bin/app", "mmap", "malloc_many"), "Anonymous" },
		{ SITE(LIBC, "mmap", "pthread_create"), "Thread Stack" },
		{ SITE(LIBC, "mmap", "calloc", "pthread_create"), "Heap" },
		{ SITE("/lib/libjvm.so", "mmap", "Universe::reserve_heap"), "Java Heap" },
		{ SITE("/lib/libjvm.so", "mmap", "malloc", "Universe::reserve_heap"), "Heap" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
		anon(MiB, RW, stacks[i].site);
	analyze_captured(p, NULL, 0);
	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
		EXPECT_CATEGORY(stacks[i].category, i);
}

TEST_F(map, tags_come_before_every_rule)
{
	const struct tag_rule rule = { "Zlib", "inflate*" };
	size_t by_rule = anon(MiB, RW, SITE(LIBC, "mmap", "malloc", "inflateInit2_"));
	size_t by_range = anon(MiB, RW, SITE(LIBC, "mmap", "malloc", "inflate"));

	p->regions[by_range].tag = "Pool";
	analyze_captured(p, &rule, 1);
	EXPECT_CATEGORY("Zlib", by_rule);
	EXPECT_CATEGORY("Pool", by_range);
}

TEST_F(map, a_stack_has_its_guard_and_goes_to_the_live_thread)
{
	size_t guard = anon(4 * KiB, PROT_NONE, OLD), stack = anon(8 * MiB, RW, OLD);

	see_thread(12, next_start - 4 * KiB, true, 9);
	see_thread(11, next_start - 4 * KiB, false, 0);
	analyze_captured(p, NULL, 0);
	EXPECT_CATEGORY("Thread Stack", guard);
	EXPECT_CATEGORY("Thread Stack", stack);
	EXPECT_EQ(11, p->regions[guard].stack_tid);
	EXPECT_EQ(0, p->extras.ended_stacks);
}

TEST_F(map, other_memory_that_a_thread_ran_on_is_no_stack)
{
	size_t pool = anon(GiB, RW, OLD), later;

	see_thread(11, next_start - 512 * MiB, false, 0);
	later = anon(MiB, RW, SITE(LIBC, "mmap"));
	see_thread(12, next_start, true, 0);
	analyze_captured(p, NULL, 0);
	EXPECT_CATEGORY("Anonymous", pool);
	EXPECT_CATEGORY("Anonymous", later);
}

/* One mapping of @size bytes, with a thread near the top of each @stride from slot @first to @end. */
static size_t merged_stacks(uint64_t size, uint64_t stride, int first, int end)
{
	for (int slot = first; slot < end; slot++)
		see_thread(100 + p->nr_sightings, next_start + (slot + 1) * stride - 5000, false,
			   0);
	anon(size, RW, OLD);
	next_start += GiB;
	return p->nr_regions - 1;
}

TEST_F(map, stacks_whose_guards_do_not_split_the_mapping)
{
	const uint64_t usual = 8 * MiB + 4 * KiB, odd = 50 * MiB + 64 * KiB,
		       large = 64 * MiB + 4 * KiB;
	size_t full = merged_stacks(16 * usual, usual, 0, 16);
	size_t mostly_ended = merged_stacks(5 * usual, usual, 1, 2);
	size_t unusual = merged_stacks(3 * odd + 12 * KiB, odd, 0, 3);
	size_t single = merged_stacks(large, large, 0, 1);
	size_t pool = merged_stacks(512 * MiB, 64 * KiB, 0, 8);
	size_t top_of_pool = merged_stacks(512 * MiB, MiB, 504, 512);

	analyze_captured(p, NULL, 0);
	EXPECT_CATEGORY("Thread Stack", full);
	EXPECT_CATEGORY("Thread Stack", mostly_ended);
	EXPECT_CATEGORY("Thread Stack", unusual);
	EXPECT_CATEGORY("Thread Stack", single);
	EXPECT_CATEGORY("Anonymous", pool);
	EXPECT_CATEGORY("Anonymous", top_of_pool);
	EXPECT_EQ(NO_ID, p->regions[full].stack_tid);
	EXPECT_NE(NO_ID, p->regions[single].stack_tid);
}

TEST_F(map, stacks_with_the_guards_of_larger_pages)
{
	const uint64_t with_16k = 8 * MiB + 16 * KiB, with_64k = 8 * MiB + 64 * KiB;
	size_t first = merged_stacks(5 * with_16k, with_16k, 1, 2);
	size_t second = merged_stacks(5 * with_64k, with_64k, 1, 2);

	analyze_captured(p, NULL, 0);
	EXPECT_CATEGORY("Thread Stack", first);
	EXPECT_CATEGORY("Thread Stack", second);
}

/* Folds the region that was added last. */
static void fold(size_t index, uint64_t count)
{
	struct region *folded = profile_add_folded(p);

	*folded = p->regions[index];
	folded->end -= folded->start;
	folded->start = 0;
	folded->count = count;
	p->nr_regions--;
}

TEST_F(map, folded_regions_get_their_categories)
{
	size_t data = add(8 * MiB, RW, OLD, BACKING_FILE, "/lib/liba.so");

	fold(add(MiB, RX, OLD, BACKING_FILE, "/lib/liba.so"), 1);
	fold(add(2 * MiB, RW, OLD, BACKING_FILE, "/data/blob"), 20);
	fold(anon(3 * MiB, RW, SITE(LIBC, "mmap", "malloc")), 30);
	fold(anon(4 * MiB, RW, SITE(LIBC, "mmap", "pthread_create")), 40);
	analyze_captured(p, NULL, 0);
	EXPECT_CATEGORY("Image", data);
	EXPECT_EQ(9 * MiB, profile_find_category(p, "Image")->usage.committed);
	EXPECT_EQ(20, profile_find_category(p, "Mapped File")->usage.count);
	EXPECT_EQ(3 * MiB, profile_find_category(p, "Heap")->usage.committed);
	EXPECT_EQ(4 * MiB, profile_find_category(p, "Thread Stack")->usage.committed);
}

TEST_F(map, old_heaps_are_known_by_their_shape)
{
	size_t java, arena, unaligned;

	next_start = 4 * GiB - 256 * MiB;
	java = anon(48 * MiB, RW, OLD);
	anon(208 * MiB, PROT_NONE, OLD);
	next_start = HIGH;
	arena = anon(MiB, RW, OLD);
	anon(63 * MiB, PROT_NONE, OLD);
	next_start += MiB;
	unaligned = anon(MiB, RW, OLD);
	anon(63 * MiB, PROT_NONE, OLD);
	add(MiB, RX, OLD, BACKING_FILE, LIBC);
	add(MiB, RX, OLD, BACKING_FILE, "/lib/libjvm.so");
	analyze_captured(p, NULL, 0);
	EXPECT_CATEGORY("Java Heap", java);
	EXPECT_CATEGORY("Heap", arena);
	EXPECT_CATEGORY("Heap", arena + 1);
	EXPECT_CATEGORY("Anonymous", unaligned);
}

TEST_HARNESS_MAIN
