/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One line on stderr that says what a command is doing, once that has taken a second. It is shown only
 * on a terminal, and is erased again. In a forked child these functions do nothing.
 */
#ifndef NMTCTL_PROGRESS_H
#define NMTCTL_PROGRESS_H

void progress_begin(void);

/* What is being done from now on, as in "reading %s". Names can be passed as they are. */
void progress_step(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Must come before anything else but a message is written to the terminal. It may be repeated. */
void progress_end(void);

/* A message goes between these two. */
void progress_pause(void);
void progress_resume(void);

#endif
