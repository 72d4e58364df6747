/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The parts of the sampler that lie at fixed offsets. sampler.lds puts this section at the door's.
 * A jump to a function goes through x16, which its landing pad accepts as it does a call.
 */
#include "layout.h"

#define AT(offset) .org (offset) - NMT_SAMPLER_DOOR
#define FUNCTION(name) .globl name; .hidden name; .type name, %function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name
#define LANDING_PAD hint 34 /* bti c */

	.section .fixed, "ax"

/* The kernel emulates a branch when it is probed, and so maps no page to step it in. */
FUNCTION(sampler_door)
	b	1f
1:	ret
END(sampler_door)

AT(NMT_SAMPLER_START)
FUNCTION(sampler_start_entry)
	.cfi_undefined x30
	b	sampler_start
END(sampler_start_entry)

AT(NMT_SAMPLER_BEGIN)
FUNCTION(sampler_begin_entry)
	LANDING_PAD
	b	sampler_begin
END(sampler_begin_entry)

/*
 * The stack is as exec left it, and every register is 0. The process goes on by a return, because
 * neither an entry point nor the instruction after a call need be a landing pad.
 */
FUNCTION(sampler_start)
	.cfi_undefined x30
	mov	x0, sp
	bl	sampler_prepare
	cbnz	x0, 1f
	ldr	x16, data + PAGE_ENTRY_AT
	mov	x30, #0
	ret	x16
1:	mov	x16, x0
	mov	x0, sp
	blr	x16
	mov	x19, x0
	bl	sampler_resume
	mov	x30, x0
	mov	x0, x19
	ret
END(sampler_start)

/* The loader passes its clean-up function in x0. musl's has not aligned the stack. */
FUNCTION(sampler_loaded)
	.cfi_undefined x30
	LANDING_PAD
	mov	x19, x0
	mov	x20, sp
	and	sp, x20, #-16
	bl	sampler_resume
	mov	x16, x0
	mov	sp, x20
	mov	x0, x19
	br	x16
END(sampler_loaded)

/* Its function may take any arguments, and is in x16. */
FUNCTION(sampler_unseen)
	adr	x9, data + PAGE_MISSED_AT
	mov	w10, #1
	strb	w10, [x9]
	br	x16
END(sampler_unseen)

#define DATA(offset) data + (offset) - NMT_SAMPLER_DATA

/* Sets \bits to those of the taken slots for the block in \block. It changes only x9 and x10. */
.macro look_up bits, block
	movz	w9, #SAMPLES_HASH_FACTOR & 0xffff
	movk	w9, #SAMPLES_HASH_FACTOR >> 16, lsl #16
	mul	w9, w9, \block
	lsr	w9, w9, #32 - SAMPLES_HASH_BITS
	adr	x10, DATA(TAKEN_AT)
	ldr	\bits, [x10, x9, lsl #2]
.endm

/*
 * Each of the following starts with an entry's address in x17, and its function in x16. x9 to x11
 * hold no argument either. A handler in C gets its entry as the sixth argument.
 */
.macro hand_over handler
	mov	x5, x17
	b	\handler
.endm

.macro pass_unseen handler
	b	\handler
.endm

.macro pass_free handler, block
	look_up	w9, \block
	cbnz	w9, 1f
	br	x16
1:	hand_over \handler
.endm

.macro pass_malloc handler
	b	.Lpass_malloc
.endm

/* Python refuses sizes of 2^63 and more itself, so a signed countdown is safe in any race. */
.macro pass_python_malloc handler, size=x1
	adr	x10, DATA(PYTHON_COUNTDOWN_AT)
	ldr	x9, [x10]
	subs	x9, x9, \size
	str	x9, [x10]
	b.le	1f
	br	x16
1:	hand_over \handler
.endm

.macro pass_python_calloc handler
	mul	x11, x1, x2
	pass_python_malloc \handler, x11
.endm

/*
 * The module fills an entry before any word leads to its thunk, but a branch does not order loads. So
 * a thunk that finds no function looks again behind a barrier. The function is filled last, and the
 * acquire makes the rest of the entry visible with it.
 */
.macro bank body, arguments:vararg
	.rept	BANK_SIZE
	AT(THUNKS_AT + index * THUNK_SIZE)
	LANDING_PAD
	adr	x17, DATA(ENTRIES_AT) + index * ENTRY_SIZE
	ldar	x16, [x17]
	cbz	x16, 9f
8:	\body	\arguments
9:	dmb	ishld
	ldar	x16, [x17]
	b	8b
	.set	index, index + 1
	.endr
.endm

AT(THUNKS_AT)
FUNCTION(sampler_thunks)
	.set	index, 0
	bank	pass_free, sampler_free, w0
	bank	pass_free, sampler_python_free, w1
	bank	hand_over, sampler_realloc
	bank	pass_python_malloc, sampler_python_realloc, x2
	bank	hand_over, sampler_other
	bank	pass_malloc, sampler_malloc
	bank	hand_over, sampler_calloc
	bank	hand_over, sampler_new
	bank	pass_python_malloc, sampler_python_malloc
	bank	pass_python_calloc, sampler_python_calloc
	bank	pass_unseen, sampler_unseen

/*
 * The rest of malloc's thunks, which is too long to repeat in each. The countdown is stored only while
 * it is above 0, so that a race cannot make it wrap.
 */
.Lpass_malloc:
	mov	x9, sp
	lsr	w9, w9, #COUNTER_SHIFT
	adr	x10, DATA(COUNTDOWNS_AT)
	ldr	x11, [x10, x9, lsl #3]
	subs	x11, x11, x0
	b.hi	1f
	hand_over sampler_malloc
1:	str	x11, [x10, x9, lsl #3]
	stp	x29, x30, [sp, #-32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	mov	x29, sp
	str	x17, [sp, #16]
	blr	x16
	ldr	x1, [sp, #16]
	ldp	x29, x30, [sp], #32
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
	look_up	w9, w0
	cbnz	w9, sampler_malloc_reused
	ret
END(sampler_thunks)

	.section .note.GNU-stack, "", %progbits
