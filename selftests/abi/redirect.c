// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls of a redirect, and that no swap can change anything but a process's own private pages. */
#include <linux/nmt_sampler.h>
#include <sys/uio.h>

#include "sampler.h"
#include "suite.h"

#define OLD 0x1111
#define NEW 0x2222

static int file_of_old_words(void)
{
	const int file = MUST(memfd_create("words", 0));
	const __u64 words[2] = { OLD, OLD };

	MUST(write(file, words, sizeof(words)));
	return file;
}

static __u64 word_of(const struct target *t, __u64 address)
{
	const int memory = MUST(open(text("/proc/%d/mem", t->pid), O_RDONLY));
	__u64 word;

	MUST(pread(memory, &word, sizeof(word), address));
	close(memory);
	return word;
}

static __u64 map_file(struct target *t, int file, int prot, int flags)
{
	return MUST(REMOTE(t, mmap, 0, PAGE, prot, flags, file));
}

static __u64 map_sampler(const struct target *t)
{
	struct nmt_sampler_map request = { .id = t->id };

	give_sampler();
	MUST(ASK(SAMPLER_MAP, &request));
	return request.address;
}

static int swap_word(const struct target *t, __u64 address, __u64 from)
{
	const struct nmt_swap swap = { address, from, NEW };

	return TRY(REDIRECT, nmt_redirect, .id = t->id, .address = map_sampler(t),
		   .swaps = ARRAY_OF(&swap, 1));
}

TEST_F(nmt, a_swap_changes_only_the_private_copy_and_only_until_detach)
{
	const int file = file_of_old_words();
	struct target *t = target_tracked(0);
	const __u64 page = map_file(t, file, PROT_READ, MAP_PRIVATE);
	__u64 in_file;

	ASSERT_EQ(0, swap_word(t, page, OLD));
	ASSERT_EQ(0, swap_word(t, page + 8, OLD + 1));
	EXPECT_EQ(NEW, word_of(t, page));
	EXPECT_EQ(OLD, word_of(t, page + 8));
	MUST(pread(file, &in_file, sizeof(in_file), 0));
	EXPECT_EQ(OLD, in_file);
	EXPECT_EQ(NMT_MALLOC_REDIRECT, process_by_id(t->id).malloc_source);
	EXPECT_FALSE(process_by_id(t->id).degraded & NMT_DEGRADED_BLOCKS);
	EXPECT_STREQ("", target_inexact(t, NMT_DEGRADED_MALLOC_PARTIAL));
	MUST(TRY(DETACH, nmt_detach, .id = t->id));
	EXPECT_EQ(OLD, word_of(t, page));
}

TEST_F(nmt, nothing_else_is_ever_written)
{
	const int file = file_of_old_words();
	struct target *t = target_tracked(0);
	const __u64 shared[] = { map_file(t, file, PROT_RW, MAP_SHARED),
				 map_file(t, file, PROT_READ, MAP_SHARED) };
	const __u64 zeros[] = { target_map(t, 0, PAGE, PROT_RW),
				map_file(t, -1, PROT_RW, MAP_SHARED | MAP_ANONYMOUS) };

	for (size_t i = 0; i < COUNT(shared); i++) {
		EXPECT_EQ(0, swap_word(t, shared[i], OLD));
		EXPECT_EQ(OLD, word_of(t, shared[i]));
		EXPECT_EQ(0, swap_word(t, zeros[i], 0));
		EXPECT_EQ(0, word_of(t, zeros[i]));
	}
	EXPECT_EQ(0, swap_word(t, KERNEL_ADDRESS, 0));
	EXPECT_EQ(-EINVAL, swap_word(t, shared[0] + 4, 0));
	EXPECT_TRUE(process_by_id(t->id).degraded & NMT_DEGRADED_BLOCKS);
}

TEST_F(nmt, a_word_that_was_replaced_by_a_shared_one_is_left_alone)
{
	const int file = file_of_old_words(), other = file_of_old_words();
	struct target *t = target_tracked(0);
	const __u64 page = map_file(t, file, PROT_READ, MAP_PRIVATE), word = NEW;

	MUST(swap_word(t, page, OLD));
	MUST(pwrite(other, &word, sizeof(word), 0));
	MUST(REMOTE(t, mmap, page, PAGE, PROT_RW, MAP_SHARED | MAP_FIXED, other));
	MUST(TRY(DETACH, nmt_detach, .id = t->id));
	EXPECT_EQ(NEW, word_of(t, page));
}

