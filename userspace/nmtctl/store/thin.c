// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping a store within its size. Each step below takes from one kind of record while that has more
 * than its share, and the first step that can take something does.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "store/sql.h"
#include "util/alloc.h"
#include "util/idmap.h"
#include "util/message.h"

#define LOG_INDEX_SIZE (32ULL << 10) /* FILE-shm */
#define SLACK 32 /* thinning frees this fraction more than it must, so that it is seldom needed */
#define MAX_ROUNDS 1000

/* Each of these lists records with their id and size. The constants are for the other columns. */
#define SAMPLES \
	"SELECT id, subject, time, is_urgent, 90 + ifnull(length(bands), 0) AS size FROM samples"
#define SNAPSHOT_SIZE "40 + length(json) + ifnull(length(stacks), 0) AS size"
#define SNAPSHOTS                                             \
	"SELECT id, subject, time, is_urgent, " SNAPSHOT_SIZE \
	" FROM snapshots WHERE incident IS NULL"
#define LAST_STATES                                           \
	"SELECT s.id, " GRAVITY " AS gravity, " SNAPSHOT_SIZE \
	" FROM snapshots AS s JOIN incidents AS i"            \
	" ON i.id = s.incident"
#define INCIDENTS                                                     \
	"SELECT id, " GRAVITY " AS gravity,"                          \
	" 200 + (SELECT total(30 + length(a.text)) FROM answers AS a" \
	" WHERE a.incident = incidents.id) AS size FROM incidents"

#define SIZE_OF(records) "SELECT total(size) FROM (" records ")"
#define NAMES_SIZE                                                 \
	"SELECT (SELECT total(30 + length(frames)) FROM stacks) +" \
	" (SELECT total(40 + 2 * length(name)) FROM bands)"

/* Deletes the first @records in this @order, until their sizes add up to the parameter. */
#define DROP(table, records, order)                                                          \
	"DELETE FROM " table " WHERE id IN (SELECT id FROM (SELECT id, size, sum(size) OVER" \
	" (ORDER BY " order ", id) AS freed FROM (" records ")) WHERE freed - size < ?)"

/*
 * The record that goes first is the one that leaves the smallest hole for its age, so that the
 * distance between records comes to grow with their age. No two neighbours go at once, and neither
 * does a subject's first or last.
 */
#define THIN(table, records)                                                              \
	DROP(table,                                                                       \
	     "SELECT * FROM (SELECT id, size, row_number() OVER w AS place,"              \
	     " (lead(time) OVER w - lag(time) OVER w) * (1.0 + 15 * is_urgent) /"         \
	     " (1 + (SELECT max(time) FROM " table ") - time) AS hole FROM (" records ")" \
	     " WINDOW w AS (PARTITION BY subject ORDER BY time, id))"                     \
	     " WHERE place % 2 = 0 AND hole IS NOT NULL",                                 \
	     "hole")

static const struct step {
	const char *size, *removal;
	unsigned int share; /* it leaves this fraction of the store, or with 0 nothing */
	bool counts_names; /* the stacks and bands belong to its share */
} steps[] = {
	{ SIZE_OF(SAMPLES), THIN("samples", SAMPLES), 8, false },
	{ SIZE_OF(SNAPSHOTS), THIN("snapshots", SNAPSHOTS), 8, true },
	{ SIZE_OF(SNAPSHOTS), DROP("snapshots", SNAPSHOTS, "time"), 2, true },
	{ SIZE_OF(LAST_STATES), DROP("snapshots", LAST_STATES, "gravity"), 0, false },
	{ SIZE_OF(SAMPLES), THIN("samples", SAMPLES), 32, false },
	{ SIZE_OF(SNAPSHOTS), DROP("snapshots", SNAPSHOTS, "time"), 8, false },
	{ SIZE_OF(INCIDENTS), DROP("incidents", INCIDENTS, "gravity"), 8, false },
	{ SIZE_OF(SNAPSHOTS), DROP("snapshots", SNAPSHOTS, "time"), 0, false },
	{ SIZE_OF(SAMPLES), DROP("samples", SAMPLES, "time"), 0, false },
	{ SIZE_OF(INCIDENTS), DROP("incidents", INCIDENTS, "gravity"), 0, false },
};

