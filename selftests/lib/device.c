// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "device.h"

int device = -1;
unsigned int timeouts_allowed;

int device_open(void)
{
	device_close();
	device = open(NMT_DEVICE, O_RDWR | O_CLOEXEC);
	return device < 0 ? -errno : 0;
}

void device_close(void)
{
	if (device >= 0)
		close(device);
	device = -1;
}

int ask(int fd, unsigned int command, void *argument, __u32 size)
{
	*(__u32 *)argument = size;
	return ioctl(fd, command, argument) < 0 ? -errno : 0;
}

bool timeout_is_excused(const char *what)
{
	if (!timeouts_allowed)
		return false;
	fprintf(stderr, "# %s timed out; %u more may\n", what, --timeouts_allowed);
	return true;
}

int attach_patiently(struct nmt_attach *request)
{
	int error;

	do
		error = ASK(ATTACH, request);
	while (error == -ETIMEDOUT && timeout_is_excused("an attach"));
	return error;
}

struct nmt_stats device_stats(void)
{
	struct nmt_stats stats = {};

	MUST(ASK(STATS, &stats));
	return stats;
}

struct nmt_process process_by_id(__u64 id)
{
	struct nmt_process process = { .find = NMT_FIND_ID, .id = id };

	MUST(ASK(PROCESS, &process));
	return process;
}

__u64 id_of_pid(pid_t pid)
{
	struct nmt_process process = { .find = NMT_FIND_PID, .pid = pid };

	return ASK(PROCESS, &process) ? 0 : process.id;
}

__u64 kept_bytes(void)
{
	struct nmt_process process = { .find = NMT_FIND_NEXT };
	__u64 bytes = 0;

	while (!ASK(PROCESS, &process))
		bytes += process.state == NMT_STATE_LIVE ? 0 : process.tracker_bytes;
	return bytes;
}

__u64 attach(pid_t pid, __u32 flags)
{
	struct nmt_attach request = { .pid = pid, .flags = flags };

	MUST(attach_patiently(&request));
	return request.id;
}

void detach_all(void)
{
	for (;;) {
		struct nmt_process first = { .find = NMT_FIND_NEXT };
		int error = ASK(PROCESS, &first);

		if (error == -ENOENT)
			return;
		MUST(error);
		error = TRY(DETACH, nmt_detach, .id = first.id);
		INSIST(!error || error == -ENOENT);
	}
}

void supply_empty_tables(void)
{
	for (__u32 last = 0;;) {
		struct nmt_object_info info = { .find = NMT_OBJECT_WANTED, .object = last };
		int error = ASK(OBJECT, &info);

		if (error == -ENOENT)
			return;
		MUST(error);
		last = info.object;
		error = TRY(TABLE, nmt_table_load, .object = last,
			    .rows.stride = sizeof(struct nmt_row));
		INSIST(!error || error == -EEXIST || error == -ENOENT);
	}
}

bool table_is_wanted(void)
{
	return !TRY(OBJECT, nmt_object_info, .find = NMT_OBJECT_WANTED);
}

int name_helper(const char *path)
{
	return TRY(HELPER, nmt_helper, .path = ARRAY_OF(path, path ? strlen(path) + 1 : 0));
}

#define SHAPE(ioctl, type) .name = #ioctl, .command = NMT_IOC_##ioctl, .size = sizeof(struct type)
#define AT(type, field) offsetof(struct type, field)

const struct ioctl_shape ioctl_shapes[IOCTL_SHAPES] = {
	{ SHAPE(STATS, nmt_stats), .first_size = AT(nmt_stats, missing_features), .on_main = true },
	{ SHAPE(ATTACH, nmt_attach), .on_main = true, .flags = 4, .pad = AT(nmt_attach, pad) },
	{ SHAPE(DETACH, nmt_detach), .on_main = true, .flags = 4, .id = 8 },
	{ SHAPE(PROCESS, nmt_process), .on_main = true, .id = 8 },
	{ SHAPE(SNAPSHOT, nmt_snapshot), .first_size = AT(nmt_snapshot, pss), .on_main = true,
	  .id = 8 },
	{ SHAPE(READ, nmt_read), .on_main = true, .arrays = { AT(nmt_read, array) } },
	{ SHAPE(EVENTS, nmt_events), .on_main = true, .flags = 4, .id = 8,
	  .pad = AT(nmt_events, pad), .timeout = AT(nmt_events, timeout_ms),
	  .arrays = { AT(nmt_events, array) } },
	{ SHAPE(OBJECT, nmt_object_info), .on_main = true, .flags = 4,
	  .first_size = AT(nmt_object_info, runtime_kind),
	  .timeout = AT(nmt_object_info, timeout_ms), .arrays = { AT(nmt_object_info, path) } },
	{ SHAPE(OBJECT_READ, nmt_object_read), .on_main = true,
	  .arrays = { AT(nmt_object_read, array) } },
	{ SHAPE(TABLE, nmt_table_load), .on_main = true, .flags = 4,
	  .first_size = AT(nmt_table_load, runtime_kind), .pad = AT(nmt_table_load, pad),
	  .arrays = { AT(nmt_table_load, rows) } },
	{ SHAPE(PROBES, nmt_probes), .on_main = true, .flags = 4,
	  .arrays = { AT(nmt_probes, ids), AT(nmt_probes, probes) } },
	{ SHAPE(BLOCK, nmt_block_info), .on_main = true, .id = 8 },
	{ SHAPE(TAG, nmt_tag_range), .on_main = true, .on_self = true, .flags = 4, .id = 8 },
	{ SHAPE(HELPER, nmt_helper), .on_main = true, .flags = 4,
	  .arrays = { AT(nmt_helper, path) } },
	{ SHAPE(CGROUP, nmt_cgroup), .on_main = true, .flags = 4 },
	{ SHAPE(MEMBERSHIP, nmt_membership), .on_main = true, .flags = 4, .id = 8 },
	{ SHAPE(SAMPLER, nmt_sampler_load), .on_main = true, .flags = 4,
	  .arrays = { AT(nmt_sampler_load, image) } },
	{ SHAPE(SAMPLER_MAP, nmt_sampler_map), .on_main = true, .flags = 4, .id = 8 },
	{ SHAPE(REDIRECT, nmt_redirect), .on_main = true, .flags = 4, .id = 8,
	  .arrays = { AT(nmt_redirect, swaps) } },
	{ SHAPE(SAMPLER_SELF, nmt_sampler_self), .on_self = true, .flags = 4 },
	{ SHAPE(THREAD_TAG, nmt_thread_tag), .on_self = true, .flags = 4 },
	{ SHAPE(MALLOC, nmt_malloc_start), .on_self = true, .flags = 4 },
	{ SHAPE(RECORD, nmt_block_record), .on_self = true },
	{ SHAPE(FREE_LOG, nmt_free_log_start), .on_self = true, .flags = 4 },
};
