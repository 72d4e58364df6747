// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "capture/supply.h"
#include "cli/live.h"
#include "util/message.h"
#include "util/units.h"

static int tag_failed(int err)
{
	switch (-err) {
	case ENOSPC:
		return fail(
			"the process has too many tags; reuse a name, or raise max_tags in " PARAMETERS);
	case ESRCH:
		return fail("the process has ended; only a live one can be tagged");
	default:
		return module_failed(err, "tag the range");
	}
}

static int tag(const struct options *options)
{
	const char *name = options->args[2];
	struct nmt_process process;
	uint64_t start, size;
	struct nmt *nmt;
	int status;

	if (!parse_address(options->args[0], &start))
		return usage_error(options, "'%s' is not a hexadecimal address", options->args[0]);
	if (!parse_size(options->args[1], &size) || !size || size > UINT64_MAX - start)
		return usage_error(options,
				   "'%s' is not a size, such as 64M, that fits above START",
				   options->args[1]);
	if (strlen(name) >= NMT_TAG_SIZE)
		return usage_error(options, "a NAME has at most %d bytes", NMT_TAG_SIZE - 1);
	nmt = open_module();
	status = nmt ? find_process(nmt, options, true, &process) : -1;
	if (!status) {
		int err = process.state == NMT_STATE_LIVE ?
				  nmt_tag_process(nmt, process.id, start, size, name) :
				  -ESRCH;

		status = err ? tag_failed(err) : 0;
		supply_tables(nmt);
	}
	nmt_close(nmt);
	return status;
}

const struct command cmd_tag = {
	.name = "tag",
	.summary = "name a range, making it a category of its own",
	.usage = "--pid PID START SIZE NAME",
	.help = "Give NAME to the mapped pages that the range touches, until they are unmapped.\n"
		"START is hexadecimal. An empty NAME removes the tag.\n"
		"\n"
		"  nmtctl tag --pid 4242 7f3a40000000 1G 'Buffer Pool'\n",
	.flags = OPTS_PROCESS,
	.needs = OPTS_PROCESS,
	.min_args = 3,
	.max_args = 3,
	.run = tag,
};
