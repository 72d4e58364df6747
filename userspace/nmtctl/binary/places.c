// SPDX-License-Identifier: GPL-2.0-only
/*
 * A reply has, for each offset in the order of the request, a byte for its kind and one that counts
 * its frames. Each frame follows as a 32-bit line, a function and a file. Both strings end in a NUL,
 * and an empty one is not known.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binary/elf.h"
#include "binary/go_frames.h"
#include "binary/mini_debug.h"
#include "binary/places.h"
#include "binary/scopes.h"
#include "util/alloc.h"

#define MAX_REPLY (256UL << 20)

static void encode_string(FILE *stream, const char *text, size_t limit)
{
	if (text)
		fwrite(text, 1, strnlen(text, limit - 1), stream);
	fputc('\0', stream);
}

static void encode_frame(FILE *stream, const struct source_frame *frame)
{
	fwrite(&frame->line, sizeof(frame->line), 1, stream);
	encode_string(stream, frame->function, MAX_SYMBOL);
	encode_string(stream, frame->file, PATH_MAX);
}

/* Each frame is at the line from which it calls the one before it, and the first at the code's own. */
static void encode_place(FILE *stream, const struct lookup *found)
{
	Dwarf_Die *calls[MAX_PLACE_FRAMES];
	const char *file = found->file;
	char name[MAX_SYMBOL];
	int line = found->line;
	size_t count = 0;

	for (size_t i = 1; i < found->nr_scopes && count < MAX_PLACE_FRAMES; i++)
		if (!scope_is_split_part(&found->scopes[i], &found->scopes[i - 1]))
			calls[count++] = &found->scopes[i];
	if (count == MAX_PLACE_FRAMES)
		file = scope_call_site(calls[--count], &line);
	fputc(PLACE_NATIVE, stream);
	fputc((int)count + 1, stream);
	while (count--) {
		scope_name(name, calls[count]);
		encode_frame(stream, &(struct source_frame){ name, file, line });
		file = scope_call_site(calls[count], &line);
	}
	*name = '\0';
	if (found->symbol)
		symbol_name(name, found->symbol, found->length);
	encode_frame(stream, &(struct source_frame){ name, file, line });
}

/* Returns false if the code at @address is not Go's. */
static bool encode_go_place(FILE *stream, const struct go_table *go, uint8_t wrapper_id,
			    uint64_t address)
{
	struct source_frame frames[MAX_PLACE_FRAMES];
	struct place place = { .frames = frames };
	char name[MAX_SYMBOL];

	if (!go_place_at(go, wrapper_id, address, &place))
		return false;
	fputc(place.kind, stream);
	fputc((int)place.nr_frames, stream);
	for (size_t i = 0; i < place.nr_frames; i++) {
		go_printed_name(name, sizeof(name), frames[i].function);
		frames[i].function = name;
		encode_frame(stream, &frames[i]);
	}
	return true;
}

static void find_names(struct lookups *set, const struct places_request *request,
		       struct mini_debug *mini)
{
	lookups_sort(set);
	find_symbols(set, request->symbols);
	if (!elf_section_typed(request->symbols, SHT_SYMTAB)) {
		*mini = mini_debug_open(request->elf);
		find_symbols(set, mini->elf);
	}
	if (request->dwarf && request->has_units)
		find_scopes(set, request->dwarf);
	else
		find_lines(set, request->dwarf);
}

