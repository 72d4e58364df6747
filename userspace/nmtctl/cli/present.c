// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <unistd.h>

#include "analysis/cgroup.h"
#include "cli/present.h"
#include "util/alloc.h"
#include "util/message.h"

struct profile *saved_next_profile(const struct saved *saved, size_t *next)
{
	struct profile *p = NULL;

	if (!saved->cgroup)
		return (*next)++ ? NULL : saved->process;
	while (!p && *next < saved->cgroup->nr_members)
		p = saved->cgroup->members[(*next)++].profile;
	return p;
}

int saved_open(struct saved *saved, const char *path)
{
	struct profile *p;

	if (saved_load(path, &saved->process, &saved->cgroup))
		return -1;
	for (size_t next = 0; (p = saved_next_profile(saved, &next));)
		analyze_loaded(p);
	return 0;
}

void saved_close(struct saved *saved)
{
	profile_free(saved->process);
	cgroup_profile_free(saved->cgroup);
}

struct profile *open_saved(const char *path)
{
	struct saved saved;

	if (!saved_open(&saved, path) && saved.cgroup)
		fail("%s is of a cgroup, and this needs a process; pick one with `jq '.processes[0]'`",
		     path);
	cgroup_profile_free(saved.cgroup);
	return saved.process;
}

struct cgroup_profile *open_saved_cgroup(const char *path)
{
	struct saved saved;

	if (!saved_open(&saved, path) && saved.process)
		fail("%s is of a process, and this needs a cgroup; save one with `nmtctl snapshot --cgroup`",
		     path);
	profile_free(saved.process);
	return saved.cgroup;
}

static struct request request_of(const struct style *style)
{
	return (struct request){ .by = style->by,
				 .sort = style->sort,
				 .every_row = style->top == SIZE_MAX,
				 .scale = style->scale };
}

static struct report *make_report(const struct profile *before, const struct profile *p,
				  const struct style *style)
{
	const struct request request = request_of(style);

	return report_new(before, p, &request);
}

static int need_detail(const struct profile *p)
{
	if (p->has_detail)
		return 0;
	return fail(
		"this needs sites and regions, which the snapshot lacks; save it with --detail");
}

static bool shows_every_site(const struct style *style)
{
	if (style->format == FORMAT_PROMETHEUS)
		return false;
	return style->detail || style->format == FORMAT_PPROF || style->format == FORMAT_FOLDED;
}

static bool sites_lack(const struct profile *p, enum figure figure)
{
	if (figure == FIG_PEAK)
		figure = FIG_AT_PEAK_COMMITTED;
	return figure && p->nr_sites && p->sites[0].usage.of[figure] == UNKNOWN;
}

int check_stream(FILE *out, const struct style *style)
{
	if (style->format == FORMAT_PPROF && isatty(fileno(out)))
		return fail("pprof is binary; write it to a file with -o");
	if (style->format == FORMAT_HTML && isatty(fileno(out)))
		return fail("html is for a browser; write it to a file with -o");
	return 0;
}

static bool lacks_figure(const struct profile *p, enum figure by)
{
	return ((by == FIG_MALLOC || by == FIG_TOUCHED) && p->total.of[by] == UNKNOWN) ||
	       sites_lack(p, by);
}

int check_figure(const struct profile *p, enum figure by)
{
	if (!lacks_figure(p, by))
		return 0;
	if (by == FIG_MALLOC)
		return fail(
			"malloc was not tracked; rank by another figure, or track with --malloc");
	if (by == FIG_TOUCHED)
		return fail(
			"touches were not recorded; rank by another figure, or track at the detail level without --no-touch");
	return fail("%s bytes by site are not known in this snapshot; use --by committed",
		    figures[by].name);
}

/* One process that lacks the figure must not cost the others their reports. */
static int check_figure_of_any(struct profile *const *list, size_t count, enum figure by)
{
	size_t lacking = 0;

	for (size_t i = 0; i < count; i++)
		lacking += lacks_figure(list[i], by);
	if (lacking && lacking == count)
		return check_figure(*list, by);
	if (lacking)
		note("%zu of %zu processes have no %s figure by site, and so no stacks for it",
		     lacking, count, figures[by].name);
	return 0;
}

/* Refuses what would otherwise come out empty or misleading. */
static int check_request(FILE *out, const struct profile *p, const struct style *style)
{
	if (check_stream(out, style) || check_figure(p, style->by))
		return -1;
	return shows_every_site(style) ? need_detail(p) : 0;
}

