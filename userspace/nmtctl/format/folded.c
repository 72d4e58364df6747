// SPDX-License-Identifier: GPL-2.0-only
/* Folded stacks for flame graphs. A diff has two weights, before and after, as difffolded.pl's. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "profile/frame.h"
#include "format/writers.h"
#include "util/name.h"

static void put_name(FILE *out, const char *separator, const char *name)
{
	char *safe = SAFE(name), *last_word = strrchr(safe, ' ');

	for (char *c = safe; (c = strchr(c, ';'));)
		*c = ':';
	/* A number after a space would be read as a weight. */
	if (last_word && !last_word[1 + strspn(last_word + 1, "0123456789.")])
		*last_word = '_';
	fprintf(out, "%s%s", separator, safe);
}

static void put_stack(FILE *out, const struct profile *p, const struct site *site)
{
	put_name(out, "", p->process.comm);
	if (!site->nr_frames)
		fprintf(out, ";[%s]", site_origin(site));
	else if (site_is_cut(site))
		fputs(";[cut]", out);
	for (size_t i = site->nr_frames; i--;) {
		char *name = frame_name(&site->frames[i]);

		put_name(out, ";", name);
		free(name);
	}
}

static void put_changes(FILE *out, const struct diff *d, enum figure figure,
			const struct style *style)
{
	for (size_t i = 0; i < style_rows(style, d->nr_sites, SIZE_MAX); i++) {
		uint64_t after = known_or_zero(d->sites[i].site.usage.of[figure]);
		uint64_t before = after - change_or_zero(d->sites[i].delta.of[figure]);

		if (!before && !after)
			continue;
		put_stack(out, d->after, &d->sites[i].site);
		fprintf(out, " %" PRIu64 " %" PRIu64 "\n", before, after);
	}
}

void folded_write(FILE *out, const struct report *report, const struct style *style)
{
	if (report->diff) {
		put_changes(out, report->diff, report->figure, style);
		return;
	}
	for (size_t i = 0; i < style_rows(style, report->profile->nr_sites, SIZE_MAX); i++) {
		uint64_t weight = known_or_zero(report->sites[i]->usage.of[report->figure]);

		if (!weight)
			continue;
		put_stack(out, report->profile, report->sites[i]);
		fprintf(out, " %" PRIu64 "\n", weight);
	}
}
