/* SPDX-License-Identifier: GPL-2.0-only */
/* Where stores lie, and finding the one with the subject that a command means. */
#ifndef NMTCTL_STORES_H
#define NMTCTL_STORES_H

#include "cli/options.h"
#include "store/store.h"

#define STATE_DIRECTORY "/var/lib/nmt"

/* $NMT_STATE_DIR, or else that. */
const char *state_directory(void);

/* The subject's usual store, whose directory is made if need be. Free it. NULL after a message. */
char *stores_make_path(const struct subject *subject);

struct chosen {
	struct store *store;
	char *path;
	struct stored_subject subject;
	size_t nr_others; /* the store's other subjects that would have done too */
};

/* The strings go to @h. Returns 0, or -1 after a message. */
int stores_choose(const struct options *options, struct history *h, struct chosen *chosen);
void chosen_close(struct chosen *chosen);

#endif
