// SPDX-License-Identifier: GPL-2.0-only
/*
 * The proofs run in a process of their own, the *prover*, one at a time on a machine. It is in a session
 * of its own too, so that it still cleans up if nmtctl is interrupted, stopped or killed.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <lzma.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "binary/cache.h"
#include "capture/capture.h"
#include "capture/kernel_file.h"
#include "capture/own.h"
#include "check/proofs.h"
#include "check/prover.h"
#include "util/alloc.h"
#include "util/boot.h"
#include "util/message.h"
#include "util/progress.h"
#include "util/syscalls.h"

/* Each step has its own limit. This one is for all, and for the wait for other provers. */
#define MAX_SECONDS 300

/* What nmtctl and the prover share. */
struct proving {
	struct check_results results;
	bool is_done;
};

/* The file whose existence says that the hooks have been proved. Its name stands for all they depend on. */
static char *mark_path(void)
{
	static const char *const files[] = {
		"/proc/version",
		"/sys/kernel/notes",
		"/sys/module/nmt/notes/.note.gnu.build-id",
		"/sys/module/nmt/srcversion",
		"/sys/module/nmt/parameters/skip_hook",
		"/sys/module/nmt/parameters/hide_function",
	};
	struct kernel_file file;
	uint64_t sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		kernel_file_read(&file, "%s", files[i]);
		sum = lzma_crc64((const uint8_t *)file.text, file.length + 1, sum);
	}
	return new_string(RUN_DIRECTORY "/proved-%016" PRIx64, sum);
}

/* If this fails, the next nmtctl proves the hooks again. */
static void set_mark(const char *mark)
{
	mkdir(RUN_DIRECTORY, 0700);
	mknod(mark, S_IFREG | 0600, 0);
}

static void leave_nmtctl(void)
{
	const int nothing = open("/", O_PATH);
	sigset_t none;

	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	sys_close_range(STDERR_FILENO + 1, UINT_MAX);
	cache_forgo();
	signal(SIGCHLD, SIG_DFL);
	signal(SIGALRM, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	alarm(MAX_SECONDS);
}

/* An upgrade leaves the old module loaded. It would fail the proofs of what it never had. */
static bool is_other_version(const struct nmt_stats *stats, struct check_results *results)
{
	if (!strcmp(NAME_OF(stats->version), NMT_VERSION))
		return false;
	check_set(
		check_add(results, CHECK_MACHINE, "version"), OUTCOME_FAILED,
		"the loaded module is version %s and nmtctl is " NMT_VERSION
		"; once both are installed from one release, end all tracking with `nmtctl unload`",
		NAME_OF(stats->version));
	return true;
}

/* `check` leaves no mark, but takes away one that has turned out wrong. */
static void be_prover(struct proving *proving, const char *mark, bool everything)
{
	struct trial trial = { .stats.size = sizeof(trial.stats) };
	struct check_results *results = &proving->results;

	leave_nmtctl();
	if (nmt_open(&trial.nmt))
		return;
	own_detach(trial.nmt);
	if (!own_begin_proof() || nmt_get_stats(trial.nmt, &trial.stats))
		return;
	proving->is_done = is_other_version(&trial.stats, results);
	if (proving->is_done)
		return;
	if (everything || access(mark, F_OK))
		prove_hooks(&trial, results, everything);
	if (check_count(results, OUTCOME_FAILED))
		unlink(mark);
	else if (everything)
		prove_features(&trial, results);
	else
		set_mark(mark);
	proving->is_done = true;
}

static void run_prover(struct check_results *results, const char *mark, bool everything)
{
	struct proving *proving = mmap(NULL, sizeof(*proving), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t prover;

	must(proving == MAP_FAILED ? NULL : proving);
	proving->results = *results;
	progress_step("trying nmt on a child");
	prover = fork();
	if (!prover) {
		be_prover(proving, mark, everything);
		_exit(EXIT_SUCCESS);
	}
	if (prover < 0) {
		check_set(
			check_add(results, CHECK_HOOKS, "attach"), OUTCOME_FAILED,
			"the test could not start a child: %m; free memory, or raise the limit on processes");
	} else {
		TEMP_FAILURE_RETRY(waitpid(prover, NULL, 0));
		*results = proving->results;
	}
	if (prover > 0 && !proving->is_done) {
		struct check_result *last = results->count ? &results->all[results->count - 1] :
							     NULL;

		check_set(last && !*last->text ? last : check_add(results, CHECK_HOOKS, "attach"),
			  OUTCOME_FAILED,
			  "the test was killed, or ran out of time; try again, and see `dmesg`");
	}
	progress_step("attaching");
	munmap(proving, sizeof(*proving));
}

static int refuse(const struct check_result *failure)
{
	struct utsname host;

	uname(&host);
	return fail("nmt is not proved on kernel %s, since %s; %s, and run `nmtctl check`",
		    host.release, failure->text, failure->cure);
}

int require_proof(void)
{
	static bool is_proved;
	struct check_results *results;
	int status = 0;
	char *mark;

	if (is_proved)
		return 0;
	mark = mark_path();
	results = new_array(1, sizeof(*results));
	if (access(mark, F_OK))
		run_prover(results, mark, false);
	for (size_t i = 0; i < results->count && !status; i++)
		if (results->all[i].outcome == OUTCOME_FAILED)
			status = refuse(&results->all[i]);
	is_proved = !status;
	free(results);
	free(mark);
	return status;
}

void prove_everything(struct check_results *results)
{
	char *mark = mark_path();

	run_prover(results, mark, true);
	free(mark);
}
