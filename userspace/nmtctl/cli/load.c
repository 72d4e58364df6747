// SPDX-License-Identifier: GPL-2.0-only
/* The commands `load` and `unload`. */
#include <errno.h>
#include <glob.h>
#include <libkmod.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/helper.h"
#include "cli/live.h"
#include "util/alloc.h"
#include "util/idmap.h"
#include "util/message.h"
#include "util/progress.h"

#define MAX_HOLDERS 8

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

static int run_load(const struct options *options)
{
	struct nmt *nmt;
	int status = 0;

	for (char **word = options->args; *word; word++)
		if (!strchr(*word, '='))
			return usage_error(options, "'%s' is not PARAMETER=VALUE", *word);
	if (geteuid())
		return no_permission();
	if (!module_is_loaded()) {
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
	struct idmap seen = {};
	glob_t links;

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
	glob("/proc/[0-9]*/map_files/*", GLOB_NOSORT | GLOB_APPEND, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++) {
		const char *device = device_held(links.gl_pathv[i]);
		long pid = strtol(links.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		size_t before = seen.count;

		if (!device)
			continue;
		if (idmap_index(&seen, ID_KEY(pid, !strcmp(device, NMT_DEVICE))) == before &&
		    before < MAX_HOLDERS)
			name_holder(pid, device);
	}
	if (seen.count > MAX_HOLDERS)
		note("and %zu more", seen.count - MAX_HOLDERS);
	idmap_clear(&seen);
	globfree(&links);
}

/* A helper that is running holds the device open. Tracking that goes on needs one again. */
static void switch_helper(bool on)
{
	struct nmt *nmt;

	if (nmt_open(&nmt))
		return;
	if (on)
		helper_offer(nmt, false);
	else
		nmt_set_helper(nmt, NULL);
	nmt_close(nmt);
}

/* The children of a helper that was just killed need a moment to end. */
static int remove_module(struct kmod_module *module)
{
	int err;

	switch_helper(false);
	err = kmod_module_remove_module(module, 0);
	for (int i = 0; i < 10 && (err == -EAGAIN || err == -EBUSY); i++) {
		usleep(50000);
		err = kmod_module_remove_module(module, 0);
	}
	if (err)
		switch_helper(true);
	return err;
}

int unload_module(void)
{
	struct kmod_module *module = NULL;
	struct kmod_ctx *kmod = open_kmod();
	int err = kmod_module_new_from_name(kmod, "nmt", &module);

	progress_step("unloading the module");
	if (!err)
		err = remove_module(module);
	kmod_module_unref(module);
	kmod_unref(kmod);
	return err;
}

static int run_unload(const struct options *options)
{
	int err;

	if (!module_is_loaded())
		return 0;
	if (geteuid())
		return no_permission();
	/* A record that cannot be saved has had its message, and does not stop the unload. */
	save_kills(options, 0, NULL);
	err = unload_module();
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
	.run = run_load,
};

const struct command cmd_unload = {
	.name = "unload",
	.summary = "stop all tracking and unload the module",
	.help = "Unload nmt.ko. Tracked processes carry on, and what was recorded is lost, apart\n"
		"from OOM kills, which are first written to files as by `nmtctl save`.\n"
		"If processes hold the module's devices open, name them.\n",
	.run = run_unload,
};
