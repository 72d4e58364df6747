/* SPDX-License-Identifier: GPL-2.0-only */
/* What a running HotSpot says about itself: its layout, and where its areas of memory lie. */
#ifndef NMTCTL_HOTSPOT_H
#define NMTCTL_HOTSPOT_H

#include "binary/binary.h"
#include "binary/vm_tables.h"

#define MAX_JVM_AREAS 1024

enum jvm_state {
	JVM_UNREADABLE, /* the process has gone, or the JVM has not filled its tables in yet */
	JVM_UNKNOWN, /* nmt does not know this version */
	JVM_KNOWN,
};

enum jvm_area_kind {
	JVM_HEAP,
	JVM_CODE,
	JVM_ARCHIVE,
	JVM_CARDS,
	JVM_METADATA, /* one address in use, since the tables do not give the bounds around it */
	NR_JVM_AREA_KINDS
};

struct jvm_area {
	uint64_t start, end;
	uint32_t kind;
};

struct jvm {
	uint32_t state; /* enum jvm_state */
	uint32_t version; /* the major one, such as 17 */
	struct nmt_runtime layout;
	uint32_t nr_areas;
	struct jvm_area areas[MAX_JVM_AREAS];
};

/* Ask the process @pid, in which the code of @binary ends at @code_end. The caller frees the result. */
struct jvm *jvm_read(struct binary *binary, pid_t pid, uint64_t code_end, bool with_areas);

/* The two halves of that, for the sandbox. They fill a @jvm that starts as zeros. */
void jvm_find_layout(struct jvm *jvm, const struct vm_tables *tables);
void jvm_find_areas(struct jvm *jvm, const struct vm_tables *tables);

#endif
