// SPDX-License-Identifier: GPL-2.0-only
/* What makes a redirect hard: sandboxes, libraries that come later, and pointers to the functions. */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "blocks.h"

#define ALLOW(name)                                            \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* From now on any system call that the program itself does not need kills it. */
static long confine(const struct request *request)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ALLOW(read),
		ALLOW(write),
		ALLOW(brk),
		ALLOW(exit_group),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog program = { sizeof(code) / sizeof(code[0]), code };

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

/* call FIRST SECOND "LIBRARY FUNCTION [deep|apart]": loads a library, and calls it with the numbers. */
static SITE long call_library(const struct request *request)
{
	char path[200], name[64], how[8] = "";
	long (*function)(long first, long second);
	void *library;

	CHECK(sscanf(request->text, "%199s %63s %7s", path, name, how) >= 2);
	if (!strcmp(how, "apart"))
		library = dlmopen(LM_ID_NEWLM, path, RTLD_LAZY);
	else
		library = dlopen(path, RTLD_LAZY | (*how ? RTLD_DEEPBIND : 0));
	if (!library)
		errx(1, "%s", dlerror());
	function = dlsym(library, name);
	CHECK(function);
	return function(request->first, request->second);
}

/* symbol FIRST SECOND NAME: calls whatever function the loader gives for a name. */
static SITE long call_symbol(const struct request *request)
{
	long (*function)(long first, long second) = dlsym(RTLD_DEFAULT, request->text);

	CHECK(function);
	return function(request->first, request->second);
}

static void (*volatile copied_free)(void *block);

static long copy_free(const struct request *request)
{
	copied_free = free;
	return 0;
}

/* free-by-copy COUNT SIZE: blocks that do not last, and are freed through that copy. */
static SITE long free_by_copy(const struct request *request)
{
	for (long i = 0; i < request->first; i++)
		copied_free(malloc(request->second));
	return 0;
}

/* The address of each block that is freed unseen goes to one that stays. */
static long keep_over_freed(const struct request *request)
{
	const struct request one = { .first = 1, .second = request->second };
	static void *volatile kept;

	for (long i = 0; i < request->first; i++) {
		free_by_copy(&one);
		kept = malloc(request->second);
	}
	return !kept;
}

const struct command redirect_commands[] = {
	{ "confine", confine },
	{ "call", call_library },
	{ "symbol", call_symbol },
	{ "copy-free", copy_free },
	{ "free-by-copy", free_by_copy },
	{ "keep-over-freed", keep_over_freed },
	{},
};
