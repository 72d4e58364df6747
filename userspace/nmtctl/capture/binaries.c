// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>

#include "capture/binaries.h"
#include "util/alloc.h"

static ssize_t read_mapped(const void *context, void *buffer, size_t size, uint64_t offset)
{
	const struct tracked_binary *tracked = context;
	struct nmt_object_read request = {
		.size = sizeof(request),
		.object = tracked->binary.info.object,
		.offset = offset,
		.array = { (uintptr_t)buffer, size, 1 },
	};

	return nmt_read_object(tracked->nmt, &request) ? -1 : (ssize_t)request.array.count;
}

/* A short-lived program in a container leaves its files within reach of whatever started it. */
static struct owner find_owner(struct nmt *nmt, const struct nmt_object_info *info)
{
	struct owner owner = { .uid = info->uid };

	for (uint64_t id = info->process_id; id;) {
		struct nmt_process process = { .size = sizeof(process), .id = id };

		if (nmt_get_process(nmt, &process))
			break;
		if (process.state == NMT_STATE_LIVE) {
			*(id == info->process_id ? &owner.pid : &owner.ancestor) = process.pid;
			break;
		}
		id = process.parent_id;
	}
	return owner;
}

struct tracked_binary *tracked_binary_open(struct nmt *nmt, uint32_t id)
{
	char path[PATH_MAX + sizeof(" (deleted)")] = "";
	struct nmt_object_info info = {
		.size = sizeof(info),
		.find = NMT_OBJECT_ID,
		.object = id,
		.path = { (uintptr_t)path, sizeof(path) - 1, 1 },
	};
	struct tracked_binary *tracked;

	if (nmt_get_object(nmt, &info))
		return NULL;
	tracked = new_array(1, sizeof(*tracked));
	tracked->nmt = nmt;
	binary_init(&tracked->binary, &info, path, find_owner(nmt, &info),
		    (struct source){ read_mapped, tracked });
	return tracked;
}

void tracked_binary_close(struct tracked_binary *tracked)
{
	if (!tracked)
		return;
	places_clear(&tracked->places);
	binary_release(&tracked->binary);
	free(tracked);
}

struct tracked_binary *binaries_get(struct binaries *binaries, struct nmt *nmt, uint32_t id)
{
	struct tracked_binary *tracked;

	for (size_t i = 0; i < binaries->count; i++)
		if (binaries->all[i]->binary.info.object == id)
			return binaries->all[i];
	tracked = tracked_binary_open(nmt, id);
	if (tracked)
		*APPEND(binaries->all, binaries->count) = tracked;
	return tracked;
}

void binaries_close(struct binaries *binaries)
{
	for (size_t i = 0; i < binaries->count; i++)
		tracked_binary_close(binaries->all[i]);
	free(binaries->all);
	*binaries = (struct binaries){};
}
