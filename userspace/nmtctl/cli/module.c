// SPDX-License-Identifier: GPL-2.0-only
/* Opening the module, which loads it if need be, and putting its refusals into words. */
#include <errno.h>
#include <glob.h>
#include <libkmod.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "capture/own.h"
#include "cli/module.h"
#include "util/alloc.h"
#include "util/distribution.h"
#include "util/message.h"
#include "util/progress.h"

#define REBUILD "install this kernel's headers (%s), then run `dkms autoinstall` or `make install`"

bool module_is_loaded(void)
{
	return !access("/sys/module/nmt/initstate", F_OK);
}

int no_permission(void)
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
		     host.release, this_distribution()->get_headers);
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
			"the kernel loads only signed modules, as under Secure Boot, and does not trust nmt.ko's key; enrol DKMS's with `mokutil --import %s` and reboot",
			this_distribution()->signing_key);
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
	/* DKMS installs into the second of these on Red Hat's systems. */
	if (!glob("/lib/modules/*/{updates/dkms,extra}/nmt.ko*", GLOB_BRACE, NULL, &others))
		fail("the nmt module is not built for this kernel, %s, though there is %s; " REBUILD,
		     host.release, others.gl_pathv[0], this_distribution()->get_headers);
	else
		fail("the nmt module is not installed for this kernel, %s; run `make install`, install the package %s, or run `nmtctl load --module PATH/nmt.ko`",
		     host.release, this_distribution()->module_package);
	globfree(&others);
}

static struct kmod_module *find_module(struct kmod_ctx *kmod, const char *path)
{
	const char *variable = getenv("NMT_KO");
	struct kmod_module *module = NULL;
	int err;

	if (!path && variable && *variable)
		path = variable;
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

struct kmod_ctx *open_kmod(void)
{
	struct kmod_ctx *kmod = must(kmod_new(NULL, NULL));

	kmod_set_log_priority(kmod, 0);
	return kmod;
}

char *module_file(const char *path, bool *is_signed)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = find_module(kmod, path);
	char *file = module ? must(strdup(kmod_module_get_path(module))) : NULL;
	char *signature = module ? module_info(module, "sig_id", "") : NULL;

	*is_signed = signature;
	free(signature);
	kmod_module_unref(module);
	kmod_unref(kmod);
	return file;
}

int load_module(const char *path, char **parameters)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = find_module(kmod, path);
	char *joined = NULL;
	int err = module ? join_parameters(module, parameters, &joined) : -1;

	if (!err) {
		progress_step("loading the module");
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
	else
		own_detach(nmt);
	return nmt;
}
