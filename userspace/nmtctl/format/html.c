// SPDX-License-Identifier: GPL-2.0-only
/* The snapshot or diff of a process or a cgroup as a page. */
#include <stdlib.h>

#include "format/cgroup.h"
#include "format/html.h"
#include "profile/frame.h"

#define SHRUNK_ROWS 5

static bool sites_have(enum figure figure)
{
	return figure_has(figure, FIGURE_BY_SITE) || figure_has(figure, FIGURE_AT_PEAK);
}

/* The names of the numbers in each site's "now" and "delta". */
static void emit_figure_names(struct emitter *e)
{
	emit_array(e, "figures");
	for_each_figure(f, FIGURE_ANY)
		if (sites_have(f))
			emit_string(e, NULL, figures[f].name);
	emit_array_end(e);
}

/* Whether the site has a width in some flame graph. */
static bool site_weighs(const struct site *site, const struct delta *delta)
{
	for_each_figure(f, FIGURE_ANY)
		if (sites_have(f) && known_or_zero(site->usage.of[f]))
			return true;
	return delta && !delta_is_zero(delta);
}

static void emit_page_site(struct page_stacks *stacks, const struct site *site,
			   const struct delta *delta)
{
	struct emitter *e = &stacks->e;
	char *contents;

	if (!site_weighs(site, delta))
		return;
	contents = sites_contents(&site, 1);
	emit_object(e, NULL);
	emit_number(e, "id", site->id);
	if (contents)
		emit_string(e, "contents", contents);
	if (site->extends)
		emit_string(e, "extends", heap_names[site->extends]);
	if (site->fills)
		emit_string(e, "fills", heap_names[site->fills]);
	emit_array(e, "now");
	for_each_figure(f, FIGURE_ANY)
		if (sites_have(f))
			emit_number(e, NULL, site->usage.of[f]);
	emit_array_end(e);
	if (delta) {
		emit_array(e, "delta");
		for_each_figure(f, FIGURE_ANY)
			if (sites_have(f))
				emit_signed(e, NULL, delta->of[f]);
		emit_array_end(e);
	}
	page_stacks_add(stacks, site);
	emit_object_end(e);
	free(contents);
}

static void emit_page_sites(struct page_stacks *stacks, const struct report *report)
{
	const struct profile *p = report->profile;
	const struct diff *d = report->diff;
	struct emitter *e = &stacks->e;

	emit_bool(e, "has_detail", p->has_detail && (!d || d->before->has_detail));
	emit_number(e, "omitted_sites", p->omitted_sites);
	emit_array(e, "sites");
	for (size_t i = 0; d && i < d->nr_sites; i++)
		emit_page_site(stacks, &d->sites[i].site, &d->sites[i].delta);
	for (size_t i = 0; !d && i < p->nr_sites; i++)
		emit_page_site(stacks, report->sites[i], NULL);
	emit_array_end(e);
}

static void emit_shrunk(struct emitter *e, const struct rows *rows, const struct style *style)
{
	emit_array(e, "shrunk");
	for (size_t i = 0; i < style_rows(style, rows->count, SHRUNK_ROWS); i++) {
		emit_object(e, NULL);
		emit_row(e, &rows->all[i]);
		emit_string(e, "figure", figures[rows->all[i].figure].name);
		emit_object_end(e);
	}
	emit_array_end(e);
}

/* What the text makes of the JSON's findings and reasons, each list in the JSON's order. */
static void emit_emphasis(struct emitter *e, const struct report *report)
{
	const struct health *health = &report->profile->health;

	emit_array(e, "findings");
	for (size_t i = 0; i < report->nr_findings; i++) {
		const struct finding_kind *kind = &finding_kinds[report->findings[i].code];
		const char *weight = kind->is_footnote ? "footnote" : "plain";

		emit_string(e, NULL, kind->place == PLACE_FIRST ? "first" : weight);
	}
	emit_array_end(e);
	emit_array(e, "faults");
	for (size_t i = 0; i < health->nr_degraded; i++)
		emit_bool(e, NULL, degraded_is_fault(health->degraded[i].code));
	emit_array_end(e);
}

static void emit_process(struct page_stacks *stacks, const struct report *report, bool in_sum,
			 const struct style *style)
{
	struct emitter *e = &stacks->e;

	emit_object(e, NULL);
	emit_bool(e, "in_sum", in_sum);
	emit_bool(e, "one_space", report->diff && diff_has_one_space(report->diff));
	emit_emphasis(e, report);
	emit_shrunk(e, &report->shrunk, style);
	emit_page_sites(stacks, report);
	emit_object_end(e);
}

void page_add_report(struct page_stacks *stacks, const struct report *report,
		     const struct style *style)
{
	emit_figure_names(&stacks->e);
	emit_array(&stacks->e, "processes");
	emit_process(stacks, report, true, style);
	emit_array_end(&stacks->e);
}

void page_add_cgroup(struct page_stacks *stacks, const struct cgroup_report *report,
		     const struct style *style)
{
	struct emitter *e = &stacks->e;

	emit_figure_names(e);
	emit_array(e, "findings");
	for (size_t i = 0; i < report->nr_findings; i++)
		emit_string(e, NULL, report->findings[i].comes_first ? "first" : "plain");
	emit_array_end(e);
	emit_array(e, "processes");
	for (const struct member_change *m = report->members;
	     m < report->members + report->nr_members; m++)
		if (m->whole)
			emit_process(stacks, m->whole, member_is_in_sum(report, m), style);
	emit_array_end(e);
}

void html_report(FILE *out, const struct report *report, const struct style *style)
{
	struct page_stacks stacks;
	struct page page;

	page_begin(&page, out, style);
	(report->diff ? text_diff : text_profile)(page_part(&page, PAGE_TEXT), report, &page.style);
	json_write(page_part(&page, PAGE_REPORT), report, &page.style);
	page_stacks_begin(&stacks, &page);
	page_add_report(&stacks, report, style);
	page_stacks_end(&stacks);
	page_end(&page);
}

void html_cgroup(FILE *out, const struct cgroup_report *report, const struct style *style)
{
	struct page_stacks stacks;
	struct page page;

	page_begin(&page, out, style);
	text_cgroup(page_part(&page, PAGE_TEXT), report, &page.style);
	json_cgroup(page_part(&page, PAGE_REPORT), report, &page.style);
	page_stacks_begin(&stacks, &page);
	page_add_cgroup(&stacks, report, style);
	page_stacks_end(&stacks);
	page_end(&page);
}
