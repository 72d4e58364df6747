// SPDX-License-Identifier: GPL-2.0-only
/* What `check` shows. */
#include <ctype.h>

#include "format/term.h"
#include "format/writers.h"
#include "util/units.h"

#define OUTCOME_WIDTH 8
#define NAME_WIDTH 15

static const char *const outcome_names[] = {
	[OUTCOME_OK] = "ok",
	[OUTCOME_FAILED] = "failed",
	[OUTCOME_OFF] = "off",
	[OUTCOME_SKIPPED] = "skipped",
};

static const struct {
	const char *key, *title;
} parts[] = {
	[CHECK_MACHINE] = { "machine", "This machine" },
	[CHECK_HOOKS] = { "hooks", "The hooks, tried on a child" },
	[CHECK_FEATURES] = { "features", "The features, tried on a child" },
};

static void json_check(FILE *out, const struct check_results *results)
{
	struct emitter e = { .out = out };

	emit_object(&e, NULL);
	emit_bool(&e, "ok", !check_count(results, OUTCOME_FAILED));
	emit_array(&e, "checks");
	for (const struct check_result *r = results->all; r < results->all + results->count; r++) {
		emit_object(&e, NULL);
		emit_string(&e, "part", parts[r->part].key);
		emit_string(&e, "name", r->name);
		emit_string(&e, "outcome", outcome_names[r->outcome]);
		emit_string(&e, "text", r->text);
		emit_string(&e, "cure", *r->cure ? r->cure : NULL);
		emit_object_end(&e);
	}
	emit_array_end(&e);
	emit_object_end(&e);
}

static void put_result(const struct term *t, const struct check_result *r)
{
	const bool failed = r->outcome == OUTCOME_FAILED;
	char lead[64];
	int indent = snprintf(lead, sizeof(lead), "  %-*s%-*s", OUTCOME_WIDTH,
			      failed ? "FAILED" : outcome_names[r->outcome], NAME_WIDTH, r->name);

	if (r->outcome != OUTCOME_OK)
		term_ink(t, failed ? INK_ALERT : INK_FAINT);
	term_paragraph(t, lead, "%s", r->text);
	term_ink(t, INK_PLAIN);
	if (!*r->cure)
		return;
	snprintf(lead, sizeof(lead), "%*s", indent, "");
	term_paragraph(t, lead, "%c%s.", toupper(*r->cure), r->cure + 1);
}

static void put_conclusion(const struct term *t, const struct check_results *results)
{
	const size_t failed = check_count(results, OUTCOME_FAILED);
	const bool was_tried = results->all[results->count - 1].part != CHECK_MACHINE;

	if (failed)
		term_heading(t, "%s: %zu check%s failed.",
			     was_tried ? "nmt does not work fully here" :
					 "nmt cannot run here as things are",
			     failed, plural(failed));
	else if (check_count(results, OUTCOME_OFF))
		term_heading(t, "nmt works on this machine, apart from what is off.");
	else
		term_heading(t, "nmt works on this machine.");
}

void format_check(FILE *out, const struct check_results *results, const struct style *style)
{
	const struct term t = { out, style };

	if (style->format == FORMAT_JSON) {
		json_check(out, results);
		return;
	}
	for (const struct check_result *r = results->all; r < results->all + results->count; r++) {
		if (r == results->all || r->part != r[-1].part) {
			term_ink(&t, INK_BOLD);
			fprintf(out, "%s%s\n", r == results->all ? "" : "\n", parts[r->part].title);
			term_ink(&t, INK_PLAIN);
		}
		put_result(&t, r);
	}
	put_conclusion(&t, results);
}
