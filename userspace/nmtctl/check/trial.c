// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "check/trial.h"

#define LIMIT_CURE "detach other processes, or raise the limits that `modinfo nmt` lists"
/* What a limit causes, and no fault of a hook does. */
#define DEGRADED_BY_LIMITS                                                                    \
	(NMT_DEGRADED_MEMORY | NMT_DEGRADED_SITES | NMT_DEGRADED_TABLES | NMT_DEGRADED_TAGS | \
	 NMT_DEGRADED_CHILDREN | NMT_DEGRADED_TOUCHES)

static bool trial_limited(struct trial *t)
{
	check_set(t->result, OUTCOME_FAILED,
		  "one of the module's limits left no room for the test; " LIMIT_CURE);
	return false;
}

bool trial_wrong(struct trial *t, const char *format, ...)
{
	struct nmt_process process = { .size = sizeof(process), .id = t->id };
	const char *function = t->proof->function;
	char text[256];
	va_list args;

	if (!nmt_get_process(t->nmt, &process) && process.degraded & DEGRADED_BY_LIMITS)
		return trial_limited(t);
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	check_set(t->result, OUTCOME_FAILED,
		  "%s%s%s%s; use a kernel that the manual lists, or a newer nmt", text,
		  function ? " by the hook on " : "", function ?: "", function ? "()" : "");
	return false;
}

static const char *cure_for(int err)
{
	switch (-err) {
	case EBUSY:
		return "run `sysctl kernel.ftrace_enabled=1`";
	case ENOMEM:
	case EAGAIN:
		return "free memory, or raise the limit on processes";
	default:
		return "try again, and see `dmesg`";
	}
}

static const char *cause_of(int err)
{
	switch (-err) {
	case EBUSY:
		return "function tracing is off";
	case EPIPE:
		return "the child has died";
	case ETIME:
		return "the child is stuck";
	default:
		return strerror(-err);
	}
}

bool trial_did(struct trial *t, int64_t err, const char *what)
{
	if (err >= 0)
		return true;
	if (err == -ENOSPC)
		return trial_limited(t);
	check_set(t->result, OUTCOME_FAILED, "the test could not %s: %s; %s", what,
		  cause_of((int)err), cure_for((int)err));
	return false;
}

bool trial_skip(struct trial *t, const char *reason)
{
	check_set(t->result, OUTCOME_SKIPPED, "%s", reason);
	return false;
}

bool trial_prove(struct trial *t, const struct proof *proof, enum check_part part,
		 struct check_results *results)
{
	t->proof = proof;
	t->result = check_add(results, part, proof->name);
	if (t->stats.missing_features & proof->feature)
		check_set(t->result, OUTCOME_OFF,
			  "this kernel cannot support it, and `dmesg` says why");
	else if (proof->run(t))
		check_set(t->result, OUTCOME_OK, "%s", proof->what);
	return t->result->outcome != OUTCOME_FAILED;
}

bool trial_start(struct trial *t, uint64_t hole_size)
{
	void *hole = mmap(NULL, hole_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (hole == MAP_FAILED)
		return trial_did(t, -errno, "find room in the address space");
	munmap(hole, hole_size);
	t->hole = (uintptr_t)hole;
	return trial_did(t, subject_start(&t->subject), "start a child");
}

void trial_end(struct trial *t)
{
	struct nmt_process process = { .size = sizeof(process),
				       .find = NMT_FIND_NEXT,
				       .id = t->id };

	while (t->id && !nmt_get_process(t->nmt, &process))
		if (process.root_id == t->id)
			nmt_detach_process(t->nmt, process.id);
	if (t->id)
		nmt_detach_process(t->nmt, t->id);
	subject_end(&t->subject);
	nmt_free_image(t->image);
	t->image = NULL;
	t->id = 0;
}

bool trial_attach(struct trial *t, enum nmt_level level, uint32_t flags)
{
	struct nmt_attach request = {
		.size = sizeof(request),
		.flags = flags,
		.pid = t->subject.pid,
		.level = level,
	};

	if (!trial_did(t, nmt_attach_process(t->nmt, &request), "attach to its child"))
		return false;
	t->id = request.id;
	return true;
}

bool trial_describe(struct trial *t, uint64_t id, struct nmt_process *process)
{
	*process = (struct nmt_process){ .size = sizeof(*process), .id = id };
	return trial_did(t, nmt_get_process(t->nmt, process), "look its child up");
}

bool trial_snapshot(struct trial *t, uint64_t id)
{
	nmt_free_image(t->image);
	return trial_did(t, nmt_read_image(t->nmt, id, &t->image), "take a snapshot");
}

bool trial_ask(struct trial *t, const struct order *order, uint64_t *value)
{
	const int64_t result = subject_ask(&t->subject, order);

	if (value)
		*value = result;
	return trial_did(t, result, "have its child make a call");
}

const struct nmt_region_info *trial_region(const struct trial *t, uint64_t address)
{
	const struct nmt_region_info *regions = t->image->regions;

	for (uint32_t i = 0; i < t->image->head->counts[NMT_SECTION_REGIONS]; i++)
		if (regions[i].start <= address && address < regions[i].end)
			return &regions[i];
	return NULL;
}
