// SPDX-License-Identifier: GPL-2.0-only
/* Reading a store. It may come from anywhere, so no value in it is trusted. */
#include <stdlib.h>
#include <sys/param.h>

#include "store/sql.h"
#include "util/alloc.h"
#include "util/idmap.h"
#include "util/units.h"

#define MAX_SAMPLES 500000 /* of more, every second or third one is read */
#define MAX_SUBJECTS 10000
#define MAX_CATEGORIES 64
#define MAX_ANSWER_ROWS 64
#define MAX_BAND_BYTES (1ULL << 56)

#define IN_SPAN " WHERE subject = ?1 AND time BETWEEN ?2 AND ?3"
#define OF_PID " AND (?4 IS NULL OR pid = ?4)"
#define SPAN_ARGUMENTS(span) "iuuu", (span)->subject, (span)->since, (span)->until, (span)->pid

static const char *read_text(struct history *h, sqlite3_stmt *row, int column)
{
	return history_intern(h, sql_text(row, column));
}

static int compare_subjects(const void *a, const void *b)
{
	const struct stored_subject *x = a, *y = b;

	return COMPARE(y->last, x->last) ?: COMPARE(y->id, x->id);
}

struct stored_subject *store_read_subjects(struct store *store, struct history *h, size_t *count)
{
	sqlite3_stmt *row =
		sql_query(store, "SELECT * FROM subjects LIMIT ?", "i", (int64_t)MAX_SUBJECTS);
	struct stored_subject *all = NULL;

	*count = 0;
	while (sql_step(store, row))
		*APPEND(all, *count) = (struct stored_subject){
			.id = sqlite3_column_int64(row, 0),
			.subject = { .key = read_text(h, row, 1),
				     .is_cgroup = sqlite3_column_int(row, 2),
				     .name = read_text(h, row, 3) ?: "?",
				     .cgroup = read_text(h, row, 4) },
		};
	for (struct stored_subject *s = all; s < all + *count; s++) {
		s->first = sql_run(store, "SELECT time FROM samples WHERE subject = ? LIMIT 1", "i",
				   s->id);
		s->last = sql_run(
			store,
			"SELECT time FROM samples WHERE subject = ? ORDER BY id DESC LIMIT 1", "i",
			s->id);
	}
	if (all)
		qsort(all, *count, sizeof(*all), compare_subjects);
	else if (store->error)
		sql_failed(store);
	return all;
}

static void read_sample(sqlite3_stmt *row, struct sample *s)
{
	uint64_t *const columns[] = { &s->id,	   &s->time,   &s->pid,	      &s->used,
				      &s->limit,   &s->room,   &s->committed, &s->resident,
				      &s->swapped, &s->malloc, &s->processes, &s->missed };
	struct blob_reader charged;
	uint64_t number;
	int column = 0;

	for (; column < (int)ARRAY_SIZE(columns); column++)
		*columns[column] = sql_figure(row, column);
	s->follows_gap = sqlite3_column_int(row, column++);
	charged = sql_blob(row, column);
	for (enum charge part = 0; part < NR_CHARGES && blob_next_number(&charged, &number); part++)
		s->charged.of[part] = number - 1;
}

static int compare_samples(const void *a, const void *b)
{
	const struct sample *x = a, *y = b;

	return COMPARE(x->time, y->time) ?: COMPARE(x->id, y->id);
}

void store_read_samples(struct store *store, const struct selection *span, struct history *h)
{
	uint64_t count =
		sql_run(store, "SELECT count(*) FROM samples" IN_SPAN OF_PID, SPAN_ARGUMENTS(span));
	sqlite3_stmt *row = sql_query(
		store,
		"SELECT id, time, pid, used, memory_limit, room, committed, resident, swapped, malloc,"
		" processes, missed, follows_gap, charged FROM samples" IN_SPAN OF_PID,
		SPAN_ARGUMENTS(span));

	for (uint64_t i = 0; sql_step(store, row); i++) {
		if (i % (count / MAX_SAMPLES + 1))
			h->omitted_samples++;
		else if (sql_figure(row, 1) != UNKNOWN)
			read_sample(row, history_add_sample(h));
	}
	/* The clock may have been set back. */
	if (h->nr_samples)
		qsort(h->samples, h->nr_samples, sizeof(*h->samples), compare_samples);
}