bool places_encode(int out, const struct places_request *request)
{
	struct lookup *answers = new_array(request->count, sizeof(*answers));
	struct lookups set = {};
	char *bytes = NULL;
	size_t size;
	FILE *stream = must(open_memstream(&bytes, &size));
	struct go_table go;
	const bool has_go = go_table_open(&go, request->elf);
	const uint8_t wrapper_id = has_go ? go_wrapper_id(&go) : 0;
	struct mini_debug mini = {};
	bool written;

	for (size_t i = 0; i < request->count; i++) {
		struct lookup *lookup = &answers[i];
		struct go_function function;

		lookup->context = lookup;
		if (elf_code_address(request->elf, request->offsets[i], &lookup->address) &&
		    !(has_go && go_function_at(&go, lookup->address, &function)))
			*APPEND(set.all, set.count) = *lookup;
	}
	if (set.count)
		find_names(&set, request, &mini);
	for (size_t i = 0; i < set.count; i++)
		*(struct lookup *)set.all[i].context = set.all[i];
	for (size_t i = 0; i < request->count; i++) {
		if (!has_go || !encode_go_place(stream, &go, wrapper_id, answers[i].address))
			encode_place(stream, &answers[i]);
		free(answers[i].scopes);
	}
	mini_debug_close(&mini);
	written = !fclose(stream) && child_write(out, bytes, size);
	free(bytes);
	free(set.all);
	free(answers);
	return written;
}

struct decoder {
	const char *at, *end;
	struct strmap *strings;
};

static bool decode_bytes(struct decoder *d, void *value, size_t size)
{
	if ((size_t)(d->end - d->at) < size)
		return false;
	memcpy(value, d->at, size);
	d->at += size;
	return true;
}

static bool decode_string(struct decoder *d, const char **text, size_t limit)
{
	size_t left = d->end - d->at, length = strnlen(d->at, left);

	if (length == left || length >= limit)
		return false;
	*text = length ? strmap_get(d->strings, d->at)->key : NULL;
	d->at += length + 1;
	return true;
}

/* The caller frees the frames, whatever the result. */
static bool decode_place(struct decoder *d, struct place *place)
{
	uint8_t kind, count;

	if (!decode_bytes(d, &kind, sizeof(kind)) || kind >= NR_PLACE_KINDS)
		return false;
	place->kind = kind;
	if (!decode_bytes(d, &count, sizeof(count)) || !count || count > MAX_PLACE_FRAMES)
		return false;
	place->frames = new_array(count, sizeof(*place->frames));
	place->nr_frames = count;
	for (struct source_frame *frame = place->frames; count--; frame++)
		if (!decode_bytes(d, &frame->line, sizeof(frame->line)) ||
		    !decode_string(d, &frame->function, MAX_SYMBOL) ||
		    !decode_string(d, &frame->file, PATH_MAX))
			return false;
	return true;
}

static int compare_places(const void *a, const void *b)
{
	const struct place *x = a, *y = b;

	return COMPARE(x->offset, y->offset);
}

/* Drop the places from the one at @first on. */
static void places_truncate(struct places *places, size_t first)
{
	while (places->count > first)
		free(places->all[--places->count].frames);
}

bool places_decode(struct places *places, const struct reply *reply, const uint64_t *offsets,
		   size_t count)
{
	struct decoder d = { reply->bytes, (const char *)reply->bytes + reply->size,
			     &places->strings };
	size_t before = places->count;
	bool valid = true;

	for (size_t i = 0; valid && i < count; i++) {
		struct place *place = APPEND(places->all, places->count);

		*place = (struct place){ .offset = offsets[i] };
		valid = decode_place(&d, place);
	}
	if (!valid || d.at != d.end) {
		places_truncate(places, before);
		return false;
	}
	if (before)
		qsort(places->all, places->count, sizeof(*places->all), compare_places);
	return true;
}

/* What a child is to name, and from which extracts. */
struct places_job {
	const struct extract *own;
	struct debug_files debug;
	const struct extract *dwarf; /* the one of them to take lines from, or NULL */
	uint64_t *offsets;
	size_t count;
};

/* Without the file that they share, the units would give inlined calls with no names. */
static bool has_whole_units(const struct extract *dwarf, const struct extract *shared)
{
	if (!(dwarf->summary.flags & SUMMARY_UNITS))
		return false;
	return !dwarf->summary.shared_id.size || (shared && shared->summary.flags & SUMMARY_UNITS);
}

