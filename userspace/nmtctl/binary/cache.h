/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The symbol cache: copies of files that may be gone when their names are needed. It is bounded,
 * and the entries used longest ago go first. If it cannot be written, only those names are lost.
 *
 * The helper always writes to the default directory. An nmtctl that has been given another one copies
 * from there whatever it lacks.
 */
#ifndef NMTCTL_CACHE_H
#define NMTCTL_CACHE_H

#include <stdbool.h>

/* From now on this process stores nothing. */
void cache_forgo(void);

/* A descriptor, or -1. */
int cache_open(const char *key);

/* Store a copy of @fd, holes and all, in place of any other. */
void cache_replace(const char *key, int fd);

/* Store a copy unless the key has an entry. Returns false if that entry has other bytes. */
bool cache_add(const char *key, int fd);

void cache_remove(const char *key);

/* A mark is an entry with no contents, which only records that something has happened. */
void cache_mark(const char *key);
bool cache_is_marked(const char *key);

/* Return to the size limit, if anything was stored. */
void cache_trim(void);

#endif
