// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading nmt.ko, and putting its refusals into words. */
#include <errno.h>
#include <glob.h>
#include <libkmod.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/live.h"
#include "util/alloc.h"
#include "util/message.h"

#define REBUILD "install this kernel's headers, then run `dkms autoinstall` or `make install`"
#define MAX_HOLDERS 8

static bool is_loaded(void)
{
	return !access("/sys/module/nmt/initstate", F_OK);
}

static int no_permission(void)
{
	if (geteuid())
		return fail("permission denied: nmt is for root alone; run nmtctl with sudo");
	return fail(
		"permission denied: nmt needs CAP_SYS_ADMIN, and CAP_SYS_MODULE to load it, outside any user namespace; run nmtctl as root on the host");
}

int module_failed(int err, const char *what)
{
	switch (-err) {
	case EPERM:
	case EACCES:
		return no_permission();
	case EPROTO:
	case ENOTTY:
	case E2BIG:
	case EOPNOTSUPP:
		return fail(
			"cannot %s: nmtctl " NMT_VERSION
			" and the loaded module are of different versions; install both from one release, then run `nmtctl unload` and try again",
			what);
	case ENOMEM:
		return fail("cannot %s: the machine is out of memory; free some and try again",
			    what);
	case ENOENT:
		return fail(
			"cannot %s: the process was detached, or its last state was dropped; `nmtctl list` shows what is left, and " PARAMETERS
			"max_kept limits it",
			what);
	default:
		return fail("cannot %s: %s; the kernel's log may say more", what, strerror(-err));
	}
}

/* The first of modinfo's values for @key that starts with @prefix, to be freed, or NULL. */
static char *module_info(const struct kmod_module *module, const char *key, const char *prefix)
{
	struct kmod_list *list = NULL, *item;
	char *found = NULL;

	kmod_module_get_info(module, &list);
	kmod_list_foreach(item, list)
		if (!found && !strcmp(kmod_module_info_get_key(item), key) &&
		    !strncmp(kmod_module_info_get_value(item), prefix, strlen(prefix)))
			found = must(strdup(kmod_module_info_get_value(item)));
	kmod_module_info_free_list(list);
	return found;
}

static int explain_misfit(const struct kmod_module *module, int err)
{
	const char *path = kmod_module_get_path(module);
	char *release = module_info(module, "vermagic", "");
	struct utsname host;

	uname(&host);
	if (release)
		*strchrnul(release, ' ') = '\0';
	if (!release)
		fail("%s is not a kernel module; name the nmt.ko that `make` builds", path);
	else if (strcmp(release, host.release) != 0 || err != -EINVAL)
		fail("%s was built for another kernel (%s; this is %s); " REBUILD, path, release,
		     host.release);
	else
		fail("the kernel refused %s or a parameter's value; `dmesg` says which, and `modinfo nmt` describes them",
		     path);
	free(release);
	return -1;
}

static int explain_load(const struct kmod_module *module, int err)
{
	switch (-err) {
	case EPERM:
		if (geteuid())
			return no_permission();
		return fail(
			"the kernel does not permit loading nmt: nmtctl lacks CAP_SYS_MODULE, kernel.modules_disabled is set, or lockdown wants a signed module; run `nmtctl load` as root on the host, and see `dmesg`");
	case EKEYREJECTED:
	case ENOKEY:
	case EBADMSG:
		return fail(
			"the kernel loads only signed modules, as under Secure Boot, and does not trust nmt.ko's key; enrol DKMS's with `mokutil --import /var/lib/dkms/mok.pub` and reboot");
	case ENODEV:
	case EPROTO:
		return fail(
			"this kernel lacks a function that nmt hooks, or has changed it (`dmesg` names it); use a supported kernel or a newer nmt");
	case ENOEXEC:
	case ENOENT:
	case EINVAL:
		return explain_misfit(module, err);
	case ERANGE:
		return explain_misfit(module, -EINVAL);
	default:
		return module_failed(err, "load the module");
	}
}

