// SPDX-License-Identifier: LGPL-2.1-or-later
/* The ioctls of /dev/nmt. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <libnmt.h>

struct nmt {
	int fd;
	atomic_bool has_given_sampler;
};

extern const char sampler_image[], sampler_image_end[];

static int call(const struct nmt *nmt, unsigned long request, void *argument)
{
	return ioctl(nmt->fd, request, argument) < 0 ? -errno : 0;
}

static int check_version(struct nmt *nmt)
{
	struct nmt_stats stats = { .size = sizeof(stats) };
	int err = nmt_get_stats(nmt, &stats);

	if (err == -ENOTTY || (!err && stats.abi_version != NMT_ABI_VERSION))
		return -EPROTO;
	return err;
}

int nmt_open(struct nmt **nmt)
{
	struct nmt *opened = calloc(1, sizeof(*opened));
	int err;

	*nmt = NULL;
	if (!opened)
		return -ENOMEM;
	opened->fd = open(NMT_DEVICE, O_RDWR | O_CLOEXEC);
	err = opened->fd < 0 ? -errno : check_version(opened);
	if (err) {
		nmt_close(opened);
		/* The last two come from a device node that has outlived the module. */
		return err == -ENODEV || err == -ENXIO ? -ENOENT : err;
	}
	*nmt = opened;
	return 0;
}

void nmt_close(struct nmt *nmt)
{
	if (nmt && nmt->fd >= 0)
		close(nmt->fd);
	free(nmt);
}

int nmt_get_stats(struct nmt *nmt, struct nmt_stats *stats)
{
	return call(nmt, NMT_IOC_STATS, stats);
}

/* If this fails, the module has one already, or cannot use one and says so when that matters. */
static void give_sampler(struct nmt *nmt)
{
	struct nmt_sampler_load request = {
		.size = sizeof(request),
		.image = { (uintptr_t)sampler_image,
			   (uintptr_t)sampler_image_end - (uintptr_t)sampler_image, 1 },
	};

	if (!nmt->has_given_sampler)
		call(nmt, NMT_IOC_SAMPLER, &request);
	nmt->has_given_sampler = true;
}

int nmt_attach_process(struct nmt *nmt, struct nmt_attach *request)
{
	give_sampler(nmt);
	return call(nmt, NMT_IOC_ATTACH, request);
}

int nmt_detach_process(struct nmt *nmt, uint64_t id)
{
	struct nmt_detach request = { .size = sizeof(request), .id = id };

	return call(nmt, NMT_IOC_DETACH, &request);
}

int nmt_get_process(struct nmt *nmt, struct nmt_process *process)
{
	return call(nmt, NMT_IOC_PROCESS, process);
}

int nmt_get_events(struct nmt *nmt, struct nmt_events *request)
{
	return call(nmt, NMT_IOC_EVENTS, request);
}

int nmt_get_object(struct nmt *nmt, struct nmt_object_info *object)
{
	return call(nmt, NMT_IOC_OBJECT, object);
}

int nmt_read_object(struct nmt *nmt, struct nmt_object_read *request)
{
	return call(nmt, NMT_IOC_OBJECT_READ, request);
}

int nmt_load_table(struct nmt *nmt, struct nmt_table_load *table)
{
	return call(nmt, NMT_IOC_TABLE, table);
}

int nmt_set_helper(struct nmt *nmt, const char *path)
{
	struct nmt_helper request = {
		.size = sizeof(request),
		.path = { (uintptr_t)path, path ? strlen(path) + 1 : 0, 1 },
	};

	return call(nmt, NMT_IOC_HELPER, &request);
}

int nmt_control_cgroup(struct nmt *nmt, struct nmt_cgroup *request)
{
	if (request->op == NMT_CGROUP_ATTACH)
		give_sampler(nmt);
	return call(nmt, NMT_IOC_CGROUP, request);
}

int nmt_get_membership(struct nmt *nmt, struct nmt_membership *membership)
{
	return call(nmt, NMT_IOC_MEMBERSHIP, membership);
}

int nmt_set_probes(struct nmt *nmt, struct nmt_probes *probes)
{
	return call(nmt, NMT_IOC_PROBES, probes);
}

int nmt_map_sampler(struct nmt *nmt, struct nmt_sampler_map *request)
{
	give_sampler(nmt);
	return call(nmt, NMT_IOC_SAMPLER_MAP, request);
}

int nmt_redirect_process(struct nmt *nmt, struct nmt_redirect *request)
{
	give_sampler(nmt);
	return call(nmt, NMT_IOC_REDIRECT, request);
}

int nmt_get_block(struct nmt *nmt, struct nmt_block_info *block)
{
	return call(nmt, NMT_IOC_BLOCK, block);
}

int nmt_tag_process(struct nmt *nmt, uint64_t id, uint64_t start, uint64_t length, const char *name)
{
	struct nmt_tag_range request = {
		.size = sizeof(request),
		.id = id,
		.start = start,
		.length = length,
	};

	if (name && !memccpy(request.name, name, '\0', sizeof(request.name)))
		return -ENAMETOOLONG;
	return call(nmt, NMT_IOC_TAG, &request);
}

int nmt_take_snapshot(struct nmt *nmt, struct nmt_snapshot *snapshot)
{
	return call(nmt, NMT_IOC_SNAPSHOT, snapshot);
}

int nmt_read_section(struct nmt *nmt, enum nmt_section section, uint64_t first, void *elements,
		     size_t count, size_t stride)
{
	if (count > UINT32_MAX || stride > UINT32_MAX)
		return -EINVAL;
	for (size_t done = 0; done < count;) {
		struct nmt_read request = {
			.size = sizeof(request),
			.section = section,
			.first = first + done,
			.array = { (uintptr_t)elements + done * stride, count - done, stride },
		};
		int err = call(nmt, NMT_IOC_READ, &request);

		if (err)
			return err;
		if (!request.array.count)
			return -ERANGE;
		done += request.array.count;
	}
	return 0;
}
