/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that talk to the module share. An int is 0, or -1 after a message. */
#ifndef NMTCTL_LIVE_H
#define NMTCTL_LIVE_H

#include "capture/capture.h"
#include "capture/malloc.h"
#include "cli/commands.h"
#include "cli/module.h"
#include "util/boot.h"

#define EXIT_ABOVE 3
#define DEFAULT_INTERVAL 2.0
#define NOTHING_TRACKED "nothing is tracked; begin with `nmtctl baseline --pid PID`"

/* target.c: open the module, with the capture settings that @options ask for. */
int open_capture(struct capture *capture, const struct options *options);

/* The process that --pid or --id names. With @attach, one that is not tracked yet will be. */
int find_process(struct nmt *nmt, const struct options *options, bool attach,
		 struct nmt_process *process);

/* Step to the process with the next id. Start with zeros. */
bool next_process(struct nmt *nmt, struct nmt_process *process);

/* The level and the flags that the options ask for, for a process or a cgroup. */
struct nmt_attach attach_settings(const struct options *options, bool follow);
/* Names this nmtctl as the module's helper, after an attach at @level. */
void offer_helper(struct nmt *nmt, const struct options *options, uint32_t level);

/* With those settings, after require_proof(). Returns 0 or a negative errno, silently; see attach_failed(). */
int attach_pid(struct nmt *nmt, const struct options *options, pid_t pid, bool follow,
	       struct nmt_attach *result);
int attach_failed(int err, pid_t pid);

/* What --malloc and its companions ask for, and doing that in running processes, if they ask. */
struct malloc_request malloc_request_of(const struct options *options);
int begin_malloc(struct nmt *nmt, const struct options *options, const uint64_t *ids, size_t count);

/* A profile of process @id, ready for a report. Returns 0 or a negative errno, silently. */
int try_profile(struct capture *capture, const struct options *options, uint64_t id,
		struct profile **profile);
/* The same, but NULL after a message. */
struct profile *take_profile(struct capture *capture, const struct options *options, uint64_t id);

/* Open the module, find the process and take its profile. NULL after a message. */
struct profile *profile_target(struct capture *capture, const struct options *options, bool attach,
			       struct nmt_process *process);

/* list.c: the processes with these ids, as `list` shows them. */
int list_processes(struct nmt *nmt, const struct options *options, const uint64_t *ids,
		   size_t count);

/* baseline.c: NULL after a message. */
struct profile *load_baseline(const struct nmt_process *process);

/* pace.c: when the round after the one that was due at @last is, by the monotonic clock. */
uint64_t next_turn(uint64_t last, uint64_t interval);
/* Libraries that are loaded meanwhile get their tables at once. */
void wait_until(struct nmt *nmt, uint64_t deadline);

/*
 * save.c: writes the last state of each process that was killed for memory to a file, and says where.
 * Unless @standing_id is 0, it takes only the members of that cgroup. It never loads the module.
 * Unless @count is NULL, the number of kills is added to it.
 */
int save_kills(const struct options *options, uint64_t standing_id, size_t *count);

#endif
