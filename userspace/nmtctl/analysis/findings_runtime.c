// SPDX-License-Identifier: GPL-2.0-only
/* Why the answer does not name the program's function, where the reader would expect one. */
#include <string.h>

#include "analysis/findings.h"
#include "profile/frame.h"

/* The language whose frames @site lacks, or NULL. */
static const char *missing_language(const struct site *site)
{
	bool has_jit = false, has_jvm = false, runs_python = false;

	for (size_t i = 0; i < site->nr_frames; i++) {
		const struct frame *frame = &site->frames[i];

		if (frame_is_line(frame))
			return NULL;
		runs_python |= frame_runs_python(frame);
		has_jit |= frame->kind == FRAME_JIT && !frame->function;
		has_jvm |= frame_is_in(frame, "libjvm.so");
	}
	if (runs_python)
		return "Python";
	return has_jit && has_jvm ? "Java" : NULL;
}

static void find_missing_symbols(const struct finder *f, const struct short_stack *stack)
{
	const struct frame *own = stack->count ? stack->frames[stack->own] : NULL;

	if (!own || own->function || !own->object || !own->build_id ||
	    own->origin == ORIGIN_LIBRARY)
		return;
	finding_add(
		f, FINDING_NO_SYMBOLS,
		"%s is stripped. To name its functions, install its debug file or an unstripped copy as /usr/lib/debug/.build-id/%.2s/%s.debug, or add --debuginfod, and diff again.",
		basename(own->object), own->build_id, own->build_id + strnlen(own->build_id, 2));
}

void find_missing_lines(const struct finder *f)
{
	const struct rows *answer = &f->report->answer;
	const char *language;

	if (profile_is_degraded_by(f->p, DEGRADED_UNKNOWN_RUNTIME)) {
		finding_add(
			f, FINDING_NATIVE_ONLY,
			"The stacks name no Python or Java function, because nmt cannot read this runtime. It knows Python 3.8 to 3.15 and Java 11 to 25.");
		return;
	}
	if (!answer->count || answer->all->heap)
		return;
	language = missing_language(answer->all->sites[0]);
	if (language)
		finding_add(
			f, FINDING_NATIVE_ONLY,
			"The first row names no %s function. Calls have none if they are made before nmt has read the runtime, in a program's first moments.",
			language);
	else if (f->d)
		find_missing_symbols(f, &answer->all->stack);
}
