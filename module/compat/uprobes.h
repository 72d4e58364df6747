/* SPDX-License-Identifier: GPL-2.0-only */
/* Registering uprobes, and the prototypes of their callbacks. */
#ifndef NMT_COMPAT_UPROBES_H
#define NMT_COMPAT_UPROBES_H

#include <linux/unistd.h>
#include <linux/uprobes.h>
#include <linux/version.h>

/*
 * Where a return probe makes a system call, a seccomp filter killed the process for it until 6.12.14
 * and 6.13.3. The cure changed no header and no symbol, and trying it out takes a process to kill, so
 * this is the one test of the version. A distribution that has backported the call under an older
 * number counts as uncured, which may cost it the probes but never a process.
 */
#define NMT_VERSION_IS_BEFORE(a, b, c) (KERNEL_VERSION(a, b, c) > LINUX_VERSION_CODE)
#ifdef __NR_uretprobe
#define NMT_RETURN_PROBES_KILL               \
	(NMT_VERSION_IS_BEFORE(6, 12, 14) || \
	 (!NMT_VERSION_IS_BEFORE(6, 13, 0) && NMT_VERSION_IS_BEFORE(6, 13, 3)))
#else
#define NMT_RETURN_PROBES_KILL false
#endif

#ifdef NMT_HAVE_UPROBE_DATA
#define NMT_UPROBE_DATA , __u64 *data
#else
#define NMT_UPROBE_DATA
#endif

#ifdef NMT_HAVE_UPROBE_CONTEXT
#define NMT_UPROBE_CONTEXT enum uprobe_filter_ctx context,
#else
#define NMT_UPROBE_CONTEXT
#endif

#ifdef NMT_HAVE_UPROBE_HANDLE
#define nmt_uprobe_register(inode, offset, consumer) uprobe_register(inode, offset, 0, consumer)
#define nmt_uprobe_unregister(handle, offset, consumer) \
	((void)(offset), uprobe_unregister_nosync(handle, consumer))
#else
/* The inode stands in for the handle. */
static inline void *nmt_uprobe_register(struct inode *inode, loff_t offset,
					struct uprobe_consumer *consumer)
{
	int error = uprobe_register(inode, offset, consumer);

	return error ? ERR_PTR(error) : inode;
}

#define nmt_uprobe_unregister(handle, offset, consumer) uprobe_unregister(handle, offset, consumer)

static inline void uprobe_unregister_sync(void)
{
}
#endif

#endif /* NMT_COMPAT_UPROBES_H */
