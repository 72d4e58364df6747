// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opening a saved snapshot. Keys may come in any order, and unknown ones are skipped. A wrong value
 * does not stop the reading, because "schema" may still follow and show that the file is newer.
 */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "format/format.h"
#include "format/load.h"
#include "format/load_codes.h"
#include "format/schema_cgroup.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/units.h"

#define MAX_RECORDS 10000000
#define MAX_FRAMES 1024 /* besides the inlined ones, which only the size of a record limits */
#define MAX_ADDRESS (1ULL << 62)

#define SAVE_HINT "save one with `nmtctl snapshot --pid PID --detail --format json -o FILE`"

struct loader {
	struct profile *p;
	struct scanner *scanner;
	struct json_object *header; /* the outer members that are not lists */
	size_t nr_records;
	bool is_nested; /* in a cgroup's snapshot */
	bool has_regions, has_sites, has_categories;
	bool has_holes, has_baseline, has_elapsed; /* keys that tell which command wrote it */
	char where[48]; /* the record being read */
	char problem[PROBLEM_SIZE]; /* the first one */
};

static void __attribute__((format(printf, 2, 3))) reject(struct loader *l, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!*l->problem)
		vsnprintf(l->problem, sizeof(l->problem), format, args);
	va_end(args);
}

/* Tools that keep numbers as doubles write large ones as 1e+17. */
static bool get_number(struct json_object *value, uint64_t max, uint64_t *number)
{
	double real = json_object_get_double(value);

	if (!json_object_is_type(value, json_type_int) &&
	    !json_object_is_type(value, json_type_double))
		return false;
	if (!(real >= 0 && real < 0x1p64))
		return false;
	*number = json_object_get_uint64(value);
	return *number <= max && (double)*number == real;
}

static bool parse_time(const char *text, uint64_t *seconds)
{
	struct tm parts = {};
	const char *end = strptime(text, strchr(text, ' ') ? "%F %T%z" : "%FT%T%z", &parts);
	long offset = parts.tm_gmtoff;

	if (!end || *end || parts.tm_year < 70)
		return false;
	*seconds = timegm(&parts) - offset;
	return *seconds <= INT64_MAX;
}

static bool set_from_text(struct loader *l, const struct field *field, void *member,
			  const char *text)
{
	int choice;

	switch (field->type) {
	case FIELD_ADDRESS:
		return parse_address(text, member);
	case FIELD_TIME:
		return parse_time(text, member);
	case FIELD_STRING:
		*(const char **)member = profile_intern(l->p, text);
		return true;
	case FIELD_CHOICE:
		choice = parse_choice(text, field->choices);
		*(unsigned int *)member = choice;
		return choice >= 0;
	case FIELD_PROT:
		choice = parse_choice(text, prot_names);
		*(uint8_t *)member = choice;
		return choice >= 0;
	default:
		return false;
	}
}

static bool set_field(struct loader *l, const struct field *field, void *member,
		      struct json_object *value)
{
	uint64_t id;

	switch (field->type) {
	case FIELD_NUMBER:
		return get_number(value, UNKNOWN - 1, member);
	case FIELD_ID:
		if (!get_number(value, NO_ID - 1, &id))
			return false;
		*(uint32_t *)member = id;
		return true;
	case FIELD_BOOL:
		*(bool *)member = json_object_get_boolean(value);
		return json_object_is_type(value, json_type_boolean);
	default:
		return json_object_is_type(value, json_type_string) &&
		       set_from_text(l, field, member, json_object_get_string(value));
	}
}

static void read_fields(struct loader *l, struct json_object *object, const struct field *fields,
			void *record)
{
	static const char *const expected[] = {
		[FIELD_NUMBER] = "a whole number, 0 or more",
		[FIELD_ADDRESS] = "an address such as \"0x7f00\"",
		[FIELD_TIME] = "a time such as \"2026-01-01T08:00:00Z\"",
		[FIELD_ID] = "a 32-bit id",
		[FIELD_BOOL] = "true or false",
		[FIELD_STRING] = "a string",
		[FIELD_CHOICE] = "one of the names that this version knows",
		[FIELD_PROT] = "a protection such as \"rw-\"",
	};

	if (!json_object_is_type(object, json_type_object)) {
		reject(l, "%s is not an object", l->where);
		return;
	}
	for (const struct field *f = fields; f->key; f++) {
		struct json_object *value = json_object_object_get(object, f->key);

		if (!value && f->required)
			reject(l, "%s lacks \"%s\"", l->where, f->key);
		if (value && f->type == FIELD_OBJECT)
			read_fields(l, value, f->fields, (char *)record + f->offset);
		else if (value && !set_field(l, f, (char *)record + f->offset, value))
			reject(l, "\"%s\" in %s is %.40s, not %s", f->key, l->where,
			       json_object_to_json_string(value), expected[f->type]);
	}
}

