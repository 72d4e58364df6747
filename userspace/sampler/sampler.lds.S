/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The module maps the file as it is, so each address is its own offset and nothing is relocated. */
#include <linux/nmt_sampler.h>

PHDRS {
	code PT_LOAD FILEHDR PHDRS FLAGS(5);
	data PT_LOAD FLAGS(6);
	notes PT_NOTE;
	frames PT_GNU_EH_FRAME;
}

SECTIONS {
	. = SIZEOF_HEADERS;
	.note.gnu.build-id : { *(.note.gnu.build-id) } :code :notes
	. = NMT_SAMPLER_DOOR;
	.text : { KEEP(*(.fixed)) *(.text .text.*) } :code
	.rodata : { *(.rodata .rodata.*) }
	.eh_frame_hdr : { *(.eh_frame_hdr) } :code :frames
	.eh_frame : { KEEP(*(.eh_frame)) } :code
	.dynamic : { *(.dynamic) }
	.dynsym : { *(.dynsym) }
	.dynstr : { *(.dynstr) }
	.gnu.hash : { *(.gnu.hash) }
	.hash : { *(.hash) }
	.rela.dyn : { *(.rela.*) }
	.data : { *(.data .data.*) *(.got .got.*) }
	. = NMT_SAMPLER_DATA;
	.bss : { *(.bss .bss.*) } :data
	/DISCARD/ : { *(.comment .note.* .interp) }
}

ASSERT(SIZEOF(.rela.dyn) == 0, "the sampler must not hold an address in a variable or a constant")
ASSERT(data == NMT_SAMPLER_DATA && SIZEOF(.bss) <= NMT_SAMPLER_SIZE - NMT_SAMPLER_DATA,
       "the sampler's variables must all be in struct data")
ASSERT(sampler_door == NMT_SAMPLER_DOOR, "the door is out of place")
