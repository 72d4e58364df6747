// SPDX-License-Identifier: GPL-2.0-only
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

#include "util/name.h"

#define ESCAPE_LENGTH 4 /* \xNN */

bool is_printable(uint32_t c)
{
	if (c < 0x80)
		return c >= ' ' && c != 0x7f;
	return uc_is_print(c) && !uc_is_general_category(c, UC_FORMAT);
}

char *name_safe(char *buffer, size_t size, const char *name)
{
	const char *last = buffer + size - sizeof("...") - ESCAPE_LENGTH;
	const uint8_t *in = (const uint8_t *)(name ?: "-");
	char *out = buffer;

	while (*in && out <= last) {
		ucs4_t c;
		int length = u8_strmbtouc(&c, in);

		if (length > 0 && is_printable(c)) {
			out = mempcpy(out, in, length);
			in += length;
		} else {
			out += snprintf(out, ESCAPE_LENGTH + 1, "\\x%02x", *in++);
		}
	}
	stpcpy(out, *in ? "..." : "");
	return buffer;
}
