// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "util/boot.h"

const char *this_boot(void)
{
	static char id[37];
	FILE *file = *id ? NULL : fopen("/proc/sys/kernel/random/boot_id", "re");

	if (file) {
		if (!fgets(id, sizeof(id), file))
			*id = '\0';
		fclose(file);
	}
	return id;
}
