/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the files of store/ share. The first error of a statement stays in the store, so that a run of
 * them needs one test at its end. While a store that is being written has an error, no statement runs.
 */
#ifndef NMTCTL_SQL_H
#define NMTCTL_SQL_H

#include <sqlite3.h>

#include "store/store.h"

#define STORE_PAGE_SIZE 4096
#define MAX_STATEMENTS 64

/* Of an incident. OOM kills rank above other kills, of which a script can make any number. */
#define GRAVITY "is_kill + (kind = 'oom-kill')"

struct store {
	sqlite3 *db;
	char *path;
	int fd; /* SQLite's own descriptor of the database, or -1 in a reader */
	uint64_t keep;
	int error, system_error; /* SQLite's code, and the errno behind it */
	int last_error; /* of the last append */
	bool has_shed_newest;

	struct {
		const char *sql;
		sqlite3_stmt *prepared;
	} statements[MAX_STATEMENTS];
};

/*
 * A statement that is ready for sql_step(), or NULL. @sql is a constant. Each letter of @types takes
 * an argument: i is an int64_t, u a uint64_t that may be UNKNOWN, s a string that may be NULL, and b a
 * struct blob *. They must last while the statement runs.
 */
sqlite3_stmt *sql_query(struct store *store, const char *sql, const char *types, ...);

/* Whether there is another row. A statement must be stepped to its end, or be reset. */
bool sql_step(struct store *store, sqlite3_stmt *statement);

/* Runs the statement, and returns the first column of its first row, or else 0. */
int64_t sql_value(struct store *store, sqlite3_stmt *statement);

#define sql_run(store, ...) sql_value(store, sql_query(store, __VA_ARGS__))

/* Any number of statements that have no arguments. */
void sql_script(struct store *store, const char *sql);

/* UNKNOWN for NULL, and for what no figure can be. */
uint64_t sql_figure(sqlite3_stmt *row, int column);
const char *sql_text(sqlite3_stmt *row, int column);
struct blob_reader sql_blob(sqlite3_stmt *row, int column);

/* Puts the store's error into words. Returns -1. */
int sql_failed(const struct store *store);

/* open.c: moves what has been committed from the log into the database, unless that is being copied. */
void store_checkpoint(struct store *store);

/* Whether a reader has kept the log from being emptied until it is as large as the store. */
bool store_log_is_stuck(struct store *store);

/* The log may grow to this size while somebody else has the database open. */
static inline uint64_t store_log_allowance(const struct store *store)
{
	return store->keep / 16;
}

/* thin.c: makes the database fit, inside a transaction. */
void store_thin(struct store *store);

/* stacks.c: the id of the site's stack, which is added if it is new. It is 0 for no frames. */
int64_t store_add_stack(struct store *store, const struct site *site);
/* Gives @site, which belongs to @p, those frames. */
bool store_read_stack(struct store *store, int64_t id, struct profile *p, struct site *site);

#endif
