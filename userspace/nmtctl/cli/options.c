// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch/arch.h"
#include "cli/options.h"
#include "profile/grid.h"
#include "store/store.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/moment.h"
#include "util/units.h"

#define OPTS_TARGET (OPTS_PROCESS | OPTS_CGROUP | OPT_ALL)
#define LONG_ONLY 256 /* getopt's value for flags[i] is LONG_ONLY + i, unless it has a letter */
#define HELP_INDENT 28

struct flag_info {
	enum flag flag;
	char letter;
	const char *name;
	const char *value; /* as --help shows it; in brackets if optional */
	const char *expects; /* for the error; NULL if the value says it all */
	const char *help;
};

static const struct flag_info flags[] = {
	{ OPT_PID, 'p', "pid", "PID", "a process id", "the process, or one of its threads" },
	{ OPT_ID, 0, "id", "ID", "an id from `nmtctl list`",
	  "the same by its id in `nmtctl list`" },
	{ OPT_NAME, 0, "name", "NAME", "a process's name", "the one process with this name" },
	{ OPT_CGROUP, 0, "cgroup", "DIR", "a directory", "this cgroup, with those below it" },
	{ OPT_UNIT, 0, "unit", "NAME", "a unit's name", "the cgroup of this systemd unit" },
	{ OPT_CONTAINER, 0, "container", "ID", "a container's id or name",
	  "the cgroup of this container, by id or name" },
	{ OPT_ALL, 'a', "all", NULL, NULL, "every tracked process" },
	{ OPT_LEVEL, 0, "level", "summary|detail", NULL, "detail, the default, takes call stacks" },
	{ OPT_FOLLOW, 0, "follow", NULL, NULL, "track its future children too" },
	{ OPT_NO_TOUCH, 0, "no-touch", NULL, NULL, "do not record who touches pages" },
	{ OPT_MALLOC, 0, "malloc", "[=exact]", "sampled or exact",
	  "track malloc: a sample, or every block" },
	{ OPT_MALLOC_VIA, 0, "malloc-via", "WAY", "redirect or probes",
	  "overrule the choice of redirect or probes" },
	{ OPT_SAMPLE_INTERVAL, 0, "sample-interval", "SIZE", "a size such as 512K, up to 1T",
	  "bytes between malloc samples (default 512K)" },
	{ OPT_USER, 'u', "user", "NAME", "a user", "run the command as this user" },
	{ OPT_INTERVAL, 'i', "interval", "SECONDS", "a time such as 2, 0.5 or 5m",
	  "time between updates" },
	{ OPT_COUNT, 'n', "count", "N", "a number above 0", "stop after N records" },
	{ OPT_ABOVE, 0, "above", "FIGURE=SIZE",
	  "a limit such as committed=2G, Heap=1G or Heap:resident=500M",
	  "a limit: committed=2G, Heap:resident=500M" },
	{ OPT_STORE, 0, "store", "FILE", "a file", "this store, not the usual one" },
	{ OPT_KEEP, 0, "keep", "SIZE", "a size such as 64M or 2G, from 256K",
	  "the most that the store takes (default 256M)" },
	{ OPT_TEXTFILE, 0, "textfile", "FILE", "a file", "keep FILE current for node_exporter" },
	{ OPT_SINCE, 0, "since", "TIME", MOMENT_EXAMPLES, "leave out what came before" },
	{ OPT_UNTIL, 0, "until", "TIME", MOMENT_EXAMPLES, "leave out what came after" },
	{ OPT_AT, 0, "at", "TIME", MOMENT_EXAMPLES, "the snapshot nearest to this time" },
	{ OPT_DETAIL, 'd', "detail", NULL, NULL, "add the sites and the map" },
	{ OPT_FORMAT, 'f', "format", "FORMAT", NULL, NULL },
	{ OPT_OUTPUT, 'o', "output", "FILE", "a file", "write to FILE, replacing it atomically" },
	{ OPT_SCALE, 0, "scale", "B|KB|MB|GB", NULL, "one unit for all sizes" },
	{ OPT_TOP, 0, "top", "N|all", "a number above 0, or all", "rows in each ranked list" },
	{ OPT_GROUP, 0, "group", "category|thread", NULL,
	  "thread: the last one to map, commit or uncommit" },
	{ OPT_BY, 0, "by", "FIGURE",
	  "peak, touched, private, reserved, committed, resident, swapped or malloc",
	  "rank by resident, touched, peak or another figure" },
	{ OPT_SORT, 0, "sort", "KEY", "size, address, site or category",
	  "order --detail by size, address, site or category" },
	{ OPT_GRANULARITY, 0, "granularity", "SIZE", "a multiple of 4K, such as 64K or 2M",
	  "bytes to a character of the maps" },
	{ OPT_TAG, 0, "tag", "NAME=GLOB", "NAME=FUNCTION_GLOB, such as 'Zlib=inflate*'",
	  "a category for stacks with a matching function" },
	{ OPT_ADD_NAMES, 0, "add-names", NULL, NULL,
	  "name frames from the debug files that are here now" },
	{ OPT_DEBUGINFOD, 0, "debuginfod", NULL, NULL, "fetch debug info from $DEBUGINFOD_URLS" },
	{ OPT_MODULE, 0, "module", "PATH", "a file", "this nmt.ko, not the installed one" },
	{ OPT_CHECK, 0, "check", NULL, NULL, "only test whether it could do its work" },
};

