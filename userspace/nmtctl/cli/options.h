/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line. A flag means the same in every command that takes it. */
#ifndef NMTCTL_OPTIONS_H
#define NMTCTL_OPTIONS_H

#include <sys/types.h>

#include "analysis/analysis.h"
#include "format/format.h"

#define EXIT_USAGE 2
#define KEEP_GOING (-2) /* no exit status yet; -1 is a failure, as everywhere */

/* To add one, see flags[] and set_flag() in options.c. */
enum flag {
	OPT_PID = 1 << 0,
	OPT_ID = 1 << 1,
	OPT_CGROUP = 1 << 2,
	OPT_ALL = 1 << 3,
	OPT_LEVEL = 1 << 4,
	OPT_FOLLOW = 1 << 5,
	OPT_MALLOC = 1 << 6,
	OPT_SAMPLE_INTERVAL = 1 << 7,
	OPT_USER = 1 << 8,
	OPT_INTERVAL = 1 << 9,
	OPT_COUNT = 1 << 10,
	OPT_ABOVE = 1 << 11,
	OPT_DETAIL = 1 << 12,
	OPT_FORMAT = 1 << 13,
	OPT_OUTPUT = 1 << 14,
	OPT_SCALE = 1 << 15,
	OPT_TOP = 1 << 16,
	OPT_GROUP = 1 << 17,
	OPT_BY = 1 << 18,
	OPT_SORT = 1 << 19,
	OPT_GRANULARITY = 1 << 20,
	OPT_TAG = 1 << 21,
	OPT_DEBUGINFOD = 1 << 22,
	OPT_MODULE = 1 << 23,
	OPT_CHECK = 1 << 24,
	OPT_MALLOC_VIA = 1 << 25,
	OPT_ADD_NAMES = 1 << 26,
	OPT_NO_TOUCH = 1 << 27,
	OPT_NAME = 1 << 28,
	OPT_UNIT = 1 << 29,
	OPT_CONTAINER = 1 << 30,
};

#define OPTS_PROCESS (OPT_PID | OPT_ID | OPT_NAME)
#define OPTS_CGROUP (OPT_CGROUP | OPT_UNIT | OPT_CONTAINER)
#define OPTS_MALLOC (OPT_MALLOC | OPT_SAMPLE_INTERVAL | OPT_MALLOC_VIA)
#define OPTS_CAPTURE (OPT_TAG | OPT_DEBUGINFOD)
#define OPTS_REPORT \
	(OPT_DETAIL | OPT_FORMAT | OPT_OUTPUT | OPT_SCALE | OPT_TOP | OPT_GROUP | OPT_BY | OPT_SORT)

#define FORMATS_PLAIN (1 << FORMAT_TEXT | 1 << FORMAT_JSON)
#define FORMATS_DIFF (FORMATS_PLAIN | 1 << FORMAT_HOTSPOT | 1 << FORMAT_PPROF | 1 << FORMAT_FOLDED)
#define FORMATS_REPORT (FORMATS_DIFF | 1 << FORMAT_PROMETHEUS)

/* --above [CATEGORY:]FIGURE=SIZE, or CATEGORY=SIZE for its committed bytes */
struct threshold {
	const char *category; /* NULL for the total */
	enum figure figure;
	bool names_figure;
	uint64_t bytes;
};

struct command;

/* A flag that was not given leaves zeros. At most one of those that choose a target is. */
struct options {
	const struct command *command;
	unsigned int given; /* OPT_ bits; all there is of --all, --follow and --debuginfod */

	pid_t pid;
	uint64_t id;
	const char *name; /* of --name, --unit or --container; choose_target() looks it up */
	const char *cgroup;
	char *found_cgroup; /* what @cgroup points to after that */
	enum track_level level;
	enum malloc_mode malloc_mode;
	enum malloc_via malloc_via;
	uint64_t sample_interval;
	const char *user, *module;
	double interval; /* seconds */
	uint64_t count;
	struct threshold *above;
	size_t nr_above;
	struct tag_rule *tags;
	size_t nr_tags;
	const char *output;
	struct style style;

	char **args; /* what is not a flag, ending in NULL */
	int nr_args;
};

#define ARGS_COMMAND (-1) /* as max_args: the flags end at the first word of a command */

struct command {
	const char *name;
	const char *summary; /* one line for `nmtctl --help` */
	const char *usage; /* what follows the name; one form to a line */
	const char *help; /* paragraphs and examples, within 80 columns */
	unsigned int flags; /* OPT_ bits that it takes */
	unsigned int needs; /* OPT_ bits of which one must be given */
	unsigned int formats; /* 1 << FORMAT_, for OPT_FORMAT */
	bool json_has_sites; /* even without --detail */
	int min_args, max_args; /* without a pid that stands for --pid */
	int (*run)(const struct options *options); /* the exit status; -1 counts as 1 */
};

/* Returns KEEP_GOING to run the command, or else the exit status. @argv[0] is its name. */
int options_parse(struct options *options, const struct command *command, int argc, char **argv);
void options_free(struct options *options);
void command_help(const struct command *command);

/* Say what is wrong, point to the command's --help, and return EXIT_USAGE. */
int usage_error(const struct options *options, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
