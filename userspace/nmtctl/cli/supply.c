// SPDX-License-Identifier: GPL-2.0-only
/* The command that the kernel runs as its helper: with no terminal, and nothing that waits for it. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/own.h"
#include "capture/supply.h"
#include "cli/live.h"
#include "util/message.h"

/* After this long it begins no further round, and the kernel starts another if tables are wanted. */
#define WORK_SECONDS 30
/* Long enough for one binary whose children all use up their time, so that each run gets further. */
#define MAX_SECONDS 300
/* For the helper's own data. Each of its children has the sandbox's limit instead. */
#define MAX_DATA (256 << 20)

static void write_to(const char *path, int fd)
{
	int opened = open(path, O_WRONLY | O_CLOEXEC);

	if (opened >= 0) {
		dup2(opened, fd);
		close(opened);
	}
}

static void limit_helper(void)
{
	FILE *score = fopen("/proc/self/oom_score_adj", "we");
	struct rlimit data;

	alarm(MAX_SECONDS);
	if (!getrlimit(RLIMIT_DATA, &data) && data.rlim_cur > MAX_DATA) {
		data.rlim_cur = MAX_DATA;
		setrlimit(RLIMIT_DATA, &data);
	}
	/*
	 * The OOM killer counts the helper as a quarter of RAM larger. So it goes before an ordinary
	 * program does, but after the runaway one whose table it may be compiling.
	 */
	if (score) {
		fputs("250", score);
		fclose(score);
	}
}

static int supply(const struct options *options)
{
	struct nmt *nmt;
	int err;

	/* The kernel gives it no standard error, so its messages go to the kernel's log. */
	if ((fcntl(STDERR_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY)
		write_to("/dev/kmsg", STDERR_FILENO);
	limit_helper();
	/* Not open_module(): a helper that starts late must not load the module again. */
	err = nmt_open(&nmt);
	if (err == -ENOENT && !(options->given & OPT_CHECK))
		return 0;
	if (err == -ENOENT)
		return fail("the module is not loaded; run `nmtctl load`");
	if (err)
		return module_failed(err, "open " NMT_DEVICE);
	own_detach(nmt);
	if (!(options->given & OPT_CHECK))
		supply_until_done(nmt, WORK_SECONDS);
	else if (!supply_can_work())
		err = fail(
			"cannot start an unprivileged child to parse binaries in; see the audit log");
	nmt_close(nmt);
	return err;
}

const struct command cmd_supply = {
	.name = "supply",
	.summary = "give the module the unwind tables that it lacks",
	.usage = "[--check]",
	.help = "Compile the unwind table of each binary that tracked processes have mapped since\n"
		"nmtctl last ran, save its symbols in the cache, and exit. The kernel runs this\n"
		"command by itself. Run it from a timer only if `nmtctl attach` says to.\n",
	.flags = OPT_CHECK,
	.run = supply,
};
