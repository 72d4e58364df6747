/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands, each in commands/, and what they share. */
#ifndef NMTCTL_COMMANDS_H
#define NMTCTL_COMMANDS_H

#include "cli/options.h"
#include "util/output.h"

extern const struct command cmd_analyze, cmd_attach, cmd_baseline, cmd_detach, cmd_diff, cmd_events;
extern const struct command cmd_list, cmd_load, cmd_report, cmd_run, cmd_snapshot, cmd_stats;
extern const struct command cmd_tag, cmd_unload, cmd_watch, cmd_whois;

/* Open -o, or else @standard, and fit the options' style to it. 0, or -1 after a message. */
int open_report(const struct options *options, FILE *standard, struct output *output,
		struct style *style);

/* That, format_profile() and output_close(). */
int write_report(const struct options *options, const struct profile *p, FILE *standard);

/*
 * The process that --pid or --id names, as it is now, with regions and sites. Unless @baseline is
 * NULL, it receives that process's saved baseline. NULL after a message.
 */
struct profile *profile_from_options(const struct options *options, struct profile **baseline);

#endif
