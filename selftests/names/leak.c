// SPDX-License-Identifier: GPL-2.0-only
/* One leak, which is built in several ways. It answers each line of input with its process id. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../lib/arch.h"

#define MIB (1L << 20)
#define PAGE ((long)getpagesize())
#define OWN static __attribute__((noipa))

extern char _init[], etext[];
static void *volatile sink;

#define map(size) mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)

OWN void load_index(void)
{
	sink = memset(map(MIB), 1, MIB);
}

OWN void keep_session(void)
{
	sink = memset(malloc(4000), 1, 4000);
}

OWN void keep_upload(void)
{
	/* Without a call of free, a static program would get a simpler allocator. */
	sink = malloc(1);
	free(sink);
	sink = memset(calloc(1, 2 * MIB), 1, 2 * MIB);
}

OWN void serve(void)
{
	for (int i = 0; i < 16; i++)
		load_index();
	for (int i = 0; i < 1024; i++)
		keep_session();
	keep_upload();
	sink = NULL;
}

OWN void *in_thread(void *unused)
{
	sink = map(3 * PAGE);
	return unused;
}

OWN void in_handler(int number)
{
	sink = map(number * PAGE);
}

OWN int in_qsort(const void *a, const void *b)
{
	sink = map(5 * PAGE);
	return a < b;
}

OWN void through_libc(int count)
{
	int numbers[count];
	pthread_t thread;

	memset(numbers, 0, sizeof(numbers));
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	signal(SIGUSR1, in_handler);
	raise(SIGUSR1);
	qsort(numbers, count, sizeof(*numbers), in_qsort);
	sink = NULL;
}

/* As programs do that want their code on huge pages. */
OWN void move_text(void)
{
	char *start = (char *)((uintptr_t)_init & -PAGE);
	size_t size = (etext - start + PAGE - 1) & -PAGE;
	void *copy = memcpy(map(size), start, size);

	mprotect(copy, size, PROT_READ | PROT_EXEC);
	sink = mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
}

/* Generated code, which calls @function with a frame pointer that leads to @word. */
OWN void call_with_junk(void (*function)(void), uintptr_t word)
{
	static const code_unit code[] = { JUNK_CALL };
	void *page = write_code(map(PAGE), code, sizeof(code));
	uintptr_t record[2] = { 0, word };

	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	((void (*)(void (*)(void), uintptr_t *))page)(function, record);
	sink = NULL;
}

int main(void)
{
	char line[16];

	while (fgets(line, sizeof(line), stdin)) {
		if (!strcmp(line, "serve\n"))
			serve();
		if (!strcmp(line, "libc\n"))
			through_libc(2);
		if (!strcmp(line, "move\n"))
			move_text();
		if (!strcmp(line, "junk\n")) {
			call_with_junk(load_index, (uintptr_t)line);
			call_with_junk(load_index, (uintptr_t)serve + 1);
		}
		printf("%x\n", getpid());
		fflush(stdout);
	}
	return 0;
}
