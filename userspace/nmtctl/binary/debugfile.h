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

/* The file that is wanted, and the binary that it is for. */
struct debug_request {
	const struct build_id *build_id; /* without one, the file must have the checksum @crc */
	uint32_t crc;
	const char *link; /* the name that the file was given, or "" */
	bool shared; /* it is a shared file of dwz's, and @link is a path */
	bool is_binary; /* it is the binary itself, which is looked for only at its path */
	const char *path; /* of the binary */
	struct owner owner;
};

/* Write the extract of the debug file that matches. The results are those of child_run(). */
enum child_result debug_file_find(const struct debug_request *request, enum debug_source source,
				  int *out);

#endif
