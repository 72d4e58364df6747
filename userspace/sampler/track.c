// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Sampling cuts the bytes that pass a counter into windows of one interval, and picks one byte of
 * each at random. A block weighs one window for each picked byte in it. Every byte has the same
 * chance, so no size, rhythm or short-lived thread is favoured, and the variance is at most that of
 * Poisson sampling. Blocks of two windows or more are recorded as they are.
 */
#include "track.h"

/* The door cannot answer if a fork or reclaim has just taken the page that the call is in. */
#define ATTEMPTS 8

static inline void report(uint32_t flags, enum nmt_block_op op, uintptr_t block, size_t size,
			  size_t weight, uintptr_t old)
{
	__u64 mode = LOAD(data.page.mode);

	for (int attempt = 0; mode && attempt < ATTEMPTS; attempt++) {
		struct nmt_sampler_call call = {
			.flags = flags,
			.record = { .op = op,
				    .address = block,
				    .length = size,
				    .weight = weight,
				    .old = old },
		};

		sampler_door(&call);
		if (likely(call.answered))
			return;
	}
	/* If tracking has begun again meanwhile, the mode is another one, and stays. */
	if (mode && __atomic_compare_exchange_n(&data.page.mode, &mode, 0, false, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
		track_missed();
}

static void report_step(enum nmt_block_op op, uintptr_t block)
{
	report(0, op, block, 0, 0, 0);
}

/* The module applies the log before the next record, so a free needs no call while it has room. */
static void report_free(uintptr_t block)
{
	struct nmt_free_log *log = &data.page.log;
	__u64 vacant = LOAD(log->vacant);

	while (vacant) {
		if (__atomic_compare_exchange_n(&log->vacant, &vacant, vacant & (vacant - 1), false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
			log->blocks[__builtin_ctzll(vacant)] = block;
			__atomic_fetch_or(&log->ready, vacant & -vacant, __ATOMIC_SEQ_CST);
			return;
		}
	}
	report_step(NMT_BLOCK_FREE, block);
}

/* SplitMix64, seeded by the mode. */
static uint64_t next_random(uint64_t mode)
{
	uint64_t z = __atomic_add_fetch(&data.draws, 1, __ATOMIC_RELAXED);

	z = z * 0x9e3779b97f4a7c15ULL + mode;
	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return z ^ z >> 31;
}

/* The distance from the byte picked last to the one picked in the next window. */
static size_t next_gap(uint32_t counter, size_t interval, uint64_t mode)
{
	const size_t place = next_random(mode) % interval + 1;
	const size_t gap = LOAD(data.rests[counter]) + place;

	STORE(data.rests[counter], interval - place);
	return gap;
}

size_t track_weigh(uint32_t counter, size_t size)
{
	const uint64_t mode = __atomic_load_n(&data.page.mode, __ATOMIC_ACQUIRE);
	const size_t interval = LOAD(data.page.interval) ?: 1;
	size_t picked = LOAD(data.countdowns[counter]), weight = 0;

	if (!mode || mode & NMT_MODE_EXACT)
		return 0;
	/* No countdown reaches this, so such a block always comes here. */
	if (size >= 2 * interval)
		return size;
	if (!picked) {
		STORE(data.rests[counter], 0);
		picked = next_gap(counter, interval, mode);
	}
	for (; picked <= size; picked += next_gap(counter, interval, mode))
		weight += interval;
	STORE(data.countdowns[counter], picked - size);
	return weight;
}

static bool remember(uintptr_t block)
{
	if (samples_add(block))
		return true;
	track_missed();
	return false;
}

/* Returns whether to record a new block. */
static bool choose(uintptr_t block, size_t weight, bool fresh)
{
	if (track_is_exact()) {
		samples_suspect(block);
		return true;
	}
	/* Either an inner call has sampled it, or an earlier block there was freed unseen. */
	if (samples_remove(block) && LOAD(data.page.mode)) {
		report_free(block);
		if (fresh)
			track_missed();
	}
	return weight && remember(block);
}

void track_closely(uintptr_t block, size_t size, size_t weight, bool fresh)
{
	if (block && choose(block, weight, fresh))
		report(fresh ? NMT_CALL_FRESH : 0, NMT_BLOCK_ALLOC, block, size, weight, 0);
}

/* Returns whether the module may have a record of a block that is about to be given up. */
static bool forget(uintptr_t block)
{
	return block && (track_is_exact() || samples_remove(block));
}

void track_free(uintptr_t block)
{
	if (forget(block))
		report_free(block);
}

bool track_resize_begin(uintptr_t old)
{
	if (!forget(old))
		return false;
	report_step(NMT_BLOCK_RESIZE, old);
	return true;
}

void track_resized(uintptr_t old, uintptr_t block, size_t size, size_t weight)
{
	/* With a size of 0, a result of 0 means that the block was freed. */
	if (!block && size)
		report_step(track_is_exact() || remember(old) ? NMT_BLOCK_KEEP : NMT_BLOCK_GONE,
			    old);
	else if (block && choose(block, weight, false))
		report(0, NMT_BLOCK_ALLOC, block, size, weight, old);
	else
		report_step(NMT_BLOCK_GONE, old);
}
