/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sampler travels inside libnmt, so that whatever attaches to a process can give it to the module. */
	.section .rodata
	.globl sampler_image, sampler_image_end
	.hidden sampler_image, sampler_image_end
sampler_image:
	.incbin SAMPLER_FILE
sampler_image_end:

	.section .note.GNU-stack, "", %progbits
