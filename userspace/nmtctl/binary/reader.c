// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "binary/child.h"
#include "binary/reader.h"

struct read_request {
	uint64_t offset, size;
};

static bool send_message(int socket, const void *message, size_t size)
{
	return TEMP_FAILURE_RETRY(send(socket, message, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

static bool receive_message(int socket, void *message, size_t size)
{
	return TEMP_FAILURE_RETRY(recv(socket, message, size, 0)) == (ssize_t)size;
}

static void reader_serve(int socket, void *buffer, const struct source *source)
{
	struct read_request request;

	while (receive_message(socket, &request, sizeof(request)) && request.size <= COPY_CHUNK) {
		ssize_t got = source->read(source->context, buffer, request.size, request.offset);

		if (!send_message(socket, &got, sizeof(got)))
			return;
	}
}

bool reader_start(struct reader *reader, const struct source *source)
{
	int ends[2];

	reader->buffer =
		mmap(NULL, COPY_CHUNK, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (reader->buffer == MAP_FAILED)
		return false;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		goto unmap;
	reader->socket = ends[0];
	reader->pid = child_fork();
	if (!reader->pid) {
		close(ends[0]);
		reader_serve(ends[1], reader->buffer, source);
		_exit(EXIT_SUCCESS);
	}
	close(ends[1]);
	if (reader->pid < 0)
		goto close_socket;
	return true;

close_socket:
	close(reader->socket);
unmap:
	munmap(reader->buffer, COPY_CHUNK);
	return false;
}

void reader_stop(struct reader *reader)
{
	close(reader->socket);
	child_kill(reader->pid);
	munmap(reader->buffer, COPY_CHUNK);
}

ssize_t reader_read(const void *context, void *buffer, size_t size, uint64_t offset)
{
	const struct read_request request = { offset, size < COPY_CHUNK ? size : COPY_CHUNK };
	const struct reader *reader = context;
	ssize_t got;

	if (!send_message(reader->socket, &request, sizeof(request)) ||
	    !receive_message(reader->socket, &got, sizeof(got)))
		return -1;
	if (got > 0)
		memcpy(buffer, reader->buffer, got);
	return got;
}
