// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program that leaks on command. Each argument, and then each line of its input, is a command:
 * a function's name, and perhaps a space and an argument. It answers each with a line in hexadecimal.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch.h"
#include "leaks.h"

static void *library;

static STEP leak_small(const char *argument)
{
	for (int i = 0; i < 99; i++)
		map(3 * PAGE, READ_WRITE);
	return (uintptr_t)map(3 * PAGE, READ_WRITE);
}

static STEP shared_step(size_t pages)
{
	return (uintptr_t)map(pages * PAGE, PROT_NONE) + 1;
}

/* The frames have one size, so their stacks differ in nothing but one return address. */
#define TURN(pages)                            \
	static STEP turn##pages(void)          \
	{                                      \
		return shared_step(pages) + 1; \
	}

TURN(1)
TURN(2)
TURN(3)
TURN(4)
TURN(5)
TURN(6)

/* Leaks from the first so many of those functions in turn, 500 times each. */
static STEP take_turns(const char *argument)
{
	static uintptr_t (*const turns[])(void) = { turn1, turn2, turn3, turn4, turn5, turn6 };
	const long count = strtol(argument, NULL, 0);

	for (long i = 0; i < 500 * count; i++)
		turns[i % count]();
	return 0;
}

static STEP reserve(const char *argument)
{
	return (uintptr_t)map(32 * MIB, PROT_NONE);
}

static char *address(const char *argument)
{
	return (char *)strtoul(argument, NULL, 16);
}

static STEP commit(const char *argument)
{
	return mprotect(address(argument), 5 * MIB, READ_WRITE);
}

static STEP touch(const char *argument)
{
	return (uintptr_t)memset(address(argument), 1, 5 * MIB);
}

static STEP release(const char *argument)
{
	return munmap(address(argument), 32 * MIB);
}

static STEP map_file(const char *argument)
{
	return (uintptr_t)mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open(argument, O_RDONLY), 0);
}

static STEP map_shared(const char *argument)
{
	return (uintptr_t)mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static void handler(int number)
{
	map(7 * PAGE, READ_WRITE);
}

static uintptr_t raise_with(int flags)
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	sigaction(SIGUSR1, &action, NULL);
	return raise(SIGUSR1);
}

static STEP in_signal(const char *argument)
{
	return raise_with(0);
}

static STEP on_altstack(const char *argument)
{
	static char memory[64 << 10];

	sigaltstack(&(stack_t){ .ss_sp = memory, .ss_size = sizeof(memory) }, NULL);
	return raise_with(SA_ONSTACK | SA_SIGINFO);
}

static void map_the_missing_page(int number, siginfo_t *info, void *context)
{
	if (mprotect(info->si_addr, PAGE, READ_WRITE))
		abort();
}

/* It has no frame. On arm64 only the signal's saved link register then names its caller. */
static STEP write_in_leaf(char *page)
{
	return *page = 1;
}

static STEP fault_in_leaf(const char *argument)
{
	const struct sigaction action = { .sa_sigaction = map_the_missing_page,
					  .sa_flags = SA_SIGINFO | SA_RESETHAND };

	sigaction(SIGSEGV, &action, NULL);
	return write_in_leaf(map(PAGE, PROT_NONE)) + 1;
}

/* Answers with its return address as it lies in its frame record, signature and all. */
static STEP saved_return(const char *argument)
{
	return getpid() ? ((uintptr_t *)__builtin_frame_address(0))[1] : 0;
}

static STEP descend(int depth)
{
	return depth ? descend(depth - 1) ^ depth : (uintptr_t)map(PAGE, READ_WRITE);
}

static STEP too_deep(const char *argument)
{
	return descend(200);
}

static STEP use(void *memory, ...)
{
	return (uintptr_t)map(9 * PAGE, READ_WRITE);
}

/* Over-aligned, with alloca and arguments on the stack: gcc describes its frame by an expression. */
static STEP realigned(const char *argument)
{
	_Alignas(64) char aligned[64];

	return use(aligned, alloca(strlen(argument) + 1), 1, 2, 3, 4, 5, 6, 7);
}

