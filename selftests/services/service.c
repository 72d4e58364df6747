// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: service [REQUEST...]
 * A service that grows by one route for each request, from its arguments and then from its input. A
 * request is "ROUTE MIB [PATH]", and its answer is the pid in hexadecimal.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define MIB (1 << 20)
#define CHUNK 65536
#define WORKERS 8

static char chunk[CHUNK], path[256];
static int serial;

static long must(long result)
{
	if (result < 0)
		err(1, "service");
	return result;
}

static char *map(int flags, int fd, size_t size)
{
	char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	must(start == MAP_FAILED ? -1 : 0);
	return start;
}

static void touch(char *start, size_t size)
{
	for (size_t i = 0; i < size; i += 4096)
		start[i] = 1;
}

static int filled(int fd)
{
	for (int done = 0; done < MIB; done += CHUNK)
		must(write(fd, chunk, CHUNK));
	return fd;
}

static const char *next_name(void)
{
	static char name[300];

	snprintf(name, sizeof(name), "%s-%d", path, serial++);
	return name;
}

/* Each route adds one MiB. */

static __attribute__((noinline)) void keep_session(void)
{
	touch(mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), MIB);
}

static __attribute__((noinline)) void cache_reply(void)
{
	touch(mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), MIB);
}

static void reserve(void)
{
	map(MAP_PRIVATE | MAP_ANONYMOUS, -1, MIB);
}

static void keep_blocks(void)
{
	for (int i = 0; i < MIB / 4096; i++)
		touch(malloc(4096), 4096);
}

static void spare_block(void)
{
	must(malloc(MIB) ? 0 : -1);
}

static void tmpfs(void)
{
	close(filled(must(creat(next_name(), 0600))));
}

static void deleted(void)
{
	const char *name = next_name();

	filled(must(creat(name, 0600)));
	must(unlink(name));
}

static void memfd(void)
{
	filled(must(memfd_create("frame", 0)));
}

static void mapped_memfd(void)
{
	int fd = filled(must(memfd_create("ring", 0)));

	map(MAP_SHARED, fd, MIB);
	close(fd);
}

static void mapping(void)
{
	touch(map(MAP_SHARED | MAP_ANONYMOUS, -1, MIB), MIB);
}

/* A pool of a fixed size, as a database has, which the first call makes and the others fill. */
static void pool(void)
{
	static char *next;

	next = next ?: map(MAP_SHARED | MAP_ANONYMOUS, -1, 64 * MIB);
	touch(next, MIB);
	next += MIB;
}

static void sysv(void)
{
	char *start = shmat(must(shmget(IPC_PRIVATE, MIB, 0600)), NULL, 0);

	touch(start, MIB);
	must(shmdt(start));
}

static void pipes(void)
{
	int ends[2];

	must(pipe(ends));
	must(fcntl(ends[1], F_SETPIPE_SZ, MIB));
	close(filled(ends[1]));
}

static int roomy(int fd)
{
	const int size = 2 * MIB;

	must(setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &size, sizeof(size)));
	must(setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)));
	return fd;
}

static void unix_sockets(void)
{
	int ends[2];

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	filled(roomy(ends[0]));
}

static void tcp(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int listener = roomy(must(socket(AF_INET, SOCK_STREAM, 0)));
	int client = roomy(must(socket(AF_INET, SOCK_STREAM, 0)));
	socklen_t size = sizeof(address);

	must(bind(listener, (void *)&address, size));
	must(listen(listener, 1));
	must(getsockname(listener, (void *)&address, &size));
	must(connect(client, (void *)&address, size));
	must(accept(listener, NULL, NULL));
	filled(client);
	close(listener);
}

/* With its header, each message takes one object of 4 KiB. */
static void slab(void)
{
	int queue = must(msgget(IPC_PRIVATE, 0600));
	struct msqid_ds state;

	must(msgctl(queue, IPC_STAT, &state));
	state.msg_qbytes = MIB;
	must(msgctl(queue, IPC_SET, &state));
	*(long *)chunk = 1;
	for (int i = 0; i < MIB / 4096; i++)
		must(msgsnd(queue, chunk, 4000, 0));
}

static void page_cache(void)
{
	static int fd;

	fd = fd ?: must(open(path, O_RDONLY));
	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	for (int done = 0; done < MIB; done += CHUNK)
		must(read(fd, chunk, CHUNK));
}

static void leased(void)
{
	must(fcntl(filled(must(creat(next_name(), 0600))), F_SETLEASE, F_WRLCK));
}

static void workers(void)
{
	int done[2];

	must(pipe(done));
	for (int i = 0; i < WORKERS; i++) {
		if (must(fork()))
			continue;
		cache_reply();
		close(done[1]);
		for (;;)
			pause();
	}
	close(done[1]);
	must(read(done[0], chunk, 1));
	close(done[0]);
}

static void crowd(void)
{
	for (int i = 0; i < 1000; i++)
		must(mknod(next_name(), 0600, 0));
}

/* It adds 64 MiB, and gives them back. */
static __attribute__((noinline)) void burst(void)
{
	char *start =
		mmap(NULL, 64 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	touch(start, 64 * MIB);
	munmap(start, 64 * MIB);
}

#define ROUTE(name)         \
	{                   \
#name, name \
	}

static const struct {
	const char *name;
	void (*step)(void);
} routes[] = {
	ROUTE(keep_session), ROUTE(reserve), ROUTE(tmpfs),	 ROUTE(deleted),     ROUTE(memfd),
	ROUTE(mapped_memfd), ROUTE(mapping), ROUTE(pool),	 ROUTE(sysv),	     ROUTE(pipes),
	ROUTE(unix_sockets), ROUTE(tcp),     ROUTE(page_cache),	 ROUTE(slab),	     ROUTE(leased),
	ROUTE(workers),	     ROUTE(crowd),   ROUTE(keep_blocks), ROUTE(spare_block), ROUTE(burst),
};

static void serve(const char *request)
{
	char name[32] = "";
	int count = 0;

	if (sscanf(request, "%31s %d %255[^\n]", name, &count, path) < 1)
		return;
	for (size_t i = 0; i < sizeof(routes) / sizeof(*routes); i++)
		while (!strcmp(name, routes[i].name) && count-- > 0)
			routes[i].step();
	dprintf(STDOUT_FILENO, "%x\n", getpid());
}

int main(int argc, char **argv)
{
	char line[512];

	/* Its segments and queues end with it. */
	must(unshare(CLONE_NEWIPC));
	for (int i = 1; i < argc; i++)
		serve(argv[i]);
	while (fgets(line, sizeof(line), stdin))
		serve(line);
	return 0;
}
