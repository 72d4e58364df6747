// SPDX-License-Identifier: GPL-2.0-only
/* Opening a saved snapshot of a cgroup. Keys may come in any order, and unknown ones are skipped. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/cgroup.h"
#include "format/load.h"
#include "format/schema_cgroup.h"
#include "util/alloc.h"
#include "util/idmap.h"
#include "util/message.h"
#include "util/progress.h"

#define SAVE_HINT "save one with `nmtctl snapshot --cgroup DIR --detail --format json -o FILE`"
#define MAX_KEYS 256

struct cgroup_loader {
	struct cgroup_profile *c;
	struct scanner *scanner;
	const char *name;
	struct json_object *header; /* the outer members that are not lists */
	struct profile **profiles;
	size_t nr_profiles;
	bool has_failed; /* and has said why */
	char problem[PROBLEM_SIZE];
};

static void read_record(struct cgroup_loader *l, struct json_object *object,
			const struct field *fields, void *record, const char *where)
{
	load_record(object, fields, record, &l->c->strings, where, l->problem);
}

static void read_profiles(struct cgroup_loader *l)
{
	for (size_t i = 0; !l->has_failed && scan_more(l->scanner, i, "]"); i++) {
		struct profile *p = profile_scan(l->scanner, l->name, true);

		l->has_failed = !p;
		l->profiles = array_make_room(l->profiles, i, sizeof(struct profile *));
		l->profiles[l->nr_profiles++] = p;
		if (i == 2 * MAX_MEMBERS)
			l->scanner->error = "it has too many processes";
	}
}

static void read_list(struct cgroup_loader *l, const char *key)
{
	struct json_object *element;

	for (size_t i = 0; scan_more(l->scanner, i, "]") && scan_value(l->scanner, &element); i++) {
		if (!strcmp(key, "holders"))
			read_record(l, element, holder_fields, cgroup_add_holder(l->c), "a holder");
		else if (!strcmp(key, "members"))
			read_record(l, element, member_fields, cgroup_add_member(l->c), "a member");
		json_object_put(element);
		if (l->c->nr_members > 2 * MAX_MEMBERS ||
		    l->c->nr_holders > (size_t)(MAX_HOLDERS_OF_KIND + 1) * NR_HOLDER_KINDS)
			l->scanner->error = "it has too many members or holders";
	}
}

static void read_member(struct cgroup_loader *l, const char *key)
{
	struct json_object *value;

	if (scan_accept(l->scanner, "[")) {
		if (!strcmp(key, "processes") && !l->nr_profiles)
			read_profiles(l);
		else
			read_list(l, key);
	} else if (scan_value(l->scanner, &value) &&
		   (json_object_object_length(l->header) == MAX_KEYS ||
		    json_object_object_add(l->header, key, value))) {
		json_object_put(value);
	}
}

static void read_members(struct cgroup_loader *l)
{
	struct scanner *s = l->scanner;
	struct json_object *key;

	scan_accept(s, "\xef\xbb\xbf");
	scan_expect(s, "{");
	for (size_t i = 0; !l->has_failed && scan_more(s, i, "}") && scan_value(s, &key); i++) {
		if (!json_object_is_type(key, json_type_string))
			s->error = "a key is not a string";
		else if (scan_expect(s, ":"))
			read_member(l, json_object_get_string(key));
		json_object_put(key);
	}
}

static void read_gaps(struct cgroup_loader *l)
{
	struct json_object *codes = json_object_object_get(
		json_object_object_get(l->header, "health"), "degraded_codes");

	if (!json_object_is_type(codes, json_type_array))
		return;
	for (size_t i = 0; i < json_object_array_length(codes); i++)
		for (enum cgroup_gap gap = 0; gap < NR_CGROUP_GAPS; gap++)
			l->c->gaps[gap] |= same_name(
				cgroup_gaps[gap].code,
				json_object_get_string(json_object_array_get_idx(codes, i)));
}

