// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rows for what lies outside the address spaces. Each part of the charge is the measure: holders
 * name as much of it as they can, and what they leave is a row of its own.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/cgroup.h"
#include "util/alloc.h"
#include "util/units.h"

#define SLIGHT 8 /* a rest below this fraction of its part is an error of measurement */
#define MANY_NAMES 8 /* in one directory, which then is one row, */
#define STANDS_OUT 4 /* apart from a name that has this fraction of its growth */
#define MANY_DESCRIPTORS 256

static const struct {
	enum charge part;
	bool shows_name;
	const char *one, *many;
} kinds[NR_HOLDER_KINDS] = {
	[HOLDER_TMPFS] = { CHARGE_SHARED_MEMORY, true, "file on a tmpfs", "files on a tmpfs" },
	[HOLDER_DELETED] = { CHARGE_SHARED_MEMORY, true, "deleted file", "deleted files" },
	[HOLDER_MEMFD] = { CHARGE_SHARED_MEMORY, true, "memfd", "memfds" },
	[HOLDER_SYSV] = { CHARGE_SHARED_MEMORY, true, "System V segment", "System V segments" },
	[HOLDER_MAPPING] = { CHARGE_SHARED_MEMORY, false, "shared mapping", "shared mappings" },
	[HOLDER_PIPE] = { CHARGE_OTHER, false, "pipe with unread data", "pipes with unread data" },
	[HOLDER_UNIX_SOCKET] = { CHARGE_OTHER, false, "Unix socket with unread data",
				 "Unix sockets with unread data" },
	[HOLDER_SOCKET] = { CHARGE_SOCKETS, false, "network socket with queued data",
			    "network sockets with queued data" },
	[HOLDER_FILE] = { CHARGE_PAGE_CACHE, true, "open file", "open files" },
};

static int compare_changes(const void *a, const void *b)
{
	const struct holder_change *x = a, *y = b;

	return COMPARE(y->bytes, x->bytes) ?: COMPARE(x->holder, y->holder);
}

static struct holder_change holder_change(const struct holder *old, const struct holder *now)
{
	return (struct holder_change){
		.holder = now,
		.bytes = change_or_zero(change_between(old ? old->bytes : 0, now->bytes)),
		.count = change_or_zero(change_between(old ? old->count : 0, now->count)),
		.is_filling = old && old->size == now->size && old->count == now->count &&
			      kinds[now->kind].part == CHARGE_SHARED_MEMORY,
	};
}

static void compare_holders(struct cgroup_report *report)
{
	const struct cgroup_profile *c = report->profile, *before = report->before;
	struct strmap places = {};

	for (size_t i = 0; before && i < before->nr_holders; i++) {
		char *key = holder_key(before->holders[i].kind, before->holders[i].name);

		strmap_get(&places, key)->value = i;
		free(key);
	}
	report->nr_holders = c->nr_holders;
	report->holders = new_array(c->nr_holders, sizeof(*report->holders));
	for (size_t i = 0; i < c->nr_holders; i++) {
		char *key = holder_key(c->holders[i].kind, c->holders[i].name);
		const struct strmap_entry *place = before ? strmap_find(&places, key) : NULL;

		report->holders[i] = holder_change(place ? &before->holders[place->value] : NULL,
						   &c->holders[i]);
		free(key);
	}
	qsort(report->holders, report->nr_holders, sizeof(*report->holders), compare_changes);
	strmap_clear(&places);
}

static char *label_of_pid(const struct cgroup_profile *c, uint64_t pid)
{
	for (size_t i = 0; i < c->nr_members; i++)
		if (c->members[i].pid == pid)
			return member_label(&c->members[i]);
	return new_string("pid %" PRIu64, pid);
}

static char *holder_text(const struct cgroup_report *report, const struct holder_change *change,
			 uint64_t scale)
{
	const struct holder *h = change->holder;
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	if (kinds[h->kind].shows_name)
		fprintf(out, "%s%s: ", h->kind == HOLDER_MEMFD ? "memfd:" : "", h->name);
	fprintf(out, "%s %s", count_text(h->count).s,
		h->count == 1 ? kinds[h->kind].one : kinds[h->kind].many);
	if (h->pid != UNKNOWN) {
		char *label = label_of_pid(report->profile, h->pid);

		fprintf(out, ", held by %s", label);
		free(label);
	}
	if (change->is_filling)
		fprintf(out, "; filling up to a fixed size of %s", size_text(h->size, scale).s);
	return must(fclose(out) ? NULL : text);
}

