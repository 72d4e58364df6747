// SPDX-License-Identifier: GPL-2.0-only
/* What DKMS builds in nmt's place when nmt does not compile: see dkms.conf. */
#include <linux/module.h>

static int __init nmt_refuse(void)
{
	pr_err("nmt: this version did not compile for this kernel: see its make.log under /var/lib/dkms/nmt\n");
	return -ENODEV;
}

module_init(nmt_refuse);

MODULE_DESCRIPTION("Stands in for nmt, which did not compile for this kernel");
MODULE_LICENSE("GPL");