/* The binary's own symbols come first, and the debug file fills in if it lacks them. */
static bool write_places(int out, const struct child_inputs *inputs __attribute__((unused)),
			 const void *context)
{
	const struct places_job *job = context;
	const struct extract *separate = job->debug.separate;
	Elf *elf = extract_elf(job->own), *debug = extract_elf(separate);
	uint32_t missing = separate ? separate->summary.flags & ~job->own->summary.flags : 0;
	struct places_request request = {
		.offsets = job->offsets,
		.count = job->count,
		.elf = elf,
		.symbols = missing & SUMMARY_SYMTAB ? debug : elf,
	};

	if (job->dwarf) {
		request.dwarf = elf_dwarf(job->dwarf == separate ? debug : elf);
		request.has_units = has_whole_units(job->dwarf, job->debug.shared);
	}
	if (request.dwarf && job->debug.shared)
		dwarf_setalt(request.dwarf, elf_dwarf(extract_elf(job->debug.shared)));
	return places_encode(out, &request);
}

static enum child_result places_ask(struct places *places, const struct places_job *job)
{
	const struct child_job child = { .parse = write_places, .context = job };
	struct reply reply;
	enum child_result result = child_ask(&child, MAX_REPLY, &reply);

	if (result == CHILD_DONE && !places_decode(places, &reply, job->offsets, job->count))
		result = CHILD_CRASHED;
	free(reply.bytes);
	return result;
}

/* Choose what to name with, and forget the places that were named with anything else. */
static void choose_sources(struct places_job *job, struct places *places, struct binary *binary,
			   const struct naming *naming)
{
	if (!binary->lost[BINARY_DEBUG]) {
		const struct extract *dwarf;

		job->debug = binary_debug_files(binary, naming->uid, naming->debuginfod);
		dwarf = job->own->summary.flags & SUMMARY_LINES ? job->own : job->debug.separate;
		if (dwarf && dwarf->summary.flags & SUMMARY_LINES &&
		    (naming->lines || has_whole_units(dwarf, job->debug.shared)))
			job->dwarf = dwarf;
	}
	if (job->debug.separate != places->debug.separate ||
	    job->debug.shared != places->debug.shared || job->dwarf != places->dwarf)
		places_clear(places);
	places->debug = job->debug;
	places->dwarf = job->dwarf;
}

/* Returns true if the debug information failed, so that the binary's own symbols are worth a try. */
static bool places_try(struct places *places, struct binary *binary, const struct naming *naming,
		       const uint64_t *offsets, size_t count)
{
	struct places_job job = { .own = binary_extract(binary) };
	enum child_result result = CHILD_DONE;
	bool with_debug;

	if (!job.own || binary->lost[BINARY_SYMBOLS])
		return false;
	choose_sources(&job, places, binary, naming);
	for (size_t i = 0; i < count; i++)
		if (!places_find(places, offsets[i]))
			*APPEND(job.offsets, job.count) = offsets[i];
	if (job.count)
		result = places_ask(places, &job);
	free(job.offsets);
	if (result == CHILD_DONE)
		return false;
	with_debug = job.debug.separate || job.dwarf;
	binary_lose(binary, with_debug ? BINARY_DEBUG : BINARY_SYMBOLS, result);
	return with_debug;
}

void places_name(struct places *places, struct binary *binary, const struct naming *naming,
		 const uint64_t *offsets, size_t count)
{
	if (places_try(places, binary, naming, offsets, count))
		places_try(places, binary, naming, offsets, count);
}

const struct place *places_find(const struct places *places, uint64_t offset)
{
	const struct place key = { .offset = offset };

	if (!places->count)
		return NULL;
	return bsearch(&key, places->all, places->count, sizeof(key), compare_places);
}

void places_clear(struct places *places)
{
	places_truncate(places, 0);
	free(places->all);
	strmap_clear(&places->strings);
	*places = (struct places){};
}
