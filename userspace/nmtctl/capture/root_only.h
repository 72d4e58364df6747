/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether root alone decides what a path names. */
#ifndef NMTCTL_ROOT_ONLY_H
#define NMTCTL_ROOT_ONLY_H

/*
 * Follow the absolute @path, and every link in it, below the directory @root. Returns the first part
 * that another user could change, to be freed, or NULL if there is none. The path need not exist,
 * provided that only root could create it.
 */
char *path_weak_part(const char *root, const char *path);

#endif
