/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The least that passes for a binary of Go 1.20, since a real one is too large to fuzz. It has a
 * function with an inlined call, and one that switches stacks.
 */
.macro slice start, end
	.quad \start, \end - \start, \end - \start
.endm

.macro record offset, name, id, flags
	.long \offset, \name - names, 0, 0
	.long sizes - values, file - values, lines - values, 3, 0, 1
	.byte \id, \flags, 0, 4
	.long 0, 0, calls - values
	.long -1, -1, -1, 0
.endm

	.text
text:	.fill 64, 1, 0x90
etext:

	.section .gopclntab, "a"
header:	.long 0xfffffff1
	.byte 0, 0, 1, 8
	.fill 8, 8, 0
names:	.asciz "main.main"
inner:	.asciz "main.keep[go.shape.int]"
away:	.asciz "runtime.systemstack"
units:	.long 0
files:	.asciz "main.go"
values:	.byte 0
sizes:	.byte 2, 4, 48, 28, 0
file:	.byte 2, 32, 0
lines:	.byte 20, 8, 5, 24, 0
calls:	.byte 0, 8, 2, 24, 0
index:	.long 0, first - index, 32, second - index, 64, 0
first:	record 0, names, 0, 0
second:	record 32, away, 21, 2
extras:	.long 0, inner - names, 4, 1

	.section .noptrdata, "aw"
	.quad header
	slice names, units
	slice units, files
	slice files, values
	slice values, index
	slice index, extras
	.quad index, 3, 3, 0, text, etext, text
	.fill 17, 8, 0
	.quad extras

	.section .note.GNU-stack, ""