static void add_holder_row(struct cgroup_report *report, const struct holder_change *change,
			   uint64_t bytes, uint64_t scale)
{
	*APPEND(report->answer, report->nr_rows) = (struct cgroup_row){
		.bytes = bytes,
		.part = kinds[change->holder->kind].part,
		.is_harmless = change->is_filling,
		.kind = holder_kind_names[change->holder->kind],
		.text = holder_text(report, change, scale),
		.holder = change->holder,
	};
}

/* Takes over @text. */
static void add_rest_row(struct cgroup_report *report, enum charge part, int64_t bytes,
			 bool is_harmless, char *text)
{
	if (bytes <= 0 || bytes <= part_growth(report, part) / SLIGHT) {
		free(text);
		return;
	}
	*APPEND(report->answer, report->nr_rows) = (struct cgroup_row){
		.bytes = bytes,
		.part = part,
		.is_harmless = is_harmless,
		.kind = charge_infos[part].name,
		.text = text,
	};
}

/* The net growth of the holders of a part, counting those that have gone. */
static int64_t named_growth(const struct cgroup_report *report, enum charge part)
{
	const struct cgroup_profile *sides[] = { report->profile, report->before };
	uint64_t sums[2] = {};

	for (int side = 0; side < 2 && sides[side]; side++)
		for (size_t i = 0; i < sides[side]->nr_holders; i++)
			if (kinds[sides[side]->holders[i].kind].part == part)
				sums[side] += sides[side]->holders[i].bytes;
	return change_or_zero(change_between(sums[1], sums[0]));
}

/* Holders that may be another cgroup's get only what the others leave. Returns what is then left. */
static int64_t blame_part(struct cgroup_report *report, enum charge part, int64_t growth,
			  uint64_t scale)
{
	const struct holder_change *end = report->holders + report->nr_holders, *h;
	int64_t left = change_sum(growth, -named_growth(report, part));

	for (h = report->holders; h < end; h++)
		if (kinds[h->holder->kind].part == part && h->holder->uncertain)
			left = change_sum(left, h->bytes);
	for (h = report->holders; h < end && h->bytes > 0; h++) {
		int64_t bytes = h->holder->uncertain ? MIN(h->bytes, left) : h->bytes;

		if (kinds[h->holder->kind].part != part || bytes <= 0)
			continue;
		add_holder_row(report, h, bytes, scale);
		left -= h->holder->uncertain ? bytes : 0;
	}
	return MIN(left, growth);
}

struct directory {
	uint64_t bytes;
	size_t names;
	struct cgroup_row *row; /* that stands for it */
	uint64_t files;
};

static char *directory_of(const struct cgroup_row *row)
{
	const char *name = row->holder->name, *slash = strrchr(name, '/');

	return must(strndup(name, slash ? slash - name : 0));
}

/* Files whose names have no pattern would otherwise be many small rows. Those joined are emptied. */
static void join_directories(struct cgroup_row *rows, size_t count)
{
	struct directory *directories = new_array(count, sizeof(*directories));
	struct strmap numbers = {};

	for (int pass = 0; pass < 2; pass++) {
		for (struct cgroup_row *row = rows; row < rows + count; row++) {
			char *name = row->holder->kind == HOLDER_TMPFS ? directory_of(row) : NULL;
			struct directory *d =
				name ? &directories[strmap_get(&numbers, name)->value] : NULL;

			if (d && !pass) {
				d->bytes += row->bytes;
				d->names++;
			} else if (d && d->names >= MANY_NAMES &&
				   row->bytes < d->bytes / STANDS_OUT) {
				uint64_t bytes = row->bytes;

				d->row = d->row ?: row;
				d->files += row->holder->count;
				row->bytes = 0;
				d->row->bytes += bytes;
				d->row->is_harmless &= row->is_harmless;
				free(d->row->text);
				d->row->text = new_string("%s/*: %s %s", name,
							  count_text(d->files).s,
							  kinds[HOLDER_TMPFS].many);
			}
			free(name);
		}
	}
	strmap_clear(&numbers);
	free(directories);
}