/* The id in h->stacks of a stack of the store. @ids has those that have been read, in that order. */
static uint32_t read_stack(struct store *store, struct history *h, struct idmap *ids,
			   uint32_t first, int64_t id)
{
	uint32_t index;

	if (!id)
		return NO_ID;
	index = first + idmap_index(ids, ID_KEY(id));
	if (index == h->stacks->nr_sites)
		store_read_stack(store, id, h->stacks, profile_add_site(h->stacks, index));
	return index;
}

/* A band of the store, and its size over the span. */
struct candidate {
	uint64_t id;
	uint64_t first, peak;
	enum band_kind kind;
	size_t place; /* in the history, plus 1; or 0 if it is left out */
};

struct candidates {
	struct idmap ids;
	struct candidate *all;
	size_t count;
};

/* Notes each band of sample @index or, once the bands have their places, fills in its bytes. */
static void visit_bands(struct store *store, struct history *h, size_t index, struct candidates *c)
{
	struct sample *s = &h->samples[index];
	sqlite3_stmt *row = sql_query(store, "SELECT bands FROM samples WHERE id = ?", "u", s->id);
	struct blob_reader list = sql_step(store, row) ? sql_blob(row, 0) : (struct blob_reader){};
	uint64_t id, bytes;

	while (blob_next_number(&list, &id) && blob_next_number(&list, &bytes)) {
		size_t at = idmap_index(&c->ids, ID_KEY(id));
		struct candidate *band;

		if (at == c->count)
			*APPEND(c->all, c->count) = (struct candidate){ .id = id };
		band = &c->all[at];
		bytes = MIN(bytes, MAX_BAND_BYTES);
		band->peak = MAX(band->peak, bytes);
		if (!index)
			band->first = bytes;
		if (band->place)
			s->bytes[band->kind][band->place - 1] = bytes;
	}
	sqlite3_reset(row);
}

/* What has grown counts twice. */
static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *x = *(struct candidate *const *)a,
			       *y = *(struct candidate *const *)b;

	return COMPARE(2 * y->peak - y->first, 2 * x->peak - x->first) ?: COMPARE(x->id, y->id);
}

static void choose_bands(struct store *store, struct history *h, struct candidates *c,
			 size_t max_sites)
{
	struct candidate **ranked = new_array(c->count, sizeof(struct candidate *));
	const uint32_t first_stack = h->stacks->nr_sites;
	struct idmap stacks = {};

	for (size_t i = 0; i < c->count; i++)
		ranked[i] = &c->all[i];
	qsort(ranked, c->count, sizeof(struct candidate *), compare_candidates);
	for (size_t i = 0; i < c->count; i++) {
		sqlite3_stmt *row = sql_query(
			store,
			"SELECT kind, name, nullif(evidence, ''), stack FROM bands WHERE id = ?",
			"u", ranked[i]->id);
		uint64_t kind = sql_step(store, row) ? sql_figure(row, 0) : UNKNOWN;

		if (kind < NR_BAND_KINDS &&
		    h->bands[kind].count < (kind == BAND_SITE ? max_sites : MAX_CATEGORIES)) {
			*APPEND(h->bands[kind].all, h->bands[kind].count) = (struct band){
				read_text(h, row, 1) ?: "?",
				read_text(h, row, 2),
				read_stack(store, h, &stacks, first_stack,
					   sqlite3_column_int64(row, 3)),
			};
			ranked[i]->kind = kind;
			ranked[i]->place = h->bands[kind].count;
		}
		sqlite3_reset(row);
	}
	idmap_clear(&stacks);
	free(ranked);
}

void store_read_bands(struct store *store, struct history *h, size_t max_sites)
{
	struct candidates c = {};

	for (size_t i = 0; i < h->nr_samples; i++)
		visit_bands(store, h, i, &c);
	choose_bands(store, h, &c, max_sites);
	for (size_t i = 0; i < h->nr_samples; i++) {
		for (enum band_kind kind = 0; kind < NR_BAND_KINDS; kind++)
			h->samples[i].bytes[kind] =
				new_array(h->bands[kind].count, sizeof(uint64_t));
		visit_bands(store, h, i, &c);
	}
	idmap_clear(&c.ids);
	free(c.all);
}

static void read_incident(struct history *h, sqlite3_stmt *row, struct incident *in)
{
	in->time = known_or_zero(sql_figure(row, 2));
	in->is_main = sqlite3_column_int(row, 3);
	in->pid = sql_figure(row, 4);
	in->comm = read_text(h, row, 5);
	in->bytes = sql_figure(row, 6);
	in->exit_code = sql_figure(row, 7);
	in->exit_signal = sql_figure(row, 8);
	in->text = read_text(h, row, 9) ?: "";
	in->finding = read_text(h, row, 10);
}