static STEP from_jit(void)
{
	return (uintptr_t)map(11 * PAGE, READ_WRITE);
}

/* Answers with the address of code that keeps a frame pointer and calls from_jit(). */
static STEP jit(const char *argument)
{
	static const code_unit text[] = { FRAMED_CALL };
	void *page = map(PAGE, READ_WRITE | PROT_EXEC);
	void (*code)(void *callee) = page;

	write_code(page, text, sizeof(text));
	code(from_jit);
	return (uintptr_t)code;
}

static STEP load(const char *argument)
{
#ifndef NO_DLOPEN
	library = dlopen(argument, RTLD_LAZY);
#endif
	if (!library)
		abort();
	return 0;
}

static STEP call(const char *argument)
{
	uintptr_t (*entry)(long count) = dlsym(library, "plugin_entry");

	return entry(strtol(argument, NULL, 0));
}

static STEP load_and_call(const char *argument)
{
	return load(argument) + call("10000");
}

static STEP unload(const char *argument)
{
	return library && dlclose(library);
}

/* The new program gives the answer. */
static STEP exec(const char *argument)
{
	execl(argument, argument, "pid", NULL);
	abort();
}

static STEP pid(const char *argument)
{
	return getpid();
}

/* Answers with the pid of a child that has leaked, and waits to be killed. */
static STEP spawn(const char *argument)
{
	int ends[2];
	pid_t child;

	if (pipe(ends))
		abort();
	child = fork();
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		leak_small(argument);
		close(ends[1]);
		pause();
	}
	close(ends[1]);
	return read(ends[0], ends, 1) + child;
}

static STEP name(const char *argument)
{
	return prctl(PR_SET_NAME, argument);
}

static STEP quit(const char *argument)
{
	exit((int)strtol(argument, NULL, 0));
}

#define COMMAND(function)           \
	{                           \
#function, function \
	}

static const struct {
	const char *name;
	uintptr_t (*run)(const char *argument);
} commands[] = {
	COMMAND(leak_small),
	COMMAND(take_turns),
	COMMAND(reserve),
	COMMAND(commit),
	COMMAND(touch),
	COMMAND(release),
	COMMAND(map_file),
	COMMAND(map_shared),
	COMMAND(in_signal),
	COMMAND(on_altstack),
	COMMAND(fault_in_leaf),
	COMMAND(saved_return),
	COMMAND(too_deep),
	COMMAND(realigned),
	COMMAND(jit),
	COMMAND(load),
	COMMAND(call),
	COMMAND(load_and_call),
	COMMAND(unload),
	COMMAND(exec),
	COMMAND(pid),
	COMMAND(spawn),
	COMMAND(name),
	COMMAND(quit),
	COMMAND(churn),
	COMMAND(keep),
	COMMAND(forget_threads),
	COMMAND(split),
	COMMAND(overcommit),
	COMMAND(free_lazily),
	COMMAND(grow_page_tables),
	COMMAND(hog),
	COMMAND(allocate),
	COMMAND(allocate_in_thread),
	COMMAND(scatter),
	COMMAND(grab_by_recursion),
	COMMAND(serve_pages),
	COMMAND(map_extent),
	COMMAND(decommit),
	COMMAND(start_unsplit_stacks),
	COMMAND(use_many_stacks),
	COMMAND(drip),
};

static void obey(char *argument)
{
	const char *word = strsep(&argument, " ");

	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++) {
		if (!strcmp(word, commands[i].name)) {
			printf("%lx\n", (unsigned long)commands[i].run(argument ?: ""));
			return;
		}
	}
	abort();
}

int main(int argc, char **argv)
{
	char line[4096];

	/* Resident figures then follow the pages that are touched. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	setlinebuf(stdout);
	for (int i = 1; i < argc; i++)
		obey(argv[i]);
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		obey(line);
	}
	return 0;
}
