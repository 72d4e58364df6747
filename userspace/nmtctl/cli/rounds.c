// SPDX-License-Identifier: GPL-2.0-only
/*
 * One round of the recorder: what counts as an incident, and when a sample cannot wait.
 *
 * The module keeps the last states, and each start and end has a key in the store. So one that could
 * not be written, or that happened while no recorder ran, is written by a later round.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/cgroupfs.h"
#include "cli/recorder.h"
#include "util/alloc.h"
#include "util/boot.h"

#define NS_PER_S 1000000000ULL
#define NOTABLE (16ULL << 20) /* the least of a spike, and of a child that matters for its size */
#define SPIKE_SHARE 5 /* a spike adds at least this fraction to what was in use */
#define CALM 16 /* a rise is over when a round adds less than this fraction of a spike */
#define LASTING (5 * NS_PER_S) /* a child that lives this long matters */
#define LATE_ATTACH 5 /* seconds after its start, from which a process was already running */
#define MAX_NEARNESS 4

#define RATION_PERIOD (6 * NS_PER_S)
#define SAMPLE_BURST 12
#define INCIDENT_BURST 100
#define MAX_COUNTED_KILLS 16

static bool ration_take(struct ration *ration, unsigned int burst)
{
	uint64_t now = monotonic_now(), full_at = MAX(ration->full_at, now) + RATION_PERIOD;

	if (full_at > now + burst * RATION_PERIOD)
		return false;
	ration->full_at = full_at;
	return true;
}

static bool is_live(const struct sighting *s)
{
	return s->process.state == NMT_STATE_LIVE;
}

static bool is_main(const struct recorder *r, const struct nmt_process *process)
{
	return !r->options->cgroup || !process->parent_id;
}

/* The commands that a script runs would bury everything else. */
static bool matters(const struct recorder *r, const struct nmt_process *process)
{
	int signal = WIFSIGNALED(process->exit_status) ? WTERMSIG(process->exit_status) : 0;

	return is_main(r, process) || known_or_zero(process->peak_resident) >= NOTABLE ||
	       (process->ended_at ?: monotonic_now()) >= process->started_at + LASTING ||
	       (signal && signal != SIGTERM && signal != SIGPIPE);
}

static bool was_running(const struct nmt_process *process)
{
	const uint64_t rate = sysconf(_SC_CLK_TCK);
	uint64_t tracked = (monotonic_now() - process->started_at) / NS_PER_S;
	struct proc_stat stat;

	return process->state == NMT_STATE_LIVE && proc_read_stat(process->pid, &stat) &&
	       ticks_now() > stat.start_ticks + (tracked + LATE_ATTACH) * rate;
}

static int write_start(struct recorder *r, const struct nmt_process *process,
		       const struct occasion *when)
{
	struct profile *p = capture_totals(process);
	int status = recording_add_start(&r->recording, when, p, was_running(process));

	profile_free(p);
	return status;
}

static int write_end(struct recorder *r, const struct nmt_process *process,
		     const struct occasion *when, const struct cgroup_profile *c)
{
	struct profile *p;
	int status;

	/* Its last state may have been dropped since the look. */
	if (try_profile(&r->service.capture, r->options, process->id, &p)) {
		p = capture_totals(process);
		analyze_loaded(p);
	}
	status = recording_add_end(&r->recording, when, p, c);
	profile_free(p);
	return status;
}

/* Writes the start or the end of a process. Returns false if that must be tried again. */
static bool handle(struct recorder *r, const struct nmt_process *process, bool is_end,
		   const struct cgroup_profile *c)
{
	char *key = new_string("%s %s %d %llu %s", is_end ? "end" : "start", this_boot(),
			       process->pid, process->started_at, r->key);
	const struct occasion when = {
		.time = wall_time_ms(is_end ? process->ended_at : process->started_at),
		.key = key,
		.is_main = is_main(r, process),
	};
	int status = 0;

	if (store_has_incident(r->recording.store, key)) {
		free(key);
		return true;
	}
	if ((is_end && was_killed(process)) || ration_take(&r->incidents, INCIDENT_BURST)) {
		status = is_end ? write_end(r, process, &when, c) : write_start(r, process, &when);
		r->status = status;
	} else {
		r->recording.missed++;
	}
	free(key);
	return !status;
}

static bool has_news(const struct recorder *r, const struct sighting *s)
{
	return s->is_ours && (!s->start_is_handled || (!is_live(s) && !s->end_is_handled)) &&
	       matters(r, &s->process);
}

static void write_news(struct recorder *r, const struct cgroup_profile *c)
{
	for (struct sighting *s = r->lookout.all; s < r->lookout.all + r->lookout.count; s++) {
		if (!has_news(r, s))
			continue;
		s->start_is_handled = s->start_is_handled || handle(r, &s->process, false, c);
		if (!is_live(s))
			s->end_is_handled = s->end_is_handled || handle(r, &s->process, true, c);
		if (r->status)
			return;
	}
}

