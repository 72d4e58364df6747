// SPDX-License-Identifier: GPL-2.0-only
/* The text of `jcmd PID VM.native_memory`, for the tools that parse it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "profile/frame.h"
#include "format/writers.h"
#include "util/alloc.h"
#include "util/name.h"
#include "util/units.h"

#define LABEL_LENGTH 25
#define SUFFIX_LENGTH 6 /* a space and enough letters to number every category */
#define DETAILS "                            "
#define MAP_FRAMES 4

struct hotspot {
	FILE *out;
	const struct profile *p;
	uint64_t scale;
	struct strmap names; /* a category's name, to its index in labels */
	struct strmap taken; /* each label, to how often it was wanted */
	const char **labels;
	size_t nr_labels;
};

static void keep_letters(char *label, const char *name)
{
	size_t length = 0;

	for (; *name && length < LABEL_LENGTH; name++) {
		if ((*name >= 'a' && *name <= 'z') || (*name >= 'A' && *name <= 'Z'))
			label[length++] = *name;
		else if (length && label[length - 1] != ' ')
			label[length++] = ' ';
	}
	length -= length && label[length - 1] == ' ';
	stpcpy(label + length, length ? "" : "Tag");
}

/* Parsers take at most 25 letters and spaces. Names that then collide get " B", " C" and so on. */
static const char *label_of(struct hotspot *r, const char *name)
{
	const struct strmap_entry *entry = strmap_get(&r->names, name ?: "Unknown");
	char label[LABEL_LENGTH + 1];
	struct strmap_entry *first;

	if (entry->value < r->nr_labels)
		return r->labels[entry->value];
	keep_letters(label, entry->key);
	first = strmap_find(&r->taken, label);
	while (first && strmap_find(&r->taken, label)) {
		char *end = stpncpy(label, first->key, LABEL_LENGTH - SUFFIX_LENGTH);

		*end++ = ' ';
		for (size_t n = ++first->value; n && end < label + LABEL_LENGTH; n /= 26)
			*end++ = (char)('A' + n % 26);
		*end = '\0';
	}
	first = strmap_get(&r->taken, label);
	first->value = 0;
	*APPEND(r->labels, r->nr_labels) = first->key;
	return first->key;
}

/* "256KB", and in a diff " +256KB" unless the change rounds to nothing. */
static void put_amount(const struct hotspot *r, const char *prefix, const struct usage *usage,
		       const struct delta *delta, enum figure figure)
{
	uint64_t scale = figure_has(figure, FIGURE_IS_COUNT) ? 1 : r->scale;
	int64_t change = delta ? change_or_zero(delta->of[figure]) : 0;

	fprintf(r->out, "%s%s", prefix, size_text(known_or_zero(usage->of[figure]), scale).s);
	if ((uint64_t)llabs(change) >= (scale + 1) / 2)
		fprintf(r->out, " %s", change_text(change, scale).s);
}

static void put_mapped(const struct hotspot *r, const char *prefix, const struct usage *usage,
		       const struct delta *delta)
{
	fputs(prefix, r->out);
	put_amount(r, "reserved=", usage, delta, FIG_RESERVED);
	put_amount(r, ", committed=", usage, delta, FIG_COMMITTED);
}

static bool has(const struct usage *usage, const struct delta *delta, enum figure figure)
{
	return known_or_zero(usage->of[figure]) || (delta && change_or_zero(delta->of[figure]));
}

static void put_category(struct hotspot *r, const char *name, const struct usage *usage,
			 const struct delta *delta)
{
	fprintf(r->out, "-%26s", label_of(r, name));
	put_mapped(r, " (", usage, delta);
	fputs(")\n", r->out);
	if (has(usage, delta, FIG_MALLOC)) {
		put_amount(r, DETAILS "(malloc=", usage, delta, FIG_MALLOC);
		put_amount(r, " #", usage, delta, FIG_MALLOC_BLOCKS);
		fputs(")\n", r->out);
	}
	put_mapped(r, strcmp(name, CATEGORY_STACK) ? DETAILS "(mmap: " : DETAILS "(stack: ", usage,
		   delta);
	fputs(")\n", r->out);
	if (has(usage, delta, FIG_ARENA)) {
		put_amount(r, DETAILS "(arena=", usage, delta, FIG_ARENA);
		put_amount(r, " #", usage, delta, FIG_ARENA_COUNT);
		fputs(")\n", r->out);
	}
	if (usage->resident != UNKNOWN) {
		put_amount(r, DETAILS "(resident=", usage, delta, FIG_RESIDENT);
		fputs(")\n", r->out);
	}
	fputc('\n', r->out);
}

static void put_frames(const struct hotspot *r, const struct site *site, int indent, size_t max)
{
	size_t first = max < site->nr_frames ? site->first_telling : 0;

	for (size_t i = first; i < site->nr_frames && max; i++) {
		char *name = frame_name(&site->frames[i]);

		max -= site->frames[i].kind != FRAME_INLINED;
		fprintf(r->out, "%*s[0x%016" PRIx64 "] %s\n", indent, "",
			known_or_zero(site->frames[i].offset), SAFE(name));
		free(name);
	}
	if (!site->nr_frames || site_is_cut(site))
		fprintf(r->out, "%*s[0x%016x] (%s)\n", indent, "", 0,
			site->nr_frames ? "stack cut" : site_origin(site));
}

