// SPDX-License-Identifier: GPL-2.0-only
/* A search that finds nothing does not finalize its statement, which has a copy of the photo. */
#include <sqlite3.h>
#include <string.h>

#include "requests.h"

#define PAGE_LENGTH 50000

static void *volatile pages[40];
static char photo[60000];
static sqlite3 *database;

static NOINLINE int count_items(void)
{
	sqlite3_stmt *statement;
	int count;

	sqlite3_prepare_v2(database, "select count(*) from item", -1, &statement, NULL);
	sqlite3_step(statement);
	count = sqlite3_column_int(statement, 0);
	sqlite3_finalize(statement);
	return count;
}

static NOINLINE int find_item(void)
{
	sqlite3_stmt *statement;
	int id;

	sqlite3_prepare_v2(database, "select id from item where photo = ?", -1, &statement, NULL);
	sqlite3_bind_blob(statement, 1, photo, sizeof(photo), SQLITE_TRANSIENT); /* grows */
	if (sqlite3_step(statement) != SQLITE_ROW)
		return -1;
	id = sqlite3_column_int(statement, 0);
	sqlite3_finalize(statement);
	return id;
}

static NOINLINE void render(long id, int contents)
{
	free(pages[id % 40]);
	pages[id % 40] = memset(malloc(PAGE_LENGTH), contents, PAGE_LENGTH);
}

int main(void)
{
	if (sqlite3_open(":memory:", &database) ||
	    sqlite3_exec(database, "create table item(id, photo)", NULL, NULL, NULL))
		abort();
	for (long id = 0; next_request(); id++)
		render(id, count_items() + find_item());
	return 0;
}
