// SPDX-License-Identifier: GPL-2.0-only
/* Answers each line "COMMAND [NUMBER [NUMBER [TEXT]]]" with a hexadecimal number. */
#include <stdio.h>

#include "blocks.h"

char **arguments;

static const struct command *find(const char *name)
{
	const struct command *tables[] = { family_commands, thread_commands, life_commands,
					   self_commands, redirect_commands };

	for (size_t i = 0; i < sizeof(tables) / sizeof(tables[0]); i++)
		for (const struct command *command = tables[i]; command->name; command++)
			if (!strcmp(command->name, name))
				return command;
	errx(2, "no command named %s", name);
}

int main(int argc, char **argv)
{
	char line[300], name[32];

	arguments = argv;
	setlinebuf(stdout);
	/* Started by the command "exec", which is owed its answer. */
	if (argc > 1)
		puts("0");
	while (fgets(line, sizeof(line), stdin)) {
		struct request request = {};

		CHECK(sscanf(line, "%31s %li %li %199[^\n]", name, &request.first, &request.second,
			     request.text) >= 1);
		printf("%lx\n", find(name)->run(&request));
	}
	return 0;
}
