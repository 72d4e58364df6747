// SPDX-License-Identifier: GPL-2.0-only
// Leaks through calls that the compiler inlines. A comment names each line that a test looks for.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define INLINED inline __attribute__((always_inline))
#define PAGE sysconf(_SC_PAGESIZE)

extern "C" {
static INLINED void *map_pages(int pages)
{
	return mmap(nullptr, pages * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); // map
}
}

namespace shop
{
template <class T> struct Cache {
	void *volatile last;

	INLINED void put(int pages)
	{
		last = map_pages(pages); // put
	}
};

namespace
{
struct Audit {
	void *volatile last;

	INLINED void note()
	{
		auto append = [this]() __attribute__((always_inline))
		{
			last = map_pages(5); // append
		};

		append(); // note
	}
} audit;
} // namespace

struct Server {
	Cache<int> cache;

	INLINED void remember(int pages)
	{
		cache.put(pages); // remember
	}

	__attribute__((noinline)) void handle()
	{
		remember(3); // handle
		audit.note(); // audit
	}
};

template <int depth> INLINED void descend(Cache<int> &cache)
{
	if constexpr (depth)
		descend<depth - 1>(cache); // descend
	else
		cache.put(11);
}
} // namespace shop

static shop::Server server;

extern "C" __attribute__((noinline)) void deep()
{
	shop::descend<80>(server.cache); // deep
}

int main()
{
	// Its code is its own, though GCC describes it inside main().
	auto callback = [](int pages) __attribute__((noinline))
	{
		server.remember(pages); // callback
	};
	char line[64];

	while (fgets(line, sizeof(line), stdin)) {
		if (!strcmp(line, "leak\n")) {
			server.handle(); // main
			callback(7);
			deep();
		}
		printf("%x\n", getpid());
		fflush(stdout);
	}
}