static int check_comparison(const struct profile *before, const struct profile *after,
			    const struct style *style)
{
	if (shows_every_site(style) && need_detail(before))
		return -1;
	if (before->omitted_sites || after->omitted_sites)
		return fail(
			"the %s snapshot lacks some sites, which would pass for changes; save it without --top",
			before->omitted_sites ? "first" : "second");
	return 0;
}

int present_report(FILE *out, const struct profile *before, const struct profile *p,
		   const struct style *style)
{
	struct report *report;
	int status;

	if (check_request(out, p, style) || (before && check_comparison(before, p, style)))
		return -1;
	report = make_report(before, p, style);
	status = format_report(out, report, style);
	report_free(report);
	return status;
}

int present_reports(FILE *out, struct profile *const *list, size_t count, const struct style *style)
{
	struct report **reports;
	size_t made = 0;
	int status = 0;

	if (style->format == FORMAT_PPROF && count != 1)
		return fail("a pprof file holds one process; choose it with --pid");
	if ((style->format == FORMAT_FOLDED || style->format == FORMAT_PPROF) &&
	    check_figure_of_any(list, count, style->by))
		return -1;
	if (style->format == FORMAT_HTML && count != 1)
		return fail(
			"a page holds one process or one cgroup; choose it with --pid or --cgroup");
	reports = new_array(count, sizeof(struct report *));
	for (size_t i = 0; i < count && !status; i++) {
		struct style own = *style;

		if (!list[i]->nr_sites || lacks_figure(list[i], own.by)) {
			if (own.format == FORMAT_FOLDED)
				continue;
			own.by = FIG_NONE;
		}
		status = check_request(out, list[i], &own);
		reports[made++] = make_report(NULL, list[i], &own);
	}
	if (!status)
		status = format_reports(out, reports, made, style);
	while (made)
		report_free(reports[--made]);
	free(reports);
	return status;
}

int present_layout(FILE *out, const struct profile *p, unsigned int views,
		   const struct style *style)
{
	struct layout *layout;

	if (need_detail(p))
		return -1;
	if (p->nr_folded)
		note("this last state has only its largest regions, so the smaller ones look like holes");
	layout = layout_new(p);
	format_layout(out, layout, views, style);
	layout_free(layout);
	return 0;
}

void present_interval(FILE *out, const struct profile *first, const struct profile *now,
		      struct recent_totals *recent, const struct style *style)
{
	struct report *report = make_report(first, now, style);

	recent_totals_add(recent, now);
	format_watch(out, report, recent, style);
	report_free(report);
}

static int check_members(const struct cgroup_profile *c, const struct style *style, bool compared)
{
	for (size_t i = 0; c && i < c->nr_members; i++) {
		const struct profile *p = c->members[i].profile;

		if (p && shows_every_site(style) && style->format != FORMAT_TEXT && need_detail(p))
			return -1;
		if (p && compared && check_comparison(p, p, &(struct style){}))
			return -1;
	}
	return 0;
}

static int check_figure_of_members(const struct cgroup_profile *c, enum figure by)
{
	struct profile **list = new_array(c->nr_members, sizeof(struct profile *));
	size_t count = 0;
	int status;

	for (size_t i = 0; i < c->nr_members; i++)
		if (c->members[i].profile && !c->members[i].killed)
			list[count++] = c->members[i].profile;
	status = check_figure_of_any(list, count, by);
	free(list);
	return status;
}

int present_cgroup(FILE *out, const struct cgroup_profile *before, const struct cgroup_profile *c,
		   const struct style *style)
{
	const struct request request = request_of(style);
	struct cgroup_report *report;
	int status;

	if (style->format == FORMAT_HOTSPOT)
		return fail("the hotspot format describes one process; choose it with --pid");
	if (style->format == FORMAT_TEXT && (style->by || style->sort || style->by_thread))
		return fail(
			"a cgroup's rows go by what they are charged; use --by, --sort and --group with --pid");
	if (check_stream(out, style) || check_members(before, style, true) ||
	    check_members(c, style, before) || check_figure_of_members(c, style->by))
		return -1;
	report = cgroup_report_new(before, c, &request, style->format != FORMAT_TEXT);
	status = format_cgroup(out, report, style);
	cgroup_report_free(report);
	return status;
}

void present_cgroup_interval(FILE *out, const struct cgroup_profile *first,
			     const struct cgroup_profile *now, const struct style *style)
{
	const struct request request = request_of(style);
	struct cgroup_report *report = cgroup_report_new(first, now, &request, false);

	format_cgroup_watch(out, report, style);
	cgroup_report_free(report);
}
