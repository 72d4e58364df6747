// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "capture/supply.h"
#include "cli/recorder.h"
#include "cli/stores.h"
#include "util/message.h"
#include "util/name.h"
#include "util/progress.h"
#include "util/units.h"

#define DEFAULT_RECORD_INTERVAL 60.0
#define NS_PER_MS 1000000ULL
#define ROUND_NS (1000 * NS_PER_MS)

static volatile sig_atomic_t is_stopping;

static void stop(int signal __attribute__((unused)))
{
	is_stopping = true;
}

/* Libraries that are loaded meanwhile get their tables at once. */
static void rest_until(struct nmt *nmt, uint64_t deadline)
{
	for (uint64_t now; !is_stopping && (now = monotonic_now()) < deadline;) {
		unsigned int ms = (deadline - now) / NS_PER_MS + 1;

		if (nmt)
			serve_tables(nmt, ms);
		else
			usleep(ms * 1000);
	}
}

static int keep_recording(struct recorder *r)
{
	const uint64_t interval = r->recording.interval * NS_PER_MS, count = r->options->count;
	uint64_t due = monotonic_now(), done = 0;

	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	while (!is_stopping && (!count || done < count)) {
		bool is_due = monotonic_now() >= due;

		if (is_due && store_check_place(r->recording.store))
			return -1;
		recorder_round(r, is_due);
		if (is_due) {
			/* A store that cannot take the first sample is a mistake in the set-up. */
			if (!done++ && r->status)
				return -1;
			due = next_turn(due, interval);
		}
		if (done != count)
			rest_until(r->service.capture.nmt, MIN(due, monotonic_now() + ROUND_NS));
	}
	if (is_stopping)
		recorder_round(r, false);
	return r->status;
}

static int record_into(struct recorder *r, const char *path)
{
	char *word;

	r->recording.store = store_open_to_write(path, r->options->keep ?: STORE_DEFAULT_KEEP);
	if (!r->recording.store || recorder_track(r))
		return -1;
	progress_end();
	word = shell_word(path);
	note("recording %s; `nmtctl history --store %s` shows it", r->recording.subject.name, word);
	free(word);
	return keep_recording(r);
}

static int check_textfile(const char *path)
{
	struct output output;

	if (output_open_unattended(&output, path))
		return -1;
	output_close(&output, -1);
	return 0;
}

static int run_record(const struct options *options)
{
	const double interval = options->interval ?: DEFAULT_RECORD_INTERVAL;
	struct recorder r = {
		.options = options,
		.recording = { .interval = MAX((uint64_t)(interval * MS_PER_S), 1),
			       .textfile = options->textfile },
	};
	int status;

	if (options->textfile && check_textfile(options->textfile))
		return -1;
	status = recorder_identify(&r);
	if (!status) {
		char *usual = options->store ? NULL : stores_make_path(&r.recording.subject);

		status = options->store || usual ? record_into(&r, options->store ?: usual) : -1;
		free(usual);
	}
	recorder_free(&r);
	return status;
}

const struct command cmd_record = {
	.name = "record",
	.summary = "keep the history of a process or a cgroup, through restarts",
	.usage = "--pid PID [OPTION...]\n"
		 "--cgroup DIR [OPTION...]",
	.help = "Save the totals, the cgroup's charges and the sites every minute, and at once on\n"
		"a spike, near the limit, and at each exit or OOM kill. `nmtctl history` shows\n"
		"them. It runs until it is stopped, or for --count intervals.\n"
		"\n"
		"The store is a file in $NMT_STATE_DIR, or else in " STATE_DIRECTORY
		". It stays within\n"
		"--keep by thinning old samples. After a process ends, the next one with the same\n"
		"command line in the same cgroup is recorded.\n"
		"\n"
		"  systemctl enable --now nmt-record@app\n"
		"  nmtctl record --unit app --malloc --keep 1G\n"
		"  nmtctl record --pid 4242 --interval 5 --store app.db\n",
	.flags = OPT_PID | OPT_NAME | OPTS_CGROUP | OPT_NO_TOUCH | OPTS_MALLOC | OPTS_CAPTURE |
		 OPT_INTERVAL | OPT_COUNT | OPT_STORE | OPT_KEEP | OPT_TEXTFILE,
	.needs = OPT_PID | OPT_NAME | OPTS_CGROUP,
	.run = run_record,
};
