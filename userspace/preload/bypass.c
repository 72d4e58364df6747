// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * tcmalloc and mimalloc have hundreds of entry points under names of their own, and calls of those
 * bypass the interposer. If the binaries that the program starts with use one, the report says so.
 */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "rebind.h"
#include "track.h"

/* A program that only sets options or reads statistics hides no block. */
static bool handles_blocks(const char *name)
{
	static const char *const words[] = { "alloc", "memalign", "free", "new", "delete", "dup" };

	if (strncmp(name, "tc_", 3) != 0 && strncmp(name, "mi_", 3) != 0)
		return false;
	for (size_t i = 0; i < sizeof(words) / sizeof(words[0]); i++)
		if (strstr(name, words[i]))
			return true;
	return false;
}

static __attribute__((constructor)) void check_bypass(void)
{
	int saved_errno = errno;

	if ((dlsym(RTLD_DEFAULT, "tc_malloc") || dlsym(RTLD_DEFAULT, "mi_malloc")) &&
	    is_imported(handles_blocks))
		track_missed();
	/* A look-up that succeeds drops the error of one that failed. */
	(void)!dlsym(RTLD_DEFAULT, "malloc");
	errno = saved_errno;
}
