// SPDX-License-Identifier: GPL-2.0-only
/* The table of holders. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "capture/holders.h"
#include "util/alloc.h"

/* Small files of one pattern are taken to have one owner, once so many in a row have had. */
#define ENOUGH_CHECKS 64
#define SMALL_FILE (256 << 10)

uint64_t device_of(const struct statx *file)
{
	return makedev(file->stx_dev_major, file->stx_dev_minor);
}

bool holders_stat(int dir, const char *path, int flags, struct statx *file)
{
	return !statx(dir, path, flags | AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT,
		      STATX_TYPE | STATX_INO | STATX_NLINK | STATX_SIZE | STATX_BLOCKS, file);
}

static bool is_new_key(struct idmap *seen, struct idmap_key key)
{
	size_t count = seen->count;

	return idmap_index(seen, key) == count;
}

bool holders_is_new(struct holder_search *s, uint64_t device, uint64_t inode)
{
	return is_new_key(&s->objects, ID_KEY(device, inode));
}

uint64_t namespace_of(pid_t pid, const char *type)
{
	char *path = new_string("/proc/%d/ns/%s", pid, type);
	struct statx file;
	bool found = holders_stat(AT_FDCWD, path, 0, &file);

	free(path);
	return found ? file.stx_ino : 0;
}

bool holders_is_new_namespace(struct holder_search *s, pid_t pid, const char *type)
{
	uint64_t inode = namespace_of(pid, type);

	return inode && is_new_key(&s->namespaces, ID_KEY(inode));
}

/* The index of the holder that an object of this name belongs to. */
static size_t holder_index(struct holder_search *s, enum holder_kind kind, const char *name)
{
	char *key = holder_key(kind, name);
	size_t index, count = s->c->nr_holders;

	if (s->nr_of_kind[kind] >= MAX_HOLDERS_OF_KIND && !strmap_find(&s->keys, key)) {
		s->c->gaps[GAP_HOLDERS] |= kind != HOLDER_FILE;
		free(key);
		name = "*";
		key = holder_key(kind, name);
	}
	index = strmap_get(&s->keys, key)->value;
	free(key);
	if (index == count) {
		struct holder *holder = cgroup_add_holder(s->c);

		holder->kind = kind;
		holder->name = cgroup_intern(s->c, name);
		*APPEND(s->tallies, count) = (struct holder_tally){};
		s->nr_of_kind[kind]++;
	}
	return index;
}

/* The directories that two names of one pattern share, and the pattern for the rest. */
static const char *name_for_both(struct cgroup_profile *c, const char *known, const char *name)
{
	size_t shared = 0, i;
	char *pattern, *both;

	for (i = 0; name[i] && name[i] == known[i]; i++)
		if (name[i] == '/')
			shared = i + 1;
	if (name[i] == known[i])
		return known;
	pattern = name_pattern(name + shared);
	both = new_string("%.*s%s", (int)shared, name, pattern);
	known = cgroup_intern(c, both);
	free(both);
	free(pattern);
	return known;
}

static void holder_add_object(struct holder_search *s, size_t index,
			      const struct held_object *object)
{
	struct holder_tally *tally = &s->tallies[index];
	struct holder *holder = &s->c->holders[index];

	if (strcmp(holder->name, "*") != 0)
		holder->name = holder->count ? name_for_both(s->c, holder->name, object->name) :
					       cgroup_intern(s->c, object->name);
	holder->count++;
	holder->bytes += object->bytes;
	holder->size += object->size;
	holder->uncertain |= object->uncertain;
	tally->run_bytes = object->bytes + (tally->run_pid == object->pid ? tally->run_bytes : 0);
	tally->run_pid = object->pid;
	if (object->pid != UNKNOWN && tally->run_bytes >= tally->most_bytes) {
		tally->most_bytes = tally->run_bytes;
		holder->pid = object->pid;
	}
}

void holders_add(struct holder_search *s, const struct held_object *object)
{
	if (object->bytes)
		holder_add_object(s, holder_index(s, object->kind, object->name), object);
}

void holders_add_shared(struct holder_search *s, struct held_object object, int dir,
			const char *path, const struct statx *file)
{
	struct holder_tally *tally;
	size_t index;

	object.bytes = file->stx_blocks * 512;
	object.size = file->stx_size;
	if (!object.size)
		return;
	index = holder_index(s, object.kind, object.name);
	tally = &s->tallies[index];
	if (object.bytes && (object.bytes > SMALL_FILE || tally->checks < ENOUGH_CHECKS)) {
		enum page_owner owner = page_owner_of(&s->owners, dir, path, file);

		tally->checks = owner == tally->owner ? tally->checks + 1 : 1;
		tally->owner = owner;
	}
	object.uncertain = object.bytes && tally->owner == OWNER_UNKNOWN;
	if (!object.bytes || tally->owner != OWNER_OTHER)
		holder_add_object(s, index, &object);
}
