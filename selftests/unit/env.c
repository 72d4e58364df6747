// SPDX-License-Identifier: GPL-2.0-only
/* What the rest of the module is to ledger/ and unwind/, in a form that tests can starve and inspect. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/work.h"
#include "params.h"
#include "unwind/binary.h"

struct env env;
struct nmt_params nmt_params;

static struct nmt_binary binaries[ENV_BINARIES];
static u64 random_state;

void env_reset(u64 seed)
{
	env = (struct env){};
	memset(&nmt_params, 0xff, offsetof(struct nmt_params, helper));
	for (u32 i = 0; i < ENV_BINARIES; i++) {
		binaries[i] = (struct nmt_binary){ .id = i };
		nmt_binary_slots[i] = &binaries[i];
	}
	random_state = seed;
}

u64 env_random(u64 limit)
{
	random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (random_state >> 32 | random_state << 32) % limit;
}

bool env_clean(void)
{
	for (int i = 0; i < ENV_BINARIES; i++)
		if (binaries[i].refs.counter)
			return false;
	return !env.allocations;
}

void *nmt_alloc(struct nmt_account *account, size_t size, unsigned int how)
{
	if (env.no_memory || !nmt_account_has_room(account, how & NMT_PURPOSE_MASK) ||
	    (env.fail_in > 0 && !--env.fail_in))
		return NULL;
	assert(size <= ENV_PAGE);
	account->bytes += size;
	env.allocations++;
	return memset(malloc(size), 0xa5, size);
}

void nmt_free(struct nmt_account *account, void *memory, size_t size)
{
	account->bytes -= size;
	assert(account->bytes >= 0);
	env.allocations--;
	free(memory);
}

void nmt_account_move(struct nmt_account *from, struct nmt_account *to, size_t size)
{
	from->bytes -= size;
	to->bytes += size;
}

bool nmt_account_has_room(const struct nmt_account *account, enum nmt_purpose purpose)
{
	return !(env.refused & BIT(purpose));
}

void *nmt_cache_alloc(struct nmt_cache *cache, struct nmt_account *account, unsigned int how)
{
	return nmt_alloc(account, cache->size, how);
}

void nmt_cache_free(struct nmt_cache *cache, struct nmt_account *account, void *object)
{
	nmt_free(account, object, cache->size);
}

void nmt_cache_fill(struct nmt_cache *cache, struct nmt_account *account, struct nmt_spares *spares,
		    unsigned int count, unsigned int how)
{
	void *object;

	while (count-- && (object = nmt_cache_alloc(cache, account, how)))
		nmt_spares_push(spares, object);
}

/* With one thread, a grace period is over at once. */
void nmt_retire(struct rcu_work *work, work_func_t release)
{
	release(&work->work);
}

/* It leaves the tests' own sequence of numbers alone. */
u64 nmt_random(void)
{
	static u64 counter;

	return ++counter * 0x9e3779b97f4a7c15ULL;
}

bool nmt_peek_bytes(void *to, u64 address, size_t size)
{
	u64 offset = address - ENV_MEMORY;

	if (offset > sizeof(env.memory) - size || env.absent[offset / ENV_PAGE] ||
	    env.absent[(offset + size - 1) / ENV_PAGE])
		return false;
	memcpy(to, env.memory + offset, size);
	return true;
}
