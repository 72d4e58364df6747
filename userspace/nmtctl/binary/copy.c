// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "binary/copy.h"

ssize_t read_descriptor(const void *fd, void *buffer, size_t size, uint64_t offset)
{
	return pread(*(const int *)fd, buffer, size, (off_t)offset);
}

bool copy_range(int out, const struct source *source, uint64_t offset, uint64_t size)
{
	static char buffer[COPY_CHUNK];

	while (size) {
		ssize_t got = source->read(source->context, buffer,
					   size < sizeof(buffer) ? size : sizeof(buffer), offset);

		if (got <= 0 || pwrite(out, buffer, got, (off_t)offset) != got)
			return false;
		offset += got;
		size -= got;
	}
	return true;
}
