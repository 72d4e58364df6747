// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "capture/cgroupfs.h"
#include "capture/own.h"
#include "capture/supply.h"
#include "check/prover.h"
#include "cli/service.h"
#include "util/alloc.h"
#include "util/idmap.h"
#include "util/message.h"
#include "util/name.h"

#define MAX_PASSES 32

/* The processes that one command has attached to. */
struct targets {
	struct nmt *nmt;
	const struct options *options;
	uint64_t *ids;
	size_t count;
	size_t created; /* those that were not tracked before */
	struct idmap seen;
	bool only_new; /* leave those alone that are tracked */
	bool quiet; /* go on without those that cannot be tracked */
};

/* Returns 0 or a negative errno. */
static int add_target(struct targets *t, pid_t pid, bool follow)
{
	struct nmt_attach result;
	int err = attach_pid(t->nmt, t->options, pid, follow, &result);

	if (err)
		return err;
	if (idmap_index(&t->seen, ID_KEY(result.id)) == t->count)
		*APPEND(t->ids, t->count) = result.id;
	t->created += result.created;
	return 0;
}

/* It passes over the kernel's processes and nmt's. */
static int attach_member(struct targets *t, pid_t pid)
{
	struct nmt_process known = { .size = sizeof(known), .find = NMT_FIND_PID, .pid = pid };
	int err;

	if ((t->only_new && !nmt_get_process(t->nmt, &known)) || own_is_process(pid))
		return 0;
	err = add_target(t, pid, true);
	return err && err != -ESRCH && err != -ENXIO && !t->quiet ? attach_failed(err, pid) : 0;
}

/*
 * A member that is tracked passes that on to its children. One that is not yet can fork meanwhile,
 * so go over the members again until none is new.
 */
static int attach_members(struct targets *t, const char *directory)
{
	size_t before = SIZE_MAX;
	int status = 0;
	bool is_cut;

	for (int pass = 0; !status && t->created != before && pass < MAX_PASSES; pass++) {
		struct pids pids = cgroupfs_processes(directory, &is_cut);

		before = t->created;
		for (size_t i = 0; i < pids.count && !status; i++)
			status = attach_member(t, pids.all[i]);
		free(pids.all);
	}
	if (!status && t->created != before)
		note("processes keep entering %s from outside; attach again for the latest",
		     directory);
	return status;
}

static void targets_free(struct targets *t)
{
	idmap_clear(&t->seen);
	free(t->ids);
}

void attach_present_members(struct nmt *nmt, const struct options *options, const char *directory,
			    bool all)
{
	struct targets t = { .nmt = nmt, .options = options, .only_new = !all, .quiet = true };

	attach_members(&t, directory);
	/* One that cannot be sampled has had its message, and the others are still of use. */
	if (all)
		begin_malloc(nmt, options, t.ids, t.count);
	targets_free(&t);
}

static int attach_service(struct targets *t, struct service *service)
{
	char *directory;
	int status;

	if (service_check_level(service, &service->standing) ||
	    service_stand(service, &service->standing))
		return -1;
	service_warn(service);
	directory = cgroupfs_directory(service->path);
	status = attach_members(t, directory);
	free(directory);
	return status;
}

/* The module follows only the memory controller's hierarchy. */
static int attach_foreign(struct targets *t, const char *directory)
{
	if (attach_members(t, directory))
		return -1;
	if (!t->count)
		return fail("the cgroup %s has no processes; start them, then attach", directory);
	note("%s is not in the memory controller's hierarchy, so only its present processes and their children are tracked",
	     directory);
	return 0;
}

static int attach_targets(struct targets *t, struct service *service)
{
	const struct options *options = t->options;
	struct nmt_process process = { .pid = options->pid };
	int err;

	if (service->path)
		return attach_service(t, service);
	if (options->cgroup)
		return attach_foreign(t, options->cgroup);
	if (options->given & OPT_ID) {
		if (find_process(t->nmt, options, false, &process))
			return -1;
		if (process.state != NMT_STATE_LIVE)
			return fail(
				"that process has ended; `nmtctl snapshot --id %llu` shows its last state",
				process.id);
	}
	err = add_target(t, process.pid, false);
	return err ? attach_failed(err, process.pid) : 0;
}

