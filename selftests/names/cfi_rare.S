/* SPDX-License-Identifier: GPL-2.0-only */
/* For cfi_rows.c: the instructions of call frame information that compilers seldom write, and bad ones. */

	.text
code:	.skip 0x40000

#define FDE(start, size) .long 2f - 1f; 1: .long 0; .quad code + start, size
#define END .balign 8, 0; 2:
#define ADVANCE 0x41

	.section .debug_frame
	.long 2f - 1f
1:	.long 0xffffffff
	.byte 1, 0, 2, 0x78, 16		/* steps of 2 bytes, slots of -8, and the return column */
	.byte 0x0c, 7, 8, 0x90, 1	/* def_cfa, offset */
	END

	FDE(0, 0x30000)
	.byte 0x12, 6, 0x7e, ADVANCE		/* def_cfa_sf */
	.byte 0x13, 0x7c, 0x02, 200		/* def_cfa_offset_sf, advance_loc1 */
	.byte 0x05, 3, 0x81, 1, 0x03, 0, 1	/* offset_extended, advance_loc2 */
	.byte 0x11, 6, 0x7f, 0x04, 0, 0, 1, 0	/* offset_extended_sf, advance_loc4 */
	.byte 0x2f, 12, 2, 0x40, ADVANCE	/* GNU_negative_offset_extended, an advance of 0 */
	.byte 0x2e, 0x80, 1, 0x07, 16, ADVANCE	/* GNU_args_size, undefined */
	.byte 0x06, 16, 0x08, 6, ADVANCE	/* restore_extended, same_value */
	.byte 0x09, 3, 1, 0x14, 6, 1, 0x15, 12, 0xff, 0x7e, ADVANCE /* register, val_offset, its _sf */
	.byte 0x10, 3, 3, 0x92, 6, 0x70, ADVANCE /* expression: bregx */
	.byte 0x10, 6, 2, 0x23, 8, ADVANCE	/* expression: plus_uconst */
	.byte 0x16, 6, 2, 0x76, 0, ADVANCE	/* val_expression */
	.byte 0xa8, 1, 0x05, 0x80, 1, 1, ADVANCE /* registers that no rule needs */
	.byte 0x01				/* set_loc */
	.quad code + 0x28000
	.byte 0x0a, 0x0e, 64, 0x0a, 0xc3, ADVANCE /* two rows are remembered */
	.byte 0x0b, ADVANCE, 0x0b, ADVANCE
	.byte 0x0f, 3, 0x77, 8, 0x06, ADVANCE	/* def_cfa_expression */
	.byte 0x0d, 7, ADVANCE			/* an expression has no register to change */
	.byte 0x0c, 7, 8
	END

	FDE(0x30000, 16)
	.byte 0x0e, 16, ADVANCE, 0x0b		/* nothing was remembered */
	END

	FDE(0x30010, 16)
	.byte ADVANCE, 0x17, 0, 0		/* there is no such instruction */
	END

	FDE(0x30020, 16)
	.byte ADVANCE, 0x0f, 100		/* an expression that is longer than its FDE */
	END

	FDE(0x30030, 16)
	.byte 0x0e, 16, 0x7f, 0x0e, 32		/* an advance past the end of the code */
	END

	.section .note.GNU-stack, "", @progbits
