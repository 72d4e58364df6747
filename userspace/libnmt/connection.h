/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A process's connection to /dev/nmt-self.
 * It may be used from any thread, from signal handlers and after fork or vfork. It never allocates.
 */
#ifndef NMT_CONNECTION_H
#define NMT_CONNECTION_H

#pragma GCC visibility push(hidden)

/*
 * Send an ioctl, connecting first if need be. Returns 0 or -errno, and leaves errno alone.
 * -ENOENT means that the process is not tracked: the device has then been let go of.
 * After a failure to connect, calls repeat that failure for a tenth of a second, at almost no cost.
 */
int connection_call(unsigned long request, const void *argument);

#pragma GCC visibility pop

#endif
