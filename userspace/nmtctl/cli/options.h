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
	OPT_PID = 1ULL << 0,
	OPT_ID = 1ULL << 1,
	OPT_CGROUP = 1ULL << 2,
	OPT_ALL = 1ULL << 3,
	OPT_LEVEL = 1ULL << 4,
	OPT_FOLLOW = 1ULL << 5,
	OPT_MALLOC = 1ULL << 6,
	OPT_SAMPLE_INTERVAL = 1ULL << 7,
	OPT_USER = 1ULL << 8,
	OPT_INTERVAL = 1ULL << 9,
	OPT_COUNT = 1ULL << 10,
	OPT_ABOVE = 1ULL << 11,
	OPT_DETAIL = 1ULL << 12,
	OPT_FORMAT = 1ULL << 13,
	OPT_OUTPUT = 1ULL << 14,
	OPT_SCALE = 1ULL << 15,
	OPT_TOP = 1ULL << 16,
	OPT_GROUP = 1ULL << 17,
	OPT_BY = 1ULL << 18,
	OPT_SORT = 1ULL << 19,
	OPT_GRANULARITY = 1ULL << 20,
	OPT_TAG = 1ULL << 21,
	OPT_DEBUGINFOD = 1ULL << 22,
	OPT_MODULE = 1ULL << 23,
	OPT_CHECK = 1ULL << 24,
	OPT_MALLOC_VIA = 1ULL << 25,
	OPT_ADD_NAMES = 1ULL << 26,
	OPT_NO_TOUCH = 1ULL << 27,
	OPT_NAME = 1ULL << 28,
	OPT_UNIT = 1ULL << 29,
	OPT_CONTAINER = 1ULL << 30,
	OPT_STORE = 1ULL << 31,
	OPT_KEEP = 1ULL << 32,
	OPT_TEXTFILE = 1ULL << 33,
	OPT_SINCE = 1ULL << 34,
	OPT_UNTIL = 1ULL << 35,
	OPT_AT = 1ULL << 36,
};

#define OPTS_PROCESS (OPT_PID | OPT_ID | OPT_NAME)
#define OPTS_CGROUP (OPT_CGROUP | OPT_UNIT | OPT_CONTAINER)
#define OPTS_MALLOC (OPT_MALLOC | OPT_SAMPLE_INTERVAL | OPT_MALLOC_VIA)
#define OPTS_CAPTURE (OPT_TAG | OPT_DEBUGINFOD)
#define OPTS_REPORT \
	(OPT_DETAIL | OPT_FORMAT | OPT_OUTPUT | OPT_SCALE | OPT_TOP | OPT_GROUP | OPT_BY | OPT_SORT)

#define FORMATS_PLAIN (1 << FORMAT_TEXT | 1 << FORMAT_JSON)
#define FORMATS_DIFF                                                                    \
	(FORMATS_PLAIN | 1 << FORMAT_HOTSPOT | 1 << FORMAT_PPROF | 1 << FORMAT_FOLDED | \
	 1 << FORMAT_HTML)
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
	uint64_t given; /* OPT_ bits; all there is of --all, --follow and --debuginfod */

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
	const char *store, *textfile;
	uint64_t keep;
	const char *since, *until,
		*at; /* they are valid, and the store has a say in what they mean */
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
	uint64_t flags; /* OPT_ bits that it takes */
	uint64_t needs; /* OPT_ bits of which one must be given */
	unsigned int formats; /* 1 << FORMAT_, for OPT_FORMAT */
	bool json_has_sites; /* even without --detail */
	bool is_offline; /* --name, --unit and --container are not looked up on this machine */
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
