// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opening a store, and keeping its file fit to be copied.
 *
 * A commit goes to SQLite's log, and a checkpoint then moves it into the database. A copy that spans a
 * checkpoint would mix old pages with new ones. So the writer makes a checkpoint only under a write
 * lease, which the kernel grants if nobody else has the file open, and which makes the next open wait.
 * The database alone is then always whole, and has every sample from before it was opened.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/sql.h"
#include "util/alloc.h"
#include "util/message.h"

#define APPLICATION_ID 0x6e6d7473 /* "nmts" */
/* It rises when an older nmtctl would misread a store, or would spoil it by writing. */
#define STORE_VERSION 1

#define BUSY_MS 2000
#define LOCK_TRIES 20
#define LOCK_PAUSE_US 50000

#define QUOTE(text) #text
#define NUMBER(macro) QUOTE(macro)

/* Times are milliseconds since the epoch, sizes are bytes, and what is not known is NULL. */
static const char schema[] = "PRAGMA application_id = " NUMBER(
	APPLICATION_ID) ";"
			"PRAGMA user_version = " NUMBER(
				STORE_VERSION) ";"
					       "CREATE TABLE subjects (id INTEGER PRIMARY KEY, key TEXT UNIQUE, is_cgroup, name, cgroup);"
					       "CREATE TABLE stacks (id INTEGER PRIMARY KEY, checksum INTEGER UNIQUE, frames BLOB);"
					       "CREATE TABLE bands (id INTEGER PRIMARY KEY, kind, name, evidence, stack,"
					       " UNIQUE (kind, name, evidence));"
					       "CREATE TABLE samples (id INTEGER PRIMARY KEY, subject, time, is_urgent, follows_gap, pid,"
					       " used, memory_limit, room, committed, resident, swapped, malloc, processes, missed,"
					       " charged BLOB, bands BLOB);"
					       "CREATE TABLE snapshots (id INTEGER PRIMARY KEY, subject, time, is_urgent, incident, used,"
					       " pids TEXT, stacks BLOB, json BLOB);"
					       "CREATE TABLE incidents (id INTEGER PRIMARY KEY, key TEXT UNIQUE, subject, time, kind, is_kill,"
					       " is_main, pid, comm, bytes, exit_code, exit_signal, text, finding);"
					       "CREATE TABLE answers (incident, rank, bytes, evidence, text, stack,"
					       " PRIMARY KEY (incident, rank)) WITHOUT ROWID;";

static struct store *store_new(const char *path)
{
	struct store *store = new_array(1, sizeof(*store));

	store->path = must(strdup(path));
	store->fd = -1;
	return store;
}

