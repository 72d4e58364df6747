/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A *proof* makes a subject do something, and looks at what the module has made of it. A *trial* is
 * the subject and the state that proofs share. A function that returns bool gives false once it has
 * set the outcome of the proof, which then ends.
 */
#ifndef NMTCTL_TRIAL_H
#define NMTCTL_TRIAL_H

#include <libnmt.h>

#include "check/subject.h"
#include "profile/check.h"

/* Every range is a multiple of this, and so of any page size. */
#define UNIT (1ULL << 20)

struct trial {
	struct nmt *nmt;
	struct nmt_stats stats; /* from before the trial */
	struct subject subject;
	uint64_t id; /* the subject's, or 0 */
	uint64_t hole; /* the start of a range in which it has nothing mapped */
	struct nmt_image *image; /* from the last trial_snapshot() */

	const struct proof *proof; /* the one under way */
	struct check_result *result;
};

struct proof {
	const char *name;
	const char *what; /* the text of its success */
	const char *function; /* the kernel's function that it is about, or NULL */
	uint64_t feature; /* the NMT_FEATURE_* without which it is off, or 0 */
	bool (*run)(struct trial *trial);
};

/* Runs @proof and appends its result. Returns false if it has failed. */
bool trial_prove(struct trial *trial, const struct proof *proof, enum check_part part,
		 struct check_results *results);

/* Starts a subject that has a hole of @hole_size bytes. It is not tracked yet. */
bool trial_start(struct trial *trial, uint64_t hole_size);
/* Makes the module forget the subject and its children, and then ends them. */
void trial_end(struct trial *trial);

/* Attaches the subject, or changes how it is tracked. */
bool trial_attach(struct trial *trial, enum nmt_level level, uint32_t flags);
bool trial_describe(struct trial *trial, uint64_t id, struct nmt_process *process);
bool trial_snapshot(struct trial *trial, uint64_t id);

/* Unless @value is NULL, it receives what the order gives. */
bool trial_ask(struct trial *trial, const struct order *order, uint64_t *value);
#define TRIAL_ORDER(trial, ...) trial_ask(trial, &(struct order){ .kind = __VA_ARGS__ }, NULL)

/* The region of the last snapshot that holds @address, or NULL. */
const struct nmt_region_info *trial_region(const struct trial *trial, uint64_t address);

/* The module has not seen what it should have. */
bool trial_wrong(struct trial *trial, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Goes on if @err is 0. Otherwise the proof could not be finished, because it failed to do @what. */
bool trial_did(struct trial *trial, int64_t err, const char *what);
/* The proof does not apply here. */
bool trial_skip(struct trial *trial, const char *reason);

#endif
