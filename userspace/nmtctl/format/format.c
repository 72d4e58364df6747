// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the writer. */
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "format/writers.h"
#include "util/units.h"

#define MIN_COLUMNS 60
#define MAX_COLUMNS 400

const char *const format_names[] = {
	"text", "json", "hotspot", "pprof", "folded", "prometheus", "html", "svg", NULL,
};

const char *const view_names[] = { "used", "free", "count", "space", "age", "names", NULL };

void style_fit(struct style *style, FILE *out)
{
	const char *no_colour = getenv("NO_COLOR") ?: "", *term = getenv("TERM") ?: "";
	bool terminal = isatty(fileno(out)) && strcmp(term, "dumb") != 0;
	struct winsize size = {};
	uint64_t columns;

	if (terminal)
		ioctl(fileno(out), TIOCGWINSZ, &size);
	if (!parse_count(getenv("COLUMNS") ?: "", &columns) || !columns)
		columns = size.ws_col ?: 80;
	style->columns = MIN(MAX(columns, MIN_COLUMNS), MAX_COLUMNS);
	style->rows = terminal ? size.ws_row ?: 24 : 0;
	style->colour = terminal && !*no_colour;
	style->unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
}

int format_report(FILE *out, const struct report *report, const struct style *style)
{
	switch (style->format) {
	case FORMAT_PPROF:
		return pprof_write(out, &report, 1, style);
	case FORMAT_JSON:
		json_write(out, report, style);
		break;
	case FORMAT_HOTSPOT:
		hotspot_write(out, report, style);
		break;
	case FORMAT_FOLDED:
		folded_write(out, report, style);
		break;
	case FORMAT_PROMETHEUS:
		prometheus_write(out, &report, 1);
		break;
	case FORMAT_HTML:
		html_report(out, report, style);
		break;
	default:
		if (report->diff)
			text_diff(out, report, style);
		else
			text_profile(out, report, style);
	}
	return 0;
}

int format_reports(FILE *out, struct report *const *list, size_t count, const struct style *style)
{
	bool json = style->format == FORMAT_JSON;

	if (style->format == FORMAT_PROMETHEUS) {
		prometheus_write(out, (const struct report *const *)list, count);
		return 0;
	}
	fputs(json ? "[\n" : "", out);
	for (size_t i = 0; i < count; i++) {
		if (i && style->format != FORMAT_FOLDED)
			fputs(json ? ",\n" : "\n", out);
		if (format_report(out, list[i], style))
			return -1;
	}
	fputs(json ? "]\n" : "", out);
	return 0;
}

void format_layout(FILE *out, const struct layout *layout, unsigned int views,
		   const struct style *style)
{
	if (style->format == FORMAT_JSON)
		json_layout(out, layout, views, style);
	else if (style->format == FORMAT_SVG)
		svg_layout(out, layout, views, style);
	else
		text_layout(out, layout, views, style);
}
