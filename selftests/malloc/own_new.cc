// SPDX-License-Identifier: GPL-2.0-only
/* A library that replaces new and delete with a pair that keeps a header before each block. */
#include <cstdlib>
#include <string>

static const size_t header = 16;

void *operator new(size_t size)
{
	return static_cast<char *>(malloc(header + size)) + header;
}

void operator delete(void *block) noexcept
{
	if (block)
		free(static_cast<char *>(block) - header);
}

void operator delete(void *block, size_t) noexcept
{
	operator delete(block);
}

/* libstdc++ allocates the string's buffer, and this library's inlined code frees it. */
extern "C" long spell(long length, long)
{
	std::string text;

	text.append(length, 'x');
	return text.size();
}
