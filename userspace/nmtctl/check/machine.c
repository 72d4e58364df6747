// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "capture/kernel_file.h"
#include "check/machine.h"
#include "profile/figure.h"
#include "util/alloc.h"
#include "util/distribution.h"

#define OLDEST_KERNEL "5.10"
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
/* The kernel gives its first user namespace this inode number on every machine. */
#define FIRST_USER_NAMESPACE 0xeffffffdU

struct machine {
	struct utsname host;
	const struct module_facts *module;
	char *headers; /* their directory, or NULL */
};

/* What module/compat/check-kernel asks of the headers, which this machine may not have. */
static const struct option_rule {
	const char *name;
	const char *other; /* one that does as well, or NULL */
	bool is_forbidden;
} option_rules[] = {
	{ .name = "MODULES" },
	{ .name = "DYNAMIC_FTRACE_WITH_REGS", .other = "DYNAMIC_FTRACE_WITH_ARGS" },
	{ .name = "KPROBES" },
	{ .name = "PERF_EVENTS" },
	{ .name = "UPROBES" },
	{ .name = "CGROUPS" },
	{ .name = "LTO", .is_forbidden = true },
};

static char *find_headers(const char *release)
{
	static const struct {
		const char *before, *after;
	} places[] = {
		{ "/lib/modules/", "/build" },
		{ "/usr/src/kernels/", "" },
		{ "/usr/src/linux-headers-", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		char *path =
			new_string("%s%s%s/Makefile", places[i].before, release, places[i].after);

		if (!access(path, F_OK)) {
			*strrchr(path, '/') = '\0';
			return path;
		}
		free(path);
	}
	return NULL;
}

static void check_architecture(struct check_result *r, const struct machine *m)
{
	const char *machine = m->host.machine;

	if (strcmp(machine, "x86_64") != 0 && strcmp(machine, "aarch64") != 0)
		check_set(r, OUTCOME_FAILED, "%s is not supported; use an x86-64 or arm64 machine",
			  machine);
	else
		check_set(r, OUTCOME_OK, "%s, with pages of %d KiB", machine, getpagesize() >> 10);
}

static void check_kernel(struct check_result *r, const struct machine *m)
{
	const struct distribution *distribution = this_distribution();

	if (strverscmp(m->host.release, OLDEST_KERNEL) < 0)
		check_set(r, OUTCOME_FAILED, "%s is older than " OLDEST_KERNEL "; %s",
			  m->host.release, distribution->get_kernel);
	else
		check_set(r, OUTCOME_OK, "%s, on %s", m->host.release, distribution->name);
}

/* Returns @path if it can be read, and otherwise frees it. */
static char *if_readable(char *path)
{
	if (!access(path, R_OK))
		return path;
	free(path);
	return NULL;
}

static char *find_configuration(const struct machine *m)
{
	char *path = if_readable(new_string("/proc/config.gz"));

	path = path ?: if_readable(new_string("/boot/config-%s", m->host.release));
	path = path ?: if_readable(new_string("/lib/modules/%s/config", m->host.release));
	return path || !m->headers ? path : if_readable(new_string("%s/.config", m->headers));
}

static bool line_sets(const char *line, const char *option)
{
	char wanted[64];

	snprintf(wanted, sizeof(wanted), "CONFIG_%s=y\n", option ?: "");
	return !strcmp(line, wanted);
}

static void check_configuration(struct check_result *r, const struct machine *m)
{
	bool is_set[ARRAY_SIZE(option_rules)] = {};
	char line[256], faults[256] = "", *path = find_configuration(m);
	/* zlib reads plain files too. */
	gzFile file = path ? gzopen(path, "rbe") : NULL;

	if (!file) {
		check_set(r, OUTCOME_SKIPPED, "it is in neither /proc, /boot nor the headers");
		free(path);
		return;
	}
	while (gzgets(file, line, sizeof(line)))
		for (size_t i = 0; *line == 'C' && i < ARRAY_SIZE(option_rules); i++)
			is_set[i] |= line_sets(line, option_rules[i].name) ||
				     line_sets(line, option_rules[i].other);
	gzclose(file);
	for (size_t i = 0; i < ARRAY_SIZE(option_rules); i++)
		if (is_set[i] == option_rules[i].is_forbidden)
			snprintf(faults + strlen(faults), sizeof(faults) - strlen(faults),
				 "%s%s CONFIG_%s", *faults ? ", " : "", is_set[i] ? "has" : "lacks",
				 option_rules[i].name);
	if (*faults)
		check_set(r, OUTCOME_FAILED, "%s %s; %s", path, faults,
			  this_distribution()->get_kernel);
	else
		check_set(r, OUTCOME_OK, "%s", path);
	free(path);
}

static void check_headers(struct check_result *r, const struct machine *m)
{
	if (m->headers)
		check_set(r, OUTCOME_OK, "%s", m->headers);
	else if (m->module->is_loaded || m->module->is_built)
		check_set(r, OUTCOME_SKIPPED, "there are none, but the module is built already");
	else
		check_set(r, OUTCOME_FAILED, "the module cannot be built without them; %s",
			  this_distribution()->get_headers);
}

/* Why the kernel loads only signed modules, or NULL. */
static const char *why_signed_only(void)
{
	struct kernel_file file;
	bool is_secure_boot;

	/* Four bytes of attributes come before the value. */
	is_secure_boot = kernel_file_read(&file, SECURE_BOOT) && file.length == 5 && file.text[4];
	if (kernel_file_read(&file, "/sys/kernel/security/lockdown") &&
	    !strstr(file.text, "[none]"))
		return is_secure_boot ? "Secure Boot" : "lockdown";
	if (kernel_file_read(&file, "/sys/module/module/parameters/sig_enforce") &&
	    *file.text == 'Y')
		return is_secure_boot ? "Secure Boot" : "module.sig_enforce";
	return NULL;
}

static void check_lockdown(struct check_result *r, const struct machine *m)
{
	const char *reason = why_signed_only(), *key = this_distribution()->signing_key;
	const struct module_facts *module = m->module;

	if (!module->is_loaded && kernel_number("/proc/sys/kernel", "modules_disabled", "") == 1)
		check_set(
			r, OUTCOME_FAILED,
			"kernel.modules_disabled is set; put the line `nmt` in /etc/modules-load.d/nmt.conf, and reboot");
	else if (!reason)
		check_set(r, OUTCOME_OK, "the kernel does not ask for signed modules");
	else if (module->is_loaded || module->is_signed)
		check_set(r, OUTCOME_OK, "%s asks for signed modules, and nmt.ko is signed",
			  reason);
	else
		check_set(
			r, OUTCOME_FAILED,
			"%s asks for signed modules; install nmt through DKMS, which signs it, then run `mokutil --import %s` and reboot",
			reason, key);
}

static void check_ftrace(struct check_result *r, const struct machine *m __attribute__((unused)))
{
	const uint64_t enabled = kernel_number("/proc/sys/kernel", "ftrace_enabled", "");

	if (enabled == UNKNOWN)
		check_set(r, OUTCOME_FAILED, "this kernel has no function tracer; %s",
			  this_distribution()->get_kernel);
	else if (!enabled)
		check_set(r, OUTCOME_FAILED,
			  "function tracing is off; run `sysctl kernel.ftrace_enabled=1`");
	else
		check_set(r, OUTCOME_OK, "function tracing is on");
}

static bool has_capability(unsigned int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static void check_privileges(struct check_result *r, const struct machine *m)
{
	struct stat space;

	if (geteuid())
		check_set(r, OUTCOME_FAILED, "nmt is for root alone; run nmtctl with sudo");
	else if (!stat("/proc/self/ns/user", &space) && space.st_ino != FIRST_USER_NAMESPACE)
		check_set(
			r, OUTCOME_FAILED,
			"this root is only that of a user namespace; run nmtctl as root on the host");
	else if (!has_capability(CAP_SYS_ADMIN))
		check_set(r, OUTCOME_FAILED,
			  "nmtctl lacks CAP_SYS_ADMIN; run it as root on the host");
	else if (!m->module->is_loaded && !has_capability(CAP_SYS_MODULE))
		check_set(r, OUTCOME_FAILED,
			  "nmtctl lacks CAP_SYS_MODULE; run `nmtctl load` as root on the host");
	else
		check_set(r, OUTCOME_OK, "root");
}

void check_machine(struct check_results *results, const struct module_facts *module)
{
	static const struct {
		const char *name;
		void (*check)(struct check_result *r, const struct machine *m);
	} checks[] = {
		{ "architecture", check_architecture },	  { "kernel", check_kernel },
		{ "configuration", check_configuration }, { "headers", check_headers },
		{ "lockdown", check_lockdown },		  { "ftrace", check_ftrace },
		{ "privileges", check_privileges },
	};
	struct machine machine = { .module = module };

	uname(&machine.host);
	machine.headers = find_headers(machine.host.release);
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		checks[i].check(check_add(results, CHECK_MACHINE, checks[i].name), &machine);
	free(machine.headers);
}
