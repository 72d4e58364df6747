// SPDX-License-Identifier: GPL-2.0-only
/* The map of --detail: each reservation, with its committed ranges under it. */
#include <inttypes.h>
#include <string.h>

#include "format/schema.h"
#include "format/text.h"
#include "profile/frame.h"
#include "util/name.h"

static void put_range(const struct term *t, const struct region *r, const char *prot, bool inside,
		      uint32_t site)
{
	fprintf(t->out, "%s%012" PRIx64 "-%012" PRIx64 "%s %-4s %*s %*s %5s  %s",
		inside ? "  " : "", r->start, r->end, inside ? "" : "  ", prot, size_width(t),
		bytes_text(t, region_size(r)).s, size_width(t) + 3, bytes_text(t, r->resident).s,
		site == NO_ID ? "-" : size_text(site, 1).s, SAFE(r->category));
}

static void put_region(const struct term *t, const struct region *r, bool inside)
{
	char prot[8];

	snprintf(prot, sizeof(prot), "%s%c", prot_names[r->prot], r->shared ? 's' : 'p');
	put_range(t, r, prot, inside, region_owner(r));
	if (r->stack_tid != NO_ID)
		fprintf(t->out, " of %s%s %u", r->stack_ended ? "ended " : "",
			SAFE(r->stack_name ?: "thread"), r->stack_tid);
	if (r->tag && strcmp(r->tag, r->category) != 0)
		fprintf(t->out, " [%s]", SAFE(r->tag));
	if (r->path)
		fprintf(t->out, " %s", SAFE(made_up_path_name(r->path) ?: r->path));
	fputc('\n', t->out);
}

static void put_reservation(const struct term *t, const struct region *first, size_t count)
{
	struct region whole = *first;
	uint64_t committed = 0;

	for (const struct region *r = first; r < first + count; r++) {
		committed += r->prot ? region_size(r) : 0;
		if (r > first && whole.resident != UNKNOWN)
			whole.resident += known_or_zero(r->resident);
		whole.end = r->end;
	}
	put_range(t, &whole, "", false, whole.reserve_site);
	fprintf(t->out, ", %s committed\n", bytes_text(t, committed).s);
	for (const struct region *r = first; r < first + count; r++)
		if (r->prot || known_or_zero(r->resident) ||
		    !same_name(r->category, whole.category))
			put_region(t, r, true);
}

static void put_by_address(const struct term *t, const struct profile *p)
{
	for (size_t i = 0, count; i < p->nr_regions; i += count) {
		const struct region *r = &p->regions[i];

		for (count = 1; i + count < p->nr_regions; count++)
			if (!same_reservation(&r[count - 1], &r[count]))
				break;
		if (count == 1)
			put_region(t, r, false);
		else
			put_reservation(t, r, count);
	}
}

static void put_sorted(const struct term *t, const struct report *report)
{
	const struct profile *p = report->profile;
	size_t shown = style_rows(t->style, p->nr_regions, SIZE_MAX);

	for (size_t i = 0; i < shown; i++)
		put_region(t, report->regions[i], false);
	term_more(t, shown, p->nr_regions, "region");
}

static void put_folded(const struct term *t, const struct profile *p)
{
	uint64_t count = 0, bytes = 0;

	for (size_t i = 0; i < p->nr_folded; i++) {
		count += p->folded[i].count;
		bytes += region_size(&p->folded[i]);
	}
	if (count)
		fprintf(t->out, "  and %s in %s smaller region%s, whose addresses were not kept\n",
			bytes_text(t, bytes).s, count_text(count).s, plural(count));
}

void text_map(const struct term *t, const struct report *report)
{
	term_heading(t, "%-27s %-4s %*s %*s %5s  %s", "ADDRESS", "PROT", size_width(t), "SIZE",
		     size_width(t) + 3, "RESIDENT", "SITE", "CATEGORY");
	if (t->style->sort == SORT_DEFAULT || t->style->sort == SORT_ADDRESS)
		put_by_address(t, report->profile);
	else
		put_sorted(t, report);
	put_folded(t, report->profile);
}
