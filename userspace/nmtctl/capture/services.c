// SPDX-License-Identifier: GPL-2.0-only
#include <json.h>
#include <stdlib.h>
#include <string.h>

#include "capture/cgroupfs.h"
#include "capture/services.h"
#include "util/alloc.h"
#include "util/message.h"

#define ID_LENGTH 64
#define SHORT_ID_LENGTH 12

/* Where each runtime describes a container, and the keys of its pod's name and of its own. */
static const struct {
	const char *directory, *file, *pod, *name;
} runtimes[] = {
	{ "/var/lib/docker/containers", "config.v2.json", NULL, "Name" },
	{ "/run/containerd/io.containerd.runtime.v2.task/k8s.io", "config.json",
	  "io.kubernetes.cri.sandbox-name", "io.kubernetes.cri.container-name" },
	{ "/run/k3s/containerd/io.containerd.runtime.v2.task/k8s.io", "config.json",
	  "io.kubernetes.cri.sandbox-name", "io.kubernetes.cri.container-name" },
	{ "/run/containers/storage/overlay-containers", "userdata/config.json",
	  "io.kubernetes.pod.name", "io.kubernetes.container.name" },
};

static bool ends_with(const char *text, size_t length, const char *suffix)
{
	return length > strlen(suffix) &&
	       !strncmp(text + length - strlen(suffix), suffix, strlen(suffix));
}

/* The id in a part such as "ID" or "docker-ID.scope", or NULL. A monitor's scope has it too. */
static const char *container_id(const char *part, size_t length)
{
	const char *id;

	if (ends_with(part, length, ".scope"))
		length -= strlen(".scope");
	if (length < ID_LENGTH || memmem(part, length, "conmon", strlen("conmon")))
		return NULL;
	id = part + length - ID_LENGTH;
	return strspn(id, "0123456789abcdef") == ID_LENGTH && (id == part || strchr("-:", id[-1])) ?
		       id :
		       NULL;
}

static const char *config_string(struct json_object *config, const char *key)
{
	struct json_object *value;

	if (!key)
		return NULL;
	value = json_object_object_get(config, key) ?:
			json_object_object_get(json_object_object_get(config, "annotations"), key);
	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static char *container_name(const char *id)
{
	char *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(runtimes) && !found; i++) {
		char *file = new_string("%s/%.*s/%s", runtimes[i].directory, ID_LENGTH, id,
					runtimes[i].file);
		struct json_object *config = json_object_from_file(file);
		const char *pod = config_string(config, runtimes[i].pod);
		const char *name = config_string(config, runtimes[i].name);

		if (pod || name)
			found = new_string("%s%s%s", pod ?: "", pod && name ? "/" : "",
					   name ? name + (*name == '/') : "");
		json_object_put(config);
		free(file);
	}
	return found ?: must(strndup(id, SHORT_ID_LENGTH));
}

static bool is_unit(const char *part, size_t length)
{
	static const char *const types[] = { ".service", ".scope", ".slice",
					     ".socket",	 ".mount", ".swap" };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (ends_with(part, length, types[i]))
			return true;
	return false;
}

char *service_name(const char *path)
{
	const char *end = path + strlen(path);

	for (const char *slash; (slash = memrchr(path, '/', end - path)); end = slash) {
		size_t length = end - slash - 1;
		const char *id = container_id(slash + 1, length);

		if (id)
			return container_name(id);
		/* A slice is no name for what lies in it. */
		if (is_unit(slash + 1, length) &&
		    (!*end || !ends_with(slash + 1, length, ".slice")))
			return must(strndup(slash + 1, length));
	}
	return NULL;
}

bool service_is_container(const char *path)
{
	return container_id(basename(path), strlen(basename(path)));
}

bool service_is_hosts(const char *path)
{
	for (const char *end; (end = strchr(path + 1, '/')); path = end)
		if (!ends_with(path + 1, end - path - 1, ".slice"))
			return false;
	return true;
}

/* A dash nests a slice in another, so in the slice of a template's units each dash is escaped. */
static char *usual_unit_path(const char *unit)
{
	char *path = new_array(strlen(unit) + 2, strlen(unit) + 32), *end = path;
	const char *at = strchr(unit, '@');

	if (ends_with(unit, strlen(unit), ".slice")) {
		for (const char *dash = unit; (dash = strchr(dash + 1, '-'));)
			end = stpcpy(mempcpy(stpcpy(end, "/"), unit, dash - unit), ".slice");
	} else if (at) {
		end = stpcpy(end, "/system.slice/system-");
		for (const char *c = unit; c < at; c++)
			end = *c == '-' ? stpcpy(end, "\\x2d") : mempcpy(end, c, 1);
		end = stpcpy(end, ".slice");
	} else {
		end = stpcpy(end, "/system.slice");
	}
	stpcpy(stpcpy(end, "/"), unit);
	return path;
}

char *service_find_unit(const char *unit)
{
	const char *found = NULL;
	struct cgroup_tree tree;
	char *name, *path;

	if (strpbrk(unit, "/\n") || strlen(unit) > 255) {
		fail("'%s' is not the name of a unit; for a path, use --cgroup", unit);
		return NULL;
	}
	name = new_string("%s%s", unit, is_unit(unit, strlen(unit)) ? "" : ".service");
	tree = cgroupfs_tree("/");
	/* A container or a user may have a unit of the same name. The host's comes first. */
	for (size_t i = 0; i < tree.count && !(found && service_is_hosts(found)); i++)
		if (!strcmp(basename(tree.all[i].path), name) &&
		    (!found || service_is_hosts(tree.all[i].path)))
			found = tree.all[i].path;
	path = found ? must(strdup(found)) : usual_unit_path(name);
	cgroup_tree_free(&tree);
	free(name);
	return path;
}

static bool container_matches(const char *path, const char *wanted)
{
	const char *id = container_id(basename(path), strlen(basename(path)));
	char *name;
	bool same;

	if (!id || !strncmp(id, wanted, strlen(wanted)))
		return id;
	name = container_name(id);
	same = !strcmp(name, wanted) || !strcmp(basename(name), wanted);
	free(name);
	return same;
}

char *service_find_container(const char *wanted)
{
	/* kubectl shows an id as containerd://ID. */
	const char *scheme = strstr(wanted, "://"),
		   *bare = scheme ? scheme + strlen("://") : wanted;
	struct cgroup_tree tree = cgroupfs_tree("/");
	const char *found = NULL;
	char *path = NULL;
	size_t count = 0;

	for (size_t i = 0; i < tree.count; i++) {
		if (container_matches(tree.all[i].path, bare)) {
			found = tree.all[i].path;
			count++;
		}
	}
	if (count == 1)
		path = must(strdup(found));
	else if (count)
		fail("%zu containers match '%s'; give more of the id", count, wanted);
	else
		fail("no running container has the id or name '%s'; `nmtctl top` lists them",
		     wanted);
	cgroup_tree_free(&tree);
	return path;
}
