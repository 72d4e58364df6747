/* SPDX-License-Identifier: GPL-2.0-only */
/* What ./assemble printed, as a string. */
	.section .rodata
	.globl	page_template
	.hidden	page_template
page_template:
	.incbin	PAGE_FILE
	.byte	0

	.section .note.GNU-stack, "", %progbits
