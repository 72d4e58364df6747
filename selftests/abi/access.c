// SPDX-License-Identifier: GPL-2.0-only
/* Who may use the two devices. */
#include <linux/capability.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "suite.h"

static mode_t mode_of(const char *path)
{
	struct stat status;

	MUST(stat(path, &status));
	return status.st_mode;
}

TEST_F(nmt, modes)
{
	EXPECT_EQ(S_IFCHR | 0600, mode_of(NMT_DEVICE));
	EXPECT_EQ(S_IFCHR | 0666, mode_of(NMT_SELF_DEVICE));
	EXPECT_EQ(S_IFREG | 0644, mode_of(PARAMETERS "max_processes"));
}

static void enter_user_namespace(void)
{
	MUST(unshare(CLONE_NEWUSER));
}

static void drop_sys_admin(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	MUST(syscall(SYS_capget, &header, data));
	data[0].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
	MUST(syscall(SYS_capset, &header, data));
}

static void (*const demotions[])(void) = { become_nobody, enter_user_namespace, drop_sys_admin };
static void (*demote)(void);

static int open_demoted(void)
{
	demote();
	return -device_open();
}

TEST_F(nmt, the_main_device_is_for_root_whatever_its_mode)
{
	MUST(chmod(NMT_DEVICE, 0666));
	for (size_t i = 0; i < COUNT(demotions); i++) {
		demote = demotions[i];
		EXPECT_EQ(EPERM, in_child(open_demoted));
	}
	MUST(chmod(NMT_DEVICE, 0600));
}

static int count_not_refused(int fd)
{
	int count = 0;

	for (const struct ioctl_shape *s = ioctl_shapes; s < ioctl_shapes + IOCTL_SHAPES; s++)
		if (s->on_main)
			count += ask(fd, s->command, (__u64[64]){}, s->size) != -EPERM;
	return count;
}

static int use_demoted(void)
{
	demote();
	return count_not_refused(device);
}

TEST_F(nmt, a_kept_descriptor_is_useless_without_the_privilege)
{
	struct target *t = target_tracked(0);

	ASSERT_EXACT(t);
	for (size_t i = 0; i < COUNT(demotions); i++) {
		demote = demotions[i];
		EXPECT_EQ(0, in_child(use_demoted));
	}
}

/* Sends @fd, or with -1 receives a descriptor. */
static int pass_descriptor(int socket, int fd)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(fd))];
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	MUST(fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0));
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static __s64 use_passed(struct mailbox *box)
{
	become_nobody();
	return count_not_refused(pass_descriptor(box->args[0], -1));
}

TEST_F(nmt, so_is_a_passed_one)
{
	struct target *t;
	int pair[2];

	MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
	t = target_start();
	pass_descriptor(pair[0], device);
	EXPECT_EQ(0, RUN(t, use_passed, pair[1]));
}

static __s64 lose_privileges(struct mailbox *box)
{
	become_nobody();
	return 0;
}

TEST_F(nmt, the_self_device_is_for_any_tracked_process)
{
	struct target *t = target_start(), *other = target_tracked(0);

	RUN(t, lose_privileges);
	target_map(t, SPARE, PAGE, PROT_RW);
	target_map(other, SPARE, PAGE, PROT_RW);
	EXPECT_EQ(-ENOENT, REMOTE(t, openat, AT_FDCWD, ADDRESS(NMT_SELF_DEVICE), O_RDWR));
	t->id = attach(t->pid, 0);
	EXPECT_EQ(NOBODY, process_by_id(t->id).uid);
	EXPECT_EQ(0, SELF(t, TAG, nmt_tag_range, .start = SPARE, .length = 1, .name = "mine"));
	EXPECT_EQ(-EINVAL, SELF(t, TAG, nmt_tag_range, .id = other->id, .start = SPARE, .length = 1,
				.name = "yours"));
	ASSERT_EXACT(t);
	ASSERT_EXACT(other);
	EXPECT_STREQ("mine", view_tag(&t->view, SPARE));
	EXPECT_STREQ("", view_tag(&other->view, SPARE));

	MUST(TRY(DETACH, nmt_detach, .id = t->id));
	EXPECT_EQ(-ENOENT, SELF(t, THREAD_TAG, nmt_thread_tag, .name = "late"));
}

TEST_F(nmt, the_self_device_acts_on_the_caller_not_the_opener)
{
	struct target *t = target_tracked(0), *child;

	target_map(t, SPARE, PAGE, PROT_RW);
	MUST(SELF(t, THREAD_TAG, nmt_thread_tag));
	child = target_clone(t, 0);
	EXPECT_EQ(-ENOENT,
		  SELF(child, TAG, nmt_tag_range, .start = SPARE, .length = 1, .name = "a"));
	child->id = attach(child->pid, 0);
	EXPECT_EQ(0, SELF(child, TAG, nmt_tag_range, .start = SPARE, .length = 1, .name = "b"));
	ASSERT_EXACT(t);
	ASSERT_EXACT(child);
	EXPECT_STREQ("", view_tag(&t->view, SPARE));
	EXPECT_STREQ("b", view_tag(&child->view, SPARE));
}

static int open_self(void)
{
	attach(getpid(), 0);
	return MUST(open(NMT_SELF_DEVICE, O_RDWR));
}

TEST_F(nmt, the_self_device_tells_nothing)
{
	const int fd = open_self();
	struct nmt_block_record record = {
		.size = sizeof(record),
		.op = NMT_BLOCK_ALLOC,
		.kind = NMT_BLOCK_CUSTOM,
		.address = SPARE,
		.length = 8,
	};
	const struct nmt_block_record sent = record;
	char byte;

	EXPECT_EQ(-1, read(fd, &byte, 1));
	ASSERT_EQ(0, ask(fd, NMT_IOC_RECORD, &record, sizeof(record)));
	EXPECT_EQ(0, memcmp(&sent, &record, sizeof(record)));
}

TEST_F(nmt, the_self_page_counts_closes_and_is_read_only)
{
	const int fd = open_self(), other = open_self();
	struct nmt_self_page *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
	__u32 closes;

	ASSERT_NE(MAP_FAILED, page);
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_RW, MAP_SHARED, fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, PAGE));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_READ, MAP_SHARED, device, 0));
	EXPECT_EQ(MAP_FAILED, mremap(page, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
	EXPECT_EQ(-1, mprotect(page, PAGE, PROT_RW));
	for (size_t i = sizeof(*page); i < PAGE; i++)
		ASSERT_EQ(0, ((char *)page)[i]);

	closes = page->closes;
	close(other);
	EXPECT_EQ(closes, page->closes);
	close(dup(fd));
	EXPECT_EQ(closes + 1, page->closes);
	dup2(STDIN_FILENO, fd);
	EXPECT_EQ(closes + 2, page->closes);
}

TEST_F(nmt, a_holder_keeps_the_module_loaded)
{
	const int fd = open_self();

	device_close();
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	close(fd);
	EXPECT_EQ(0, module_unload());
	EXPECT_EQ(-1, access(NMT_SELF_DEVICE, F_OK));
}
