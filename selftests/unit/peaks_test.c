// SPDX-License-Identifier: GPL-2.0-only
/* The sites' shares of the peaks against a copy taken at each peak, and touches against an array. */
#include "empty_ledger.h"

#define SITES 8
#define PAGES 200

struct holdings {
	u64 of[SITES + 1];
	u64 total;
};

static void charge_at_random(struct nmt_ledger *ledger, struct holdings *now, struct holdings *peak)
{
	const u64 number = 1 + env_random(SITES), bytes = env_random(1000);
	const s64 delta = env_random(2) ? (s64)bytes : -(s64)min(bytes, now->of[number]);

	nmt_ledger_charge(ledger, peek_site(ledger, number), NMT_COMMITTED, delta);
	now->of[number] += delta;
	now->total += delta;
	if (now->total > peak->total)
		*peak = *now;
}

static u64 share_of(struct nmt_ledger *ledger, const struct nmt_site *site)
{
	return nmt_site_peak_share(site, NMT_COMMITTED, ledger->figures[NMT_COMMITTED].peak);
}

TEST_F(ledger, shares_are_what_each_site_held_at_the_peak)
{
	struct holdings now = {}, peak = {}, seen = {};
	struct nmt_ledger *ledger = self->ledger;
	struct nmt_reader reader;

	for (int i = 0; i < 20000; i++) {
		if (i % 100 == 0) {
			nmt_reader_close(ledger);
			nmt_reader_open(ledger, &reader);
			seen = peak;
		}
		charge_at_random(ledger, &now, &peak);
		for (u64 number = 1; number <= SITES; number++) {
			const struct nmt_site *site = peek_site(ledger, number);

			ASSERT_EQ(share_of(ledger, site), peak.of[number]);
			ASSERT_EQ(nmt_site_share_for_reader(ledger, site, NMT_COMMITTED),
				  seen.of[number]);
		}
	}
	nmt_reader_close(ledger);
}

TEST_F(ledger, an_evicted_site_leaves_its_share_and_the_maker_of_a_peak_stays)
{
	struct nmt_ledger *ledger = self->ledger;
	const s64 sizes[] = { 1000, 1LL << 30 };

	nmt_params.max_sites = NMT_SITE_UNKNOWN + 10;
	for (int i = 0; i < 4; i++)
		nmt_ledger_charge(ledger, peek_site(ledger, 1 + i % 2), NMT_COMMITTED,
				  i < 2 ? sizes[i % 2] : -sizes[i % 2]);
	for (u64 number = 3; number < 100; number++)
		ASSERT_EQ(number_of(peek_site(ledger, number)), number);
	ASSERT_EQ(share_of(ledger, &ledger->sites.builtin[NMT_SITE_UNKNOWN - 1]), sizes[0]);
	ASSERT_EQ(share_of(ledger, peek_site(ledger, 2)), sizes[1]);
}

TEST_F(ledger, only_the_highest_finished_count_stands)
{
	struct nmt_ledger *ledger = self->ledger;
	struct holdings best = {};

	for (int i = 0; i < 2000; i++) {
		struct holdings count = {};

		nmt_peaks_begin_count(ledger);
		for (u64 number = 1 + env_random(SITES); number <= SITES; number += 2) {
			count.of[number] = env_random(i + 1);
			count.total += count.of[number];
			nmt_site_running_count(ledger, peek_site(ledger, number))->resident +=
				count.of[number];
		}
		if (env_random(4)) {
			nmt_peaks_end_count(ledger, count.total, i);
			best = count.total > best.total ? count : best;
		}
		for (u64 number = 1; number <= SITES; number++)
			ASSERT_EQ(nmt_site_best_count(ledger, peek_site(ledger, number)).resident,
				  best.of[number]);
	}
}

static void change_touches_at_random(struct nmt_ledger *ledger, u64 *owners)
{
	const u64 page = env_random(PAGES), to = env_random(PAGES), number = 1 + env_random(SITES);
	struct nmt_touch *touch = nmt_touches_find(ledger, page);

	if (!owners[page] || env_random(2)) {
		struct nmt_site *site = site_numbered(ledger, number);

		nmt_touch_add(ledger, page, site, true);
		nmt_site_put(ledger, site);
		owners[page] = number;
	} else if (to == page || env_random(2)) {
		nmt_touch_drop(ledger, touch);
		owners[page] = 0;
	} else {
		nmt_touch_move(ledger, touch, to);
		owners[to] = owners[page];
		owners[page] = 0;
	}
}

static u64 count_fresh(struct nmt_ledger *ledger)
{
	struct nmt_touch *touch;
	u64 count = 0;

	hlist_for_each_entry(touch, &ledger->touches.fresh, fresh)
		count += nmt_touches_find(ledger, touch->address) == touch;
	return count;
}

TEST_F(ledger, touches_follow_random_changes)
{
	struct nmt_ledger *ledger = self->ledger;
	u64 owners[PAGES] = {};

	for (int i = 0; i < 5000; i++) {
		u64 found[PAGES] = {}, counts[SITES + 1] = {};

		change_touches_at_random(ledger, owners);
		for (struct nmt_touch *t = nmt_touches_find(ledger, 0); t; t = nmt_touch_next(t)) {
			found[t->address] = number_of(t->site);
			counts[number_of(t->site)]++;
		}
		if (!env_random(4) && ledger->touches.fresh_count)
			nmt_touch_counted(ledger, nmt_touches_first_fresh(&ledger->touches));
		ASSERT_EQ(count_fresh(ledger), ledger->touches.fresh_count);
		ASSERT_EQ(memcmp(found, owners, sizeof(owners)), 0);
		for (u64 number = 1; number <= SITES; number++)
			ASSERT_EQ(peek_site(ledger, number)->touches, counts[number]);
	}
}

TEST_HARNESS_MAIN