static void blame_shared_memory(struct cgroup_report *report, uint64_t scale)
{
	int64_t growth = part_growth(report, CHARGE_SHARED_MEMORY), swapped, left;
	size_t first = report->nr_rows;

	/* Swap has both kinds of page. Those that the members' own counters lack are shared memory. */
	swapped =
		change_sum(part_growth(report, CHARGE_SWAP), part_growth(report, CHARGE_ANONYMOUS));
	for (size_t i = 0; i < report->nr_members; i++)
		swapped = change_sum(swapped, -report->members[i].growth);
	growth = change_sum(growth, MAX(MIN(swapped, part_growth(report, CHARGE_SWAP)), 0));
	left = blame_part(report, CHARGE_SHARED_MEMORY, growth, scale);
	if (report->nr_rows > first)
		join_directories(report->answer + first, report->nr_rows - first);
	add_rest_row(
		report, CHARGE_SHARED_MEMORY, left, false,
		must(strdup(
			"shared memory with no name in sight: files that were not counted, or that a process outside the cgroup holds, or a graphics driver's buffers")));
}

/* The tables give the payload, and the charge has the packets' whole buffers. */
static void blame_sockets(struct cgroup_report *report, uint64_t scale)
{
	const struct holder_change *end = report->holders + report->nr_holders, *h;
	int64_t growth = part_growth(report, CHARGE_SOCKETS);
	double sum = 0;

	for (h = report->holders; h < end && h->bytes > 0; h++)
		sum += h->holder->kind == HOLDER_SOCKET ? (double)h->bytes : 0;
	for (h = report->holders; growth > 0 && h < end && h->bytes > 0; h++)
		if (h->holder->kind == HOLDER_SOCKET)
			add_holder_row(report, h,
				       (uint64_t)((double)h->bytes / sum * (double)growth), scale);
	add_rest_row(
		report, CHARGE_SOCKETS, sum > 0 ? 0 : growth, false,
		must(strdup(
			"socket buffers that no open socket shows: connections that are closed or not yet accepted")));
}

static char *slab_text(const struct cgroup_report *report)
{
	const struct member_change *most = NULL;
	char *label, *text;

	for (size_t i = 0; i < report->nr_members; i++)
		if (!most || report->members[i].more_descriptors > most->more_descriptors)
			most = &report->members[i];
	if (!most || most->more_descriptors < MANY_DESCRIPTORS)
		return must(strdup("slab: kernel objects that cannot be reclaimed"));
	label = member_label(most->member);
	text = new_string("slab: kernel objects that cannot be reclaimed; %s has %s %sdescriptors",
			  label, count_text(most->more_descriptors).s,
			  report->before ? "more " : "");
	free(label);
	return text;
}

/* A pipe's or a Unix socket's data is in whole pages, or else in the slab. */
static void blame_kernel(struct cgroup_report *report, uint64_t scale)
{
	int64_t cached =
		change_or_zero(change_between(report->before ? report->before->reclaimable_slab : 0,
					      report->profile->reclaimable_slab));
	int64_t slab = change_sum(part_growth(report, CHARGE_SLAB), -cached);
	int64_t left = blame_part(report, CHARGE_OTHER, part_growth(report, CHARGE_OTHER), scale);

	add_rest_row(
		report, CHARGE_OTHER, left, false,
		must(strdup(
			report->profile->charged.of[CHARGE_SLAB] == UNKNOWN ?
				"kernel memory: slab, page tables and threads' stacks" :
				"kernel memory: threads' stacks, vmalloc, and buffers that no descriptor shows")));
	add_rest_row(report, CHARGE_SLAB, change_sum(slab, MIN(left, 0)), false, slab_text(report));
	add_rest_row(report, CHARGE_SLAB, cached, true,
		     must(strdup("slab: cached names and inodes of files; reclaimable")));
	add_rest_row(report, CHARGE_PAGE_TABLES, part_growth(report, CHARGE_PAGE_TABLES), false,
		     must(strdup("page tables: each process has its own, for shared memory too")));
}

static void blame_page_cache(struct cgroup_report *report, uint64_t scale)
{
	const struct holder_change *h = report->holders, *end = h + report->nr_holders;
	int64_t growth = part_growth(report, CHARGE_PAGE_CACHE);
	char *file = NULL;

	while (h < end && h->holder->kind != HOLDER_FILE)
		h++;
	if (h < end && h->bytes > growth / STANDS_OUT)
		file = holder_text(report, h, scale);
	add_rest_row(report, CHARGE_PAGE_CACHE, growth, true,
		     new_string("page cache, reclaimable%s%s", file ? "; probably of " : "",
				file ?: ""));
	free(file);
}

void cgroup_blame_holders(struct cgroup_report *report, uint64_t scale)
{
	compare_holders(report);
	blame_shared_memory(report, scale);
	blame_sockets(report, scale);
	blame_kernel(report, scale);
	blame_page_cache(report, scale);
}
