// SPDX-License-Identifier: GPL-2.0-only
/* Reading a JVM's memory in the sandbox, and checking the answer. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binary/hotspot.h"
#include "util/alloc.h"

struct jvm_request {
	const struct extract *extract;
	pid_t pid;
	uint64_t code_end;
	bool with_areas;
};

enum {
	INPUT_MAPS,
	INPUT_MEMORY
};

static bool open_process(struct child_inputs *inputs, const void *context)
{
	static const char *const files[] = { [INPUT_MAPS] = "maps", [INPUT_MEMORY] = "mem" };
	const struct jvm_request *request = context;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		char path[64];
		int fd;

		snprintf(path, sizeof(path), "/proc/%d/%s", request->pid, files[i]);
		fd = open(path, O_RDONLY);
		if (fd < 0)
			return false;
		inputs->files[inputs->count++].fd = fd;
	}
	return true;
}

/* Finds where offset 0 of the file would lie, from the mapping that ends at @end. */
static bool find_origin(int maps, uint64_t end, uint64_t *origin)
{
	FILE *in = fdopen(maps, "r");
	bool found = false;
	char *line = NULL;
	size_t size = 0;

	while (in && !found && getline(&line, &size, in) > 0) {
		char *next;
		const uint64_t start = strtoull(line, &next, 16);

		found = *next == '-' && start < end && strtoull(next + 1, &next, 16) >= end &&
			strlen(next) > strlen(" r-xp ");
		if (found)
			*origin = start - strtoull(next + strlen(" r-xp "), NULL, 16);
	}
	free(line);
	if (in)
		fclose(in);
	return found;
}

static bool write_jvm(int out, const struct child_inputs *inputs, const void *context)
{
	const struct source memory = { read_descriptor, &inputs->files[INPUT_MEMORY].fd };
	const struct jvm_request *request = context;
	Elf *elf = extract_elf(request->extract);
	struct vm_tables tables;
	struct jvm jvm = {};
	uint64_t origin;

	if (gelf_getclass(elf) != ELFCLASS64) {
		jvm.state = JVM_UNKNOWN;
	} else if (find_origin(inputs->files[INPUT_MAPS].fd, request->code_end, &origin)) {
		if (vm_tables_read(&tables, elf, &memory, origin)) {
			jvm_find_layout(&jvm, &tables);
			if (request->with_areas)
				jvm_find_areas(&jvm, &tables);
		}
		vm_tables_clear(&tables);
	}
	return child_write(out, &jvm, sizeof(jvm));
}

/* The module checks the layout itself. */
static bool reply_is_jvm(const struct reply *reply)
{
	const struct jvm *jvm = reply->bytes;

	if (reply->size != sizeof(*jvm) || jvm->state > JVM_KNOWN || jvm->nr_areas > MAX_JVM_AREAS)
		return false;
	for (size_t i = 0; i < jvm->nr_areas; i++)
		if (jvm->areas[i].kind >= NR_JVM_AREA_KINDS ||
		    jvm->areas[i].start >= jvm->areas[i].end)
			return false;
	return true;
}

struct jvm *jvm_read(struct binary *binary, pid_t pid, uint64_t code_end, bool with_areas)
{
	const struct jvm_request request = { binary_extract(binary), pid, code_end, with_areas };
	const struct child_job job = { .open = open_process,
				       .parse = write_jvm,
				       .context = &request };
	struct reply reply = {};

	if (request.extract && child_ask(&job, sizeof(struct jvm), &reply) == CHILD_DONE &&
	    reply_is_jvm(&reply))
		return reply.bytes;
	free(reply.bytes);
	return new_array(1, sizeof(struct jvm));
}
