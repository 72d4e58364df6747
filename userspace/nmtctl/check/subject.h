/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The *subject* is the child on which nmt is proved. It does one thing at a time, as it is ordered,
 * and maps nothing by itself.
 */
#ifndef NMTCTL_SUBJECT_H
#define NMTCTL_SUBJECT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SUBJECT_CALLERS 3
#define SUBJECT_TAG "Proof"

/* Those that concern a range take its address and length. */
enum order_kind {
	ORDER_MAP, /* anonymous memory, in small pages */
	ORDER_UNMAP,
	ORDER_GROW, /* in place, to the length in the argument */
	ORDER_MOVE, /* to the address in the argument */
	ORDER_ADVISE, /* with the advice in the argument */
	ORDER_WRITE, /* to each page */
	ORDER_TAG, /* with SUBJECT_TAG, through libnmt */
	ORDER_FORK, /* gives the pid of a child that only waits */
	ORDER_SHARE, /* the same, for a child that shares the address space */
	ORDER_FAIL_FORK, /* makes a fork fail once the kernel has copied the map */
	ORDER_END_CHILD, /* the one whose pid is the argument */
	ORDER_MALLOC, /* gives a block of that length */
	ORDER_FREE,
	ORDER_ALLOCATE, /* the same two with subject_allocate() and subject_release() */
	ORDER_RELEASE,
	ORDER_EXEC, /* of nmtctl, which becomes the subject again */
	ORDER_EXIT, /* with the status in the argument; it answers first */
};

struct order {
	enum order_kind kind;
	uint64_t address, length, argument;
};

struct subject {
	pid_t pid;
	int channel;
	/* The return addresses on the stack of its last ORDER_MAP, innermost first. */
	uintptr_t callers[SUBJECT_CALLERS];
};

/* Returns 0 or a negative errno. */
int subject_start(struct subject *subject);

/* Returns what the order gives, or a negative errno: -EPIPE if it has died, -ETIME if it is stuck. */
int64_t subject_ask(struct subject *subject, const struct order *order);

void subject_end(struct subject *subject);

/* The life of a subject, which main() takes up after its exec. */
_Noreturn void subject_serve(void);

/* An allocator for probes, which thus need not go into the C library that all processes share. */
void *subject_allocate(size_t size);
void subject_release(void *block);

#endif
