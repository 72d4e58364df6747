// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "check/machine.h"
#include "check/prover.h"
#include "cli/service.h"
#include "util/alloc.h"
#include "util/message.h"

/* The rows for the module reuse the messages that any other command would give. */
static void check_installed(struct check_results *results, const struct options *options)
{
	struct module_facts facts = { .is_loaded = module_is_loaded() };
	char problem[sizeof(results->all->text)] = "", *path = NULL;
	struct check_result *r;

	messages_divert(problem, sizeof(problem));
	if (!facts.is_loaded)
		path = module_file(options->module, &facts.is_signed);
	messages_divert(NULL, 0);
	facts.is_built = path;
	check_machine(results, &facts);
	r = check_add(results, CHECK_MACHINE, "module");
	if (facts.is_loaded || path)
		check_set(r, OUTCOME_OK, "%s", path ?: "it is loaded");
	else
		check_set(r, OUTCOME_FAILED, "%s", problem);
	free(path);
}

/* NULL if it cannot be loaded or opened. */
static struct nmt *check_load(struct check_results *results, const struct options *options)
{
	struct check_result *r = check_add(results, CHECK_MACHINE, "load");
	struct nmt_stats stats = { .size = sizeof(stats) };
	char problem[sizeof(r->text)] = "";
	struct nmt *nmt = NULL;

	messages_divert(problem, sizeof(problem));
	if (module_is_loaded() || !load_module(options->module, NULL))
		nmt = open_module();
	messages_divert(NULL, 0);
	if (nmt && !nmt_get_stats(nmt, &stats))
		check_set(r, OUTCOME_OK, "nmt %s answers", NAME_OF(stats.version));
	else
		check_set(r, OUTCOME_FAILED, "%s", problem);
	return nmt;
}

/* Another nmtctl may have begun to use the module since this one loaded it. */
static bool is_in_use(struct nmt *nmt)
{
	return nmt && (next_process(nmt, &(struct nmt_process){}) ||
		       next_standing(nmt, &(struct nmt_cgroup){}));
}

static void check_working(struct check_results *results, const struct options *options)
{
	const bool was_loaded = module_is_loaded();
	struct nmt *nmt = check_load(results, options);
	bool stays;

	if (nmt)
		prove_everything(results);
	stays = was_loaded || is_in_use(nmt);
	nmt_close(nmt);
	if (!was_loaded && module_is_loaded() && (stays || unload_module()))
		note("the module stays loaded, since something else has begun to use it");
}

static int run_check(const struct options *options)
{
	struct check_results *results;
	struct output output;
	struct style style;
	int status;

	if (output_check(options->output))
		return -1;
	if (options->module && module_is_loaded())
		note("the module is loaded already; run `nmtctl unload` to check another");
	results = new_array(1, sizeof(*results));
	check_installed(results, options);
	if (!check_count(results, OUTCOME_FAILED))
		check_working(results, options);
	status = open_report(options, stdout, &output, &style);
	if (!status) {
		format_check(output.file, results, &style);
		status = output_close(&output, 0);
	}
	if (check_count(results, OUTCOME_FAILED))
		status = -1;
	free(results);
	return status;
}

const struct command cmd_check = {
	.name = "check",
	.summary = "tell whether nmt works on this machine",
	.usage = "[OPTION...]",
	.help = "Look at what nmt needs from this machine, and give the cure for what is missing.\n"
		"If nothing is, try each hook and each feature on a child. A feature that the\n"
		"kernel cannot support is off, and the rest works. The module is unloaded again\n"
		"if it was not loaded, and tracking that is under way goes on undisturbed.\n"
		"The exit status is 0 if nmt works here, and 1 if any check has failed.\n",
	.flags = OPT_FORMAT | OPT_OUTPUT | OPT_MODULE,
	.formats = FORMATS_PLAIN,
	.run = run_check,
};