static struct occasion this_moment(void)
{
	return (struct occasion){ .time = wall_time_ms(monotonic_now()) };
}

/* Without the module, only the cgroup's counter tells of a kill. */
static void write_counted_kills(struct recorder *r)
{
	uint64_t count = known_or_zero(cgroupfs_oom_kills(r->service.path));
	const struct occasion when = this_moment();

	for (uint64_t i = r->oom_kills;
	     r->recording.last.cgroup && i < MIN(count, r->oom_kills + MAX_COUNTED_KILLS); i++) {
		r->status = recording_add_counted_kill(&r->recording, &when);
		r->wants_sample = true;
	}
	r->oom_kills = count;
}

static uint64_t least_spike(uint64_t base)
{
	return MAX(NOTABLE, base / SPIKE_SHARE);
}

/* The kernel's own peak shows a spike that came and went between two rounds. */
static void write_peaks(struct recorder *r)
{
	const struct occasion when = this_moment();

	for (struct sighting *s = r->lookout.all; s < r->lookout.all + r->lookout.count; s++) {
		uint64_t peak = known_or_zero(s->process.peak_resident), known = s->peak;
		uint64_t now = known_or_zero(s->process.resident);
		struct profile *p;

		s->peak = peak;
		if (!s->is_ours || !is_live(s) || !known || peak <= known || r->is_rising ||
		    peak < now + least_spike(now) || peak < s->resident + least_spike(now) ||
		    !ration_take(&r->incidents, INCIDENT_BURST) ||
		    try_profile(&r->service.capture, r->options, s->process.id, &p))
			continue;
		r->status = recording_add_peak(&r->recording, &when, p, peak - now);
		r->wants_sample = true;
		profile_free(p);
	}
	for (struct sighting *s = r->lookout.all; s < r->lookout.all + r->lookout.count; s++)
		s->resident = known_or_zero(s->process.resident);
}

/* 1 within a fifth of the limit, 2 within a tenth, and so on. */
static int nearness_of(const struct gauge *gauge)
{
	int nearness = 0;

	while (gauge->room != UNKNOWN && nearness < MAX_NEARNESS &&
	       gauge->room <= gauge->limit / 5 >> nearness)
		nearness++;
	return nearness;
}

/* Returns the bytes by which the subject has risen, if that is a spike. */
static uint64_t read_level(struct recorder *r, bool anew)
{
	uint64_t level = r->levels[0], base;

	if (r->gauged)
		gauge_read(&r->gauge, r->gauged, anew);
	else
		r->gauge.room = UNKNOWN;
	if (r->options->cgroup)
		level = r->gauge.used;
	else if (r->lookout.count && is_live(r->lookout.all))
		level = known_or_zero(r->lookout.all->process.resident);
	if (level < r->levels[0] + NOTABLE / CALM)
		r->is_rising = false;
	base = level;
	for (size_t i = SPIKE_ROUNDS; i--;) {
		base = MIN(base, r->levels[i]);
		r->levels[i] = i ? r->levels[i - 1] : level;
	}
	return level - base >= least_spike(base) ? level - base : 0;
}

/* Whether the latest sample is of what is running now, so that a rise can be told from it. */
static bool can_compare(const struct recorder *r)
{
	const struct saved *last = &r->recording.last;

	return last->cgroup || (last->process && last->process->process.id == r->lookout.id);
}

void recorder_round(struct recorder *r, bool is_due)
{
	struct occasion when;
	struct saved now = {};
	uint64_t rise;

	recorder_follow(r, is_due);
	rise = read_level(r, is_due);
	if (r->lookout.nmt)
		write_peaks(r);
	else
		write_counted_kills(r);
	for (const struct sighting *s = r->lookout.all; s < r->lookout.all + r->lookout.count; s++)
		r->wants_sample |= has_news(r, s) && (!is_live(s) || is_main(r, &s->process));
	r->wants_sample |= rise || nearness_of(&r->gauge) > r->nearness;
	if (is_due || (r->wants_sample && ration_take(&r->urgent_samples, SAMPLE_BURST)))
		now = recorder_capture(r);
	when = this_moment();
	write_news(r, now.cgroup);
	if (!now.cgroup && !now.process)
		return;
	if (rise && !r->is_rising && can_compare(r) && ration_take(&r->incidents, INCIDENT_BURST)) {
		recording_add_rise(&r->recording, &when, &now, rise);
		r->is_rising = true;
	}
	r->status = recording_add_sample(&r->recording, when.time, now, r->wants_sample);
	r->wants_sample = false;
	for (size_t i = 1; i < SPIKE_ROUNDS; i++)
		r->levels[i] = r->levels[0];
	r->nearness = nearness_of(&r->gauge);
}
