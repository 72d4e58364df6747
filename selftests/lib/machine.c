// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/swap.h>
#include <sys/syscall.h>

#include "machine.h"

/* Shared, so that it outlives a test case that crashes. */
static struct journal {
	bool swapping;
	unsigned int count;
	struct setting {
		char path[128];
		char value[64];
	} settings[64];
} * journal;

static const char *guest_variable(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		give_up("%s is not set: run this in a guest, with selftests/vm/run", name);
	return value;
}

void machine_init(void)
{
	guest_variable("NMT_KO");
	journal = shared_memory(sizeof(*journal));
}

void machine_restore(void)
{
	while (journal->count) {
		const struct setting *old = &journal->settings[--journal->count];
		int error = file_write(old->path, old->value);

		if (error && error != -ENOENT)
			give_up("cannot restore %s: %s", old->path, strerror(-error));
	}
	if (journal->swapping)
		MUST(swapoff(guest_variable("NMT_SWAP")));
	journal->swapping = false;
	INSIST(EVENTUALLY(!rmdir(CGROUP) || errno == ENOENT));
	INSIST(!rmdir(TRACE) || errno == ENOENT);
}

int module_load(const char *parameters)
{
	int fd = MUST(open(guest_variable("NMT_KO"), O_RDONLY | O_CLOEXEC));
	int result = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;

	close(fd);
	return result;
}

int module_unload(void)
{
	return syscall(SYS_delete_module, "nmt", O_NONBLOCK) ? -errno : 0;
}

bool module_is_loaded(void)
{
	return !access("/sys/module/nmt", F_OK);
}

bool kernel_has_advice(int advice)
{
	return !madvise(NULL, 0, advice);
}

void setting_change(const char *path, const char *value)
{
	struct setting *old = &journal->settings[journal->count];
	char *content = file_read(path);
	const char *chosen;
	int error;

	INSIST(journal->count < COUNT(journal->settings));
	if (!content)
		give_up("%s: %m", path);
	/* A list of choices has the current one in brackets. */
	chosen = strchr(content, '[');
	chosen = chosen ? chosen + 1 : content;
	snprintf(old->path, sizeof(old->path), "%s", path);
	snprintf(old->value, sizeof(old->value), "%.*s\n", (int)strcspn(chosen, "]\n"), chosen);
	free(content);
	error = file_write(path, value);
	if (error)
		give_up("cannot write %s to %s: %s", value, path, strerror(-error));
	journal->count++;
}

void parameter_change(const char *name, __u64 value)
{
	setting_change(text(PARAMETERS "%s", name), text("%llu", value));
}

void swap_enable(void)
{
	MUST(swapon(guest_variable("NMT_SWAP"), 0));
	journal->swapping = true;
}

void cgroup_enter(pid_t pid)
{
	INSIST(!mkdir(CGROUP, 0755) || errno == EEXIST);
	MUST(file_write(CGROUP "/cgroup.procs", text("%d", pid)));
}

void trace_create(void)
{
	MUST(mkdir(TRACE, 0700));
}