void load_record(struct json_object *object, const struct field *fields, void *record,
		 struct strmap *strings, const char *where, char problem[PROBLEM_SIZE])
{
	struct profile owner = { .strings = *strings };
	struct loader l = { .p = &owner };

	snprintf(l.where, sizeof(l.where), "%s", where);
	read_fields(&l, object, fields, record);
	*strings = owner.strings;
	if (!*problem)
		memcpy(problem, l.problem, PROBLEM_SIZE);
}

static void read_part(struct loader *l, struct json_object *object, const struct field *fields,
		      void *record, struct usage *usage)
{
	read_fields(l, object, fields, record);
	read_fields(l, object, usage_fields, usage);
}

/* The length of a list that may be absent. */
static size_t list_length(struct loader *l, struct json_object *list, const char *key)
{
	if (json_object_is_type(list, json_type_array))
		return json_object_array_length(list);
	if (list)
		reject(l, "\"%s\" in %s is not a list", key, l->where);
	return 0;
}

static void read_region(struct loader *l, struct json_object *object)
{
	struct region *r = profile_add_region(l->p);

	read_fields(l, object, region_fields, r);
	if (r->start >= r->end || r->end > MAX_ADDRESS)
		reject(l, "%s is not a range of user addresses", l->where);
	else if (known_or_zero(r->resident) > region_size(r))
		reject(l, "%s has more resident bytes than it is long", l->where);
}

static void read_folded(struct loader *l, struct json_object *object)
{
	struct region *r = profile_add_folded(l->p);

	read_fields(l, object, folded_fields, r);
	if (!r->end || r->end > MAX_ADDRESS)
		reject(l, "%s is not the size of any mapping", l->where);
}

static void read_touch(struct loader *l, struct json_object *object)
{
	struct touch *touch = profile_add_touch(l->p);

	read_fields(l, object, touch_fields, touch);
	if (touch->bytes > MAX_ADDRESS || touch->unused > touch->bytes)
		reject(l, "%s has impossible sizes", l->where);
}

