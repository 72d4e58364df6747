// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the writer for a history. */
#include "format/history.h"

void format_history(FILE *out, const struct history *h, const struct style *style)
{
	if (style->format == FORMAT_JSON)
		json_history(out, h, style);
	else if (style->format == FORMAT_HTML)
		html_history(out, h, style);
	else
		text_history(out, h, style);
}
