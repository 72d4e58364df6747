/* SPDX-License-Identifier: GPL-2.0-only */
/* A process's *title* is its command line, with spaces between the words. */
#ifndef NMTCTL_TITLE_H
#define NMTCTL_TITLE_H

#include <stddef.h>

/*
 * What tells one java or python3 from another is often the last word. So a title of over @room bytes
 * loses its paths' directories, and then its options from the last one back. "..." marks each gap.
 * The result may still be too long. The caller frees it.
 */
char *title_abridged(const char *title, size_t room);

#endif
