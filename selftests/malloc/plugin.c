// SPDX-License-Identifier: GPL-2.0-only
/* A library that is loaded later, for the command "call". */
#include <stdlib.h>

long plugin_keep(long count, size_t size);
long plugin_free(void *block);

long plugin_keep(long count, size_t size)
{
	void *block = NULL;

	while (count--)
		block = malloc(size);
	return (long)block;
}

long plugin_free(void *block)
{
	free(block);
	return 0;
}
