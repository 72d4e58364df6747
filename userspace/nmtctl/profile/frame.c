// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/frame.h"
#include "util/alloc.h"
#include "util/symbol.h"
#include "util/units.h"

char *frame_name(const struct frame *frame)
{
	if (frame->function && *frame->function)
		return must(strdup(frame->function));
	if (frame_is_line(frame))
		return must(strdup(frame->kind == FRAME_PYTHON ? "(Python code)" : "(Java code)"));
	if (frame->offset == UNKNOWN)
		return must(strdup(frame->object ? basename(frame->object) : "?"));
	if (frame->object)
		return new_string("%s+0x%" PRIx64, basename(frame->object), frame->offset);
	return new_string("0x%" PRIx64, frame->offset);
}

/* Whether @bracket at @in follows a name, unlike those in "<T as Trait>::f" and "main.(*T).f". */
static bool opens_list(const char *name, const char *in, char bracket)
{
	return *in == bracket && in > name && !strchr(":. ~", in[-1]);
}

/* Whether @in begins a name such as "{lambda(int)#1}". */
static bool opens_lambda(const char *in)
{
	return *in == '{' && !strncmp(in, "{lambda(", strlen("{lambda(")) && strchr(in, '#');
}

/* Drop <...>, and with a parameter list also the return type, in place. */
static void strip_signature(char *name)
{
	static const char anonymous[] = "(anonymous namespace)::", keyword[] = "operator";
	char *original = must(strdup(name)), *out = name, *word = name;
	const char *in = original;
	int depth = 0;

	for (; *in && (depth || !opens_list(original, in, '(')); in++) {
		if (*in == *anonymous && !strncmp(in, anonymous, strlen(anonymous))) {
			in += strlen(anonymous) - 1;
		} else if (!depth && *in == *keyword && !strncmp(in, keyword, strlen(keyword))) {
			size_t length = strlen(keyword) + (in[strlen(keyword)] == '(');

			length += strcspn(in + length, "(");
			out = mempcpy(out, in, length);
			in += length - 1;
		} else if (!depth && opens_lambda(in)) {
			out = mempcpy(out, in, strlen("{lambda"));
			in += strcspn(in, "#") - 1;
		} else if (depth || opens_list(original, in, '<')) {
			depth += (*in == '<') - (*in == '>');
		} else {
			word = *in == ' ' ? out + 1 : word;
			*out++ = *in;
		}
	}
	if (!*in || memchr(name, '<', word - name))
		word = name;
	*out = '\0';
	memmove(name, word, out - word + 1);
	free(original);
}

char *frame_brief(const struct frame *frame)
{
	char *name = frame_name(frame), *end;

	if (!frame->function || frame_is_line(frame))
		return name;
	if (frame->object)
		symbol_strip_suffixes(name);
	strip_signature(name);
	/* Rust ends a name with ::h and a hash of 16 digits. */
	end = strrchr(name, ':');
	if (end && end > name + 1 && end[1] == 'h' && strspn(end + 2, "0123456789abcdef") == 16)
		end[-1] = '\0';
	return name;
}

char *frame_short_name(const struct frame *frame)
{
	if (frame->kind == FRAME_JIT && !frame->function)
		return must(strdup("(JIT code)"));
	if (frame->shows_line && frame->function && frame->file && frame->line != UNKNOWN)
		return new_string("%s (%s:%" PRIu64 ")", frame->function, basename(frame->file),
				  frame->line);
	return frame_brief(frame);
}

bool frame_runs_python(const struct frame *frame)
{
	return frame->kind == FRAME_NATIVE &&
	       same_name(frame->function, "_PyEval_EvalFrameDefault");
}

bool frame_is_in(const struct frame *frame, const char *prefix)
{
	return frame->object && !strncmp(basename(frame->object), prefix, strlen(prefix));
}

const struct frame *site_caller(const struct site *site)
{
	for (size_t i = site->first_telling; i < site->nr_frames; i++)
		if (site->frames[i].telling)
			return &site->frames[i];
	return NULL;
}

const char *site_origin(const struct site *site)
{
	switch (site->kind) {
	case SITE_BEFORE_ATTACH:
		return "before the attach";
	case SITE_EXEC:
		return "mapped by exec";
	case SITE_KHUGEPAGED:
		return "filled in by khugepaged";
	case SITE_TRACKER:
		return "nmt's own pages";
	default:
		return "no stack recorded";
	}
}

const char *made_up_path_name(const char *path)
{
	static const struct {
		const char *glob, *name;
	} names[] = {
		{ "/dev/zero (deleted)", "shared anonymous memory" },
		{ "/dev/zero", "anonymous memory" },
		{ "/anon_hugepage (deleted)", "anonymous huge pages" },
		{ "/SYSV???????? (deleted)", "System V shared memory" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!fnmatch(names[i].glob, path, 0))
			return names[i].name;
	return NULL;
}

char *sites_contents(const struct site *const *sites, size_t count)
{
	const char *path = sites[0]->path;
	uint64_t stacks = 0, mappings = 0;
	bool other_files = false;

	if (sites[0]->kind != SITE_STACK && sites[0]->kind != SITE_NO_STACK)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		stacks += sites[i]->ended_stacks;
		mappings += sites[i]->path_count;
		other_files |= sites[i]->path && !same_name(sites[i]->path, path);
	}
	if (stacks)
		return new_string("%s stack%s of ended threads", count_text(stacks).s,
				  plural(stacks));
	if (path && mappings && *path != '[')
		return new_string("%s mapping%s of %s%s", count_text(mappings).s, plural(mappings),
				  made_up_path_name(path) ?: path,
				  other_files ? " and others" : "");
	return sites[0]->tag ? new_string("[%s]", sites[0]->tag) : NULL;
}

char *region_label(const struct profile *p, const struct region *r)
{
	const struct site *site = profile_find_site(p, region_owner(r));
	const struct frame *frame = site ? site_caller(site) : NULL;
	char *name, *label;

	if (r->stack_tid != NO_ID)
		return new_string("%s of %s%s %u", r->category, r->stack_ended ? "ended " : "",
				  r->stack_name ?: "thread", r->stack_tid);
	if (r->path)
		return new_string("%s: %s", r->category,
				  made_up_path_name(r->path) ?: basename(r->path));
	if (r->tag && strcmp(r->tag, r->category) != 0)
		return new_string("%s: %s", r->category, r->tag);
	if (!frame)
		return must(strdup(r->category));
	name = frame_brief(frame);
	label = new_string("%s: %s", r->category, name);
	free(name);
	return label;
}
