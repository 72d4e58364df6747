// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "profile/check.h"

struct check_result *check_add(struct check_results *results, enum check_part part,
			       const char *name)
{
	struct check_result *result = &results->all[results->count];

	assert(results->count < MAX_CHECK_RESULTS);
	*result = (struct check_result){ .part = part };
	snprintf(result->name, sizeof(result->name), "%s", name);
	results->count++;
	return result;
}

void check_set(struct check_result *result, enum outcome outcome, const char *format, ...)
{
	char text[sizeof(result->text)], *end;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	end = outcome == OUTCOME_FAILED ? strstr(text, "; ") : NULL;
	if (end)
		*end = '\0';
	result->outcome = outcome;
	snprintf(result->text, sizeof(result->text), "%s", text);
	snprintf(result->cure, sizeof(result->cure), "%s", end ? end + 2 : "");
}

size_t check_count(const struct check_results *results, enum outcome outcome)
{
	size_t count = 0;

	for (size_t i = 0; i < results->count; i++)
		count += results->all[i].outcome == outcome;
	return count;
}
