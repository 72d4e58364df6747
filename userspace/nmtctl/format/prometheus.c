// SPDX-License-Identifier: GPL-2.0-only
/* Prometheus's text exposition. What is unknown is left out. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/cgroup.h"
#include "format/writers.h"
#include "util/alloc.h"
#include "util/name.h"
#include "util/units.h"

struct metric {
	const char *name, *help;
	size_t offset; /* of a uint64_t */
};

#define USAGE(member) offsetof(struct usage, member)
#define PROFILE(member) offsetof(struct profile, member)

static const struct metric category_metrics[] = {
	{ "reserved_bytes", "Mapped bytes.", USAGE(reserved) },
	{ "committed_bytes", "Mapped bytes that can be accessed.", USAGE(committed) },
	{ "resident_bytes", "Bytes in RAM.", USAGE(resident) },
	{ "swapped_bytes", "Bytes in swap.", USAGE(swapped) },
	{ "private_bytes", "Bytes in RAM that nothing else maps.", USAGE(private_bytes) },
	{ "touched_bytes", "Estimated anonymous bytes first written since the attach.",
	  USAGE(touched) },
	{ "at_peak_committed_bytes", "Part of the peak of committed.", USAGE(at_peak.committed) },
	{ "at_peak_resident_bytes", "Part of the peak of resident.", USAGE(at_peak.resident) },
	{ "at_peak_malloc_bytes", "Part of the peak of malloc.", USAGE(at_peak.malloc) },
	{ "regions", "Ranges in the map.", USAGE(count) },
	{ "malloc_bytes", "Requested bytes of live blocks.", USAGE(malloc) },
	{ "malloc_blocks", "Live blocks.", USAGE(malloc_blocks) },
	{ "arena_bytes", "Bytes in custom allocators' arenas.", USAGE(arena) },
	{ "arenas", "Custom allocators' arenas.", USAGE(arena_count) },
};

static const struct metric process_metrics[] = {
	{ "peak_reserved_bytes", "Most bytes reserved.", PROFILE(total.peak_reserved) },
	{ "peak_committed_bytes", "Most bytes committed.", PROFILE(total.peak_committed) },
	{ "peak_resident_bytes", "Most bytes resident.", PROFILE(total.peak_resident) },
	{ "peak_malloc_bytes", "Most bytes in live blocks.", PROFILE(total.peak_malloc) },
	{ "peak_committed_timestamp_seconds", "When committed peaked.",
	  PROFILE(peak_at.committed) },
	{ "peak_resident_timestamp_seconds", "When resident peaked.", PROFILE(peak_at.resident) },
	{ "peak_malloc_timestamp_seconds", "When malloc peaked.", PROFILE(peak_at.malloc) },
	{ "pss_bytes", "Resident, with each shared page split among its users.",
	  PROFILE(extras.pss) },
	{ "huge_unused_bytes", "Estimated unused parts of transparent huge pages.",
	  PROFILE(extras.huge_unused) },
	{ "page_table_bytes", "Page tables.", PROFILE(extras.page_tables) },
	{ "lazily_freed_bytes", "Resident after MADV_FREE.", PROFILE(extras.lazily_freed) },
	{ "transparent_huge_bytes", "Transparent huge pages.", PROFILE(extras.transparent_huge) },
	{ "hugetlb_bytes", "Resident hugetlbfs pages.", PROFILE(extras.hugetlb) },
	{ "ended_stacks", "Stacks of ended threads.", PROFILE(extras.ended_stacks) },
	{ "ended_stack_bytes", "Bytes in ended threads' stacks.",
	  PROFILE(extras.ended_stack_bytes) },
	{ "mappings", "Mappings, as the kernel counts them.", PROFILE(extras.mappings) },
	{ "mappings_limit", "vm.max_map_count.", PROFILE(limits.max_map_count) },
	{ "address_space_limit_bytes", "RLIMIT_AS.", PROFILE(limits.address_space) },
	{ "cgroup_bytes", "The cgroup's memory.current.", PROFILE(limits.cgroup_current) },
	{ "cgroup_limit_bytes", "The cgroup's memory.max.", PROFILE(limits.cgroup_max) },
	{ "tracker_bytes", "nmt's own memory for the process.", PROFILE(health.tracker_bytes) },
	{ "events_total", "Events recorded.", PROFILE(process.sequence) },
	{ "lost_events_total", "Events lost.", PROFILE(health.lost_events) },
	{ "repaired_bytes_total", "Bytes that events missed.", PROFILE(health.repaired_bytes) },
};

static const struct metric finding_metric = { "finding", "1 for each finding that applies.", 0 };
static const uint64_t applies = 1;

/* A set of labels, and the record whose members are its values. */
struct series {
	const char *labels;
	const void *record;
};

struct exposition {
	struct strmap seen;
	struct series *processes, *categories, *findings;
	size_t nr_processes, nr_categories, nr_findings;
};

static char *add_label(const char *labels, const char *key, const char *value)
{
	char quoted[2 * NAME_SIZE], *end = quoted;

	for (const char *c = SAFE(value ?: ""); *c; c++) {
		if (*c == '"' || *c == '\\')
			*end++ = '\\';
		*end++ = *c;
	}
	*end = '\0';
	return new_string("%s,%s=\"%s\"", labels, key, quoted);
}

/* One repeated series would make the collector reject the whole file. Frees @labels. */
static const char *claim(struct exposition *x, char *labels)
{
	const char *key = strmap_find(&x->seen, labels) ? NULL : strmap_get(&x->seen, labels)->key;

	free(labels);
	return key;
}

