// SPDX-License-Identifier: GPL-2.0-only
/* Adding to a store. Each append is one transaction. */
#include <inttypes.h>
#include <stdlib.h>

#include "store/sql.h"
#include "util/alloc.h"
#include "util/message.h"

static int64_t find_subject(struct store *store, const struct subject *subject)
{
	return sql_run(store, "SELECT id FROM subjects WHERE key = ?", "s", subject->key);
}

/* The path of a unit is only a guess until it runs, so the latest one counts. */
static int64_t add_subject(struct store *store, const struct subject *subject)
{
	sql_run(store,
		"INSERT INTO subjects VALUES (NULL, ?, ?, ?, ?4)"
		" ON CONFLICT (key) DO UPDATE SET cgroup = ?4 WHERE cgroup IS NOT ?4",
		"siss", subject->key, (int64_t)subject->is_cgroup, subject->name, subject->cgroup);
	return find_subject(store, subject);
}

static int64_t add_stack_of(struct store *store, const struct history *h, uint32_t site)
{
	return site == NO_ID ? 0 : store_add_stack(store, &h->stacks->sites[site]);
}

static int64_t add_band(struct store *store, const struct history *h, enum band_kind kind,
			const struct band *band)
{
	const char *evidence = band->evidence ?: "";
	int64_t id = sql_run(store,
			     "SELECT id FROM bands WHERE kind = ? AND name = ? AND evidence = ?",
			     "iss", (int64_t)kind, band->name, evidence);

	if (id)
		return id;
	sql_run(store, "INSERT INTO bands VALUES (NULL, ?, ?, ?, ?)", "issi", (int64_t)kind,
		band->name, evidence, add_stack_of(store, h, band->site));
	return sqlite3_last_insert_rowid(store->db);
}

/* The charges are a list of each figure plus 1, and the bands a list of ids, each with its bytes. */
static void add_sample(struct store *store, int64_t subject, const struct history *h)
{
	const struct sample *s = h->samples;
	struct blob charged = {}, bands = {};

	for (enum charge part = 0; part < NR_CHARGES; part++)
		blob_add_number(&charged, s->charged.of[part] + 1);
	for (enum band_kind kind = 0; kind < NR_BAND_KINDS; kind++) {
		for (size_t i = 0; i < h->bands[kind].count; i++) {
			blob_add_number(&bands, add_band(store, h, kind, &h->bands[kind].all[i]));
			blob_add_number(&bands, s->bytes[kind][i]);
		}
	}
	sql_run(store, "INSERT INTO samples VALUES (NULL, ?,?,?,?, ?,?,?,?, ?,?,?,?, ?,?,?,?)",
		"iuiiuuuuuuuuuubb", subject, s->time, (int64_t)s->is_urgent,
		(int64_t)s->follows_gap, s->pid, s->used, s->limit, s->room, s->committed,
		s->resident, s->swapped, s->malloc, s->processes, s->missed, &charged, &bands);
	free(charged.bytes);
	free(bands.bytes);
}

static int64_t add_incident(struct store *store, int64_t subject, const struct history *h)
{
	const struct incident *in = h->incidents;
	int64_t id;

	sql_run(store, "INSERT INTO incidents VALUES (NULL, ?,?,?,?, ?,?,?,?, ?,?,?,?, ?)",
		"siusiiusuuuss", in->key, subject, in->time, incident_kind_names[in->kind],
		(int64_t)incident_is_kill(in), (int64_t)in->is_main, in->pid, in->comm, in->bytes,
		in->exit_code, in->exit_signal, in->text, in->finding);
	id = sqlite3_last_insert_rowid(store->db);
	for (size_t i = 0; i < in->answer.count; i++) {
		const struct answer_row *row = &in->answer.rows[i];

		sql_run(store, "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)", "iiussi", id,
			(int64_t)i, row->bytes, row->evidence, row->text,
			add_stack_of(store, h, row->site));
	}
	return id;
}

/* Its stacks are a list with an id for each site, and each of its pids has a space on both sides. */
static void add_snapshot(struct store *store, int64_t subject, const struct history *h,
			 int64_t incident, const struct stored_snapshot *snapshot)
{
	struct blob stacks = {}, pids = {};

	blob_add(&pids, " ", 1);
	for (size_t i = 0; i < snapshot->nr_profiles; i++) {
		const struct profile *p = snapshot->profiles[i];
		char pid[24];

		blob_add(&pids, pid, snprintf(pid, sizeof(pid), "%" PRIu64 " ", p->process.pid));
		for (size_t j = 0; j < p->nr_sites; j++)
			blob_add_number(&stacks, store_add_stack(store, &p->sites[j]));
	}
	blob_add(&pids, "", 1);
	sql_run(store, "INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", "iuiuusbb",
		subject, incident ? h->incidents->time : h->samples->time,
		(int64_t)(incident || h->samples->is_urgent),
		incident ? (uint64_t)incident : UNKNOWN,
		incident ? h->incidents->bytes : h->samples->used, pids.bytes, &stacks,
		&snapshot->text);
	free(stacks.bytes);
	free(pids.bytes);
}

/* Ends a run of statements. */
static void forget_error(struct store *store)
{
	if (!sqlite3_get_autocommit(store->db))
		sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
	store->error = 0;
}

int store_append(struct store *store, const struct history *h,
		 const struct stored_snapshot *snapshot)
{
	int64_t subject, incident = 0;

	if (store_log_is_stuck(store))
		store->error = SQLITE_BUSY;
	sql_script(store, "BEGIN IMMEDIATE");
	subject = add_subject(store, &h->subject);
	if (h->nr_samples)
		add_sample(store, subject, h);
	if (h->nr_incidents)
		incident = add_incident(store, subject, h);
	if (snapshot)
		add_snapshot(store, subject, h, incident, snapshot);
	store_thin(store);
	sql_script(store, "COMMIT");
	if (store->error && store->error != store->last_error)
		sql_failed(store);
	else if (store->last_error && !store->error)
		note("%s can be written again", store->path);
	store->last_error = store->error;
	forget_error(store);
	store_checkpoint(store);
	return store->last_error ? -1 : 0;
}

bool store_has_incident(struct store *store, const char *key)
{
	bool found = sql_run(store, "SELECT 1 FROM incidents WHERE key = ?", "s", key);

	forget_error(store);
	return found;
}

uint64_t store_latest(struct store *store, const struct subject *subject)
{
	int64_t time = sql_run(
		store, "SELECT time FROM samples WHERE subject = ? ORDER BY id DESC LIMIT 1", "i",
		find_subject(store, subject));

	forget_error(store);
	return time > 0 ? (uint64_t)time : UNKNOWN;
}
