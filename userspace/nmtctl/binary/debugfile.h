/* SPDX-License-Identifier: GPL-2.0-only */
/* Separate debug files, in the places where gdb looks for them. */
#ifndef NMTCTL_DEBUGFILE_H
#define NMTCTL_DEBUGFILE_H

#include "binary/child.h"
#include "binary/extract.h"
#include "binary/owner.h"

enum debug_source {
	DEBUG_SYSTEM, /* the host's /usr/lib/debug */
	DEBUG_OWNER, /* places that the binary's owner may control */
	DEBUG_SERVER, /* debuginfod */
};

/* The binary whose debug file is wanted. */
struct debug_request {
	const struct elf_summary *summary;
	const char *path;
	const char *build_id; /* in hexadecimal, or NULL */
	struct owner owner;
};

/* Write the extract of the debug file that matches. The results are those of child_run(). */
enum child_result debug_file_find(const struct debug_request *request, enum debug_source source,
				  int *out);

#endif
