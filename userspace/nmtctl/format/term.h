/* SPDX-License-Identifier: GPL-2.0-only */
/* Text for people: widths, wrapping and colour. Every name passed here is made safe. */
#ifndef NMTCTL_TERM_H
#define NMTCTL_TERM_H

#include "format/format.h"

#define INK_BOLD "1"
#define INK_FAINT "2"
#define INK_ALERT "1;31"
#define INK_BAR "36"
#define INK_PLAIN "0"

struct term {
	FILE *out;
	const struct style *style;
};

void term_ink(const struct term *t, const char *ink);

/* A bold line after a blank one. */
void term_heading(const struct term *t, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Wrapped to the width. @lead begins the first line, and the rest are indented to match. */
void term_paragraph(const struct term *t, const char *lead, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Say that a list goes on, if @shown is less than @count. */
void term_more(const struct term *t, size_t shown, size_t count, const char *noun);

/* @name in at most @width columns: it loses its end, or a path its start. Returns those used. */
int term_fit(const struct term *t, const char *name, int width);
/* The same for a command line, which is abridged first. */
void term_fit_title(const struct term *t, const char *title, int width);
/* The same, filled with spaces to @width. */
void term_pad(const struct term *t, const char *name, int width);

/* The columns that @name takes once it is safe. */
int name_width(const char *name);

/* A screenful that is put together in memory, and then takes the place of the last one. */
struct frame_buffer {
	FILE *file;
	char *text;
	size_t size;
};

FILE *term_frame_open(struct frame_buffer *frame);
/* Shows as much of it as fits in @rows, and frees it. */
void term_frame_show(struct frame_buffer *frame, FILE *out, unsigned int rows);

static inline const char *term_glyph(const struct term *t, const char *unicode, const char *ascii)
{
	return t->style->unicode ? unicode : ascii;
}

#endif
