/* SPDX-License-Identifier: GPL-2.0 */
/* The module's parameters. Root may change the limits at any time. */
#ifndef NMT_PARAMS_H
#define NMT_PARAMS_H

#include "compat/env.h"

#define NMT_TAGS_MAX 255

struct nmt_params {
	unsigned int max_processes;
	unsigned int max_process_kb;
	unsigned int max_total_kb;
	unsigned int max_table_kb;
	unsigned int max_sites;
	unsigned int max_tags;
	unsigned int max_threads;
	unsigned int max_staged;
	unsigned int max_kept;
	unsigned int max_kept_kb;
	bool helper;
	char *skip_hook;
	char *hide_function[2];
};

extern struct nmt_params nmt_params;

#define nmt_limit(name) READ_ONCE(nmt_params.name)
#define nmt_limit_bytes(name) ((s64)nmt_limit(name##_kb) * 1024)

/* Sets the limits whose defaults depend on the machine's memory. */
void nmt_params_init(void);

#endif /* NMT_PARAMS_H */
