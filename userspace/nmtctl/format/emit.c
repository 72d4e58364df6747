// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <string.h>
#include <unistr.h>

#include "format/emit.h"
#include "util/name.h"
#include "util/units.h"

static void new_line(const struct emitter *e)
{
	fprintf(e->out, "\n%*s", 2 * e->depth, "");
}

static void begin_value(struct emitter *e, const char *key)
{
	if (e->follows && e->depth)
		putc_unlocked(',', e->out);
	if (!e->one_line && (e->depth == 1 || (e->depth == 2 && !key)))
		new_line(e);
	else if (e->follows && e->depth)
		putc_unlocked(' ', e->out);
	if (key) {
		putc_unlocked('"', e->out);
		fputs_unlocked(key, e->out);
		fputs_unlocked("\": ", e->out);
	}
	e->follows = true;
}

static void open_bracket(struct emitter *e, const char *key, char bracket)
{
	begin_value(e, key);
	putc_unlocked(bracket, e->out);
	e->depth++;
	e->follows = false;
}

static void close_bracket(struct emitter *e, char bracket)
{
	e->depth--;
	if (!e->one_line && e->follows && (!e->depth || (e->depth == 1 && bracket == ']')))
		new_line(e);
	putc_unlocked(bracket, e->out);
	if (!e->depth)
		putc_unlocked('\n', e->out);
	e->follows = true;
}

void emit_object(struct emitter *e, const char *key)
{
	open_bracket(e, key, '{');
}

void emit_object_end(struct emitter *e)
{
	close_bracket(e, '}');
}

void emit_array(struct emitter *e, const char *key)
{
	open_bracket(e, key, '[');
}

void emit_array_end(struct emitter *e)
{
	close_bracket(e, ']');
}

void emit_null(struct emitter *e, const char *key)
{
	if (e->lean && key)
		return;
	begin_value(e, key);
	fputs_unlocked("null", e->out);
}

void emit_bool(struct emitter *e, const char *key, bool value)
{
	if (e->lean && key && !value)
		return;
	begin_value(e, key);
	fputs_unlocked(value ? "true" : "false", e->out);
}

/* Escapes more than JSON demands, so that the file is safe to print on a terminal. */
static const uint8_t *put_character(FILE *out, const uint8_t *s)
{
	uint16_t units[2];
	ucs4_t c = *s;
	int length = c < 0x80 ? 1 : u8_strmbtouc(&c, s);

	if (length < 0) {
		fprintf(out, "\\\\x%02x", *s);
		return s + 1;
	}
	if (!is_printable(c)) {
		for (int i = 0, count = u16_uctomb(units, c, 2); i < count; i++)
			fprintf(out, "\\u%04x", units[i]);
		return s + length;
	}
	if (c == '"' || c == '\\')
		putc_unlocked('\\', out);
	while (length--)
		putc_unlocked(*s++, out);
	return s;
}

void emit_string(struct emitter *e, const char *key, const char *value)
{
	if (!value) {
		emit_null(e, key);
		return;
	}
	begin_value(e, key);
	putc_unlocked('"', e->out);
	for (const uint8_t *s = (const uint8_t *)value; *s;)
		s = put_character(e->out, s);
	putc_unlocked('"', e->out);
}

/* fprintf() would be a tenth of all that the recorder costs. */
static inline void put_digits(FILE *out, uint64_t value, unsigned int base)
{
	char digits[20];
	size_t count = 0;

	do {
		digits[count++] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	while (count)
		putc_unlocked(digits[--count], out);
}

void emit_number(struct emitter *e, const char *key, uint64_t value)
{
	if (value == UINT64_MAX) {
		emit_null(e, key);
		return;
	}
	begin_value(e, key);
	put_digits(e->out, value, 10);
}

void emit_signed(struct emitter *e, const char *key, int64_t value)
{
	if (value == INT64_MIN) {
		emit_null(e, key);
		return;
	}
	begin_value(e, key);
	if (value < 0)
		putc_unlocked('-', e->out);
	put_digits(e->out, imaxabs(value), 10);
}

void emit_address(struct emitter *e, const char *key, uint64_t value)
{
	if (value == UINT64_MAX) {
		emit_null(e, key);
		return;
	}
	begin_value(e, key);
	fputs_unlocked("\"0x", e->out);
	put_digits(e->out, value, 16);
	putc_unlocked('"', e->out);
}

void emit_time(struct emitter *e, const char *key, uint64_t seconds)
{
	emit_string(e, key, seconds == UINT64_MAX ? NULL : time_text(seconds).s);
}
