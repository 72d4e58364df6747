// SPDX-License-Identifier: GPL-2.0-only
/* The rules that every ioctl shares: sizes, flags, pointers and strides. Also built as 32-bit. */
#include <sys/ioctl.h>

#include "suite.h"

#define FILLER 0x5a

static int open_self(void)
{
	attach(getpid(), 0);
	return MUST(open(NMT_SELF_DEVICE, O_RDWR));
}

/* A zeroed call that names this process, and so gets as far as the check under test. */
static char *blank_call(const struct ioctl_shape *shape, bool self)
{
	char *call = guarded_end(PAGE) - PAGE;

	if (shape->id && !self)
		*(__u64 *)(call + shape->id) = id_of_pid(getpid());
	if (shape->command == NMT_IOC_ATTACH)
		((struct nmt_attach *)call)->pid = getpid();
	return call;
}

static void check_shape(struct __test_metadata *_metadata, int fd, const struct ioctl_shape *shape)
{
	const unsigned int command = shape->command;
	char *call = blank_call(shape, fd != device);

	EXPECT_EQ(-EINVAL, ask(fd, command, call, 0));
	/* No release had a shorter one. */
	EXPECT_EQ(-EINVAL, ask(fd, command, call, (shape->first_size ?: shape->size) - 1));
	EXPECT_GT(0, ask(fd, command, call, ~0U));
	call[shape->size + 9] = 1;
	EXPECT_EQ(-E2BIG, ask(fd, command, call, shape->size + 16));

	EXPECT_EQ(-1, ioctl(fd, command, NULL));
	EXPECT_EQ(EFAULT, errno);
	EXPECT_EQ(-1, ioctl(fd, command, -PAGE));
	EXPECT_EQ(EFAULT, errno);
	EXPECT_EQ(-EFAULT, ask(fd, command, call + PAGE - 4, shape->size));

	if (shape->pad) {
		call[shape->pad] = 1;
		EXPECT_EQ(-EINVAL, ask(fd, command, call, shape->size));
		call[shape->pad] = 0;
	}
	if (shape->flags) {
		*(__u32 *)(call + shape->flags) = 1U << 31;
		EXPECT_EQ(-EOPNOTSUPP, ask(fd, command, call, shape->size));
	}
}

TEST_F(nmt, every_ioctl_checks_its_struct)
{
	const int fds[] = { device, open_self() };

	for (int i = 0; i < 2 * IOCTL_SHAPES; i++) {
		const struct ioctl_shape *shape = &ioctl_shapes[i / 2];
		const int fd = fds[i % 2];

		TH_LOG("%s on %s", shape->name, i % 2 ? NMT_SELF_DEVICE : NMT_DEVICE);
		if (i % 2 ? shape->on_self : shape->on_main)
			check_shape(_metadata, fd, shape);
		else
			EXPECT_EQ(-ENOTTY,
				  ask(fd, shape->command, blank_call(shape, false), shape->size));
	}
}

TEST_F(nmt, unknown_ioctls)
{
	const unsigned int commands[] = { _IO(NMT_IOC_TYPE, 0x3f), _IO(NMT_IOC_TYPE, 0xff),
					  _IO(NMT_IOC_TYPE + 1, 0), _IOR(NMT_IOC_TYPE, 0, int),
					  TCGETS };
	const int own = open_self();
	struct nmt_stats stats = {};

	for (size_t i = 0; i < COUNT(commands); i++) {
		EXPECT_EQ(-ENOTTY, ask(device, commands[i], &stats, sizeof(stats)));
		EXPECT_EQ(-ENOTTY, ask(own, commands[i], &stats, sizeof(stats)));
	}
}

TEST_F(nmt, a_newer_caller_has_longer_structs)
{
	struct {
		struct nmt_stats stats;
		__u64 later[4];
	} longer = {};
	char *version = file_read("/sys/module/nmt/version");

	ASSERT_EQ(0, ASK(STATS, &longer));
	EXPECT_EQ(NMT_ABI_VERSION, longer.stats.abi_version);
	EXPECT_STREQ(version, text("%s\n", longer.stats.version));
	EXPECT_EQ(0, longer.later[0] | longer.later[3]);
}

