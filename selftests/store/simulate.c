// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: simulate [-c CGROUP] [-p PROCESSES] [-s SITES] [-l LIMIT] [-k KEEP] [-f FUNCTION]
 *                 [-t TEXTFILE] STORE
 *
 * Records a made-up service with the recorder's own code. Without -c the subject is one process. The
 * first process holds BYTES in FUNCTION, and every process has SITES other stacks, whose pages vary.
 *
 * Each line of input is "REQUEST SECONDS [BYTES]", where the time counts from the epoch. A request is
 * sample, spike, start, exit or kill; or deploy, after which every stack is new. With -c, repeat
 * stores the last sample again with its snapshot, at a small part of the cost of making one. The answer
 * is a line of "ok" or "failed".
 */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/cgroup.h"
#include "analysis/history.h"
#include "cli/recording.h"
#include "util/alloc.h"
#include "util/units.h"

#define PAGE 4096ULL
#define DEPTH 14
#define OTHER_PAGES 16
#define LEAK_ADDRESS 0x7f8000000000ULL

static const char *cgroup, *function = "keep_session";
static uint64_t nr_processes = 1, nr_sites = 4, limit = UNKNOWN;
static uint64_t generation, release; /* how often it has been restarted, and deployed */

static void add_frame(struct profile *p, struct site *site, const char *object, const char *name,
		      uint64_t offset)
{
	struct frame *frame = site_add_frame(site);
	char build_id[48];

	snprintf(build_id, sizeof(build_id), "%040" PRIx64, (release + 1) * 0x9e3779b97f4a7c15);
	frame->function = profile_intern(p, name);
	frame->object = object;
	frame->build_id = profile_intern(p, build_id);
	frame->file = "/src/app/server.c";
	frame->offset = offset;
	frame->line = offset % 1000;
}

static void add_site(struct profile *p, const char *name, uint64_t address, uint64_t size,
		     uint64_t resident)
{
	static const char *const callers[] = { "dispatch", "parse_request", "read_socket",
					       "serve" };
	const uint32_t id = p->nr_sites + 1;
	struct site *site = profile_add_site(p, id);
	struct region *r = profile_add_region(p);

	site->complete = true;
	add_frame(p, site, "/usr/lib/libc.so.6", "mmap64", 0x101000);
	add_frame(p, site, p->process.exe, name, 0x1000 + id * 77);
	for (uint64_t i = 0; i < DEPTH - 3; i++)
		add_frame(p, site, p->process.exe, callers[(id + i) % 4], 0x9000 + (id * i) % 4093);
	add_frame(p, site, p->process.exe, "main", 0x500);
	r->start = address;
	r->end = address + size;
	r->prot = REGION_READ | REGION_WRITE;
	r->resident = resident;
	r->private_bytes = resident;
	r->swapped = 0;
	r->reserve_site = id;
	r->commit_site = id;
	r->tid = p->process.pid;
	r->sequence = id;
	r->age_ms = p->process.taken_at % 1000000 * MS_PER_S + id * 7919 % 100000;
}

static struct profile *make_process(uint64_t number, uint64_t time, uint64_t bytes)
{
	struct profile *p = profile_new();
	char name[32];

	p->has_detail = true;
	p->process.pid = 1000 * (generation + 1) + number;
	p->process.id = p->process.pid;
	p->process.comm = "app";
	p->process.exe = "/srv/app";
	p->process.boot_id = "boot";
	p->process.exec_count = 0;
	p->process.started_uptime_ms = generation;
	p->process.taken_at = time / MS_PER_S;
	p->process.sequence = time;
	for (uint64_t i = 0; i < nr_sites; i++) {
		snprintf(name, sizeof(name), "fill_table_%" PRIu64, i);
		add_site(p, name, (0x7f0000000 + number * 0x10007 + i * 37) * PAGE,
			 OTHER_PAGES * PAGE, (OTHER_PAGES - random() % 3) * PAGE);
	}
	if (bytes >= PAGE)
		add_site(p, function, LEAK_ADDRESS, bytes / PAGE * PAGE, bytes / PAGE * PAGE);
	profile_sort(p);
	analyze_captured(p, NULL, 0);
	return p;
}

static void set_charges(struct charges *charged, uint64_t anonymous)
{
	charged->of[CHARGE_ANONYMOUS] = anonymous;
	charged->of[CHARGE_PAGE_CACHE] = 1 << 20;
	charged->of[CHARGE_TOTAL] = anonymous + charged->of[CHARGE_PAGE_CACHE];
	charges_balance(charged);
}

static struct saved make_subject(uint64_t time, uint64_t bytes)
{
	struct cgroup_profile *c;
	uint64_t sum = 0;

