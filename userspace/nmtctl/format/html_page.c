// SPDX-License-Identifier: GPL-2.0-only
/* The frame of a page, and the escaping that keeps its parts from ever being read as markup. */
#include "format/html.h"
#include "util/alloc.h"

#define TEXT_COLUMNS 100

extern const char page_template[]; /* page/template.S */

struct part_syntax {
	const char *tag, *attributes;
	const char *less_than, *ampersand;
};

/* JSON has a "<" only inside a string, where its escape means the same. */
#define JSON_PART(id) "script", "type=\"application/json\" id=\"" id "\"", "\\u003c", "&"

static const struct part_syntax syntaxes[] = {
	[PAGE_TEXT] = { "pre", "id=\"text\"", "&lt;", "&amp;" },
	[PAGE_REPORT] = { JSON_PART("report") },
	[PAGE_DIFF] = { JSON_PART("diff") },
	[PAGE_STACKS] = { JSON_PART("stacks") },
};

static ssize_t part_write(void *cookie, const char *bytes, size_t size)
{
	const struct page *page = cookie;

	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '<')
			fputs_unlocked(page->syntax->less_than, page->out);
		else if (bytes[i] == '&')
			fputs_unlocked(page->syntax->ampersand, page->out);
		else
			putc_unlocked(bytes[i], page->out);
	}
	return (ssize_t)size;
}

static void part_end(const struct page *page)
{
	fflush(page->part);
	if (page->syntax)
		fprintf(page->out, "</%s>\n", page->syntax->tag);
}

void page_begin(struct page *page, FILE *out, const struct style *style)
{
	*page = (struct page){ .out = out, .style = *style };
	page->part = must(fopencookie(page, "w", (cookie_io_functions_t){ .write = part_write }));
	page->style.sites_apart = true;
	page->style.columns = TEXT_COLUMNS;
	page->style.colour = false;
	page->style.unicode = true;
	fputs(page_template, out);
}

FILE *page_part(struct page *page, enum page_part part)
{
	part_end(page);
	page->syntax = &syntaxes[part];
	page->style.format = part == PAGE_TEXT ? FORMAT_TEXT : FORMAT_JSON;
	page->style.detail = false;
	fprintf(page->out, "<%s %s>\n", page->syntax->tag, page->syntax->attributes);
	return page->part;
}

void page_end(struct page *page)
{
	part_end(page);
	fclose(page->part);
	fputs("</body>\n</html>\n", page->out);
}