int usage_error(const struct options *options, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fail("%s; see `nmtctl %s --help`", text, options->command->name);
	return EXIT_USAGE;
}

static const char *list_formats(const struct command *command)
{
	static char list[128];
	char *end = list;

	for (int i = 0; format_names[i]; i++)
		if (command->formats & 1U << i)
			end = stpcpy(stpcpy(end, end == list ? "" : ", "), format_names[i]);
	return list;
}

static void flag_help(const struct flag_info *info, const char *help)
{
	const char *value = info->value ?: "";
	int width = info->letter ? printf("  -%c, ", info->letter) : printf("      ");

	width += printf("--%s%s%s", info->name, *value && *value != '[' ? " " : "", value);
	if (width >= HELP_INDENT) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_INDENT - width, "", help);
}

void command_help(const struct command *command)
{
	static const struct flag_info help = { .letter = 'h', .name = "help" };
	const char *form = command->usage ?: "", *label = "Usage:";

	do {
		int length = (int)strcspn(form, "\n");

		printf("%6s nmtctl %s%s%.*s\n", label, command->name, length ? " " : "", length,
		       form);
		form += length + !!form[length];
		label = "or:";
	} while (*form);
	printf("\n%s\nOptions:\n", command->help);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (command->flags & flags[i].flag)
			flag_help(&flags[i], flags[i].help ?: list_formats(command));
	flag_help(&help, "show this text");
}

static bool parse_positive(const char *text, uint64_t max, uint64_t *value)
{
	return parse_count(text, value) && *value && *value <= max;
}

static bool parse_scale(const char *text, uint64_t *scale)
{
	char *one = new_string("1%s", text);
	bool valid = *text && strchr("BKMGbkmg", *text) && parse_size(one, scale);

	free(one);
	return valid;
}

static bool add_tag(struct options *o, char *text)
{
	char *equals = strchr(text, '=');

	if (!equals || equals == text || !equals[1])
		return false;
	*equals = '\0';
	*APPEND(o->tags, o->nr_tags) = (struct tag_rule){ text, equals + 1 };
	return true;
}

static bool add_threshold(struct options *o, char *text)
{
	struct threshold limit = { .category = text, .figure = FIG_COMMITTED };
	char *equals = strrchr(text, '='), *colon;
	enum figure figure;

	if (!equals || equals == text || !parse_size(equals + 1, &limit.bytes))
		return false;
	*equals = '\0';
	colon = strrchr(text, ':');
	figure = figure_by_name(colon ? colon + 1 : text);
	if (figure) {
		limit.figure = figure;
		limit.names_figure = true;
		if (colon)
			*colon = '\0';
		else
			limit.category = NULL;
	}
	*APPEND(o->above, o->nr_above) = limit;
	return true;
}

