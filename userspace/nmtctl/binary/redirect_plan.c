// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "binary/child.h"
#include "binary/redirect_plan.h"
#include "util/alloc.h"

/* No page is smaller, so a block is readable as a whole or not at all. */
#define BLOCK_SIZE 4096
#define NR_BLOCKS 256

enum {
	MEMORY_FILE,
	VECTOR_FILE
};

struct request {
	pid_t pid;
	uint64_t sampler;
	bool is_exact;
};

/* Each block has the start of the next one too, so that no read has to span two. */
struct memory {
	int fd;
	struct block {
		uintptr_t number; /* plus 1 */
		ssize_t size;
		char bytes[BLOCK_SIZE + MAX_READ];
	} blocks[NR_BLOCKS];
};

const void *memory_at(struct memory *memory, uintptr_t address, size_t size)
{
	const uintptr_t number = address / BLOCK_SIZE, offset = address % BLOCK_SIZE;
	struct block *block = &memory->blocks[number % NR_BLOCKS];

	if (block->number != number + 1) {
		block->number = number + 1;
		block->size = pread(memory->fd, block->bytes, sizeof(block->bytes),
				    (off_t)(address - offset));
	}
	return (ssize_t)(offset + size) <= block->size ? block->bytes + offset : NULL;
}

static bool open_thread(struct child_inputs *inputs, int threads, const char *tid)
{
	int thread = openat(threads, tid, O_PATH | O_DIRECTORY);
	int vector = openat(thread, "auxv", O_RDONLY);
	char byte;

	if (pread(vector, &byte, 1, 0) != 1) {
		close(vector);
		close(thread);
		return false;
	}
	inputs->files[MEMORY_FILE].fd = openat(thread, "mem", O_RDONLY);
	inputs->files[VECTOR_FILE].fd = vector;
	inputs->count = 2;
	return inputs->files[MEMORY_FILE].fd >= 0;
}

/* By thread, since a first thread that has ended before the others has no memory. */
static bool open_process(struct child_inputs *inputs, const void *context)
{
	const struct request *request = context;
	DIR *threads = opendir(new_string("/proc/%d/task", request->pid));

	for (const struct dirent *entry; threads && (entry = readdir(threads));)
		if (entry->d_name[0] != '.' && open_thread(inputs, dirfd(threads), entry->d_name))
			return true;
	return false;
}

static bool write_plan(int out, const struct child_inputs *inputs, const void *context)
{
	const struct request *request = context;
	struct memory *memory = new_array(1, sizeof(*memory));
	struct plan *plan = new_array(1, sizeof(*plan));
	__u64 vector[NMT_AUXILIARY_WORDS] = {};
	const __u64 *missed = NULL;
	struct redirect_plan head;
	struct program program;

	if (pread(inputs->files[VECTOR_FILE].fd, vector, sizeof(vector), 0) <= 0)
		return false;
	memory->fd = inputs->files[MEMORY_FILE].fd;
	program = program_of(vector, ARRAY_SIZE(vector));
	plan_redirect(plan, memory, &program, request->sampler, request->is_exact);
	if (request->sampler)
		missed = memory_at(memory, request->sampler + NMT_SAMPLER_DATA + PAGE_MISSED_AT,
				   sizeof(*missed));
	head = (struct redirect_plan){
		.flags = plan->flags | (missed && *missed ? PLAN_MISSED : 0),
		.nr_pending = plan->nr_pending,
		.program = program.headers,
		.nr_swaps = plan->nr_swaps,
	};
	return child_write(out, &head, sizeof(head)) &&
	       child_write(out, plan->swaps, plan->nr_swaps * sizeof(*plan->swaps));
}

struct redirect_plan *redirect_plan_new(pid_t pid, uint64_t sampler, bool is_exact)
{
	const struct request request = { pid, sampler, is_exact };
	const struct child_job job = { open_process, write_plan, &request, {} };
	struct redirect_plan *plan;
	struct reply reply;

	child_ask(&job, sizeof(*plan) + NMT_MAX_SWAPS * sizeof(*plan->swaps), &reply);
	plan = reply.bytes;
	if (reply.size >= sizeof(*plan) &&
	    plan->nr_swaps == (reply.size - sizeof(*plan)) / sizeof(*plan->swaps))
		return plan;
	free(plan);
	return NULL;
}