	if (!cgroup) {
		struct profile *p = make_process(0, time, bytes);

		p->limits.cgroup_max = limit;
		p->charged_cgroup = "/";
		set_charges(&p->charged, p->total.resident);
		return (struct saved){ .process = p };
	}
	c = cgroup_profile_new();
	c->path = cgroup;
	c->boot_id = "boot";
	c->taken_at = time / MS_PER_S;
	c->limit = limit;
	for (uint64_t i = 0; i < nr_processes; i++) {
		struct member *m = cgroup_add_member(c);

		m->profile = make_process(i, time, i ? 0 : bytes);
		m->pid = m->profile->process.pid;
		m->id = m->profile->process.id;
		m->start_ticks = generation;
		m->comm = m->profile->process.comm;
		m->title = m->comm;
		m->anonymous = known_or_zero(m->profile->total.resident);
		sum += m->anonymous;
	}
	set_charges(&c->charged, sum);
	return (struct saved){ .cgroup = c };
}

static int record_process(struct recording *r, const char *request, const struct occasion *when,
			  uint64_t bytes)
{
	struct profile *p = make_process(0, when->time, bytes);
	int status;

	if (!strcmp(request, "start")) {
		status = recording_add_start(r, when, p, false);
	} else {
		p->process.state = strcmp(request, "kill") ? STATE_EXITED : STATE_OOM_KILLED;
		p->process.ended_at = p->process.taken_at;
		if (p->process.state == STATE_EXITED)
			p->process.exit_code = 0;
		else
			p->process.exit_signal = SIGKILL;
		status = recording_add_end(r, when, p, NULL);
		generation++;
	}
	profile_free(p);
	return status;
}

static int repeat_sample(struct recording *r, uint64_t time)
{
	static const struct style lean = { .format = FORMAT_JSON, .detail = true, .lean = true };
	static struct stored_snapshot snapshot;
	static struct history *h;
	static uint64_t made_at;

	if (made_at != r->last_time) {
		struct cgroup_report *report =
			cgroup_report_new(NULL, r->last.cgroup, &(struct request){}, false);
		FILE *out = blob_compress(&snapshot.text);

		made_at = r->last_time;
		history_free(h);
		h = history_new();
		h->subject = r->subject;
		history_sample_cgroup(h, report);
		snapshot.text.size = 0;
		format_cgroup(out, report, &lean);
		fclose(out);
		snapshot.nr_profiles = report->nr_members;
		snapshot.profiles = snapshot.profiles ?: new_array(nr_processes, sizeof(void *));
		for (size_t i = 0; i < report->nr_members; i++)
			snapshot.profiles[i] = report->members[i].member->profile;
		cgroup_report_free(report);
	}
	h->samples->time = time;
	return store_append(r->store, h, &snapshot);
}

static int serve(struct recording *r, const char *line)
{
	struct occasion when = { .is_main = true };
	uint64_t bytes = 0;
	char request[16];
	struct saved now;
	double seconds;

	if (sscanf(line, "%15s %lf %" SCNu64, request, &seconds, &bytes) < 2)
		errx(2, "bad request: %s", line);
	when.time = (uint64_t)(seconds * MS_PER_S);
	if (!strcmp(request, "deploy")) {
		release++;
		return 0;
	}
	if (!strcmp(request, "repeat"))
		return repeat_sample(r, when.time);
	if (strcmp(request, "sample") && strcmp(request, "spike"))
		return record_process(r, request, &when, bytes);
	now = make_subject(when.time, bytes);
	if (!strcmp(request, "spike"))
		recording_add_rise(r, &when, &now, bytes);
	return recording_add_sample(r, when.time, now, !strcmp(request, "spike"));
}

int main(int argc, char **argv)
{
	struct recording r = { .interval = 60ULL * MS_PER_S };
	uint64_t keep = STORE_DEFAULT_KEEP;
	char line[128];

	for (int option; (option = getopt(argc, argv, "c:f:t:p:s:l:k:")) != -1;) {
		if (option == 'c')
			cgroup = optarg;
		else if (option == 'f')
			function = optarg;
		else if (option == 't')
			r.textfile = optarg;
		else if (option == '?' || !parse_size(optarg, option == 'p' ? &nr_processes :
							      option == 's' ? &nr_sites :
							      option == 'l' ? &limit :
									      &keep))
			return 2;
	}
	r.subject = (struct subject){ cgroup ?: "app", cgroup, cgroup ? basename(cgroup) : "app",
				      cgroup };
	r.store = optind < argc ? store_open_to_write(argv[optind], keep) : NULL;
	if (!r.store)
		return 1;
	setlinebuf(stdout);
	while (fgets(line, sizeof(line), stdin))
		puts(serve(&r, line) ? "failed" : "ok");
	saved_close(&r.last);
	store_close(r.store);
	return 0;
}