static bool set_style_flag(struct options *o, enum flag flag, const char *text)
{
	static const char *const groups[] = { "category", "thread", NULL };
	struct style *style = &o->style;
	uint64_t number = SIZE_MAX;
	int choice;

	switch (flag) {
	case OPT_FORMAT:
		choice = parse_choice(text, format_names);
		style->format = choice;
		return choice >= 0 && o->command->formats & 1U << choice;
	case OPT_SCALE:
		return parse_scale(text, &style->scale);
	case OPT_TOP:
		if (strcmp(text, "all") != 0 && !parse_positive(text, SIZE_MAX, &number))
			return false;
		style->top = number;
		return true;
	case OPT_GROUP:
		choice = parse_choice(text, groups);
		style->by_thread = choice == 1;
		return choice >= 0;
	case OPT_BY:
		style->by = figure_by_name(text);
		return figure_has(style->by, FIGURE_RANKS);
	case OPT_SORT:
		choice = parse_choice(text, sort_names);
		style->sort = choice;
		return choice >= 0;
	case OPT_GRANULARITY:
		return parse_size(text, &style->granularity) && style->granularity &&
		       style->granularity % ARCH_MIN_PAGE_SIZE == 0 &&
		       style->granularity <= GRID_MAX_GRANULE;
	default:
		return false;
	}
}

static bool set_moment(const char **option, const char *text)
{
	time_t now = time(NULL), moment;

	*option = text;
	return parse_moment(text, now, now, &moment);
}

static bool set_store_flag(struct options *o, enum flag flag, const char *text)
{
	switch (flag) {
	case OPT_STORE:
		o->store = text;
		return true;
	case OPT_KEEP:
		return parse_size(text, &o->keep) && o->keep >= STORE_MIN_KEEP;
	case OPT_TEXTFILE:
		o->textfile = text;
		return true;
	case OPT_SINCE:
		return set_moment(&o->since, text);
	case OPT_UNTIL:
		return set_moment(&o->until, text);
	case OPT_AT:
		return set_moment(&o->at, text);
	default:
		return set_style_flag(o, flag, text);
	}
}

/* @text is not empty. */
static bool set_flag(struct options *o, enum flag flag, char *text)
{
	uint64_t number;
	int choice;

	switch (flag) {
	case OPT_PID:
		o->pid = parse_positive(text, INT_MAX, &number) ? (pid_t)number : 0;
		return o->pid;
	case OPT_ID:
		return parse_positive(text, INT64_MAX, &o->id);
	case OPT_CGROUP:
		o->cgroup = text;
		return true;
	case OPT_NAME:
	case OPT_UNIT:
	case OPT_CONTAINER:
		o->name = text;
		return true;
	case OPT_LEVEL:
		choice = parse_choice(text, level_names);
		o->level = choice;
		return choice >= 0;
	case OPT_MALLOC:
		choice = parse_choice(text, malloc_mode_names);
		o->malloc_mode = choice;
		return choice > MALLOC_OFF;
	case OPT_MALLOC_VIA:
		choice = parse_choice(text, malloc_via_names);
		o->malloc_via = choice;
		return choice > VIA_NONE;
	case OPT_SAMPLE_INTERVAL:
		return parse_size(text, &o->sample_interval) && o->sample_interval &&
		       o->sample_interval <= 1ULL << 40;
	case OPT_USER:
		o->user = text;
		return true;
	case OPT_MODULE:
		o->module = text;
		return true;
	case OPT_INTERVAL:
		return parse_seconds(text, &o->interval) && o->interval > 0;
	case OPT_COUNT:
		return parse_positive(text, INT64_MAX, &o->count);
	case OPT_ABOVE:
		return add_threshold(o, text);
	case OPT_OUTPUT:
		o->output = text;
		return true;
	case OPT_TAG:
		return add_tag(o, text);
	default:
		return set_store_flag(o, flag, text);
	}
}

static int take_flag(struct options *o, const struct flag_info *info, char *text)
{
	if (!(o->command->flags & info->flag))
		return usage_error(o, "%s does not take --%s", o->command->name, info->name);
	if (info->flag & OPTS_TARGET && o->given & OPTS_TARGET)
		return usage_error(o, "--%s comes after another choice of process: give only one",
				   info->name);
	o->given |= info->flag;
	if (!text || (*text && set_flag(o, info->flag, text)))
		return KEEP_GOING;
	return usage_error(o, "--%s takes %s, not '%s'", info->name,
			   info->help ? info->expects ?: info->value : list_formats(o->command),
			   text);
}

static int flag_code(size_t i)
{
	return flags[i].letter ?: LONG_ONLY + (int)i;
}

