/* SPDX-License-Identifier: GPL-2.0-only */
/* Frames for arm64_rules.c, which asks for the rule at each label that starts with "at_". */
#define FUNCTION(name) .globl name; .type name, %function; name:

	.arch	armv8.3-a
	.text

/* These are described. */
FUNCTION(signed)
	.cfi_startproc
at_signed_entry:
	paciasp
	.cfi_negate_ra_state
at_signed_before_saving:
	stp	x29, x30, [sp, #-48]!
	.cfi_def_cfa_offset 48
	.cfi_offset x29, -48
	.cfi_offset x30, -40
	mov	x29, sp
at_signed_call:
	bl	elsewhere
	ldp	x29, x30, [sp], #48
	.cfi_restore x29
	.cfi_restore x30
	.cfi_def_cfa_offset 0
	autiasp
	.cfi_negate_ra_state
at_signed_return:
	ret
	.cfi_endproc

FUNCTION(large)
	.cfi_startproc
	.cfi_b_key_frame
	pacibsp
	.cfi_negate_ra_state
	sub	sp, sp, #0x20000
	.cfi_def_cfa_offset 0x20000
	stp	x29, x30, [sp, #16]
	.cfi_offset x29, 16 - 0x20000
	.cfi_offset x30, 24 - 0x20000
at_large_call:
	bl	elsewhere
	.cfi_def_cfa x29, 0x20000 - 16
at_large_by_x29:
	nop
	.cfi_register x30, x15
at_link_in_another_register:
	nop
	.cfi_undefined x30
at_first_frame:
	brk	#0
	.cfi_endproc

/* The rest are not. This one keeps no frame pointer, and uses x30 for its own ends. */
FUNCTION(bare)
	cbz	x0, at_bare_shortcut
	stp	x19, x30, [sp, #-32]!
	ldr	x30, [sp, #16]
at_bare_call:
	blr	x30
	ldaddal	w0, w1, [x19]
	adr	x1, 1f
	add	x1, x1, w0, sxtb #2
	br	x1
at_bare_case:
1:	bl	elsewhere
	ldp	x19, x30, [sp], #32
at_bare_shortcut:
	ret

FUNCTION(bare_large)
	paciasp
	mov	x12, #40000
	sub	sp, sp, x12
	str	x30, [sp]
at_bare_large_call:
	bl	elsewhere
	ldr	x30, [sp]
	mov	x12, #40000
	add	sp, sp, x12
at_bare_large_return:
	retaa

FUNCTION(bare_alloca)
	sub	sp, sp, #96
	stp	x29, x30, [sp, #32]
	add	x29, sp, #32
	sub	sp, sp, x0
at_alloca_call:
	bl	elsewhere
	sub	sp, x29, #32
	ldp	x29, x30, [sp, #32]
at_alloca_restored:
	add	sp, sp, #96
	ret

FUNCTION(bare_clone)
	mov	x8, #220
	svc	#0
at_clone_parent:
	cbz	x0, 1f
	ret
1:	ldp	x1, x0, [sp], #16
at_clone_child:
	blr	x1
	brk	#0

FUNCTION(bare_lost)
	mov	sp, x0
at_unknown_stack:
	blr	x1
	brk	#0

FUNCTION(bare_start)
	mov	x29, #0
	mov	x30, #0
at_start:
	bl	elsewhere
	nop
at_sigreturn:
	mov	x8, #139
	svc	#0

	.section .note.GNU-stack, "", %progbits
