// SPDX-License-Identifier: GPL-2.0-only
/* Known kinds of trouble, said in words. Each finding stays silent unless its figures stand out. */
#include <string.h>
#include <sys/param.h>

#include "format/text.h"

#define MiB (1ULL << 20)
#define GLIBC_STACK_CACHE (40 * MiB)
#define NOTABLE_HEAP (16 * MiB)
#define NOTABLE_UNTOUCHED (1024 * MiB)
#define BLOCK_OVERHEAD 32
#define OVERCOMMIT_NEVER 2

#define FINDING "* "
#define FOLLOW_UP "  "

static bool is_near(uint64_t used, uint64_t limit)
{
	return used != UNKNOWN && limit != UNKNOWN && limit && used >= limit - limit / 5;
}

static uint64_t excess(uint64_t amount, uint64_t allowance)
{
	return amount == UNKNOWN || amount < allowance ? 0 : amount - allowance;
}

typedef uint64_t weigh_fn(const struct site *site);

static const struct site *heaviest_site(const struct profile *p, weigh_fn *weigh)
{
	const struct site *best = NULL;

	for (size_t i = 0; i < p->nr_sites; i++)
		if (weigh(&p->sites[i]) > (best ? weigh(best) : 0))
			best = &p->sites[i];
	return best;
}

static uint64_t ended_stacks_of(const struct site *site)
{
	return known_or_zero(site->ended_stacks);
}

static uint64_t regions_of(const struct site *site)
{
	return known_or_zero(site->usage.count);
}

static uint64_t untouched_of(const struct site *site)
{
	return excess(site->usage.committed, known_or_zero(site->usage.resident));
}

static void blame(const struct term *t, const struct site *site, struct short_text amount,
		  const char *verb)
{
	text_stack(t, site, fprintf(t->out, FOLLOW_UP "%s %s ", amount.s, verb));
}

static void find_ended_stacks(const struct term *t, const struct profile *p)
{
	const struct site *site = heaviest_site(p, ended_stacks_of);
	uint64_t count = known_or_zero(p->extras.ended_stacks);

	if (!count)
		return;
	fputc('\n', t->out);
	term_paragraph(t, FINDING, "%s stack%s of ended threads still hold%s %s. %s",
		       count_text(count).s, plural(count), count == 1 ? "s" : "",
		       bytes_text(t, p->extras.ended_stack_bytes).s,
		       p->extras.ended_stack_bytes > GLIBC_STACK_CACHE + MiB ?
			       "A thread keeps its stack until it is joined or detached." :
			       "glibc keeps up to 40M for reuse.");
	if (site && p->extras.ended_stack_bytes > GLIBC_STACK_CACHE + MiB)
		blame(t, site, count_text(site->ended_stacks), "created by");
}

static void find_many_mappings(const struct term *t, const struct profile *p)
{
	const struct site *site = heaviest_site(p, regions_of);

	if (!is_near(p->extras.mappings, p->limits.max_map_count))
		return;
	fputc('\n', t->out);
	term_paragraph(
		t, FINDING,
		"%s mappings, and vm.max_map_count allows %s. At that limit mmap and mprotect fail with ENOMEM, however much memory is free.",
		count_text(p->extras.mappings).s, count_text(p->limits.max_map_count).s);
	if (site)
		blame(t, site, count_text(site->usage.count), "made or split by");
}

static void find_near_limit(const struct term *t, uint64_t used, uint64_t limit, const char *what,
			    const char *consequence)
{
	if (!is_near(used, limit))
		return;
	fputc('\n', t->out);
	term_paragraph(t, FINDING, "%s is at %s of %s. At the limit %s.", what,
		       bytes_text(t, used).s, bytes_text(t, limit).s, consequence);
}

static void find_untouched(const struct term *t, const struct profile *p)
{
	const struct site *site = heaviest_site(p, untouched_of);
	const struct limits *l = &p->limits;
	uint64_t backed = p->total.resident + known_or_zero(p->total.swapped) +
			  known_or_zero(p->extras.hugetlb);
	uint64_t untouched =
		excess(p->total.committed, backed + known_or_zero(p->extras.ended_stack_bytes));

	if (p->total.resident == UNKNOWN || untouched / 4 < backed ||
	    untouched < MIN(NOTABLE_UNTOUCHED, l->commit_limit / 4))
		return;
	fputc('\n', t->out);
	term_paragraph(
		t, FINDING,
		"Committed is far above resident: %s against %s. Untouched private memory still counts towards the commit limit, and again in a fork.",
		bytes_text(t, p->total.committed).s, bytes_text(t, p->total.resident).s);
	if (l->committed_as != UNKNOWN && l->commit_limit != UNKNOWN)
		term_paragraph(t, FOLLOW_UP, "The machine has committed %s; its limit of %s is %s.",
			       bytes_text(t, l->committed_as).s, bytes_text(t, l->commit_limit).s,
			       l->overcommit_mode == OVERCOMMIT_NEVER ?
				       "enforced, so fork and mmap fail there" :
				       "enforced only if vm.overcommit_memory is 2");
	if (site && site->usage.resident != UNKNOWN)
		blame(t, site, bytes_text(t, untouched_of(site)), "left untouched by");
}