TEST_F(nmt, an_answer_needs_writable_memory)
{
	struct nmt_stats *stats = (void *)(guarded_end(PAGE) - PAGE);

	stats->size = sizeof(*stats);
	MUST(mprotect(stats, PAGE, PROT_READ));
	EXPECT_EQ(-1, ioctl(device, NMT_IOC_STATS, stats));
	EXPECT_EQ(EFAULT, errno);
}

static int read_regions(__u64 first, __u64 address, __u32 count, __u32 stride)
{
	struct nmt_read read = {
		.section = NMT_SECTION_REGIONS,
		.first = first,
		.array = { address, count, stride },
	};

	return ASK(READ, &read) ?: (int)read.array.count;
}

TEST_F(nmt, arrays_take_any_stride)
{
	struct target *t = target_tracked(0);
	__u64 starts[3] = { 0, 0, FILLER };
	struct {
		struct nmt_region_info region;
		__u64 later;
	} longer[2];

	ASSERT_EXACT(t);
	ASSERT_EQ(2, read_regions(1, ADDRESS(starts), 2, sizeof(*starts)));
	EXPECT_EQ(t->view.regions[1].start, starts[0]);
	EXPECT_EQ(t->view.regions[2].start, starts[1]);
	EXPECT_EQ(FILLER, starts[2]);

	memset(longer, FILLER, sizeof(longer));
	ASSERT_EQ(2, read_regions(0, ADDRESS(longer), 2, sizeof(*longer)));
	EXPECT_EQ(0, memcmp(&longer[1].region, &t->view.regions[1], sizeof(longer[1].region)));
	EXPECT_EQ(0, longer[0].later | longer[1].later);
}

TEST_F(nmt, arrays_are_bounded)
{
	const __u32 stride = sizeof(struct nmt_region_info);
	const __u64 last = ADDRESS(guarded_end(PAGE) - stride);
	struct target *t = target_tracked(0);
	__u32 count;

	ASSERT_EXACT(t);
	count = VIEW_COUNT(&t->view, REGIONS);
	EXPECT_EQ(1, read_regions(count - 1, last, ~0U, stride));
	EXPECT_EQ(0, read_regions(count, last, 1, stride));
	EXPECT_EQ(0, read_regions(1ULL << 32, last, 1, stride));
	EXPECT_EQ(0, read_regions(0, 0, 0, stride));
	EXPECT_EQ(-EINVAL, read_regions(0, last, 1, 0));
	EXPECT_GT(0, read_regions(0, last, 2, ~0U));
	EXPECT_EQ(-EFAULT, read_regions(0, last, 2, stride));
	EXPECT_EQ(-EFAULT, read_regions(0, 0, 1, stride));
	EXPECT_EQ(-EFAULT, read_regions(0, KERNEL_ADDRESS, 1, stride));
}

TEST_F(nmt, a_caller_describes_its_own_blocks)
{
	const int own = open_self();
	const __u64 address = ADDRESS(guarded_end(PAGE) - PAGE), id = id_of_pid(getpid());
	struct nmt_block_info block = { .id = id, .address = address + 99 };

	ASSERT_EQ(0, TRY_ON(own, RECORD, nmt_block_record, .op = NMT_BLOCK_ALLOC,
			    .kind = NMT_BLOCK_CUSTOM, .address = address, .length = 100));
	ASSERT_EQ(0, ASK(BLOCK, &block));
	EXPECT_EQ(address, block.address);
	EXPECT_EQ(100, block.length);
	EXPECT_EQ(getpid(), block.tid);
	EXPECT_EQ(100, process_by_id(id).malloc);
	EXPECT_EQ(-ENOENT, TRY(BLOCK, nmt_block_info, .id = id, .address = address + 100));
}