static const char *string_or_null(struct json_object *value)
{
	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static void read_frame(struct loader *l, struct json_object *object, struct frame *frame)
{
	read_fields(l, object, frame_fields, frame);
	/* Version 1.0.0 saved no kind. A frame in no object was generated code. */
	if (!json_object_object_get(object, "kind") && !frame->object)
		frame->kind = FRAME_JIT;
}

static void read_site(struct loader *l, struct json_object *object)
{
	struct json_object *frames = json_object_object_get(object, "frames");
	struct site *site = profile_add_site(l->p, NO_ID);
	size_t count = list_length(l, frames, "frames");

	site->kind = count ? SITE_STACK : SITE_BEFORE_ATTACH;
	read_part(l, object, site_fields, site, &site->usage);
	site->cut_code = load_cut_code(string_or_null(json_object_object_get(object, "cut_code")),
				       site->cut);
	for (size_t i = 0, calls = 0; i < count && !*l->problem; i++) {
		read_frame(l, json_object_array_get_idx(frames, i), site_add_frame(site));
		if (site->frames[i].kind != FRAME_INLINED && ++calls > MAX_FRAMES)
			reject(l, "%s has more than the limit of %d frames", l->where, MAX_FRAMES);
	}
	l->nr_records += count / 4; /* a frame takes a quarter of the memory of a region */
}

static void read_category(struct loader *l, struct json_object *object)
{
	struct category *category = profile_add_category(l->p, NULL);

	read_part(l, object, category_fields, category, &category->usage);
}

static void read_thread(struct loader *l, struct json_object *object)
{
	struct thread *thread = profile_add_thread(l->p, NO_ID, NULL, false);

	read_part(l, object, thread_fields, thread, &thread->usage);
}

static void read_child(struct loader *l, struct json_object *object)
{
	struct child *child = profile_add_child(l->p);

	read_part(l, object, child_fields, child, &child->usage);
}

static void read_descendant(struct loader *l, struct json_object *object)
{
	struct descendant *descendant = APPEND(l->p->descendants, l->p->nr_descendants);

	*descendant = (struct descendant){};
	if (l->p->nr_descendants > MAX_DESCENDANTS)
		reject(l, "it has more than the limit of %d descendants", MAX_DESCENDANTS);
	read_fields(l, object, descendant_fields, descendant);
}

typedef void read_fn(struct loader *l, struct json_object *object);

static void read_list(struct loader *l, const char *key, read_fn *read)
{
	struct json_object *element;

	for (size_t i = 0; scan_more(l->scanner, i, "]") && scan_value(l->scanner, &element); i++) {
		snprintf(l->where, sizeof(l->where), "%s[%zu]", key, i);
		if (read && !*l->problem)
			read(l, element);
		json_object_put(element);
		if (++l->nr_records > MAX_RECORDS)
			l->scanner->error = "it has more than the limit of 10,000,000 records";
	}
}

static read_fn *list_reader(const char *key)
{
	static const char *const keys[] = { "regions",	   "sites",    "categories",
					    "threads",	   "children", "folded_regions",
					    "descendants", "touches",  NULL };
	static read_fn *const readers[] = { read_region, read_site,   read_category,   read_thread,
					    read_child,	 read_folded, read_descendant, read_touch };
	int index = parse_choice(key, keys);

	return index < 0 ? NULL : readers[index];
}

static bool is_header_key(const char *key)
{
	static const char *const keys[] = { "schema", "exit",	       "total",	  "limits",
					    "health", "omitted_sites", "charged", NULL };

	for (const struct field *f = process_fields; f->key; f++)
		if (!strcmp(key, f->key))
			return true;
	return parse_choice(key, keys) >= 0;
}

static void read_member(struct loader *l, const char *key)
{
	read_fn *read = list_reader(key);
	struct json_object *value;

	if (!is_header_key(key) && scan_accept(l->scanner, "[")) {
		l->has_regions |= read == read_region;
		l->has_sites |= read == read_site;
		l->has_categories |= read == read_category;
		l->p->has_descendants |= read == read_descendant;
		l->has_holes |= !strcmp(key, "holes");
		read_list(l, key, read);
	} else if (scan_value(l->scanner, &value)) {
		l->has_baseline |= !strcmp(key, "baseline");
		l->has_elapsed |= !strcmp(key, "elapsed_ms");
		if (read && value)
			reject(l, "\"%s\" is not a list", key);
		if (!is_header_key(key) || json_object_object_add(l->header, key, value))
			json_object_put(value);
	}
}

static void read_members(struct loader *l)
{
	struct scanner *s = l->scanner;
	struct json_object *key;

	for (size_t i = 0; scan_more(s, i, "}") && scan_value(s, &key); i++) {
		if (!json_object_is_type(key, json_type_string))
			s->error = "a key is not a string";
		else if (scan_expect(s, ":"))
			read_member(l, json_object_get_string(key));
		json_object_put(key);
	}
	/* `watch` and `events` write one object to a line. */
	if (!l->is_nested && !l->has_baseline && !l->has_elapsed && scan_peek(s) != EOF)
		s->error = "more follows the end of the snapshot";
}

static void read_section(struct loader *l, const char *key, const struct field *fields,
			 void *record)
{
	struct json_object *section = json_object_object_get(l->header, key);

	snprintf(l->where, sizeof(l->where), "\"%s\"", key);
	if (section)
		read_fields(l, section, fields, record);
}

static void read_degraded(struct loader *l, struct json_object *health)
{
	struct json_object *texts = json_object_object_get(health, "degraded");
	struct json_object *codes = json_object_object_get(health, "degraded_codes");
	size_t count = list_length(l, texts, "degraded");
	/* A script that edits one list may not know of the other. */
	bool has_codes = list_length(l, codes, "degraded_codes") == count;

	for (size_t i = 0; i < count; i++) {
		const char *text = string_or_null(json_object_array_get_idx(texts, i));
		const char *code = has_codes ? string_or_null(json_object_array_get_idx(codes, i)) :
					       NULL;

		if (text)
			profile_add_degraded(l->p, load_degraded_code(code, text), text);
		else
			reject(l, "\"degraded\" holds something that is not a string");
	}
}

static void read_header(struct loader *l)
{
	struct json_object *omitted = json_object_object_get(l->header, "omitted_sites");
	struct profile *p = l->p;

	if (omitted && !get_number(omitted, NO_ID, &p->omitted_sites))
		reject(l, "\"omitted_sites\" is not a count of sites");
	snprintf(l->where, sizeof(l->where), "the snapshot");
	read_fields(l, l->header, process_fields, &p->process);
	read_section(l, "exit", exit_fields, &p->process);
	read_section(l, "total", usage_fields, &p->total);
	read_section(l, "total", extras_fields, &p->extras);
	read_section(l, "total", peak_time_fields, &p->peak_at);
	read_section(l, "limits", limits_fields, &p->limits);
	read_section(l, "charged", charged_cgroup_fields, p);
	read_section(l, "charged", charge_fields, &p->charged);
	read_section(l, "health", health_fields, &p->health);
	read_degraded(l, json_object_object_get(l->header, "health"));
	if (!json_object_object_get(l->header, "total"))
		reject(l, "it lacks \"total\"");
}

static void check_whole(struct loader *l)
{
	struct profile *p = l->p;

	p->has_detail = l->has_regions && l->has_sites;
	if (!l->has_categories && !p->has_detail)
		reject(l, "it lacks \"categories\"");
	if (*l->problem)
		return;
	profile_sort(p);
	for (size_t i = 1; i < p->nr_regions; i++)
		if (p->regions[i].start < p->regions[i - 1].end)
			reject(l, "two regions overlap at 0x%" PRIx64, p->regions[i].start);
	for (size_t i = 1; i < p->nr_sites; i++)
		if (p->sites[i].id == p->sites[i - 1].id)
			reject(l, "two sites have the id %u", p->sites[i].id);
}

static int read_start(struct scanner *s, const char *name)
{
	scan_accept(s, "\xef\xbb\xbf");
	if (scan_accept(s, "{"))
		return 0;
	if (s->error)
		return fail("cannot read %s: %s", name, s->error);
	if (scan_peek(s) == EOF)
		return fail("%s is empty; " SAVE_HINT, name);
	if (scan_accept(s, "\xff\xfe") || scan_accept(s, "\xfe\xff"))
		return fail("%s is in UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`", name);
	if (scan_accept(s, "\x1f\x8b"))
		return fail("%s is compressed; if it is JSON and not pprof, gunzip it first", name);
	if (scan_accept(s, "["))
		return fail("%s is a list, as from --all; pick one snapshot with `jq '.[0]'`",
			    name);
	return fail("%s is not a snapshot in JSON; " SAVE_HINT, name);
}

static struct loader loader_new(struct scanner *scanner)
{
	return (struct loader){ .p = profile_new(),
				.scanner = scanner,
				.header = must(json_object_new_object()) };
}

static void loader_free(struct loader *l)
{
	profile_free(l->p);
	json_object_put(l->header);
}

/* Leaves the last whole record of `watch` in @l. One that a kill has cut short is passed over. */
static void read_later_records(struct loader *l, const char *name)
{
	struct scanner *s = l->scanner;
	uint64_t count = 1;

	while (scan_accept(s, "{")) {
		struct loader next = loader_new(s);

		read_members(&next);
		if (s->error) {
			loader_free(&next);
			break;
		}
		loader_free(l);
		*l = next;
		count++;
	}
	if (scan_ended_early(s))
		s->error = NULL;
	else if (!s->error && scan_peek(s) != EOF)
		s->error = "more follows the last record";
	if (!s->error && count > 1)
		note("%s has %" PRIu64 " records from `nmtctl watch`; this is the last", name,
		     count);
}

static int read_snapshot(struct loader *l, const char *name)
{
	uint64_t schema = 0;

	if (read_start(l->scanner, name))
		return -1;
	read_members(l);
	if (l->has_elapsed)
		return fail("%s is the output of events, not a snapshot; " SAVE_HINT, name);
	if (l->has_baseline && !l->is_nested && !l->scanner->error)
		read_later_records(l, name);
	if (get_number(json_object_object_get(l->header, "schema"), UNKNOWN, &schema) &&
	    schema > SCHEMA_VERSION)
		return fail("%s has schema %" PRIu64
			    ", newer than this nmtctl's %d; upgrade nmtctl",
			    name, schema, SCHEMA_VERSION);
	if (l->scanner->error)
		return fail("%s is damaged at line %" PRIu64 ": %s; copy or save it again", name,
			    l->scanner->line, l->scanner->error);
	if (schema != SCHEMA_VERSION)
		return fail("%s is not a snapshot: \"schema\" is not the number 1; " SAVE_HINT,
			    name);
	if (l->has_holes && !json_object_object_get(l->header, "total"))
		return fail("%s is the output of analyze, not a snapshot; " SAVE_HINT, name);
	read_header(l);
	check_whole(l);
	if (*l->problem)
		return fail("%s is damaged: %s; copy or save it again", name, l->problem);
	if (l->has_baseline && l->has_sites && !l->has_regions && !l->is_nested)
		note("%s lists only sites that had changed, so larger ones may be missing; " SAVE_HINT,
		     name);
	return 0;
}

struct profile *profile_scan(struct scanner *scanner, const char *name, bool nested)
{
	struct loader l = loader_new(scanner);
	struct profile *p = NULL;

	l.is_nested = nested;
	if (!read_snapshot(&l, name)) {
		p = l.p;
		l.p = NULL;
	}
	loader_free(&l);
	return p;
}