/* @parameters are those of SQLite's file: URI. */
static int store_connect(struct store *store, int flags, const char *parameters)
{
	sqlite3_str *text = sqlite3_str_new(NULL);
	char *uri;

	sqlite3_str_appendall(text, *store->path == '/' ? "file://" : "file:./");
	for (const char *c = store->path; *c; c++)
		sqlite3_str_appendf(text, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
	sqlite3_str_appendall(text, parameters);
	uri = must(sqlite3_str_finish(text));
	store->error = sqlite3_open_v2(uri, &store->db, flags | SQLITE_OPEN_URI, NULL);
	store->system_error = errno;
	sqlite3_free(uri);
	if (store->error)
		return sql_failed(store);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_busy_timeout(store->db, BUSY_MS);
	return 0;
}

/* Sets *@is_empty if the database has nothing in it yet. */
static int store_check_version(struct store *store, bool *is_empty)
{
	int64_t application = sql_run(store, "PRAGMA application_id", "");
	int64_t version = sql_run(store, "PRAGMA user_version", "");

	*is_empty = !sql_run(store, "SELECT count(*) FROM sqlite_master", "");
	if (store->error)
		return sql_failed(store);
	if (application != APPLICATION_ID && !*is_empty)
		return fail(
			"%s is the database of another program; it is left as it is, so name another file with --store",
			store->path);
	if (version > STORE_VERSION)
		return fail(
			"%s is a store of version %lld, newer than this nmtctl's %d; it is left as it is, so upgrade nmtctl or name another file with --store",
			store->path, (long long)version, STORE_VERSION);
	return 0;
}

static uint64_t store_log_size(const struct store *store)
{
	struct stat st;

	return stat(sqlite3_filename_wal(sqlite3_db_filename(store->db, "main")), &st) ?
		       UNKNOWN :
		       (uint64_t)st.st_size;
}

static int check_file(const char *path, int flags, const char *cure)
{
	struct stat st;
	int fd;

	if (!stat(path, &st) && !S_ISREG(st.st_mode))
		return fail("%s is not a regular file; name the store's own file with --store",
			    path);
	fd = open(path, flags | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail("cannot open %s: %m; %s", path,
			    errno == EACCES ? "a store is for root alone, so use sudo" : cure);
	close(fd);
	return 0;
}

static int store_begin_reading(struct store *store)
{
	bool is_empty;

	if (check_file(store->path, O_RDONLY, "name a file that `nmtctl record` has written") ||
	    store_connect(store, SQLITE_OPEN_READONLY, ""))
		return -1;
	/* Without a log nobody is writing, and a copy can be read with no files made beside it. */
	if (store_log_size(store) == UNKNOWN) {
		sqlite3_close(store->db);
		if (store_connect(store, SQLITE_OPEN_READONLY, "?immutable=1"))
			return -1;
	}
	/* The first of these lets a file that was cut short be read up to the cut. */
	sql_script(store, "PRAGMA writable_schema = ON; PRAGMA temp_store = MEMORY; BEGIN");
	if (store_check_version(store, &is_empty))
		return -1;
	return is_empty ? fail("%s has no samples yet; `nmtctl record` writes them", store->path) :
			  0;
}

struct store *store_open_to_read(const char *path)
{
	struct store *store = store_new(path);

	if (!store_begin_reading(store))
		return store;
	store_close(store);
	return NULL;
}

/* A lease allows one open file, so it must be taken on SQLite's, which has the lowest free number. */
static int store_connect_to_write(struct store *store)
{
	int next = open("/", O_PATH | O_CLOEXEC);
	struct stat named, opened;

	close(next);
	if (store_connect(store, SQLITE_OPEN_READWRITE, ""))
		return -1;
	if (stat(store->path, &named) || fstat(next, &opened) || named.st_ino != opened.st_ino)
		return fail("%s was replaced while it was being opened; try again", store->path);
	store->fd = next;
	return 0;
}

/* A recorder that has just been killed may take a moment to go. */
static int store_lock(struct store *store)
{
	for (int tries = 0; flock(store->fd, LOCK_EX | LOCK_NB); tries++) {
		if (errno != EWOULDBLOCK)
			return fail("cannot lock %s: %m; keep the store on a local disk",
				    store->path);
		if (tries == LOCK_TRIES)
			return fail(
				"another recorder is already writing to %s; stop it, or give this one its own file with --store",
				store->path);
		usleep(LOCK_PAUSE_US);
	}
	return 0;
}

static int store_begin_writing(struct store *store)
{
	bool is_empty;

	if (check_file(store->path, O_RDWR | O_CREAT, "name another file with --store") ||
	    store_connect_to_write(store) || store_lock(store) ||
	    store_check_version(store, &is_empty))
		return -1;
	if (!is_empty &&
	    !sql_run(store, "SELECT quick_check = 'ok' FROM pragma_quick_check(1)", ""))
		store->error = store->error ?: SQLITE_CORRUPT;
	/* A journal of the first page would outlive a kill, and stop every reader. */
	if (is_empty) {
		fchmod(store->fd, 0600);
		sql_script(store, "PRAGMA journal_mode = OFF; PRAGMA page_size = " NUMBER(
					  STORE_PAGE_SIZE) "; PRAGMA auto_vacuum = INCREMENTAL");
	}
	sql_script(store, "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0;"
			  "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
			  "PRAGMA temp_store = MEMORY");
	if (is_empty) {
		sql_script(store, "BEGIN");
		sql_script(store, schema);
		sql_script(store, "COMMIT");
	}
	if (store->error)
		return sql_failed(store);
	store_checkpoint(store);
	return 0;
}

struct store *store_open_to_write(const char *path, uint64_t keep)
{
	struct store *store = store_new(path);

	/* The first tells the holder of a lease that an open waits, and the second of a file's limit. */
	signal(SIGIO, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	store->keep = keep;
	if (!store_begin_writing(store))
		return store;
	store->fd = -1;
	store_close(store);
	return NULL;
}

/* Returns whether the database now has all that the log had. */
static bool store_copy_log(struct store *store)
{
	bool is_open_elsewhere = fcntl(store->fd, F_SETLEASE, F_WRLCK) && errno == EAGAIN;
	int logged, copied, result;

	if (is_open_elsewhere && known_or_zero(store_log_size(store)) < store_log_allowance(store))
		return false;
	/* The wait for the disk comes after the lease, which so lasts well under a millisecond. */
	sqlite3_exec(store->db, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
	result = sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_PASSIVE, &logged,
					   &copied);
	fcntl(store->fd, F_SETLEASE, F_UNLCK);
	sqlite3_exec(store->db, "PRAGMA synchronous = FULL", NULL, NULL, NULL);
	return !fdatasync(store->fd) && result == SQLITE_OK && logged == copied;
}

void store_checkpoint(struct store *store)
{
	if (store_copy_log(store))
		sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

bool store_log_is_stuck(struct store *store)
{
	if (known_or_zero(store_log_size(store)) >= store->keep)
		store_checkpoint(store);
	return known_or_zero(store_log_size(store)) >= store->keep;
}

int store_check_place(struct store *store)
{
	int has_moved = 0;

	sqlite3_file_control(store->db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
	return has_moved ? fail("%s has been moved or removed; record again to begin a new store",
				store->path) :
			   0;
}

void store_close(struct store *store)
{
	if (!store)
		return;
	for (size_t i = 0; i < MAX_STATEMENTS; i++)
		sqlite3_finalize(store->statements[i].prepared);
	/* With the log empty, SQLite's last checkpoint only removes it. */
	if (store->fd >= 0 && store_copy_log(store))
		sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
	sqlite3_close(store->db);
	free(store->path);
	free(store);
}

bool store_is_damaged(const struct store *store)
{
	return store->error;
}
