// SPDX-License-Identifier: GPL-2.0
/* Random numbers, as a keyed hash of a counter. */
#include <linux/random.h>
#include <linux/siphash.h>

#include "random.h"

static siphash_key_t key __read_mostly;
static atomic64_t counter;

u64 nmt_random(void)
{
	return siphash_1u64(atomic64_inc_return(&counter), &key);
}

void nmt_random_init(void)
{
	get_random_bytes(&key, sizeof(key));
}
