/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that talk to the module share. An int is 0, or -1 after a message. */
#ifndef NMTCTL_LIVE_H
#define NMTCTL_LIVE_H

#include "capture/capture.h"
#include "cli/commands.h"

#define PARAMETERS "/sys/module/nmt/parameters/"

/* module.c: open /dev/nmt, loading the module if need be. NULL after a message. */
struct nmt *open_module(void);

/* Say why the module refused to do @what, given the negative errno @err. Returns -1. */
int module_failed(int err, const char *what);

/* target.c: open the module, with the capture settings that @options ask for. */
int open_capture(struct capture *capture, const struct options *options);

/* The process that --pid or --id names. With @attach, one that is not tracked yet will be. */
int find_process(struct nmt *nmt, const struct options *options, bool attach,
		 struct nmt_process *process);

/* Step to the process with the next id. Start with zeros. */
bool next_process(struct nmt *nmt, struct nmt_process *process);

/* With --level and --follow. Returns 0 or a negative errno, silently; see attach_failed(). */
int attach_pid(struct nmt *nmt, const struct options *options, pid_t pid, bool follow,
	       struct nmt_attach *result);
int attach_failed(int err, pid_t pid);

/* A profile of process @id. NULL after a message. */
struct profile *take_profile(struct capture *capture, uint64_t id);

/* Open the module, find the process and take its profile. NULL after a message. */
struct profile *profile_target(struct capture *capture, const struct options *options, bool attach,
			       struct nmt_process *process);

/* snapshot.c: save @p whole, so that `report` and `diff` can read it. */
int save_profile(const char *path, const struct profile *p);

/* list.c: the processes with these ids, as `list` shows them. */
int list_processes(struct nmt *nmt, const struct options *options, const uint64_t *ids,
		   size_t count);

/* baseline.c: NULL after a message. */
struct profile *load_baseline(const struct nmt_process *process);

#endif