static void explain_missing(void)
{
	struct utsname host;
	glob_t others;

	uname(&host);
	if (!glob("/lib/modules/*/updates/dkms/nmt.ko*", 0, NULL, &others))
		fail("the nmt module is not built for this kernel, %s, though there is %s; " REBUILD,
		     host.release, others.gl_pathv[0]);
	else
		fail("the nmt module is not installed for this kernel, %s; run `make install`, or `nmtctl load --module PATH/nmt.ko`",
		     host.release);
	globfree(&others);
}

static struct kmod_module *find_module(struct kmod_ctx *kmod, const char *path)
{
	struct kmod_module *module = NULL;
	int err;

	if (path) {
		err = kmod_module_new_from_path(kmod, path, &module);
		if (err)
			fail("cannot read the module %s: %s; name the nmt.ko that `make` builds",
			     path, strerror(-err));
		return err ? NULL : module;
	}
	if (!kmod_module_new_from_name(kmod, "nmt", &module) && kmod_module_get_path(module))
		return module;
	kmod_module_unref(module);
	explain_missing();
	return NULL;
}

static int unknown_parameter(const char *word)
{
	return fail("'%s' sets no parameter of the module; `modinfo nmt` lists them", word);
}

/* The kernel would only log a parameter that it does not know. */
static int join_parameters(const struct kmod_module *module, char **words, char **joined)
{
	for (; words && *words; words++) {
		char *name = new_string("%.*s:", (int)strcspn(*words, "="), *words);
		char *type = module_info(module, "parmtype", name), *old = *joined;
		bool known = type;

		*joined = new_string("%s %s", old ?: "", *words);
		free(old);
		free(type);
		free(name);
		if (!known)
			return unknown_parameter(*words);
	}
	return 0;
}

static struct kmod_ctx *open_kmod(void)
{
	struct kmod_ctx *kmod = must(kmod_new(NULL, NULL));

	kmod_set_log_priority(kmod, 0);
	return kmod;
}

static int load_module(const char *path, char **parameters)
{
	struct kmod_ctx *kmod = open_kmod();
	const char *variable = getenv("NMT_KO");
	struct kmod_module *module = find_module(kmod, path			     ?:
							       variable && *variable ? variable :
										       NULL);
	char *joined = NULL;
	int err = module ? join_parameters(module, parameters, &joined) : -1;

	if (!err) {
		err = kmod_module_probe_insert_module(module, 0, joined, NULL, NULL, NULL);
		if (err && err != -EEXIST)
			explain_load(module, err);
	}
	free(joined);
	kmod_module_unref(module);
	kmod_unref(kmod);
	return err && err != -EEXIST ? -1 : 0;
}

struct nmt *open_module(void)
{
	struct nmt *nmt;
	int err = nmt_open(&nmt);

	if (err == -ENOENT && geteuid()) {
		no_permission();
		return NULL;
	}
	if (err == -ENOENT) {
		if (load_module(NULL, NULL))
			return NULL;
		err = nmt_open(&nmt);
	}
	if (err == -ENOENT)
		fail("the module is loaded but " NMT_DEVICE
		     " is missing, as in a container; run nmtctl on the host, or pass the device in");
	else if (err)
		module_failed(err, "open " NMT_DEVICE);
	return nmt;
}

static int set_parameter(const char *word)
{
	const char *equals = strchr(word, '=');
	char *path = new_string(PARAMETERS "%.*s", (int)(equals - word), word);
	FILE *file = strchr(path + strlen(PARAMETERS), '/') ? NULL : fopen(path, "r+e");

	free(path);
	if (!file)
		return fail(
			"'%s' sets no parameter that can change while the module is loaded; check it with `modinfo nmt`, or run `nmtctl unload` first",
			word);
	fprintf(file, "%s\n", equals + 1);
	if (fclose(file))
		return fail("the module refused '%s': %m; `modinfo nmt` describes the values",
			    word);
	return 0;
}

