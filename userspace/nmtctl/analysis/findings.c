// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>

#include "analysis/findings.h"
#include "util/alloc.h"

struct finding *finding_add(const struct finder *f, enum finding_code code, const char *format, ...)
{
	struct finding *finding = APPEND(f->report->findings, f->report->nr_findings);
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	*finding = (struct finding){ .code = code, .text = must(text) };
	return finding;
}
