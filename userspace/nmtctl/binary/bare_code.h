/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * *Bare code* is machine code that its binary has no unwind information for, as all of musl is.
 * This parses, and so is only for the sandbox.
 */
#ifndef NMTCTL_BARE_CODE_H
#define NMTCTL_BARE_CODE_H

#include <gelf.h>

#include "arch/code_rules.h"
#include "binary/fde.h"

/*
 * The spans that are worth analysing, in order and without their bytes. The code itself is not
 * read, so a file and its extract give the same ones. The caller frees them. Of @fdes, only those
 * of .eh_frame count.
 */
struct code_span *bare_code_find(Elf *elf, const struct fde_list *fdes, size_t *count);

/* Give @sink the rules that the bytes of @spans imply. */
void bare_code_derive(Elf *elf, struct code_span *spans, size_t count, struct rule_sink sink);

#endif
