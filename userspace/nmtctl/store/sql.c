// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdarg.h>

#include "store/sql.h"
#include "util/message.h"

#define MAX_FIGURE (1LL << 56)

static bool sql_check(struct store *store, int result)
{
	if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
		return true;
	if (!store->error) {
		store->error = result & 0xff;
		store->system_error = sqlite3_system_errno(store->db) ?: errno;
	}
	return false;
}

static bool sql_is_stopped(const struct store *store)
{
	return store->error && store->fd >= 0;
}

static sqlite3_stmt *sql_prepare(struct store *store, const char *sql)
{
	for (size_t i = 0; i < MAX_STATEMENTS; i++) {
		sqlite3_stmt **prepared = &store->statements[i].prepared;

		if (store->statements[i].sql == sql)
			return *prepared;
		if (*prepared)
			continue;
		if (sql_check(store, sqlite3_prepare_v2(store->db, sql, -1, prepared, NULL)))
			store->statements[i].sql = sql;
		return *prepared;
	}
	sql_check(store, SQLITE_INTERNAL);
	return NULL;
}

static int sql_bind(sqlite3_stmt *statement, int index, char type, va_list *args)
{
	const struct blob *blob;
	uint64_t figure;

	switch (type) {
	case 'i':
		return sqlite3_bind_int64(statement, index, va_arg(*args, int64_t));
	case 'u':
		figure = va_arg(*args, uint64_t);
		return figure == UNKNOWN ? sqlite3_bind_null(statement, index) :
					   sqlite3_bind_int64(statement, index, (int64_t)figure);
	case 's':
		return sqlite3_bind_text(statement, index, va_arg(*args, const char *), -1,
					 SQLITE_STATIC);
	default:
		blob = va_arg(*args, const struct blob *);
		return sqlite3_bind_blob64(statement, index, blob->bytes, blob->size,
					   SQLITE_STATIC);
	}
}

sqlite3_stmt *sql_query(struct store *store, const char *sql, const char *types, ...)
{
	sqlite3_stmt *statement = sql_is_stopped(store) ? NULL : sql_prepare(store, sql);
	va_list args;

	va_start(args, types);
	for (int i = 0; statement && types[i]; i++)
		if (!sql_check(store, sql_bind(statement, i + 1, types[i], &args)))
			statement = NULL;
	va_end(args);
	return statement;
}

bool sql_step(struct store *store, sqlite3_stmt *statement)
{
	int result = statement ? sqlite3_step(statement) : SQLITE_DONE;

	sql_check(store, result);
	if (result != SQLITE_ROW)
		sqlite3_reset(statement);
	return result == SQLITE_ROW;
}

int64_t sql_value(struct store *store, sqlite3_stmt *statement)
{
	int64_t value = sql_step(store, statement) ? sqlite3_column_int64(statement, 0) : 0;

	sqlite3_reset(statement);
	return value;
}

void sql_script(struct store *store, const char *sql)
{
	if (!sql_is_stopped(store))
		sql_check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

uint64_t sql_figure(sqlite3_stmt *row, int column)
{
	bool is_number = sqlite3_column_type(row, column) == SQLITE_INTEGER;
	int64_t value = sqlite3_column_int64(row, column);

	return is_number && value >= 0 && value < MAX_FIGURE ? (uint64_t)value : UNKNOWN;
}

const char *sql_text(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, column);
}

struct blob_reader sql_blob(sqlite3_stmt *row, int column)
{
	const uint8_t *bytes = sqlite3_column_blob(row, column);

	return (struct blob_reader){ bytes,
				     bytes ? bytes + sqlite3_column_bytes(row, column) : NULL };
}

int sql_failed(const struct store *store)
{
	const char *path = store->path;

	errno = store->system_error;
	if (store->error == SQLITE_FULL ||
	    ((store->error == SQLITE_IOERR || store->error == SQLITE_CANTOPEN) &&
	     (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)))
		return fail(
			"cannot write to %s: the disk is full; what is stored is safe, so free some space or lower --keep",
			path);
	switch (store->error) {
	case SQLITE_NOTADB:
		return fail(
			"%s is not a store of nmt, or its start is damaged; it is left as it is, so name another with --store",
			path);
	case SQLITE_CORRUPT:
	case SQLITE_ERROR:
		if (store->fd < 0)
			return fail(
				"%s is damaged; copy it again, or try `sqlite3 FILE .recover | sqlite3 NEW`",
				path);
		return fail(
			"%s is damaged; it is left as it is, and `nmtctl history` shows what can be read. Move it away, and record again",
			path);
	case SQLITE_BUSY:
		return fail("%s is locked by another program; close it there, and try again", path);
	case SQLITE_CANTOPEN:
	case SQLITE_READONLY:
		return fail(
			"cannot use %s and its log: %m; keep them in a directory that you can write to",
			path);
	case SQLITE_IOERR:
		return fail("cannot use %s: %m; check the disk, or name another file with --store",
			    path);
	default:
		return fail("cannot use %s: %s; name another file with --store", path,
			    sqlite3_errstr(store->error));
	}
}
