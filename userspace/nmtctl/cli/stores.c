// SPDX-License-Identifier: GPL-2.0-only
/* A store may have come from another machine, so a subject is found by what the store says alone. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zlib.h>

#include "capture/cgroupfs.h"
#include "cli/stores.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/moment.h"
#include "util/name.h"

#define SUFFIX ".db"
#define MAX_STEM 200
#define MAX_STORES 256
#define MAX_LISTED 20

const char *state_directory(void)
{
	const char *chosen = getenv("NMT_STATE_DIR");

	return chosen && *chosen ? chosen : STATE_DIRECTORY;
}

/* Many processes have one name, so theirs ends in a checksum of their command and cgroup. */
char *stores_make_path(const struct subject *subject)
{
	const char *directory = state_directory(), *name = subject->name + (*subject->name == '/');
	char stem[MAX_STEM + 1], ending[16] = "";

	if (mkdir(directory, 0700) && errno != EEXIST) {
		fail("cannot make %s: %m; use sudo, or name a file with --store", directory);
		return NULL;
	}
	snprintf(stem, sizeof(stem), "%s", *name ? name : "root");
	for (char *c = stem; *c; c++)
		if (!isascii(*c) || (!isalnum(*c) && (c == stem || !strchr("._@", *c))))
			*c = c == stem ? '_' : '-';
	if (!subject->is_cgroup || strlen(name) > MAX_STEM)
		snprintf(ending, sizeof(ending), "-%08lx",
			 crc32(0, (const Bytef *)subject->key, strlen(subject->key)));
	return new_string("%s/%s%s" SUFFIX, directory, stem, ending);
}

static bool is_cgroup_named(const char *path, const char *name)
{
	static const char *const mounts[] = { CGROUP_MOUNT "/memory", CGROUP_MOUNT, "" };

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		const char *rest = name + strlen(mounts[i]);
		size_t length;

		if (strncmp(name, mounts[i], strlen(mounts[i])) != 0)
			continue;
		rest += strspn(rest, "/");
		for (length = strlen(rest); length && rest[length - 1] == '/';)
			length--;
		if (*path && strlen(path + 1) == length && !strncmp(path + 1, rest, length))
			return true;
	}
	return false;
}

static bool has_pid(struct store *store, int64_t subject, pid_t pid)
{
	const struct selection span = { subject, 0, INT64_MAX, pid };
	struct history *h = history_new();
	size_t count;

	free(store_list_snapshots(store, &span, &count));
	store_read_incidents(store, &span, h, 1);
	count += h->nr_incidents;
	history_free(h);
	return count;
}

static bool is_meant(const struct options *options, struct store *store,
		     const struct stored_subject *stored)
{
	const struct subject *s = &stored->subject;
	const char *name = options->name, *path = s->cgroup ?: "";

	if (options->given & OPT_PID)
		return has_pid(store, stored->id, options->pid);
	if (options->given & OPT_NAME)
		return !strcmp(s->name, name);
	if (!(options->given & OPTS_CGROUP))
		return true;
	if (!s->is_cgroup)
		return false;
	if (options->cgroup)
		return is_cgroup_named(path, options->cgroup);
	if (options->given & OPT_UNIT)
		return !strncmp(s->name, name, strlen(name)) &&
		       (!s->name[strlen(name)] || !strcmp(s->name + strlen(name), ".service"));
	return !strcmp(s->name, name) || !strcmp(basename(s->name), name) ||
	       (strspn(name, "0123456789abcdef") == strlen(name) && strlen(name) >= 4 &&
		strstr(basename(path), name));
}

void chosen_close(struct chosen *chosen)
{
	store_close(chosen->store);
	free(chosen->path);
	*chosen = (struct chosen){};
}

/* Returns 1 if the store has a subject that is meant, 0 if it has none, or -1 after a message. */
static int choose_in(const struct options *options, const char *path, struct history *h,
		     struct chosen *chosen)
{
	struct stored_subject *all = NULL;
	size_t count = 0, found = 0;
	bool has_failed;

	*chosen = (struct chosen){ .store = store_open_to_read(path), .path = must(strdup(path)) };
	if (chosen->store)
		all = store_read_subjects(chosen->store, h, &count);
	for (size_t i = 0; i < count; i++)
		if (is_meant(options, chosen->store, &all[i]) && !found++)
			chosen->subject = all[i];
	free(all);
	chosen->nr_others = found - !!found;
	if (found)
		return 1;
	has_failed = !chosen->store || (!count && store_is_damaged(chosen->store));
	chosen_close(chosen);
	return -has_failed;
}

static int refuse_absent(const struct options *options, const char *where)
{
	if (options->given & OPT_PID)
		return fail(
			"%s has no record of process %d; `nmtctl history` alone shows what is there",
			where, options->pid);
	if (options->name || options->cgroup)
		return fail("%s has no record of %s; `nmtctl history` alone shows what is there",
			    where, options->name ?: options->cgroup);
	return fail("%s has no samples; begin with `nmtctl record`, or name a store with --store",
		    where);
}

static int is_store_name(const struct dirent *entry)
{
	size_t length = strlen(entry->d_name);

	return length > strlen(SUFFIX) && !strcmp(entry->d_name + length - strlen(SUFFIX), SUFFIX);
}

static int compare_chosen(const void *a, const void *b)
{
	const struct chosen *x = a, *y = b;

	return COMPARE(y->subject.last, x->subject.last);
}

static int refuse_many(const struct chosen *all, size_t count, const char *directory)
{
	fail("%s has %zu stores; choose with --unit, --cgroup, --pid or --store", directory, count);
	for (size_t i = 0; i < count && i < MAX_LISTED; i++) {
		char *word = shell_word(all[i].path);

		note("  --store %s: %s, until %s", word, all[i].subject.subject.name,
		     moment_text(all[i].subject.last / MS_PER_S, MOMENT_WITH_ZONE).s);
		free(word);
	}
	return -1;
}

/* Of several stores with the subject, the one that was written last is taken. */
static int choose_among(const struct options *options, const char *directory, struct history *h,
			struct chosen *chosen)
{
	struct dirent **names = NULL;
	int nr_names = scandir(directory, &names, is_store_name, alphasort), status = 0;
	struct chosen *all = NULL;
	size_t count = 0;

	if (nr_names < 0 && errno != ENOENT)
		return fail("cannot read %s: %m; use sudo, or name a store with --store",
			    directory);
	for (int i = 0; i < nr_names; i++) {
		char *path = new_string("%s/%s", directory, names[i]->d_name);
		struct chosen one;
		int found = count < MAX_STORES ? choose_in(options, path, h, &one) : 0;

		if (found > 0)
			*APPEND(all, count) = one;
		status = found < 0 ? -1 : status;
		free(path);
		free(names[i]);
	}
	free(names);
	*chosen = (struct chosen){};
	if (!count)
		return status ?: refuse_absent(options, directory);
	qsort(all, count, sizeof(*all), compare_chosen);
	status = count > 1 && !(options->given & (OPTS_PROCESS | OPTS_CGROUP)) ?
			 refuse_many(all, count, directory) :
			 0;
	*chosen = all[0];
	while (--count)
		chosen_close(&all[count]);
	free(all);
	return status;
}

int stores_choose(const struct options *options, struct history *h, struct chosen *chosen)
{
	const char *path = options->store ?: state_directory();
	struct stat st;
	int found;

	if (!options->store || (!stat(path, &st) && S_ISDIR(st.st_mode)))
		return choose_among(options, path, h, chosen);
	found = choose_in(options, path, h, chosen);
	return found ? found > 0 ? 0 : -1 : refuse_absent(options, path);
}
