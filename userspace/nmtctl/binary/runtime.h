/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A runtime is a binary that runs another language, and whose frames the module can read if it is
 * given the runtime's layout. All that nmt knows about their versions is in python.c and hotspot.c.
 */
#ifndef NMTCTL_RUNTIME_H
#define NMTCTL_RUNTIME_H

#include <gelf.h>
#include <string.h>

#include <linux/nmt.h>

#include "arch/arch.h"
#include "binary/copy.h"

/* What a file says about itself. It is part of an extract's summary. */
struct runtime_id {
	uint32_t kind; /* enum nmt_runtime_kind */
	uint32_t version; /* as the runtime's own file here defines it; 0 if it is not known */
};

/* For the sandbox. @elf needs only the symbols, and @file has all the bytes. */
struct runtime_id runtime_identify(Elf *elf, const struct source *file);

/* Where the C libraries keep a thread's variables. */
static inline void runtime_set_slots(struct nmt_runtime *layout)
{
	static const struct nmt_thread_slots slots[] = { ARCH_THREAD_SLOTS };

	memcpy(layout->slots, slots, sizeof(slots));
}

/* Such as "Python 3.7" or "Java 8". The caller frees it. */
char *runtime_name(struct runtime_id id);

#endif