static int run_attach(const struct options *options)
{
	struct targets t = { .options = options };
	struct service service = {};
	int status = options->cgroup && !cgroupfs_is_foreign(options->cgroup) ?
			     service_open(&service, options) :
			     open_capture(&service.capture, options);

	if (status || require_proof()) {
		service_close(&service);
		return -1;
	}
	t.nmt = service.capture.nmt;
	promise_tables(t.nmt);
	status = attach_targets(&t, &service);
	supply_tables(t.nmt);
	if (begin_malloc(t.nmt, options, t.ids, t.count))
		status = -1;
	if ((t.count || !status) && list_processes(t.nmt, options, t.ids, t.count))
		status = -1;
	if (!status && service.path && options->style.format == FORMAT_TEXT)
		printf("%sWhatever starts in %s is tracked too, until it is detached.\n",
		       t.count ? "\n" : "", SAFE(service.path));
	targets_free(&t);
	service_close(&service);
	return status;
}

static int detach_one(struct nmt *nmt, uint64_t id)
{
	int err = nmt_detach_process(nmt, id);

	return err && err != -ENOENT ? module_failed(err, "detach") : 0;
}

static int detach_all(struct nmt *nmt, const struct options *options)
{
	struct nmt_process process = {};
	int status;

	save_kills(options, 0, NULL);
	status = detach_all_standing(nmt);
	while (!status && next_process(nmt, &process))
		status = detach_one(nmt, process.id);
	return status;
}

static int run_detach(const struct options *options)
{
	struct service service = {};
	struct nmt_process process;
	int status;

	if (options->cgroup)
		status = service_open(&service, options) ?: service_detach(&service);
	else if (open_capture(&service.capture, options))
		status = -1;
	else if (options->given & OPT_ALL)
		status = detach_all(service.capture.nmt, options);
	else
		status = find_process(service.capture.nmt, options, false, &process) ?:
				 detach_one(service.capture.nmt, process.id);
	service_close(&service);
	return status;
}

const struct command cmd_attach = {
	.name = "attach",
	.summary = "begin tracking a process or a cgroup",
	.usage = "--pid PID [OPTION...]\n"
		 "--cgroup DIR [OPTION...]",
	.help = "Track running processes from now on, also after nmtctl has exited. For one that\n"
		"is tracked already, change the level or add --follow or --malloc.\n"
		"A cgroup stays attached until it is detached: whatever starts in it or below it\n"
		"is tracked, also after a restart, and even if the cgroup does not exist yet.\n"
		"\n"
		"  nmtctl attach --pid 4242 --follow\n"
		"  nmtctl attach --cgroup system.slice/app.service\n"
		"  nmtctl attach --unit app\n",
	.flags = OPTS_PROCESS | OPTS_CGROUP | OPT_LEVEL | OPT_FOLLOW | OPT_NO_TOUCH | OPTS_MALLOC |
		 OPT_FORMAT,
	.needs = OPTS_PROCESS | OPTS_CGROUP,
	.formats = FORMATS_PLAIN,
	.run = run_attach,
};

const struct command cmd_detach = {
	.name = "detach",
	.summary = "stop tracking, or drop a last state",
	.usage = "--pid PID\n"
		 "--cgroup DIR\n"
		 "--all",
	.help = "Stop tracking a process, undo what --malloc did to it, and forget what was\n"
		"recorded. For one that has ended, drop its last state. --cgroup ends that attach\n"
		"and detaches its processes. Like --all, it first writes the last states of kills\n"
		"to files, as `nmtctl save` does.\n",
	.flags = OPTS_PROCESS | OPTS_CGROUP | OPT_ALL,
	.needs = OPTS_PROCESS | OPTS_CGROUP | OPT_ALL,
	.run = run_detach,
};