static uint64_t heap_resident(const struct profile *p)
{
	const struct category *heap = profile_find_category(p, CATEGORY_HEAP);

	return heap ? heap->usage.resident : UNKNOWN;
}

static bool lacks_older_blocks(const struct profile *p)
{
	return profile_is_degraded_by(p, DEGRADED_OLDER_BLOCKS);
}

static bool has_every_new_block(const struct profile *p)
{
	return p->health.nr_degraded == lacks_older_blocks(p) &&
	       !known_or_zero(p->health.lost_events);
}

/* A leak of tiny blocks is mostly headers and padding, and must not pass for free memory. */
static bool is_mostly_free(uint64_t resident, uint64_t live, uint64_t blocks)
{
	uint64_t used = live + known_or_zero(blocks) * BLOCK_OVERHEAD,
		 held = excess(resident, used);

	return held >= NOTABLE_HEAP && held / 2 > used;
}

static void say_not_a_leak(const struct term *t, const char *subject)
{
	term_paragraph(
		t, FOLLOW_UP,
		"%s is fragmentation, not a leak: the program freed that memory, and the allocator has not given it back.",
		subject);
}

static void find_heap_slack(const struct term *t, const struct profile *p)
{
	bool attached = p->process.malloc_source == SOURCE_ATTACH || lacks_older_blocks(p);
	uint64_t resident = heap_resident(p), live = p->total.malloc, held = excess(resident, live);
	const char *about = p->process.malloc_mode == MALLOC_SAMPLED ? "an estimated " : "";

	if (resident == UNKNOWN)
		return;
	fputc('\n', t->out);
	if (!held)
		term_paragraph(
			t, FINDING,
			"Heap has %s resident and %s%s in live blocks, which are not all resident.",
			bytes_text(t, resident).s, about, bytes_text(t, live).s);
	else
		term_paragraph(
			t, FINDING,
			"Heap has %s resident and %s%s in live blocks. The allocator holds the other %s%s.",
			bytes_text(t, resident).s, about, bytes_text(t, live).s,
			bytes_text(t, held).s,
			attached ? ", or blocks from before tracking began do" : "");
	if (!attached && has_every_new_block(p) &&
	    is_mostly_free(resident, live, p->total.malloc_blocks))
		say_not_a_leak(t, "This");
}

/* Growth needs no knowledge of older blocks, so this also works after an attach. */
static bool find_heap_growth(const struct term *t, const struct diff *d)
{
	int64_t grown = change_between(heap_resident(d->before), heap_resident(d->after));
	int64_t live = d->total.of[FIG_MALLOC];

	if (grown <= 0 || !d->same_space || d->before->process.malloc_mode == MALLOC_OFF ||
	    live == UNKNOWN_CHANGE || !has_every_new_block(d->after) ||
	    !is_mostly_free(grown, MAX(live, 0), MAX(d->total.of[FIG_MALLOC_BLOCKS], 0)))
		return false;
	fputc('\n', t->out);
	term_paragraph(
		t, FINDING,
		"Heap resident changed by %s and live blocks by %s%s. The allocator holds the difference.",
		change_text(grown, t->style->scale).s,
		d->after->process.malloc_mode == MALLOC_SAMPLED ? "an estimated " : "",
		change_text(live, t->style->scale).s);
	say_not_a_leak(t, "The growth");
	return true;
}

void text_suggest_malloc(const struct term *t, const struct profile *p, const struct diff *d)
{
	uint64_t heap = known_or_zero(heap_resident(p));

	if (d)
		heap = excess(heap, known_or_zero(heap_resident(d->before)));
	if (p->process.malloc_mode != MALLOC_OFF || heap < NOTABLE_HEAP ||
	    (!d && heap < p->total.resident / 2))
		return;
	fputc('\n', t->out);
	term_paragraph(
		t, FINDING,
		"Heap sites are the calls that made the allocator grow. To see who holds the blocks, and tell a leak from fragmentation, add --malloc to attach or run.");
}

void text_heap(const struct term *t, const struct profile *p, const struct diff *d)
{
	if (p->process.malloc_mode != MALLOC_OFF && p->total.malloc != UNKNOWN &&
	    (!d || !find_heap_growth(t, d)))
		find_heap_slack(t, p);
	if (p->process.malloc_mode == MALLOC_SAMPLED)
		term_paragraph(
			t, FOLLOW_UP,
			"Malloc figures are estimates from a sample; --malloc=exact counts every block.");
}

void text_findings(const struct term *t, const struct profile *p, const struct diff *d)
{
	if (!d || d->before->extras.ended_stacks != p->extras.ended_stacks)
		find_ended_stacks(t, p);
	find_many_mappings(t, p);
	if (!d || d->total.of[FIG_COMMITTED] / 4 > MAX(d->total.of[FIG_RESIDENT], (int64_t)MiB))
		find_untouched(t, p);
	find_near_limit(t, p->total.reserved, p->limits.address_space, "RLIMIT_AS", "mmap fails");
	if (p->process.state == STATE_LIVE)
		find_near_limit(t, p->limits.cgroup_current, p->limits.cgroup_max, "The cgroup",
				"the kernel reclaims its cache, and then kills");
}
