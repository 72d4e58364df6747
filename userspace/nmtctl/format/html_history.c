// SPDX-License-Identifier: GPL-2.0-only
/* A history as a page. */
#include "format/cgroup.h"
#include "format/history.h"
#include "format/html.h"

static void add_history(struct page_stacks *stacks, const struct history *h)
{
	struct emitter *e = &stacks->e;

	emit_array(e, "kills");
	for (size_t i = 0; i < h->nr_incidents; i++)
		emit_bool(e, NULL, incident_is_kill(&h->incidents[i]));
	emit_array_end(e);
	emit_array(e, "stored");
	for (size_t i = 0; i < h->stacks->nr_sites; i++) {
		emit_object(e, NULL);
		page_stacks_add(stacks, &h->stacks->sites[i]);
		emit_object_end(e);
	}
	emit_array_end(e);
}

void html_history(FILE *out, const struct history *h, const struct style *style)
{
	struct page_stacks stacks;
	struct page page;
	FILE *part;

	page_begin(&page, out, style);
	text_history(page_part(&page, PAGE_TEXT), h, &page.style);
	part = page_part(&page, PAGE_REPORT);
	page.style.detail = true; /* which adds the bands */
	json_history(part, h, &page.style);
	if (h->diff)
		json_write(page_part(&page, PAGE_DIFF), h->diff, &page.style);
	else if (h->cgroup_diff)
		json_cgroup(page_part(&page, PAGE_DIFF), h->cgroup_diff, &page.style);

	page_stacks_begin(&stacks, &page);
	add_history(&stacks, h);
	if (h->diff)
		page_add_report(&stacks, h->diff, style);
	else if (h->cgroup_diff)
		page_add_cgroup(&stacks, h->cgroup_diff, style);
	page_stacks_end(&stacks);
	page_end(&page);
}
