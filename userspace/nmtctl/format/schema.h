/* SPDX-License-Identifier: GPL-2.0-only */
/* The JSON keys of each record. The writer and the loader share these tables, so they agree. */
#ifndef NMTCTL_SCHEMA_H
#define NMTCTL_SCHEMA_H

#include "format/emit.h"
#include "profile/profile.h"

/* Rises only when a key changes its meaning. New keys do not count: loaders skip them. */
#define SCHEMA_VERSION 1

enum field_type {
	FIELD_NUMBER, /* uint64_t */
	FIELD_ADDRESS, /* uint64_t */
	FIELD_TIME, /* uint64_t */
	FIELD_ID, /* uint32_t */
	FIELD_BOOL,
	FIELD_STRING,
	FIELD_CHOICE, /* an enum */
	FIELD_PROT, /* uint8_t */
	FIELD_OBJECT, /* a struct, with fields of its own */
};

/* A table ends with a NULL key. */
struct field {
	const char *key;
	size_t offset;
	enum field_type type;
	bool required;
	const char *const *choices;
	const struct field *fields;
};

#define MEMBER(record, member) .key = #member, .offset = offsetof(struct record, member)

extern const struct field process_fields[], exit_fields[], usage_fields[], extras_fields[];
extern const struct field limits_fields[], health_fields[], category_fields[], thread_fields[];
extern const struct field child_fields[], region_fields[], folded_fields[], descendant_fields[],
	site_fields[], frame_fields[];

extern const struct field touch_fields[], peak_time_fields[];

extern const char *const prot_names[]; /* "---", "r--" ... by the bits of region.prot */

static inline void emit_id(struct emitter *e, const char *key, uint32_t id)
{
	emit_number(e, key, id == NO_ID ? UNKNOWN : id);
}

/* Write the members of @record into the open object. */
void emit_fields(struct emitter *e, const struct field *fields, const void *record);

/* The same for a site, with its figures and frames. */
void emit_site(struct emitter *e, const struct site *site);

/* Each writes the member of its name. */
void emit_frames(struct emitter *e, const struct site *site);
void emit_exit(struct emitter *e, const struct process *process);
void emit_health(struct emitter *e, const struct health *health);

#endif
