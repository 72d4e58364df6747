/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands, each in a file of its own, and what they share. */
#ifndef NMTCTL_COMMANDS_H
#define NMTCTL_COMMANDS_H

#include "cli/options.h"
#include "cli/present.h"
#include "util/output.h"

extern const struct command cmd_analyze, cmd_attach, cmd_baseline, cmd_detach, cmd_diff, cmd_events;
extern const struct command cmd_list, cmd_load, cmd_report, cmd_run, cmd_snapshot, cmd_stats;
extern const struct command cmd_save, cmd_supply, cmd_tag, cmd_unload, cmd_watch, cmd_whois;
extern const struct command cmd_check, cmd_history, cmd_record, cmd_top;

/* Sets the pid or the cgroup that --name, --unit or --container stands for. 0, or -1 after a message. */
int choose_target(struct options *options);

/* Open -o, or else @standard, and fit the options' style to it. 0, or -1 after a message. */
int open_report(const struct options *options, FILE *standard, struct output *output,
		struct style *style);

/* That, present_report() and output_close(). @before is NULL unless the report is a diff. */
int write_report(const struct options *options, const struct profile *before,
		 const struct profile *p, FILE *standard);

/* Saves @p whole, for `report` and `diff`. Only a @path that the user has given may be a link. */
int save_profile(const char *path, bool is_given, const struct profile *p);

/* The same two for a cgroup. */
int write_cgroup_report(const struct options *options, const struct cgroup_profile *before,
			const struct cgroup_profile *c);
int save_cgroup(const char *path, bool is_given, const struct cgroup_profile *c);

/* The process that --pid or --id names, which is tracked from now on. NULL after a message. */
struct profile *profile_from_options(const struct options *options);

#endif
