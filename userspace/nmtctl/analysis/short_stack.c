// SPDX-License-Identifier: GPL-2.0-only
/*
 * A short stack has a site's telling frames. It always reaches the program's own code, and leaves out
 * the middle of a long way through libraries to do so.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/short_stack.h"
#include "profile/frame.h"
#include "util/alloc.h"

#define INNER_FRAMES 2 /* those that are kept at the start of a long way through libraries */
#define MAX_INLINED 3
#define NO_FRAME SIZE_MAX

/* Stacks read alike if they agree in what a row has room for on a screen of 100 columns. */
#define KEY_WIDTH 78
#define ARROW_WIDTH 3

/* Indexes of the frames that a short stack must have. */
struct landmarks {
	size_t bundled; /* the first one outside the system's libraries */
	size_t own; /* the first one in the program, or else @bundled */
	size_t entry; /* the one that @own calls */
};

static struct landmarks find_landmarks(const struct site *site)
{
	struct landmarks marks = { NO_FRAME, NO_FRAME, NO_FRAME };
	size_t previous = NO_FRAME;

	for (size_t i = site->first_telling; i < site->nr_frames; i++) {
		const struct frame *frame = &site->frames[i];

		if (!frame->telling)
			continue;
		/* Generated code with no name may be the program's, and beyond it is only its runtime. */
		if (frame->kind == FRAME_JIT && !frame->function)
			break;
		if (frame->origin == ORIGIN_PROGRAM)
			return (struct landmarks){ marks.bundled, i, previous };
		if (frame->origin == ORIGIN_BUNDLED && marks.bundled == NO_FRAME)
			marks = (struct landmarks){ i, i, previous };
		previous = i;
	}
	return marks;
}

/*
 * The program's own frame is needed and, if it was inlined not far away, the function that has it.
 * A Python or Java function is often a small helper too, so its caller is needed.
 */
static size_t count_needed(const struct short_stack *stack)
{
	if (stack->own < stack->count && frame_is_line(stack->frames[stack->own]))
		return MIN(stack->own + 2, stack->count);
	for (size_t i = stack->own; i < stack->count && i <= stack->own + MAX_INLINED; i++)
		if (stack->frames[i]->kind != FRAME_INLINED)
			return i + 1;
	return MIN(stack->own + 1, stack->count);
}

struct short_stack short_stack_of(const struct site *site)
{
	const struct landmarks marks = find_landmarks(site);
	/* The second native frame below Python or Java code only binds the first to that language. */
	const size_t inner =
		marks.own != NO_FRAME && frame_is_line(&site->frames[marks.own]) ? 1 : INNER_FRAMES;
	struct short_stack stack = {};

	for (size_t i = site->first_telling; i < site->nr_frames && !stack.goes_on; i++) {
		bool in_the_middle = marks.own != NO_FRAME && i < marks.own && stack.count >= inner;

		if (!site->frames[i].telling)
			continue;
		if (in_the_middle && i != marks.bundled && i != marks.entry) {
			stack.gaps |= 1U << stack.count;
		} else if (stack.count == SHORT_STACK_FRAMES) {
			stack.goes_on = true;
		} else {
			if (i == marks.own)
				stack.own = stack.count;
			stack.frames[stack.count++] = &site->frames[i];
		}
	}
	stack.needed = count_needed(&stack);
	return stack;
}

static bool frames_read_alike(const struct frame *a, const struct frame *b)
{
	char *x, *y;
	bool alike;

	if (a->function && a->function == b->function && !a->shows_line && !b->shows_line)
		return true;
	x = frame_short_name(a);
	y = frame_short_name(b);
	alike = !strcmp(x, y);
	free(x);
	free(y);
	return alike;
}

size_t short_stack_common(const struct short_stack *a, const struct short_stack *b)
{
	size_t count = 0;

	while (count < MIN(a->count, b->count) &&
	       frames_read_alike(a->frames[count], b->frames[count]))
		count++;
	return count;
}

/* Writes the names of at least @min frames, and of more while they fit @room. Returns how many. */
static size_t put_names(FILE *out, const struct short_stack *stack, size_t min, size_t room)
{
	size_t count, width = 0;

	for (count = 0; count < stack->count; count++) {
		char *name = frame_short_name(stack->frames[count]);
		bool fits;

		width += strlen(name) + (count ? ARROW_WIDTH : 0);
		fits = count < min || width <= room;
		if (fits) {
			fputc_unlocked('\n', out);
			fputs_unlocked(name, out);
		}
		free(name);
		if (!fits)
			break;
	}
	return count;
}

char *short_stack_names(const struct short_stack *stack, size_t count)
{
	char *names = NULL;
	size_t size;
	FILE *out = must(open_memstream(&names, &size));

	put_names(out, stack, count, 0);
	return must(fclose(out) ? NULL : names);
}

char *short_stack_key(const struct site *site, const struct short_stack *stack)
{
	char *key = NULL;
	size_t size;
	FILE *out = must(open_memstream(&key, &size));

	fprintf(out, "%d %s", site->kind, site->tag ?: "");
	if (put_names(out, stack, stack->own + 2, KEY_WIDTH) < stack->count)
		fputs("\n...", out);
	else if (site_is_cut(site))
		fputs("\n[cut]", out);
	return must(fclose(out) ? NULL : key);
}
