// SPDX-License-Identifier: GPL-2.0-only
/* From --pid or --id to a tracked process and its profile. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "capture/helper.h"
#include "capture/own.h"
#include "capture/supply.h"
#include "check/prover.h"
#include "cli/live.h"
#include "util/message.h"

static bool shows_lines(const struct options *options)
{
	const struct style *style = &options->style;

	return style->format == FORMAT_PPROF || style->format == FORMAT_HTML ||
	       (style->detail && style->format <= FORMAT_JSON) ||
	       (options->command->json_has_sites && style->format == FORMAT_JSON);
}

int open_capture(struct capture *capture, const struct options *options)
{
	*capture = (struct capture){
		.nmt = open_module(),
		.lines = shows_lines(options),
		.debuginfod = options->given & OPT_DEBUGINFOD,
		.every_site = options->style.detail && options->style.top == SIZE_MAX,
	};
	return capture->nmt ? 0 : -1;
}

bool next_process(struct nmt *nmt, struct nmt_process *process)
{
	do {
		*process = (struct nmt_process){
			.size = sizeof(*process),
			.find = NMT_FIND_NEXT,
			.id = process->id,
		};
		if (nmt_get_process(nmt, process))
			return false;
	} while (own_is_subject(nmt, process));
	return true;
}

struct nmt_attach attach_settings(const struct options *options, bool follow)
{
	struct nmt_attach settings = {
		.size = sizeof(settings),
		.flags = follow || options->given & OPT_FOLLOW ? NMT_ATTACH_FOLLOW : 0,
	};

	if (options->given & OPT_LEVEL)
		settings.level = options->level == LEVEL_SUMMARY ? NMT_LEVEL_SUMMARY :
								   NMT_LEVEL_DETAIL;
	settings.flags |= options->given & OPT_NO_TOUCH ? NMT_ATTACH_NO_TOUCH : NMT_ATTACH_TOUCH;
	return settings;
}

void offer_helper(struct nmt *nmt, const struct options *options, uint32_t level)
{
	/* The summary level needs no tables, and `run` supplies them for as long as it runs. */
	helper_offer(nmt, level != NMT_LEVEL_SUMMARY && options->command->max_args != ARGS_COMMAND);
}

int attach_pid(struct nmt *nmt, const struct options *options, pid_t pid, bool follow,
	       struct nmt_attach *result)
{
	int err;

	*result = attach_settings(options, follow);
	result->pid = pid;
	err = nmt_attach_process(nmt, result);
	if (!err)
		offer_helper(nmt, options, result->level);
	return err;
}

int attach_failed(int err, pid_t pid)
{
	switch (-err) {
	case ESRCH:
		return fail(
			"no such process: %d is not running, and has no last state; check the pid with `ps` or `nmtctl list`",
			pid);
	case ENXIO:
		return fail(
			"%d is a kernel thread, which has no address space; choose a user process",
			pid);
	case ENOSPC:
		return fail(
			"cannot track %d: a limit is reached; detach others, or raise max_processes, max_process_kb or max_total_kb in " PARAMETERS,
			pid);
	case ETIMEDOUT:
		return fail(
			"cannot track %d: it is stuck in the kernel; see /proc/%d/stack, and try again",
			pid, pid);
	case EBUSY:
		return fail(
			"cannot track %d: function tracing is off; run `sysctl kernel.ftrace_enabled=1`",
			pid);
	default:
		return module_failed(err, "track the process");
	}
}

static int look_up(struct nmt *nmt, const struct options *options, struct nmt_process *process)
{
	*process = (struct nmt_process){
		.size = sizeof(*process),
		.find = options->given & OPT_ID ? NMT_FIND_ID : NMT_FIND_PID,
		.id = options->id,
		.pid = options->pid,
	};
	return nmt_get_process(nmt, process);
}

int find_process(struct nmt *nmt, const struct options *options, bool attach,
		 struct nmt_process *process)
{
	int err = look_up(nmt, options, process);
	struct nmt_attach attached;
	pid_t pid = options->pid;

	if (err != -ENOENT && err != -ESRCH)
		return err ? module_failed(err, "find the process") : 0;
	if (options->given & OPT_ID)
		return fail("no tracked process has the id %" PRIu64
			    "; `nmtctl list` shows the ids",
			    options->id);
	if (!attach && kill(pid, 0) && errno == ESRCH)
		return attach_failed(-ESRCH, pid);
	if (!attach)
		return fail("process %d is not tracked; begin with `nmtctl baseline --pid %d`", pid,
			    pid);
	if (require_proof())
		return -1;
	err = attach_pid(nmt, options, pid, false, &attached);
	if (err)
		return attach_failed(err, pid);
	*process = (struct nmt_process){ .size = sizeof(*process), .id = attached.id };
	err = nmt_get_process(nmt, process);
	if (err)
		return module_failed(err, "find the process");
	note("now tracking %s (pid %d), until `nmtctl detach --pid %d`", NAME_OF(process->comm),
	     process->pid, process->pid);
	return 0;
}

struct malloc_request malloc_request_of(const struct options *options)
{
	return (struct malloc_request){
		.sample_interval = options->malloc_mode == MALLOC_EXACT ? 0 :
									  options->sample_interval,
		.via = options->malloc_via,
	};
}

int begin_malloc(struct nmt *nmt, const struct options *options, const uint64_t *ids, size_t count)
{
	const struct malloc_request request = malloc_request_of(options);

	if (options->malloc_mode == MALLOC_OFF)
		return 0;
	supply_tables(nmt);
	return track_malloc(nmt, ids, count, &request);
}

int try_profile(struct capture *capture, const struct options *options, uint64_t id,
		struct profile **profile)
{
	int err = capture_profile(capture, id, profile);

	if (!err)
		analyze_captured(*profile, options->tags, options->nr_tags);
	return err;
}

struct profile *take_profile(struct capture *capture, const struct options *options, uint64_t id)
{
	struct profile *p;
	int err = try_profile(capture, options, id, &p);

	if (err)
		module_failed(err, "take a snapshot");
	return p;
}

/* For a process that was tracked before this command. */
static int end_touches(struct nmt *nmt, const struct options *options,
		       const struct nmt_process *process)
{
	struct nmt_attach attached;
	int err;

	if (!(options->given & OPT_NO_TOUCH) || process->flags & NMT_ATTACH_NO_TOUCH ||
	    process->state != NMT_STATE_LIVE)
		return 0;
	err = attach_pid(nmt, options, process->pid, false, &attached);
	return err ? attach_failed(err, process->pid) : 0;
}

struct profile *profile_target(struct capture *capture, const struct options *options, bool attach,
			       struct nmt_process *process)
{
	uint64_t id;

	if (open_capture(capture, options) ||
	    find_process(capture->nmt, options, attach, process) ||
	    end_touches(capture->nmt, options, process))
		return NULL;
	id = process->id;
	return begin_malloc(capture->nmt, options, &id, 1) ? NULL :
							     take_profile(capture, options, id);
}

struct profile *profile_from_options(const struct options *options)
{
	struct nmt_process process;
	struct capture capture;
	struct profile *p = profile_target(&capture, options, true, &process);

	capture_close(&capture);
	return p;
}