void store_read_incidents(struct store *store, const struct selection *span, struct history *h,
			  size_t max)
{
	uint64_t count = sql_run(store, "SELECT count(*) FROM incidents" IN_SPAN OF_PID,
				 SPAN_ARGUMENTS(span));
	sqlite3_stmt *row = sql_query(
		store,
		"SELECT * FROM (SELECT id, kind, time, is_main, pid, comm, bytes, exit_code, exit_signal,"
		" text, finding FROM incidents" IN_SPAN OF_PID " ORDER BY " GRAVITY
		" DESC, time DESC LIMIT ?5) ORDER BY time, id",
		"iuuuu", span->subject, span->since, span->until, span->pid, (uint64_t)max);
	const uint32_t first_stack = h->stacks->nr_sites;
	struct idmap stacks = {};

	while (sql_step(store, row)) {
		int kind = parse_choice(sql_text(row, 1) ?: "", incident_kind_names);
		struct incident *in;
		sqlite3_stmt *rows;

		if (kind < 0)
			continue;
		in = history_add_incident(h);
		in->kind = kind;
		read_incident(h, row, in);
		rows = sql_query(
			store,
			"SELECT bytes, evidence, text, stack FROM answers WHERE incident = ?"
			" ORDER BY rank LIMIT ?",
			"ii", sqlite3_column_int64(row, 0), (int64_t)MAX_ANSWER_ROWS);
		while (sql_step(store, rows))
			*APPEND(in->answer.rows, in->answer.count) = (struct answer_row){
				known_or_zero(sql_figure(rows, 0)),
				read_text(h, rows, 1) ?: "",
				read_text(h, rows, 2) ?: "",
				read_stack(store, h, &stacks, first_stack,
					   sqlite3_column_int64(rows, 3)),
			};
	}
	h->omitted_incidents = count - MIN(count, h->nr_incidents);
	idmap_clear(&stacks);
}

static int compare_entries(const void *a, const void *b)
{
	const struct snapshot_entry *x = a, *y = b;

	return COMPARE(x->time, y->time) ?: COMPARE(x->id, y->id);
}

struct snapshot_entry *store_list_snapshots(struct store *store, const struct selection *span,
					    size_t *count)
{
	sqlite3_stmt *row =
		sql_query(store,
			  "SELECT id, time, used, incident IS NOT NULL FROM snapshots" IN_SPAN
			  " AND (?4 IS NULL OR instr(pids, ' ' || ?4 || ' '))",
			  SPAN_ARGUMENTS(span));
	struct snapshot_entry *all = NULL;

	*count = 0;
	while (sql_step(store, row))
		*APPEND(all, *count) = (struct snapshot_entry){
			sqlite3_column_int64(row, 0),
			known_or_zero(sql_figure(row, 1)),
			known_or_zero(sql_figure(row, 2)),
			sqlite3_column_int(row, 3),
		};
	if (all)
		qsort(all, *count, sizeof(*all), compare_entries);
	return all;
}

char *store_read_snapshot(struct store *store, int64_t id, size_t *size)
{
	sqlite3_stmt *row = sql_query(store, "SELECT json FROM snapshots WHERE id = ?", "i", id);
	char *text = sql_step(store, row) ? blob_expand(sql_blob(row, 0), size) : NULL;

	sqlite3_reset(row);
	if (!text)
		store->error = store->error ?: SQLITE_CORRUPT;
	return text;
}

bool store_read_frames(struct store *store, int64_t id, struct profile *const *profiles,
		       size_t count)
{
	sqlite3_stmt *row = sql_query(store, "SELECT stacks FROM snapshots WHERE id = ?", "i", id);
	struct blob_reader list = sql_step(store, row) ? sql_blob(row, 0) : (struct blob_reader){};
	bool is_whole = true;
	uint64_t stack;

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; is_whole && j < profiles[i]->nr_sites; j++)
			is_whole = blob_next_number(&list, &stack) &&
				   (!stack || store_read_stack(store, (int64_t)stack, profiles[i],
							       &profiles[i]->sites[j]));
	is_whole &= list.next == list.end;
	sqlite3_reset(row);
	if (!is_whole)
		store->error = store->error ?: SQLITE_CORRUPT;
	return is_whole;
}