static void add_report(struct exposition *x, const struct report *report)
{
	const struct profile *p = report->profile;
	char *pid = new_string("pid=\"%s\"", size_text(p->process.pid, 1).s);
	const char *labels = claim(x, add_label(pid, "comm", p->process.comm));

	free(pid);
	if (!labels)
		return;
	*APPEND(x->processes, x->nr_processes) = (struct series){ labels, p };
	for (size_t i = 0; i < p->nr_categories; i++) {
		const char *more = claim(x, add_label(labels, "category", p->categories[i].name));

		if (more)
			*APPEND(x->categories, x->nr_categories) =
				(struct series){ more, &p->categories[i].usage };
	}
	for (size_t i = 0; i < report->nr_findings; i++) {
		const char *code = finding_kinds[report->findings[i].code].code;
		const char *more = claim(x, add_label(labels, "code", code));

		if (more)
			*APPEND(x->findings, x->nr_findings) = (struct series){ more, &applies };
	}
}

static void put_header(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP nmt_%s %s\n# TYPE nmt_%s %s\n", name, help, name,
		strstr(name, "_total") ? "counter" : "gauge");
}

static void put_metric(FILE *out, const struct metric *m, const struct series *series, size_t count)
{
	size_t written = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t value = *(const uint64_t *)((const char *)series[i].record + m->offset);

		if (value == UNKNOWN)
			continue;
		if (!written++)
			put_header(out, m->name, m->help);
		fprintf(out, "nmt_%s{%s} %" PRIu64 "\n", m->name, series[i].labels, value);
	}
}

static void put_states(FILE *out, const struct exposition *x)
{
	put_header(out, "process_info", "A tracked process.");
	for (size_t i = 0; i < x->nr_processes; i++) {
		const struct process *p =
			&((const struct profile *)x->processes[i].record)->process;
		char *labels = add_label(x->processes[i].labels, "cgroup", p->cgroup);

		fprintf(out, "nmt_process_info{%s,id=\"%s\",state=\"%s\",malloc=\"%s\"} 1\n",
			labels, size_text(p->id, 1).s, state_names[p->state],
			malloc_mode_names[p->malloc_mode]);
		free(labels);
	}
	put_header(out, "degraded", "1 if some detail is missing.");
	for (size_t i = 0; i < x->nr_processes; i++) {
		const struct profile *p = x->processes[i].record;

		fprintf(out, "nmt_degraded{%s} %d\n", x->processes[i].labels,
			profile_is_degraded(p));
	}
}

void prometheus_write(FILE *out, const struct report *const *list, size_t count)
{
	struct exposition x = {};

	/* Where a pid was reused, the live process gets the labels. */
	for (int live = 1; live >= 0; live--)
		for (size_t i = 0; i < count; i++)
			if ((list[i]->profile->process.state == STATE_LIVE) == live)
				add_report(&x, list[i]);
	for (size_t i = 0; i < ARRAY_SIZE(category_metrics); i++)
		put_metric(out, &category_metrics[i], x.categories, x.nr_categories);
	for (size_t i = 0; i < ARRAY_SIZE(process_metrics); i++)
		put_metric(out, &process_metrics[i], x.processes, x.nr_processes);
	put_states(out, &x);
	put_metric(out, &finding_metric, x.findings, x.nr_findings);
	strmap_clear(&x.seen);
	free(x.processes);
	free(x.categories);
	free(x.findings);
}

static void put_cgroup_metric(FILE *out, const char *name, const char *help, const char *labels,
			      uint64_t value)
{
	put_metric(out, &(struct metric){ name, help, 0 }, &(struct series){ labels, &value }, 1);
}

void prometheus_cgroup(FILE *out, const struct cgroup_report *report)
{
	const struct cgroup_profile *c = report->profile;
	char *listed = add_label("", "cgroup", c->path), *labels = listed + 1;
	struct series parts[NR_CHARGES], kinds[HOLDER_FILE];
	uint64_t held[NR_HOLDER_KINDS] = {};
	struct exposition x = {};

	for (size_t i = 0; i < c->nr_holders; i++)
		held[c->holders[i].kind] += c->holders[i].bytes;
	for (enum charge i = 0; i < NR_CHARGES; i++)
		parts[i] =
			(struct series){ claim(&x, add_label(labels, "part", charge_infos[i].name)),
					 &c->charged.of[i] };
	for (enum holder_kind i = 0; i < HOLDER_FILE; i++)
		kinds[i] =
			(struct series){ claim(&x, add_label(labels, "kind", holder_kind_names[i])),
					 &held[i] };
	put_metric(out,
		   &(struct metric){ "service_charged_bytes", "The parts of memory.current.", 0 },
		   parts + CHARGE_ANONYMOUS, CHARGE_OTHER - CHARGE_TOTAL);
	put_metric(out,
		   &(struct metric){ "service_held_bytes", "Bytes outside address spaces.", 0 },
		   kinds, HOLDER_FILE);
	put_cgroup_metric(out, "service_swapped_bytes", "The cgroup's bytes in swap.", labels,
			  c->charged.of[CHARGE_SWAP]);
	put_cgroup_metric(out, "service_reclaimable_bytes", "Page cache and reclaimable slab.",
			  labels, cgroup_reclaimable(c));
	put_cgroup_metric(out, "service_limit_bytes", "The lowest limit above the cgroup.", labels,
			  c->limit);
	strmap_clear(&x.seen);
	free(listed);
}
