// SPDX-License-Identifier: GPL-2.0-only
/* Findings as paragraphs. */
#include "format/text.h"

#define BULLET "* "
#define INDENT "  "

static void put_finding(const struct term *t, const struct finding *finding)
{
	bool footnote = finding_kinds[finding->code].is_footnote;

	if (!footnote)
		fputc('\n', t->out);
	term_paragraph(t, footnote ? INDENT : BULLET, "%s", finding->text);
	if (finding->sequel)
		term_paragraph(t, INDENT, "%s", finding->sequel);
	if (finding->blame)
		text_row(t, finding->culprits.all, fprintf(t->out, INDENT "%s ", finding->blame));
}

void text_findings(const struct term *t, const struct report *report, enum finding_place place)
{
	for (size_t i = 0; i < report->nr_findings; i++)
		if (finding_kinds[report->findings[i].code].place == place)
			put_finding(t, &report->findings[i]);
}
