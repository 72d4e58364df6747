// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/own.h"
#include "check/subject.h"
#include "cli/commands.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"

/* In the order of --help. */
static const struct command *const commands[] = {
	&cmd_top,     &cmd_snapshot, &cmd_baseline, &cmd_diff,	 &cmd_watch,  &cmd_record,
	&cmd_history, &cmd_run,	     &cmd_analyze,  &cmd_whois,	 &cmd_events, &cmd_report,
	&cmd_attach,  &cmd_detach,   &cmd_list,	    &cmd_tag,	 &cmd_stats,  &cmd_save,
	&cmd_supply,  &cmd_check,    &cmd_load,	    &cmd_unload,
};

static void overview(FILE *out)
{
	fputs("Usage: nmtctl COMMAND [OPTION...]\n\n"
	      "Find out who is growing a process's memory, without restarting it.\n\n"
	      "Commands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\nTo find a leak:\n"
	      "  nmtctl top                     which service, and which process\n"
	      "  nmtctl baseline --pid 4242     then let it grow\n"
	      "  nmtctl diff --pid 4242         what grew, and from which call stack\n\n"
	      "`nmtctl COMMAND --help` describes a command, and --version gives the version.\n"
	      "Exit status: 0 success, 1 failure, 2 wrong usage.\n",
	      out);
}

static bool is_one_of(const char *word, const char *name, const char *flag, const char *letter)
{
	return !strcmp(word, name) || !strcmp(word, flag) || !strcmp(word, letter);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	fail("'%s' is not a command; `nmtctl --help` lists them", name);
	return NULL;
}

static int help(const char *name)
{
	const struct command *command = name ? find_command(name) : NULL;

	if (command)
		command_help(command);
	else if (!name)
		overview(stdout);
	return name && !command ? EXIT_USAGE : EXIT_SUCCESS;
}

static int dispatch(int argc, char **argv)
{
	const struct command *command;
	struct options options;
	int status;

	if (is_one_of(argv[0], "help", "--help", "-h"))
		return help(argv[1]);
	if (is_one_of(argv[0], "version", "--version", "-V")) {
		puts("nmtctl " NMT_VERSION);
		return EXIT_SUCCESS;
	}
	command = find_command(argv[0]);
	if (!command)
		return EXIT_USAGE;
	status = options_parse(&options, command, argc, argv);
	if (status == KEEP_GOING) {
		progress_begin();
		status = choose_target(&options) ?: command->run(&options);
		progress_end();
	}
	options_free(&options);
	return status;
}

/*
 * Fill the places of closed standard streams, so that no message is ever written into another file.
 * Writes to them still fail, and the command of `nmtctl run` still finds them closed.
 */
static void reserve_standard_streams(void)
{
	int fd;

	do {
		fd = open("/", O_PATH | O_CLOEXEC);
	} while (fd >= 0 && fd <= STDERR_FILENO);
	close(fd);
}

int main(int argc, char **argv)
{
	int status;

	if (argc == 1 && !strcmp(argv[0], SUBJECT_NAME))
		subject_serve();
	reserve_standard_streams();
	/* Only the character set: numbers must read the same everywhere. */
	setlocale(LC_CTYPE, "");
	if (argc < 2) {
		overview(stderr);
		return EXIT_USAGE;
	}
	status = dispatch(argc - 1, argv + 1);
	if (!status)
		status = output_flush();
	return status < 0 ? EXIT_FAILURE : status;
}