TEST_F(nmt, a_child_keeps_the_mark_of_words_that_were_left_out)
{
	const int file = file_of_old_words();
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW);

	MUST(swap_word(t, map_file(t, file, PROT_READ, MAP_PRIVATE), OLD));
	EXPECT_FALSE(process_by_id(target_clone(t, 0)->id).degraded & NMT_DEGRADED_BLOCKS);
	MUST(swap_word(t, target_map(t, 0, PAGE, PROT_RW), 0));
	EXPECT_TRUE(process_by_id(target_clone(t, 0)->id).degraded & NMT_DEGRADED_BLOCKS);
}

/* A program that gives back a part of a reservation may map it again with MAP_FIXED. */
TEST_F(nmt, the_sampler_keeps_out_of_a_hole_in_a_large_reservation)
{
	const __u64 size = 300 * GIB;
	struct target *t = target_tracked(0);
	const __u64 start = target_map(t, 0, size, PROT_NONE);

	target_unmap(t, start + size - GIB, 16 * MIB);
	EXPECT_GT(start, map_sampler(t));
}

TEST_F(nmt, errors)
{
	struct target *t = target_tracked(0);
	const struct nmt_swap swap = {};
	__u64 sampler;

	suite_reload("");
	t->id = attach(t->pid, 0);
	EXPECT_EQ(-ENOENT, TRY(SAMPLER_MAP, nmt_sampler_map, .id = t->id));
	EXPECT_EQ(-EINVAL, TRY(SAMPLER, nmt_sampler_load, .image = { ADDRESS(&swap), 8, 1 }));
	sampler = map_sampler(t);
	EXPECT_EQ(sampler, map_sampler(t));
	EXPECT_EQ(-EEXIST, TRY(SAMPLER, nmt_sampler_load, .image = { ADDRESS(&swap), 8, 1 }));
	EXPECT_EQ(-EAGAIN, TRY(REDIRECT, nmt_redirect, .id = t->id, .address = sampler + PAGE));
	EXPECT_EQ(-EINVAL, TRY(REDIRECT, nmt_redirect, .id = t->id, .address = sampler,
			       .swaps = ARRAY_OF(&swap, NMT_MAX_SWAPS + 1)));
	EXPECT_EQ(NMT_MALLOC_OFF, process_by_id(t->id).malloc_source);
	/* An entry of the sampler that holds something else already. */
	EXPECT_EQ(-EAGAIN, swap_word(t, sampler + NMT_SAMPLER_DATA + PAGE, OLD));
	EXPECT_EQ(-EEXIST, TRY(REDIRECT, nmt_redirect, .id = t->id, .address = sampler,
			       .sample_interval = 9));
	EXPECT_EQ(-EEXIST, SELF(t, MALLOC, nmt_malloc_start));
	EXPECT_EQ(-EEXIST, SELF(t, SAMPLER_SELF, nmt_sampler_self));
	target_exec(t, "puppet32");
	EXPECT_EQ(-EOPNOTSUPP, TRY(SAMPLER_MAP, nmt_sampler_map, .id = t->id));
}

/* Asks for the sampler as any user can, and has it swap the three words that the arguments give. */
static __s64 swap_own_words(struct mailbox *box)
{
	const struct nmt_swap swaps[] = { { box->args[0], OLD, NEW },
					  { box->args[1], OLD, NEW },
					  { box->args[2], OLD, NEW } };
	struct nmt_sampler_self request = {};

	MUST(ask(MUST(open(NMT_SELF_DEVICE, O_RDWR)), NMT_IOC_SAMPLER_SELF, &request,
		 sizeof(request)));
	call_door(request.address, NMT_CALL_BEGIN,
		  &(struct nmt_block_record){ .address = ADDRESS(swaps), .length = 2 });
	call_door(request.address, NMT_CALL_BEGIN,
		  &(struct nmt_block_record){ .address = ADDRESS(swaps + 2), .length = 1 });
	return 0;
}

TEST_F(nmt, a_process_swaps_its_own_words_once_and_never_its_code)
{
	const int file = file_of_old_words();
	struct target *t = target_tracked(0);
	const __u64 data = map_file(t, file, PROT_READ, MAP_PRIVATE);
	const __u64 code = map_file(t, file, PROT_READ | PROT_EXEC, MAP_PRIVATE);

	give_sampler();
	MUST(RUN(t, swap_own_words, data, code, data + 8));
	EXPECT_EQ(NEW, word_of(t, data));
	EXPECT_EQ(OLD, word_of(t, code));
	EXPECT_EQ(OLD, word_of(t, data + 8));
}
