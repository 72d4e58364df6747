/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
#ifndef _UAPI_LINUX_NMT_SAMPLER_H
#define _UAPI_LINUX_NMT_SAMPLER_H

/**
 * DOC: The sampler's image
 *
 * The module maps the image privately: its bytes as code, and then zeros as data. These are offsets
 * from the start of that mapping.
 */

/* The *door*: a function that does nothing, and takes a struct nmt_sampler_call. It is probed. */
#define NMT_SAMPLER_DOOR 0x200
/* Where a process starts after exec, with the registers that the program would have got. */
#define NMT_SAMPLER_START 0x210
/* A function that plans the swaps of its own process, after NMT_IOC_SAMPLER_SELF. */
#define NMT_SAMPLER_BEGIN 0x220
/* The end of the code, and a struct nmt_sampler_page. */
#define NMT_SAMPLER_DATA 0x20000
/* The module clears this range whenever tracking begins again. */
#define NMT_SAMPLER_TALLY 0x28000
#define NMT_SAMPLER_TALLY_END 0x89000
#define NMT_SAMPLER_SIZE 0x510000

/* The name of the mapping in /proc/PID/maps, between "/" and " (deleted)". */
#define NMT_SAMPLER_NAME "nmt-sampler"

#ifndef __ASSEMBLER__

#include "nmt.h"

#define NMT_AUXILIARY_WORDS 64
#define NMT_MODE_EXACT 0xffffffffULL

/**
 * struct nmt_sampler_page - what the sampler and the module share
 * @log: the frees; the module pins the page at the first call of the door
 * @missed: set by the sampler once a call has passed unseen
 * @entry: after exec, where the process would have started
 * @auxiliary: for a sampler that plans its own swaps, the auxiliary vector of its process
 * @interval: the bytes that one sample stands for
 * @mode: 0 while the sampler is idle. Its upper half is random, and its lower half is 0 or
 *	NMT_MODE_EXACT. The module sets it last, and the sampler clears it if the door keeps not answering
 * @exact: for a sampler that plans its own swaps, 1 if it is going to record every block
 */
struct nmt_sampler_page {
	struct nmt_free_log log;
	__aligned_u64 missed;
	__aligned_u64 entry;
	__aligned_u64 auxiliary[NMT_AUXILIARY_WORDS];
	__aligned_u64 interval;
	__aligned_u64 mode;
	__aligned_u64 exact;
};

/* With NMT_BLOCK_ALLOC: if a block is recorded at that address, then its free has passed unseen. */
#define NMT_CALL_FRESH (1U << 0)
/* No record: its address and length are those of an array of struct nmt_swap, or 0 if there is none. */
#define NMT_CALL_BEGIN (1U << 1)

/**
 * struct nmt_sampler_call - what the sampler passes to its door
 * @flags: NMT_CALL_* flags
 * @answered: the module sets this to 1 if it still wants calls
 * @record: the step in a block's life
 */
struct nmt_sampler_call {
	__u32 flags;
	__u32 answered;
	struct nmt_block_record record;
};

#endif /* __ASSEMBLER__ */

#endif /* _UAPI_LINUX_NMT_SAMPLER_H */
