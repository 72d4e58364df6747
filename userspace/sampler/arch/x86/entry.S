/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of the sampler that lie at fixed offsets. sampler.lds puts this section at the door's. */
#include "layout.h"

#define AT(offset) .org (offset) - NMT_SAMPLER_DOOR
#define FUNCTION(name) .globl name; .hidden name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

	.section .fixed, "ax"

/* The kernel emulates this instruction when it is probed, and so maps no page to step it in. */
FUNCTION(sampler_door)
	nop
	ret
END(sampler_door)

AT(NMT_SAMPLER_START)
FUNCTION(sampler_start_entry)
	.cfi_undefined rip
	jmp	sampler_start
END(sampler_start_entry)

AT(NMT_SAMPLER_BEGIN)
FUNCTION(sampler_begin_entry)
	endbr64
	jmp	sampler_begin
END(sampler_begin_entry)

/* The stack is as exec left it, and so aligned for a call. Only %rdx has a meaning, and is 0. */
FUNCTION(sampler_start)
	.cfi_undefined rip
	mov	%rsp, %rdi
	call	sampler_prepare
	test	%rax, %rax
	jnz	1f
	xor	%edx, %edx
	jmp	*data + PAGE_ENTRY_AT(%rip)
1:	mov	%rsp, %rdi
	call	*%rax
	mov	%rax, %r12
	call	sampler_resume
	xchg	%rax, %r12
	notrack jmp *%r12
END(sampler_start)

/* The loader passes its clean-up function in %rdx, and need not have aligned the stack. */
FUNCTION(sampler_loaded)
	.cfi_undefined rip
	endbr64
	mov	%rdx, %r12
	mov	%rsp, %r13
	and	$-16, %rsp
	call	sampler_resume
	mov	%r13, %rsp
	mov	%r12, %rdx
	jmp	*%rax
END(sampler_loaded)

/* Its function may take any arguments, so it gets its entry in a register that holds none. */
FUNCTION(sampler_unseen)
	movb	$1, data + PAGE_MISSED_AT(%rip)
	jmp	*(%r11)
END(sampler_unseen)

#define DATA(offset) data + (offset) - NMT_SAMPLER_DATA
#define ENTRY DATA(ENTRIES_AT) + index * ENTRY_SIZE(%rip)

/* A handler in C gets its entry as the sixth argument. */
.macro hand_over handler, register=%r9
	lea	ENTRY, \register
	jmp	\handler
.endm

/* These use %rax, %r10 and %r11, which like %r9 hold no argument. Each may leave for label 1. */
.macro unless_known block
	imul	$SAMPLES_HASH_FACTOR, \block, %eax
	shr	$32 - SAMPLES_HASH_BITS, %eax
	lea	DATA(TAKEN_AT)(%rip), %r10
	cmpl	$0, (%r10, %rax, 4)
	jne	1f
.endm

/* The countdown is stored only while it is above 0, so that a race cannot make it wrap. */
.macro count_down size
	mov	%esp, %eax
	shr	$COUNTER_SHIFT, %eax
	lea	DATA(COUNTDOWNS_AT)(%rip), %r10
	mov	(%r10, %rax, 8), %r11
	sub	\size, %r11
	jbe	1f
	mov	%r11, (%r10, %rax, 8)
.endm

/* After count_down. */
.macro call_and_check handler
	push	%r10
	.cfi_adjust_cfa_offset 8
	call	*ENTRY
	pop	%rdx
	.cfi_adjust_cfa_offset -8
	imul	$SAMPLES_HASH_FACTOR, %eax, %ecx
	shr	$32 - SAMPLES_HASH_BITS, %ecx
	cmpl	$0, TAKEN_AT - COUNTDOWNS_AT(%rdx, %rcx, 4)
	jne	2f
	ret
2:	mov	%rax, %rdi
	hand_over \handler, %rsi
.endm

.macro pass_free handler, block
	unless_known \block
	jmp	*ENTRY
1:	hand_over \handler
.endm

.macro pass_malloc handler
	count_down %rdi
	jmp	*ENTRY_ROUTE_AT + ENTRY
1:	hand_over \handler
	AT(THUNKS_AT + index * THUNK_SIZE + THUNK_CHECK_AT)
	endbr64
	call_and_check sampler_malloc_reused
.endm

/* If the product overflows, the call fails. */
.macro pass_calloc handler
	mov	%rdi, %r9
	imul	%rsi, %r9
	count_down %r9
	call_and_check sampler_inner_reused
1:	hand_over \handler
.endm

.macro pass_realloc handler
	unless_known %edi
	count_down %rsi
	call_and_check sampler_inner_reused
1:	hand_over \handler
.endm

/* Python refuses sizes of 2^63 and more itself, so a signed countdown is safe in any race. */
.macro pass_python_malloc handler, size=%rsi
	sub	\size, DATA(PYTHON_COUNTDOWN_AT)(%rip)
	jle	1f
	jmp	*ENTRY
1:	hand_over \handler
.endm

.macro pass_python_calloc handler
	mov	%rsi, %rax
	imul	%rdx, %rax
	pass_python_malloc \handler, %rax
.endm

.macro bank body, arguments:vararg
	.rept	BANK_SIZE
	AT(THUNKS_AT + index * THUNK_SIZE)
	endbr64
	\body	\arguments
	.set	index, index + 1
	.endr
.endm

AT(THUNKS_AT)
FUNCTION(sampler_thunks)
	.set	index, 0
	bank	pass_free, sampler_free, %edi
	bank	pass_free, sampler_python_free, %esi
	bank	pass_realloc, sampler_realloc
	bank	pass_python_malloc, sampler_python_realloc, %rdx
	bank	hand_over, sampler_other
	bank	pass_malloc, sampler_malloc
	bank	pass_calloc, sampler_calloc
	bank	hand_over, sampler_new
	bank	pass_python_malloc, sampler_python_malloc
	bank	pass_python_calloc, sampler_python_calloc
	bank	hand_over, sampler_unseen, %r11
END(sampler_thunks)

	.section .note.GNU-stack, "", @progbits
