// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "arch/arch.h"
#include "capture/records.h"
#include "cli/live.h"
#include "util/message.h"
#include "util/units.h"

static int write_owner(const struct options *options, const struct address_owner *owner)
{
	struct output output;

	if (!owner->region && owner->profile->nr_folded)
		return fail(
			"0x%" PRIx64
			" is in none of the regions that this last state has kept; `nmtctl snapshot --detail` shows them",
			owner->address);
	if (!owner->region)
		return fail(
			"0x%" PRIx64
			" is not mapped in that process; `nmtctl snapshot --detail` shows what is",
			owner->address);
	if (output_open(&output, options->output, stdout))
		return -1;
	format_owner(output.file, owner, &options->style);
	return output_close(&output, 0);
}

static int run_whois(const struct options *options)
{
	struct address_owner owner = {};
	struct nmt_process process;
	struct profile *p = NULL;
	struct capture capture;
	struct block block;
	int status = -1;

	if (!parse_address(options->args[0], &owner.address))
		return usage_error(options, "'%s' is not a hexadecimal address", options->args[0]);
	owner.address &= ARCH_ADDRESS_MASK;
	if (!open_capture(&capture, options) &&
	    !find_process(capture.nmt, options, true, &process)) {
		/* The block comes first, so that the snapshot has its site. */
		if (!capture_block(capture.nmt, process.id, owner.address, &block))
			owner.block = &block;
		capture.lines = true;
		/* An arena counts in no figure of its site. */
		capture.every_site = owner.block && !strcmp(block.kind, "arena");
		p = take_profile(&capture, options, process.id);
	}
	capture_close(&capture);
	if (p) {
		owner.profile = p;
		owner.region = profile_find_region(p, owner.address);
		status = write_owner(options, &owner);
	}
	profile_free(p);
	return status;
}

const struct command cmd_whois = {
	.name = "whois",
	.summary = "explain an address: its region or block, stacks, thread and age",
	.usage = "--pid PID ADDRESS [OPTION...]",
	.help = "Say what lies at ADDRESS, which is hexadecimal, and who put it there. Where\n"
		"malloc is tracked and the block was recorded, describe the block too.\n",
	.flags = OPTS_PROCESS | OPTS_CAPTURE | OPT_FORMAT | OPT_OUTPUT | OPT_SCALE,
	.needs = OPTS_PROCESS,
	.formats = FORMATS_PLAIN,
	.min_args = 1,
	.max_args = 1,
	.run = run_whois,
};
