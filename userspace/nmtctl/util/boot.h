/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NMTCTL_BOOT_H
#define NMTCTL_BOOT_H

/* For what lasts until the next boot. */
#define RUN_DIRECTORY "/run/nmt"

/* The kernel's id for this boot, or "" if /proc does not give it. */
const char *this_boot(void);

#endif