static void describe_flags(struct option *longs, char *letters)
{
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		const char *value = flags[i].value;
		int has_arg = value && *value == '[' ? optional_argument : value != NULL;

		*longs++ = (struct option){ flags[i].name, has_arg, NULL, flag_code(i) };
		if (flags[i].letter) {
			*letters++ = flags[i].letter;
			letters = stpcpy(letters, value ? ":" : "");
		}
	}
	*longs = (struct option){ "help", no_argument, NULL, 'h' };
}

static int take_code(struct options *o, int code, const char *word)
{
	if (code == 'h') {
		command_help(o->command);
		return EXIT_SUCCESS;
	}
	if (code == ':')
		return usage_error(o, "%s needs a value", word);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (code == flag_code(i))
			return take_flag(o, &flags[i], optarg);
		if (code == '?' && optopt == flag_code(i))
			return usage_error(o, "--%s takes no value", flags[i].name);
	}
	if (optopt && optopt < LONG_ONLY && strncmp(word, "--", 2) != 0)
		return usage_error(o, "unknown option -%c", optopt);
	return usage_error(o, "unknown option %s", word);
}

/* Among a command's own arguments, a number is a pid only if it can be nothing else. */
static void take_bare_pid(struct options *o)
{
	const struct command *command = o->command;
	uint64_t number;

	if (!(command->flags & OPT_PID) || o->given & OPTS_TARGET ||
	    o->nr_args <= command->min_args)
		return;
	for (char **word = o->args; *word; word++) {
		if ((*word)[strspn(*word, "0123456789")] ||
		    !parse_positive(*word, INT_MAX, &number) ||
		    (!command->needs && !access(*word, F_OK)))
			continue;
		o->pid = (pid_t)number;
		o->given |= OPT_PID;
		memmove(word, word + 1, (o->args + o->nr_args-- - word) * sizeof(*word));
		return;
	}
}

static int check_complete(const struct options *o)
{
	const struct command *command = o->command;
	char wanted[128] = "", *end = wanted;

	if (command->needs && !(o->given & command->needs)) {
		for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
			if (command->needs & flags[i].flag & ~(OPT_NAME | OPT_UNIT | OPT_CONTAINER))
				end = stpcpy(stpcpy(end, *wanted ? " or --" : "--"), flags[i].name);
		return usage_error(o, "%s needs %s", command->name, wanted);
	}
	if (o->given & (OPT_MALLOC | OPT_MALLOC_VIA) && o->level == LEVEL_SUMMARY)
		return usage_error(o, "--malloc needs call stacks: leave out --level summary");
	if (o->given & OPT_ALL && (o->malloc_mode != MALLOC_OFF || o->given & OPT_NO_TOUCH))
		return usage_error(o, "--%s changes a process, so name one in place of --all",
				   o->malloc_mode != MALLOC_OFF ? "malloc" : "no-touch");
	if (o->given & OPT_SAMPLE_INTERVAL && o->malloc_mode == MALLOC_OFF)
		return usage_error(o, "--sample-interval needs --malloc");
	if (o->nr_args < command->min_args)
		return usage_error(o, "too few arguments for `%s %.*s`", command->name,
				   (int)strcspn(command->usage, "\n"), command->usage);
	if (command->max_args != ARGS_COMMAND && o->nr_args > command->max_args)
		return usage_error(o, "unexpected argument '%s'", o->args[command->max_args]);
	return KEEP_GOING;
}

int options_parse(struct options *o, const struct command *command, int argc, char **argv)
{
	struct option longs[ARRAY_SIZE(flags) + 2] = {};
	char letters[2 * ARRAY_SIZE(flags) + 4] = "";
	int code, status = KEEP_GOING;

	*o = (struct options){ .command = command, .sample_interval = 512 << 10 };
	describe_flags(longs, stpcpy(letters, command->max_args == ARGS_COMMAND ? "+:h" : ":h"));
	while (status == KEEP_GOING && (code = getopt_long(argc, argv, letters, longs, NULL)) != -1)
		status = take_code(o, code, argv[optind - 1]);
	if (status != KEEP_GOING)
		return status;
	o->args = argv + optind;
	o->nr_args = argc - optind;
	take_bare_pid(o);
	o->style.detail = o->given & OPT_DETAIL;
	if (o->given & (OPT_MALLOC | OPT_MALLOC_VIA) && o->malloc_mode == MALLOC_OFF)
		o->malloc_mode = MALLOC_SAMPLED;
	return check_complete(o);
}

void options_free(struct options *o)
{
	free(o->found_cgroup);
	free(o->above);
	free(o->tags);
}
