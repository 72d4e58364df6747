// SPDX-License-Identifier: GPL-2.0-only
/*
 * The snapshot loader, and every format on what it accepts. Output must be valid UTF-8 with no
 * control characters, and JSON must load again and come out the same.
 */
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "analysis/analysis.h"
#include "cli/present.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct buffer {
	char *text;
	size_t size;
};

static void check_text(const struct buffer *b)
{
	if (u8_check((const uint8_t *)b->text, b->size))
		abort();
	for (size_t i = 0; i < b->size; i++)
		if ((unsigned char)b->text[i] < ' ' && b->text[i] != '\n' && b->text[i] != '\t')
			abort();
}

static void write_cgroup(const struct cgroup_profile *c, size_t size)
{
	const struct style style = { .format = size % FORMAT_SVG,
				     .detail = size & 8,
				     .columns = 80 };
	struct cgroup_profile *empty = cgroup_profile_new();
	struct buffer b;
	FILE *out = open_memstream(&b.text, &b.size);

	for (size_t i = 0; i < c->nr_members; i++)
		if (c->members[i].profile)
			analyze_loaded(c->members[i].profile);
	present_cgroup(out, NULL, c, &style);
	present_cgroup(out, empty, c, &style);
	present_cgroup(out, c, c, &style);
	present_cgroup_interval(out, empty, c, &style);
	fclose(out);
	if (style.format != FORMAT_PPROF)
		check_text(&b);
	free(b.text);
	cgroup_profile_free(empty);
}

static struct profile *parse(const void *text, size_t size)
{
	FILE *in = fmemopen((void *)text, size, "r");
	struct cgroup_profile *c;
	struct profile *p;

	saved_read(in, "input", &p, &c);
	fclose(in);
	if (c)
		write_cgroup(c, size);
	cgroup_profile_free(c);
	if (p)
		analyze_loaded(p);
	return p;
}

static struct buffer as_json(const struct profile *p)
{
	struct buffer b;
	FILE *out = open_memstream(&b.text, &b.size);

	present_report(out, NULL, p,
		       &(struct style){ .format = FORMAT_JSON, .detail = p->has_detail });
	fclose(out);
	return b;
}

/* A diff lists some sites and no regions. Its report draws on them, but does not save them. */
static bool has_part_of_detail(const struct profile *p)
{
	return !p->has_detail && (p->nr_sites || p->nr_regions || p->nr_folded || p->nr_touches);
}

static struct profile *reload(const struct profile *p)
{
	struct buffer first = as_json(p), second;
	struct profile *again = parse(first.text, first.size);

	if (!again || has_part_of_detail(again))
		abort();
	second = as_json(again);
	if (!has_part_of_detail(p) && strcmp(first.text, second.text) != 0)
		abort();
	free(first.text);
	free(second.text);
	return again;
}

static void write_all(const struct profile *p, const struct profile *other, struct style style)
{
	struct recent_totals recent = {};
	struct buffer b;
	FILE *out = open_memstream(&b.text, &b.size);

	if (style.format == FORMAT_SVG || style.format <= FORMAT_JSON)
		present_layout(out, p, VIEW_ALL, &style);
	if (style.format != FORMAT_SVG)
		present_report(out, NULL, p, &style);
	if (style.format != FORMAT_PROMETHEUS && style.format != FORMAT_SVG) {
		present_report(out, other, p, &style);
		present_report(out, p, other, &style);
	}
	present_interval(out, other, p, &recent, &style);
	fclose(out);
	if (style.format != FORMAT_PPROF)
		check_text(&b);
	free(b.text);
}

/* The same process at another time. */
static void thin_out(struct profile *p)
{
	for (size_t i = 0; i < p->nr_regions; i++)
		p->regions[i].resident = 0;
	p->nr_regions /= 2;
	for (size_t i = 0; i < p->nr_sites; i += 2) {
		p->sites[i].nr_frames /= 2;
		p->sites[i].first_telling /= 2;
	}
	p->nr_categories /= 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct profile *p = size ? parse(data, size) : NULL, *other;

	if (!p)
		return 0;
	other = reload(p);
	thin_out(other);
	write_all(p, other,
		  (struct style){
			  .format = size % (FORMAT_SVG + 1),
			  .detail = p->has_detail,
			  .by_thread = size & 1,
			  .unicode = size & 2,
			  .sort = size % (SORT_CATEGORY + 1),
			  .columns = 80,
		  });
	profile_free(other);
	profile_free(p);
	return 0;
}