/* Each profile goes to the member with its id. The caller frees those that are left. */
static void give_profiles_to_members(struct cgroup_loader *l)
{
	size_t *places = new_array(l->nr_profiles, sizeof(*places)), known;
	struct idmap ids = {};

	for (size_t i = 0; i < l->nr_profiles; i++)
		places[idmap_index(&ids, ID_KEY(l->profiles[i]->process.id))] = i;
	known = ids.count;
	for (struct member *m = l->c->members; m < l->c->members + l->c->nr_members; m++) {
		size_t index = idmap_index(&ids, ID_KEY(m->id));

		if (index < known) {
			m->profile = l->profiles[places[index]];
			l->profiles[places[index]] = NULL;
		}
	}
	idmap_clear(&ids);
	free(places);
}

static int read_cgroup(struct cgroup_loader *l)
{
	struct scanner *s = l->scanner;
	int64_t schema;

	read_members(l);
	if (l->has_failed)
		return -1;
	schema = json_object_get_int64(json_object_object_get(l->header, "schema"));
	if (schema > SCHEMA_VERSION)
		return fail("%s has schema %" PRId64
			    ", newer than this nmtctl's %d; upgrade nmtctl",
			    l->name, schema, SCHEMA_VERSION);
	if (json_object_object_get(l->header, "baseline"))
		return fail("%s is a cgroup's diff, not its snapshot; " SAVE_HINT, l->name);
	if (!s->error && scan_peek(s) != EOF)
		s->error = "more follows the end of the snapshot";
	if (s->error)
		return fail("%s is damaged at line %" PRIu64 ": %s; copy or save it again", l->name,
			    s->line, s->error);
	if (schema != SCHEMA_VERSION)
		return fail("%s is not a snapshot: \"schema\" is not the number 1; " SAVE_HINT,
			    l->name);
	read_record(l, l->header, cgroup_fields, l->c, "the snapshot");
	read_record(l, json_object_object_get(l->header, "charged"), charge_fields, &l->c->charged,
		    "\"charged\"");
	if (*l->problem)
		return fail("%s is damaged: %s; copy or save it again", l->name, l->problem);
	read_gaps(l);
	give_profiles_to_members(l);
	return 0;
}

static struct cgroup_profile *cgroup_scan(struct scanner *scanner, const char *name)
{
	struct cgroup_loader l = {
		.c = cgroup_profile_new(),
		.scanner = scanner,
		.name = name,
		.header = must(json_object_new_object()),
	};

	if (read_cgroup(&l)) {
		cgroup_profile_free(l.c);
		l.c = NULL;
	}
	for (size_t i = 0; i < l.nr_profiles; i++)
		profile_free(l.profiles[i]);
	free(l.profiles);
	json_object_put(l.header);
	return l.c;
}

/*
 * One of these keys comes early, whether or not a tool has sorted them. Inside a string their quotes
 * would be escaped.
 */
static bool begins_as_cgroup(struct scanner *s)
{
	static const char *const keys[] = { "\"scope\": \"cgroup\"", "\"scope\":\"cgroup\"",
					    "\"holders\":" };

	scan_peek(s);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (memmem(s->buffer, s->end, keys[i], strlen(keys[i])))
			return true;
	return false;
}

int saved_read(FILE *in, const char *name, struct profile **p, struct cgroup_profile **c)
{
	struct scanner *scanner = scanner_new(in);
	bool is_cgroup = begins_as_cgroup(scanner);

	*c = is_cgroup ? cgroup_scan(scanner, name) : NULL;
	*p = is_cgroup ? NULL : profile_scan(scanner, name, false);
	scanner_free(scanner);
	return *p || *c ? 0 : -1;
}

int saved_load(const char *path, struct profile **p, struct cgroup_profile **c)
{
	FILE *in;
	int status;

	progress_step("reading %s", strcmp(path, "-") ? path : "standard input");
	if (!strcmp(path, "-"))
		return saved_read(stdin, "standard input", p, c);
	*p = NULL;
	*c = NULL;
	in = fopen(path, "re");
	if (!in)
		return fail("cannot open %s: %m; name a snapshot that you can read", path);
	status = saved_read(in, path, p, c);
	fclose(in);
	return status;
}
