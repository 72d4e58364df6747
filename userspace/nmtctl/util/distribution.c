// SPDX-License-Identifier: GPL-2.0-only
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "util/alloc.h"
#include "util/distribution.h"

#define DKMS_KEY "/var/lib/dkms/mok.pub"

/* The first that /etc/os-release names as ID or ID_LIKE applies, or else the last. */
static const struct family {
	const char *id;
	const char *headers_command; /* the kernel's release follows */
	const char *get_kernel, *module_package, *signing_key;
} families[] = {
	{ "ubuntu", "apt-get install linux-headers-",
	  "boot Ubuntu's own kernel, from `apt-get install linux-generic` on 22.04 or later",
	  "nmt-dkms_*.deb", "/var/lib/shim-signed/mok/MOK.der" },
	{ "debian", "apt-get install linux-headers-",
	  "boot Debian's own kernel, from `apt-get install linux-image-$(dpkg --print-architecture)` on 11 or later",
	  "nmt-dkms_*.deb", DKMS_KEY },
	{ "fedora", "dnf install kernel-devel-",
	  "boot the distribution's own kernel, from `dnf install kernel` on RHEL 9 or later",
	  "nmt-dkms-*.rpm", DKMS_KEY },
	{ "rhel", "dnf install kernel-devel-",
	  "boot the distribution's own kernel, from `dnf install kernel` on RHEL 9 or later",
	  "nmt-dkms-*.rpm", DKMS_KEY },
	{ NULL, NULL, "boot a kernel that the manual lists", "nmt-dkms", DKMS_KEY },
};

struct os_release {
	char name[128];
	char ids[256]; /* each between spaces */
};

static void read_os_release(struct os_release *os)
{
	FILE *file = fopen("/etc/os-release", "re") ?: fopen("/usr/lib/os-release", "re");
	char line[256], key[32], value[sizeof(os->name)];

	while (file && fgets(line, sizeof(line), file)) {
		const size_t used = strlen(os->ids);

		if (sscanf(line, "%31[A-Z_]%*[=\"']%127[^\"'\n]", key, value) != 2)
			continue;
		if (!strcmp(key, "PRETTY_NAME"))
			snprintf(os->name, sizeof(os->name), "%s", value);
		else if (!strcmp(key, "ID") || !strcmp(key, "ID_LIKE"))
			snprintf(os->ids + used, sizeof(os->ids) - used, " %s ", value);
	}
	if (file)
		fclose(file);
}

static bool is_of_family(const struct os_release *os, const struct family *family)
{
	char word[16];

	snprintf(word, sizeof(word), " %s ", family->id);
	return strstr(os->ids, word);
}

/* RHEL names a variant's headers after the variant: those of RELEASE+rt are kernel-rt-devel-RELEASE. */
static char *headers_cure(const struct family *family, const char *release)
{
	const char *variant = strrchr(release, '+');

	if (!family->headers_command)
		return new_string("install the headers of kernel %s", release);
	if (variant && variant[1] && strstr(family->headers_command, "kernel-devel"))
		return new_string("run `dnf install kernel-%s-devel-%.*s`", variant + 1,
				  (int)(variant - release), release);
	return new_string("run `%s%s`", family->headers_command, release);
}

const struct distribution *this_distribution(void)
{
	static struct os_release os = { .name = "Linux" };
	static struct distribution found;
	const struct family *family = families;
	struct utsname host;

	if (found.name)
		return &found;
	read_os_release(&os);
	while (family->id && !is_of_family(&os, family))
		family++;
	uname(&host);
	found = (struct distribution){
		.name = os.name,
		.get_headers = headers_cure(family, host.release),
		.get_kernel = family->get_kernel,
		.module_package = family->module_package,
		.signing_key = family->signing_key,
	};
	return &found;
}
