// SPDX-License-Identifier: GPL-2.0
/* The module's parameters and their defaults. */
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>

#include "params.h"

struct nmt_params nmt_params __read_mostly = {
	.max_processes = 4096,
	.max_table_kb = SZ_256K,
	.max_sites = 65536,
	.max_tags = NMT_TAGS_MAX,
	.max_threads = 65536,
	.max_staged = 16384,
	.max_kept = 64,
	.helper = true,
};

#define LIMIT(name, text)                                      \
	module_param_named(name, nmt_params.name, uint, 0644); \
	MODULE_PARM_DESC(name, text)

LIMIT(max_processes, "Live tracked processes (default 4096)");
LIMIT(max_process_kb, "Tracker memory for one process (default: half of max_total_kb, to 512 MiB)");
LIMIT(max_total_kb, "Tracker memory for all processes (default: a quarter of RAM, to 4 GiB)");
LIMIT(max_table_kb, "Unwind tables; a process and its children may add half (default 256 MiB)");
LIMIT(max_sites, "Call stacks in one process (default 65536)");
LIMIT(max_tags, "Tags in one process (default and most: 255)");
LIMIT(max_threads, "Listed threads, live or ended, in one process (default 65536)");
LIMIT(max_staged, "Events waiting for promotion in one process (default 16384, at least 128)");
LIMIT(max_kept, "Last states of ended processes (default 64, at most 1024)");
LIMIT(max_kept_kb, "Tracker memory for last states (default: a quarter of max_total_kb)");

module_param_named(helper, nmt_params.helper, bool, 0644);
MODULE_PARM_DESC(helper, "Run nmtctl to supply missing unwind tables (default Y)");

module_param_named(skip_hook, nmt_params.skip_hook, charp, 0444);
MODULE_PARM_DESC(skip_hook, "For tests: leave this kernel function unhooked");

module_param_array_named(hide_function, nmt_params.hide_function, charp, NULL, 0444);
MODULE_PARM_DESC(hide_function, "For tests: act as if the kernel lacked these functions");

void nmt_params_init(void)
{
	const unsigned long ram_kb = totalram_pages() * (PAGE_SIZE / 1024);
	struct nmt_params *params = &nmt_params;

	if (!params->max_total_kb)
		params->max_total_kb = min_t(unsigned long, ram_kb / 4, SZ_4M);
	if (!params->max_process_kb)
		params->max_process_kb = min_t(u32, params->max_total_kb / 2, SZ_512K);
	/* Last states count against their budget, and must leave its live processes room. */
	if (!params->max_kept_kb)
		params->max_kept_kb = params->max_total_kb / 4;
}
