// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preloaded into nmtctl, this makes libelf and libdw fail on one file, as a bug in them would.
 * TRAP="FUNCTION ACTION SIZE" names the function, what goes wrong in it, and the file by its size.
 * Whatever TRAP says, it aborts a process that begins to parse any file as root.
 */
#include <dlfcn.h>
#include <elfutils/libdw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NEXT(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))

static void write_garbage(void)
{
	char garbage[4096];

	memset(garbage, 0xff, sizeof(garbage));
	for (int fd = 0; fd < 64; fd++)
		if (lseek(fd, 0, SEEK_END) >= 0 && write(fd, garbage, sizeof(garbage)) > 0)
			_exit(EXIT_SUCCESS);
}

static void go_wrong(const char *action)
{
	prctl(PR_SET_NAME, "trapped");
	if (!strcmp(action, "crash"))
		raise(SIGSEGV);
	if (!strcmp(action, "garbage"))
		write_garbage();
	while (!strcmp(action, "sleep"))
		pause();
	/* Never silent, and never done. */
	while (!strcmp(action, "dawdle"))
		usleep(100000);
	/* Without a limit this gets all that it asks for, and the parser goes on. */
	for (int i = 0; !strcmp(action, "allocate") && i < 32; i++) {
		void *volatile block = malloc(128 << 20);

		if (!block)
			exit(EXIT_FAILURE);
	}
}

static void check(const char *function, size_t size)
{
	char wanted[32], action[32];
	size_t wanted_size;

	if (!getuid() || !geteuid())
		abort();
	if (sscanf(getenv("TRAP") ?: "", "%31s %31s %zu", wanted, action, &wanted_size) == 3 &&
	    !strcmp(function, wanted) && size == wanted_size)
		go_wrong(action);
}

static size_t file_size(Elf *elf)
{
	size_t size = 0;

	elf_rawfile(elf, &size);
	return size;
}

Elf *elf_begin(int fd, Elf_Cmd command, Elf *parent)
{
	off_t position = lseek(fd, 0, SEEK_CUR);

	check(__func__, lseek(fd, 0, SEEK_END));
	lseek(fd, position, SEEK_SET);
	return NEXT(elf_begin)(fd, command, parent);
}

Elf *elf_memory(char *image, size_t size)
{
	check(__func__, size);
	return NEXT(elf_memory)(image, size);
}

Dwarf *dwarf_begin_elf(Elf *elf, Dwarf_Cmd command, Elf_Scn *group)
{
	check(__func__, file_size(elf));
	return NEXT(dwarf_begin_elf)(elf, command, group);
}
