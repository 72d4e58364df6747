/* SPDX-License-Identifier: GPL-2.0-only */
/* Cures in the words of this machine's distribution. Each string lasts as long as the program. */
#ifndef NMTCTL_DISTRIBUTION_H
#define NMTCTL_DISTRIBUTION_H

struct distribution {
	const char *name; /* as /etc/os-release gives it */
	const char *get_headers; /* how to install those of the running kernel */
	const char *get_kernel; /* how to come by a kernel that nmt supports */
	const char *module_package; /* the file that holds nmt-dkms */
	const char *signing_key; /* the certificate that DKMS signs with */
};

const struct distribution *this_distribution(void);

#endif