static void put_origin(const struct hotspot *r, uint32_t id, int indent)
{
	const struct site *site = profile_find_site(r->p, id);

	fputs(site && site->nr_frames ? " from\n" : "\n", r->out);
	if (site && site->nr_frames)
		put_frames(r, site, indent, MAP_FRAMES);
}

static void put_range(const struct hotspot *r, const char *prefix, uint64_t start, uint64_t end,
		      const char *state)
{
	fprintf(r->out, "\n%s[0x%016" PRIx64 " - 0x%016" PRIx64 "] %s %s", prefix, start, end,
		state, size_text(end - start, r->scale).s);
}

static void put_map(struct hotspot *r)
{
	const struct region *end = r->p->regions + r->p->nr_regions, *last;

	fputs("Virtual memory map:\n", r->out);
	for (const struct region *first = r->p->regions; first < end; first = last + 1) {
		bool whole;

		for (last = first; last + 1 < end && same_reservation(last, last + 1);)
			last++;
		whole = last == first && first->prot && region_owner(first) == first->reserve_site;
		put_range(r, "", first->start, last->end,
			  whole ? "reserved and committed" : "reserved");
		fprintf(r->out, " for %s", label_of(r, first->category));
		put_origin(r, first->reserve_site, 4);
		for (const struct region *part = first; !whole && part <= last; part++) {
			if (!part->prot)
				continue;
			put_range(r, "\t", part->start, part->end, "committed");
			put_origin(r, region_owner(part), 12);
		}
	}
	fputs("\nDetails:\n\n", r->out);
}

static void put_site(struct hotspot *r, const struct site *site, const struct delta *delta)
{
	if (has(&site->usage, delta, FIG_MALLOC)) {
		int64_t change = delta ? change_or_zero(delta->of[FIG_MALLOC]) : 0;

		put_frames(r, site, 0, SIZE_MAX);
		put_amount(r, DETAILS " (malloc=", &site->usage, NULL, FIG_MALLOC);
		fprintf(r->out, " type=%s", label_of(r, site->tag ?: CATEGORY_HEAP));
		if ((uint64_t)llabs(change) >= (r->scale + 1) / 2)
			fprintf(r->out, " %s", change_text(change, r->scale).s);
		put_amount(r, " #", &site->usage, delta, FIG_MALLOC_BLOCKS);
		fputs(")\n\n", r->out);
	}
	if (has(&site->usage, delta, FIG_RESERVED) || has(&site->usage, delta, FIG_COMMITTED)) {
		put_frames(r, site, 0, SIZE_MAX);
		put_mapped(r, delta ? DETAILS " (mmap: " : DETAILS " (", &site->usage, delta);
		fprintf(r->out, " Type=%s)\n\n", label_of(r, site->category));
	}
}

static struct hotspot begin_report(FILE *out, const struct profile *p, const struct delta *delta,
				   const struct style *style)
{
	struct hotspot r = { .out = out, .p = p, .scale = style->scale ?: 1024 };

	fprintf(out, "%" PRIu64 ":\n\nNative Memory Tracking:\n\n", known_or_zero(p->process.pid));
	put_mapped(&r, "Total: ", &p->total, delta);
	fputs("\n\n", out);
	return r;
}

static void end_report(struct hotspot *r)
{
	strmap_clear(&r->names);
	strmap_clear(&r->taken);
	free(r->labels);
}

static void hotspot_profile(FILE *out, const struct report *report, const struct style *style)
{
	const struct profile *p = report->profile;
	struct hotspot r = begin_report(out, p, NULL, style);

	for (size_t i = 0; i < p->nr_categories; i++)
		put_category(&r, p->categories[i].name, &p->categories[i].usage, NULL);
	if (style->detail) {
		put_map(&r);
		for (size_t i = 0; i < style_rows(style, p->nr_sites, SIZE_MAX); i++)
			put_site(&r, report->sites[i], NULL);
	}
	end_report(&r);
}

static void hotspot_diff(FILE *out, const struct diff *d, const struct style *style)
{
	struct hotspot r = begin_report(out, d->after, &d->total, style);

	for (const struct group_change *c = d->categories; c < d->categories + d->nr_categories;
	     c++)
		put_category(&r, c->name, &c->usage, &c->delta);
	for (size_t i = 0; style->detail && i < style_rows(style, d->nr_sites, SIZE_MAX); i++)
		if (!delta_is_zero(&d->sites[i].delta))
			put_site(&r, &d->sites[i].site, &d->sites[i].delta);
	end_report(&r);
}

void hotspot_write(FILE *out, const struct report *report, const struct style *style)
{
	if (report->diff)
		hotspot_diff(out, report->diff, style);
	else
		hotspot_profile(out, report, style);
}