/* Marks every @stride-th number of the lists that @sql selects. */
static void mark_lists(struct store *store, struct idmap *marks, const char *sql, int stride)
{
	for (sqlite3_stmt *row = sql_query(store, sql, ""); sql_step(store, row);) {
		struct blob_reader list = sql_blob(row, 0);
		uint64_t id;

		for (int i = 0; blob_next_number(&list, &id); i++)
			if (i % stride == 0)
				idmap_index(marks, ID_KEY(id));
	}
}

/* Clears @marks. */
static void remove_unmarked(struct store *store, struct idmap *marks, const char *candidates,
			    const char *removal)
{
	const size_t nr_marked = marks->count;
	int64_t *ids = NULL;
	size_t count = 0;

	for (sqlite3_stmt *row = sql_query(store, candidates, ""); sql_step(store, row);)
		if (idmap_index(marks, ID_KEY(sqlite3_column_int64(row, 0))) >= nr_marked)
			*APPEND(ids, count) = sqlite3_column_int64(row, 0);
	for (size_t i = 0; i < count; i++)
		sql_run(store, removal, "i", ids[i]);
	free(ids);
	idmap_clear(marks);
}

/* Removes the bands and stacks to which nothing refers. */
static void sweep_names(struct store *store)
{
	struct idmap marks = {};

	mark_lists(store, &marks, "SELECT bands FROM samples", 2);
	remove_unmarked(store, &marks, "SELECT id FROM bands", "DELETE FROM bands WHERE id = ?");
	mark_lists(store, &marks, "SELECT stacks FROM snapshots", 1);
	remove_unmarked(store, &marks,
			"SELECT id FROM stacks EXCEPT SELECT stack FROM bands"
			" EXCEPT SELECT stack FROM answers",
			"DELETE FROM stacks WHERE id = ?");
}

/* Returns false if nothing is left to take. */
static bool take_step(struct store *store, uint64_t budget, uint64_t wanted)
{
	uint64_t names = sql_run(store, NAMES_SIZE, "");

	for (const struct step *step = steps; step < steps + ARRAY_SIZE(steps); step++) {
		uint64_t size = sql_run(store, step->size, "") + (step->counts_names ? names : 0);
		uint64_t share = step->share ? budget / step->share : 0;

		if (size <= share)
			continue;
		sql_run(store, step->removal, "u", MIN(wanted, size - share + share / SLACK));
		if (store->error || !sqlite3_changes(store->db))
			continue;
		sql_run(store,
			"DELETE FROM answers WHERE incident NOT IN (SELECT id FROM incidents)", "");
		if (names > budget / SLACK)
			sweep_names(store);
		return true;
	}
	return false;
}

static uint64_t file_size(struct store *store)
{
	return sql_run(store, "PRAGMA page_count", "") * STORE_PAGE_SIZE;
}

static uint64_t bytes_in_use(struct store *store)
{
	return file_size(store) - sql_run(store, "PRAGMA freelist_count", "") * STORE_PAGE_SIZE;
}

/*
 * Free pages are used again, so the file gives back only those beyond its limit. One that another
 * program has rebuilt may be unable to give back any.
 */
static void give_back_pages(struct store *store, uint64_t budget)
{
	for (uint64_t size, before = UINT64_MAX;
	     (size = file_size(store)) < before && size > MAX(budget, bytes_in_use(store));
	     before = size)
		sql_script(store, "PRAGMA incremental_vacuum(8)");
}

static int64_t newest_snapshot(struct store *store)
{
	return sql_run(store, "SELECT max(id) FROM snapshots", "");
}

void store_thin(struct store *store)
{
	const uint64_t budget = store->keep - store_log_allowance(store) - LOG_INDEX_SIZE;
	const int64_t newest = newest_snapshot(store);
	uint64_t used;

	for (int round = 0; round < MAX_ROUNDS && (used = bytes_in_use(store)) > budget; round++)
		if (!take_step(store, budget, used - budget + budget / SLACK))
			break;
	give_back_pages(store, budget);
	if (!store->error && !store->has_shed_newest && newest_snapshot(store) != newest) {
		note("%s has no room for a whole snapshot, so it gets only the totals and the largest sites; raise --keep",
		     store->path);
		store->has_shed_newest = true;
	}
}
