// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rounds of redirecting a busy program and letting go of it again. NMT_ROUNDS sets their number. Most
 * use nmtctl's own code from this process, which spares them its start.
 */
#include <libnmt.h>
#include <sys/wait.h>

#include "capture/redirect.h"
#include "suite.h"

struct busy {
	pid_t pid;
	int input, output;
};

static struct busy busy_start(const char *allocator)
{
	const char *built = getenv("NMT_BUILD");
	int input[2], output[2];
	char byte;
	pid_t pid;

	MUST(pipe2(input, O_CLOEXEC));
	MUST(pipe2(output, O_CLOEXEC));
	pid = MUST(fork());
	if (!pid) {
		dup2(input[0], STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		setenv("LD_PRELOAD", allocator, true);
		execl(text("%s/malloc/busy", built), "busy", text("%s/malloc/plugin.so", built),
		      NULL);
		_exit(127);
	}
	close(input[0]);
	close(output[1]);
	INSIST(read(output[0], &byte, 1) == 1);
	return (struct busy){ pid, input[1], output[0] };
}

static int busy_finish(const struct busy *busy)
{
	char summary[100] = "";
	int status;

	close(busy->input);
	if (read(busy->output, summary, sizeof(summary) - 1) > 0)
		fputs(summary, stdout);
	MUST(waitpid(busy->pid, &status, 0));
	return status;
}

static void redirect(pid_t pid, __u64 *seed)
{
	const __u64 id = attach(pid, random_below(seed, 2) ? NMT_ATTACH_FOLLOW : 0);
	const struct nmt_process process = process_by_id(id);
	struct nmt *nmt;

	MUST(nmt_open(&nmt));
	MUST(redirect_process(nmt, &process, random_below(seed, 3) ? 16384 : 0));
	nmt_close(nmt);
	INSIST(EVENTUALLY(process_by_id(id).peak_malloc));
}

static void kill_nmtctl_midway(pid_t pid, __u64 *seed)
{
	const pid_t tool = MUST(fork());

	if (!tool) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		dup2(STDOUT_FILENO, STDERR_FILENO);
		execlp("nmtctl", "nmtctl", "attach", "--malloc", "--pid", text("%d", pid), NULL);
		_exit(127);
	}
	usleep(random_below(seed, 50000 << random_below(seed, 6)));
	kill(tool, SIGKILL);
	MUST(waitpid(tool, NULL, 0));
}

static int count_samplers(pid_t pid)
{
	char *maps = file_read(text("/proc/%d/maps", pid));
	int count = 0;

	for (const char *at = maps; (at = strstr(at, "nmt-sampler")); at++)
		count++;
	free(maps);
	return count / 2;
}

static void run_rounds(struct __test_metadata *_metadata, const char *allocator)
{
	const unsigned int rounds = env_number("NMT_ROUNDS", 40) / 2;
	const struct busy busy = busy_start(allocator);
	__u64 seed = env_number("NMT_SEED", 1);

	setenv("NMT_HELPER", "off", true);
	for (unsigned int round = 1; round <= rounds; round++) {
		if (round % 7)
			redirect(busy.pid, &seed);
		else
			kill_nmtctl_midway(busy.pid, &seed);
		usleep(random_below(&seed, 20000));
		if (round % 19)
			detach_all();
		else
			suite_reload("");
	}
	EXPECT_EQ(1, count_samplers(busy.pid));
	EXPECT_EQ(0, busy_finish(&busy));
}

TEST_F(nmt, with_glibc)
{
	run_rounds(_metadata, "");
}

TEST_F(nmt, with_jemalloc)
{
	run_rounds(_metadata, "libjemalloc.so.2");
}
