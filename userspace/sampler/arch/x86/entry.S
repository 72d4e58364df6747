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

.macro bank handler, register
	.rept	BANK_SIZE
	AT(THUNKS_AT + index * THUNK_SIZE)
	endbr64
	lea	data + ENTRIES_AT - NMT_SAMPLER_DATA + index * ENTRY_SIZE(%rip), \register
	jmp	\handler
	.set	index, index + 1
	.endr
.endm

/* A handler in C gets its entry as the sixth argument. */
AT(THUNKS_AT)
FUNCTION(sampler_thunks)
	.set	index, 0
	.irp	handler, BANK_HANDLERS
	bank	\handler, %r9
	.endr
	bank	sampler_unseen, %r11
END(sampler_thunks)

	.section .note.GNU-stack, "", @progbits
