/* SPDX-License-Identifier: GPL-2.0-only */
/* The raw ioctls. The tests of the kernel contract do without libnmt. */
#ifndef SELFTESTS_DEVICE_H
#define SELFTESTS_DEVICE_H

#include <linux/nmt.h>

#include "basics.h"

/* This process's descriptor of /dev/nmt, or -1. */
extern int device;

int device_open(void);
void device_close(void);

/* Sets the struct's size, and returns 0 or a negative errno. */
int ask(int fd, unsigned int command, void *argument, __u32 size);
#define ASK(name, argument) ask(device, NMT_IOC_##name, argument, sizeof(*(argument)))
/* For when the output does not matter: TRY(DETACH, nmt_detach, .id = 7). */
#define TRY_ON(fd, name, type, ...) \
	ask(fd, NMT_IOC_##name, &(struct type){ __VA_ARGS__ }, sizeof(struct type))
#define TRY(name, type, ...) TRY_ON(device, name, type, __VA_ARGS__)

#define ARRAY_OF(elements, number) \
	((struct nmt_array){ ADDRESS(elements), number, sizeof((elements)[0]) })

/*
 * The module ends each wait for a lock after three seconds, with ETIMEDOUT or an unchecked snapshot.
 * That is a failure, except in the soak, where a lock's holder may get no CPU for so long. The soak
 * allows each of its processes a few.
 */
extern unsigned int timeouts_allowed;
/* Uses up one of them, with a diagnostic that names @what. False if there is none left. */
bool timeout_is_excused(const char *what);
/* NMT_IOC_ATTACH, again after each timeout that is excused. */
int attach_patiently(struct nmt_attach *request);

/* These give up on an error. */
struct nmt_stats device_stats(void);
struct nmt_process process_by_id(__u64 id);
__u64 attach(pid_t pid, __u32 flags);
void detach_all(void);
/* Gives each object that wants one an empty table, so that frame pointers are followed. */
void supply_empty_tables(void);
bool table_is_wanted(void);

/* NMT_IOC_HELPER, with NULL for none. Returns 0 or a negative errno. */
int name_helper(const char *path);

/* The id of a live or kept process, or 0. */
__u64 id_of_pid(pid_t pid);

/* The tracker's memory for all last states. */
__u64 kept_bytes(void);

/* What a test must know of an ioctl to call it blindly. */
struct ioctl_shape {
	const char *name;
	unsigned int command;
	__u32 size;
	__u32 first_size; /* as it was first released, if it has grown since */
	bool on_main, on_self;
	/* Offsets in the struct, or 0. */
	size_t flags, pad, id, timeout, arrays[2];
};

#define IOCTL_SHAPES 24
extern const struct ioctl_shape ioctl_shapes[IOCTL_SHAPES];

#endif
