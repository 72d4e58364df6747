// SPDX-License-Identifier: GPL-2.0-only
/*
 * Eight threads allocate, throw, fork and load a library, and check each result, until the standard
 * input ends. Any call that fails or returns early ends the program with status 1.
 */
#include <dlfcn.h>
#include <err.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#define CHECK(condition) \
	((condition) ? (void)0 : err(1, "%s:%d: %s", __FILE__, __LINE__, #condition))

static std::atomic<bool> stopping;
static std::atomic<long> steps[4];
static const char *plugin;

static void allocate(long step)
{
	std::map<long, std::string> texts;
	char *block = nullptr;

	for (long i = 0; i < 8; i++) {
		const size_t size = 16 + (step + i) * 7919 % 60000;

		texts[i].assign(size % 500, 'a' + i);
		block = static_cast<char *>(realloc(block, size));
		CHECK(block && (!i || block[0] == i - 1));
		block[0] = i;
	}
	free(block);
	for (auto &[i, text] : texts)
		CHECK(text.find_first_not_of('a' + i) == std::string::npos);
}

static void throw_and_catch(long step)
{
	volatile size_t huge = SIZE_MAX / 4;
	bool caught = false;

	try {
		operator delete(operator new(huge));
	} catch (const std::bad_alloc &) {
		caught = true;
	}
	CHECK(caught);
}

static void fork_a_child(long step)
{
	const pid_t child = fork();
	int status;

	if (!child) {
		allocate(step);
		_exit(0);
	}
	CHECK(child > 0 && waitpid(child, &status, 0) == child && !status);
}

static void load_a_library(long step)
{
	void *library = dlopen(plugin, step % 2 ? RTLD_LAZY : RTLD_NOW);

	CHECK(library);
	auto keep = reinterpret_cast<void *(*)(long, size_t)>(dlsym(library, "plugin_keep"));
	void *block = keep(1, 5000);

	CHECK(block);
	free(memset(block, 1, 5000));
	CHECK(!dlclose(library));
}

/* The pauses leave the other programs some time on an emulated machine. */
static void work(int kind)
{
	static void (*const jobs[])(long) = { allocate, throw_and_catch, fork_a_child,
					      load_a_library };
	static const int pauses[] = { 5000, 50000, 300000, 100000 };

	while (!stopping) {
		jobs[kind](steps[kind]++);
		CHECK(!usleep(pauses[kind]));
	}
}

int main(int, char **argv)
{
	std::vector<std::thread> threads;
	char byte;

	plugin = argv[1];
	for (int i = 0; i < 8; i++)
		threads.emplace_back(work, i % 4);
	CHECK(write(STDOUT_FILENO, "", 1) == 1 && !read(STDIN_FILENO, &byte, 1));
	stopping = true;
	for (auto &thread : threads)
		thread.join();
	printf("# steps: %ld, %ld, %ld and %ld\n", +steps[0], +steps[1], +steps[2], +steps[3]);
	return !(steps[0] && steps[1] && steps[2] && steps[3]);
}