static int load(const struct options *options)
{
	struct nmt *nmt;
	int status = 0;

	for (char **word = options->args; *word; word++)
		if (!strchr(*word, '='))
			return usage_error(options, "'%s' is not PARAMETER=VALUE", *word);
	if (geteuid())
		return no_permission();
	if (!is_loaded()) {
		status = load_module(options->module, options->args);
	} else {
		if (options->module)
			note("the module is loaded already; run `nmtctl unload` to replace it");
		for (char **word = options->args; *word && !status; word++)
			status = set_parameter(*word);
	}
	nmt = status ? NULL : open_module();
	status = nmt ? 0 : -1;
	nmt_close(nmt);
	return status;
}

/* By the link's text: a stat() could hang on some process's dead file system. */
static const char *device_held(const char *link)
{
	char target[32] = "";

	if (readlink(link, target, sizeof(target) - 1) < 0)
		return NULL;
	if (!strcmp(target, NMT_DEVICE))
		return NMT_DEVICE;
	return strcmp(target, NMT_SELF_DEVICE) ? NULL : NMT_SELF_DEVICE;
}

static void name_holder(long pid, const char *device)
{
	char path[32], comm[NMT_NAME_SIZE + 1] = "";
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%ld/comm", pid);
	file = fopen(path, "re");
	if (file) {
		comm[fread(comm, 1, sizeof(comm) - 1, file)] = '\0';
		fclose(file);
	}
	note("%.*s (pid %ld) holds %s", (int)strlen(comm) - !!*comm, comm, pid, device);
}

static void name_holders(void)
{
	struct strmap seen = {};
	glob_t links;

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
	glob("/proc/[0-9]*/map_files/*", GLOB_NOSORT | GLOB_APPEND, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++) {
		const char *device = device_held(links.gl_pathv[i]);
		long pid = strtol(links.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		size_t before = seen.count;
		char key[64];

		if (!device)
			continue;
		snprintf(key, sizeof(key), "%ld%s", pid, device);
		if (strmap_get(&seen, key)->value == before && before < MAX_HOLDERS)
			name_holder(pid, device);
	}
	if (seen.count > MAX_HOLDERS)
		note("and %zu more", seen.count - MAX_HOLDERS);
	strmap_clear(&seen);
	globfree(&links);
}

static int unload_module(const struct options *options)
{
	struct kmod_module *module = NULL;
	struct kmod_ctx *kmod;
	int err;

	(void)options;
	if (!is_loaded())
		return 0;
	kmod = open_kmod();
	err = kmod_module_new_from_name(kmod, "nmt", &module) ?:
								kmod_module_remove_module(module, 0);
	kmod_module_unref(module);
	kmod_unref(kmod);
	if (err == -EAGAIN || err == -EBUSY) {
		name_holders();
		return fail(
			"the module is in use; end the processes that hold its devices, or stop its work with `nmtctl detach --all`");
	}
	return err && err != -ENOENT ? module_failed(err, "unload the module") : 0;
}

const struct command cmd_load = {
	.name = "load",
	.summary = "load the module, or change its limits",
	.usage = "[--module PATH] [PARAMETER=VALUE...]",
	.help = "Load nmt.ko: the one that --module or $NMT_KO names, or else the installed one.\n"
		"Other commands do this when they need to. If it is loaded already, change the\n"
		"given parameters. `modinfo nmt` lists them.\n"
		"\n"
		"  nmtctl load max_sites=200000\n",
	.flags = OPT_MODULE,
	.max_args = INT_MAX,
	.run = load,
};

const struct command cmd_unload = {
	.name = "unload",
	.summary = "stop all tracking and unload the module",
	.help = "Unload nmt.ko. Tracked processes carry on, and all that was recorded is lost.\n"
		"If processes hold its devices open, name them.\n",
	.run = unload_module,
};
