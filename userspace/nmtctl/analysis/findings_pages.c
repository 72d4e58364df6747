// SPDX-License-Identifier: GPL-2.0-only
/* Findings on why pages came into use: huge pages, copy-on-write and sharing. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/findings.h"
#include "analysis/rows.h"
#include "util/alloc.h"

#define NOTABLE_PAGES (4 * MiB)

static uint64_t answer_sum(const struct finder *f, enum cause cause, enum figure figure)
{
	const struct rows *answer = &f->report->answer;
	uint64_t sum = 0;

	for (const struct row *row = answer->all; row < answer->all + answer->count; row++)
		if (row->cause == cause && row->figure == figure)
			sum += row->amount;
	return sum;
}

/* The pages in use that the process has, or in a diff has gained. */
static uint64_t pages_in_use(const struct finder *f)
{
	const struct delta change = f->d ? f->d->total : delta_from_nothing(&f->p->total);

	return MAX(change_sum(change.of[FIG_RESIDENT], change.of[FIG_SWAPPED]), 0);
}

static char *huge_page_cure(const char *setting)
{
	const char *value = setting ? strrchr(setting, '=') : NULL, *cure;

	if (!value)
		return must(strdup("The setting is /sys/kernel/mm/transparent_hugepage/enabled."));
	if (strstr(setting, "max_ptes_none"))
		cure = "At 0, khugepaged leaves memory with gaps alone.";
	else if (!strcmp(value, "=madvise"))
		cure = "The program asks for them with MADV_HUGEPAGE.";
	else
		cure = "At madvise, only programs that ask for them get them.";
	return new_string(
		"%.*s is %s. %s If it grows as fast without them, it writes the zeros itself.",
		(int)(value - setting), setting, value + 1, cure);
}

static void find_huge_pages(const struct finder *f)
{
	const struct profile *p = f->p, *before = f->d ? f->d->before : NULL;
	const char *setting = p->process.huge_setting;
	uint64_t in_use = pages_in_use(f), earlier = 0, unused;
	struct finding *finding;

	if (before && f->d->relation != RELATION_REATTACHED)
		earlier = known_or_zero(before->extras.huge_unused);
	unused = MIN(excess(p->extras.huge_unused, earlier), in_use);
	if (unused < (before ? NOTABLE_PAGES : NOTABLE_HEAP) || unused < in_use / 4)
		return;
	finding = finding_add(
		f, FINDING_HUGE_PAGES,
		"Transparent huge pages are the cause: about %s of the %s %s holds only zeros, because %s.",
		finder_bytes(f, unused).s, finder_bytes(f, in_use).s, before ? "gained" : "in use",
		setting && strstr(setting, "khugepaged") ?
			"khugepaged fills the gaps between small pages" :
			"one write brings in a whole huge page");
	finding->sequel = huge_page_cure(setting);
}

static void find_copies(const struct finder *f)
{
	const struct delta *change = &f->d->total;
	uint64_t copied = answer_sum(f, CAUSE_COPY_ON_WRITE, FIG_TOUCHED);

	if (copied + answer_sum(f, CAUSE_COPY_ON_WRITE, FIG_PRIVATE) < NOTABLE_PAGES)
		return;
	finding_add(
		f, FINDING_COPY_ON_WRITE, "Private changed by %s, and resident by %s. %s",
		change_text(change_or_zero(change->of[FIG_PRIVATE]), f->scale).s,
		change_text(change_or_zero(change->of[FIG_RESIDENT]), f->scale).s,
		copied ?
			"That is copy-on-write: each write to a page that is shared since a fork makes a copy." :
			"That is copy-on-write after a fork, unless the other process has ended. Touches, at the detail level, would say who wrote.");
}

void find_page_causes(const struct finder *f)
{
	const struct report *report = f->report;

	if (known_or_zero(f->p->process.count_age_ms))
		finding_add(
			f, FINDING_OLDER_COUNT,
			"The pages could not be counted at the end. Resident and touched by category and site are from %s before it.",
			duration_text((f->p->process.count_age_ms + 999) / 1000).s);
	find_huge_pages(f);
	if (!f->d)
		return;
	find_copies(f);
	if (report->borrowed >= NOTABLE_PAGES)
		finding_add(
			f, FINDING_SHARED_PAGES,
			"%s of the new resident pages are of files or shared memory that are mapped elsewhere too. Reading them takes no more memory, so no row counts them.",
			finder_bytes(f, report->borrowed).s);
	if (report->retouched >= NOTABLE_PAGES)
		finding_add(
			f, FINDING_TOUCHED_AGAIN,
			"Another %s was touched in place of pages that were given back. The touched rows are scaled down to the growth, so their order is uncertain. A longer interval would settle it.",
			finder_bytes(f, report->retouched).s);
}
