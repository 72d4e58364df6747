// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistr.h>
#include <uniwidth.h>

#include "format/term.h"
#include "util/alloc.h"
#include "util/name.h"
#include "util/title.h"
#include "util/units.h"

void term_ink(const struct term *t, const char *ink)
{
	if (t->style->colour)
		fprintf(t->out, "\033[%sm", ink);
}

static int width_of(const char *text, size_t length)
{
	return u8_width((const uint8_t *)text, length, "UTF-8");
}

int name_width(const char *name)
{
	const char *safe = SAFE(name);

	return width_of(safe, strlen(safe));
}

void term_heading(const struct term *t, const char *format, ...)
{
	char text[NAME_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fputc('\n', t->out);
	term_ink(t, INK_BOLD);
	fputs(SAFE(text), t->out);
	term_ink(t, INK_PLAIN);
	fputc('\n', t->out);
}

void term_paragraph(const struct term *t, const char *lead, const char *format, ...)
{
	int indent = name_width(lead), column = indent;
	char raw[NAME_SIZE], safe[NAME_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	fputs(lead, t->out);
	for (const char *word = name_safe(safe, sizeof(safe), raw); *word;) {
		int gap = (int)strspn(word, " "), length = (int)strcspn(word + gap, " ");
		int width = width_of(word + gap, length);

		word += gap;
		if (column > indent && column + gap + width > (int)t->style->columns) {
			fprintf(t->out, "\n%*s", indent, "");
			column = indent;
			gap = 0;
		}
		fprintf(t->out, "%*s%.*s", gap, "", length, word);
		column += gap + width;
		word += length;
	}
	fputc('\n', t->out);
}

void term_more(const struct term *t, size_t shown, size_t count, const char *noun)
{
	if (shown >= count)
		return;
	term_ink(t, INK_FAINT);
	fprintf(t->out, "  and %s more %s%s (--top all)", count_text(count - shown).s, noun,
		plural(count - shown));
	term_ink(t, INK_PLAIN);
	fputc('\n', t->out);
}

/* Pass over the characters of valid UTF-8 that fit in *@width, which is reduced. */
static const char *take_columns(const char *text, int *width)
{
	while (*text) {
		int length = u8_strmblen((const uint8_t *)text), columns = width_of(text, length);

		if (columns > *width)
			break;
		*width -= columns;
		text += length;
	}
	return text;
}

int term_fit(const struct term *t, const char *name, int width)
{
	const char *safe = SAFE(name), *dots = term_glyph(t, "…", ".."), *cut, *tail;
	int whole = width_of(safe, strlen(safe)), room = width - name_width(dots);
	int head = room, drop;

	if (whole <= width || room < 2) {
		fputs(safe, t->out);
		return whole;
	}
	cut = strchr(safe, '/');
	if (cut)
		head = MIN(width_of(safe, cut - safe), room / 2);
	cut = take_columns(safe, &head);
	drop = whole - room;
	tail = take_columns(cut, &drop);
	if (drop > 0 && *tail)
		tail += u8_strmblen((const uint8_t *)tail);
	fprintf(t->out, "%.*s%s%s", (int)(cut - safe), safe, dots, tail);
	return width_of(safe, cut - safe) + name_width(dots) + width_of(tail, strlen(tail));
}

void term_fit_title(const struct term *t, const char *title, int width)
{
	char *abridged = title_abridged(title ?: "-", MAX(width, 0));

	term_fit(t, abridged, width);
	free(abridged);
}

void term_pad(const struct term *t, const char *name, int width)
{
	int used = term_fit(t, name, width);

	fprintf(t->out, "%*s", used < width ? width - used : 0, "");
}

FILE *term_frame_open(struct frame_buffer *frame)
{
	frame->file = must(open_memstream(&frame->text, &frame->size));
	return frame->file;
}

/* Overwrite the last frame in place, since clearing the screen first would flicker. */
void term_frame_show(struct frame_buffer *frame, FILE *out, unsigned int rows)
{
	char *rest = must(fclose(frame->file) ? NULL : frame->text);

	fputs("\033[H\033[?7l", out);
	for (unsigned int row = 1; row < rows && rest && *rest; row++)
		fprintf(out, "\033[2K%s\n", strsep(&rest, "\n"));
	fputs("\033[?7h\033[0m\033[J", out);
	free(frame->text);
}
