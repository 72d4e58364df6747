// SPDX-License-Identifier: GPL-2.0-only
/* One of four forked workers never empties its journal. Each request goes to all four. */
#include <string.h>

#include "requests.h"

#define WORKERS 4
#define FORGETFUL 2
#define ROUTES (12 << 20)

struct text {
	char *bytes;
	size_t length, capacity;
};

static char *routes, *sessions[100], message[160000];
static struct text journal;

static NOINLINE void text_add(struct text *text, const char *bytes, size_t length)
{
	if (text->length + length > text->capacity) {
		text->capacity = (text->length + length) * 3 / 2;
		text->bytes = realloc(text->bytes, text->capacity);
	}
	memcpy(text->bytes + text->length, bytes, length);
	text->length += length;
}

static NOINLINE void note_delivery(int worker)
{
	text_add(&journal, message, sizeof(message));
	if (worker != FORGETFUL)
		journal.length = 0;
}

static NOINLINE void reply(long id)
{
	struct text text = {};

	text_add(&text, message, 8000);
	text_add(&text, routes + id % 4096, 8000);
	free(sessions[id % 100]);
	sessions[id % 100] = text.bytes;
}

static NOINLINE void serve(int worker, int requests, int replies)
{
	char byte;

	for (long id = 0; read(requests, &byte, 1) == 1; id++) {
		reply(id);
		note_delivery(worker);
		if (write(replies, &byte, 1) != 1)
			break;
	}
	exit(0);
}

int main(void)
{
	int requests[WORKERS][2], replies[2];
	char byte = 0;

	routes = memset(malloc(ROUTES), 1, ROUTES);
	if (pipe(replies))
		abort();
	for (int i = 0; i < WORKERS; i++) {
		if (pipe(requests[i]))
			abort();
		if (!fork()) {
			close(requests[i][1]);
			serve(i, requests[i][0], replies[1]);
		}
	}
	while (next_request())
		for (int i = 0; i < WORKERS; i++)
			if (write(requests[i][1], &byte, 1) != 1 || read(replies[0], &byte, 1) != 1)
				abort();
	return 0;
}
