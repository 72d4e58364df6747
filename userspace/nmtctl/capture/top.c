// SPDX-License-Identifier: GPL-2.0-only
/* A round reads one small file for each process and each cgroup, and more only for the rows shown. */
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "capture/capture.h"
#include "capture/cgroupfs.h"
#include "capture/services.h"
#include "capture/top.h"
#include "profile/diff.h"
#include "util/alloc.h"

struct top_start {
	pid_t pid;
	uint64_t anonymous;
};

/*
 * A cgroup's charge includes those below it, so only the innermost are services, and those that have
 * processes beside their children. One that is made meanwhile has grown by all that it has.
 */
static void sample_services(struct top_sampler *sampler, struct top_round *round)
{
	struct cgroup_tree tree = cgroupfs_tree(sampler->cgroup ?: "/");
	bool *has_charged_child = new_array(tree.count, sizeof(bool));
	struct strmap starts = {};

	for (size_t i = tree.count; i--;) {
		const char *path = tree.all[i].path;
		const struct strmap_entry *known = strmap_find(&sampler->services, path);
		uint64_t charged = cgroupfs_charge(path), start;

		if (charged == UNKNOWN)
			continue;
		start = known ? known->value : sampler->began ? 0 : charged;
		strmap_get(&starts, path)->value = start;
		if (i)
			has_charged_child[tree.all[i].parent] = true;
		if (has_charged_child[i] && (!path[1] || (i && !cgroupfs_has_own_processes(path))))
			continue;
		*APPEND(round->services, round->nr_services) = (struct top_service){
			.cgroup = must(strdup(path)),
			.charged = charged,
			.growth = change_between(start, charged),
		};
	}
	strmap_clear(&sampler->services);
	sampler->services = starts;
	free(has_charged_child);
	cgroup_tree_free(&tree);
}

static int compare_starts(const void *a, const void *b)
{
	const struct top_start *x = a, *y = b;

	return COMPARE(x->pid, y->pid);
}

/* What a process that is new began with: nothing after an exec, and its parent's pages after a fork. */
static uint64_t size_at_birth(pid_t pid, uint64_t anonymous, bool with_swap)
{
	struct proc_stat stat;
	uint64_t parents;

	if (!proc_read_stat(pid, &stat) || !stat.forked)
		return 0;
	parents = known_or_zero(proc_anonymous(stat.parent, with_swap));
	return MIN(anonymous, parents);
}

static struct pids list_processes(const char *cgroup)
{
	struct pids pids;
	char *directory;
	bool is_cut;

	if (!cgroup)
		return proc_list();
	directory = cgroupfs_directory(cgroup);
	pids = cgroupfs_processes(directory, &is_cut);
	free(directory);
	return pids;
}

static void sample_processes(struct top_sampler *sampler, struct top_round *round)
{
	struct pids pids = list_processes(sampler->cgroup);
	struct top_start *starts = new_array(pids.count, sizeof(*starts));
	const pid_t self = getpid();
	struct sysinfo machine;
	bool with_swap = sysinfo(&machine) || machine.freeswap != machine.totalswap;

	for (size_t i = 0; i < pids.count; i++) {
		struct top_start start = { .pid = pids.all[i] };
		uint64_t anonymous = proc_anonymous(start.pid, with_swap);
		const struct top_start *known;

		if (anonymous == UNKNOWN || start.pid == self)
			continue;
		known = sampler->began ? bsearch(&start, sampler->processes, sampler->nr_processes,
						 sizeof(start), compare_starts) :
					 &start;
		start.anonymous = anonymous;
		start.anonymous = known ? known->anonymous :
					  size_at_birth(start.pid, anonymous, with_swap);
		starts[round->nr_processes] = start;
		*APPEND(round->processes, round->nr_processes) = (struct top_process){
			.pid = start.pid,
			.anonymous = anonymous,
			.growth = change_between(start.anonymous, anonymous),
		};
	}
	free(sampler->processes);
	sampler->processes = starts;
	sampler->nr_processes = round->nr_processes;
	free(pids.all);
}

static int compare_services(const void *a, const void *b)
{
	const struct top_service *x = a, *y = b;

	return COMPARE(y->growth, x->growth)	       ?:
		       COMPARE(y->charged, x->charged) ?:
							 strcmp(x->cgroup, y->cgroup);
}

static int compare_processes(const void *a, const void *b)
{
	const struct top_process *x = a, *y = b;

	return COMPARE(y->growth, x->growth)		   ?:
		       COMPARE(y->anonymous, x->anonymous) ?:
							     COMPARE(x->pid, y->pid);
}

static void describe_service(struct top_service *service)
{
	struct charges charges;
	uint64_t slab;

	service->name = service_name(service->cgroup);
	service->limit = cgroupfs_limit(service->cgroup);
	cgroupfs_read_charges(service->cgroup, &charges, &slab);
	service->reclaimable = charges.of[CHARGE_PAGE_CACHE];
	if (service->reclaimable != UNKNOWN)
		service->reclaimable += known_or_zero(slab);
}

static void describe_process(struct top_process *process)
{
	struct proc_stat stat;

	if (proc_read_stat((pid_t)process->pid, &stat))
		process->title = proc_title((pid_t)process->pid, &stat);
	process->cgroup = proc_cgroup((pid_t)process->pid);
	process->service = process->cgroup ? service_name(process->cgroup) : NULL;
}

struct top_round top_sample(struct top_sampler *sampler, size_t services, size_t processes)
{
	const uint64_t now = monotonic_now();
	struct top_round round = { .taken_at = wall_time(now) };

	sample_services(sampler, &round);
	sample_processes(sampler, &round);
	sampler->began = sampler->began ?: now;
	round.seconds = (now - sampler->began + 500000000) / 1000000000;
	if (round.nr_services)
		qsort(round.services, round.nr_services, sizeof(*round.services), compare_services);
	if (round.nr_processes)
		qsort(round.processes, round.nr_processes, sizeof(*round.processes),
		      compare_processes);
	for (; round.shown_services < MIN(services, round.nr_services); round.shown_services++)
		describe_service(&round.services[round.shown_services]);
	for (; round.shown_processes < MIN(processes, round.nr_processes); round.shown_processes++)
		describe_process(&round.processes[round.shown_processes]);
	return round;
}

void top_round_free(struct top_round *round)
{
	for (size_t i = 0; i < round->nr_services; i++) {
		free(round->services[i].cgroup);
		free(round->services[i].name);
	}
	for (size_t i = 0; i < round->shown_processes; i++) {
		free(round->processes[i].title);
		free(round->processes[i].cgroup);
		free(round->processes[i].service);
		free(round->processes[i].answer);
	}
	free(round->services);
	free(round->processes);
	free(round->next);
}

void top_sampler_free(struct top_sampler *sampler)
{
	strmap_clear(&sampler->services);
	free(sampler->processes);
}
