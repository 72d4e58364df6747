// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding a site again in another profile. Within one address space its id says so. Across runs
 * ids and addresses differ, but a frame's build id (or object) and offset do not. JIT frames have
 * neither and go by name, so several sites can look alike: those pair up in order of size.
 *
 * Inlined frames are left out. They depend on the debug information at hand, and version 1.0.0
 * saved none.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/diff.h"
#include "analysis/rank.h"
#include "profile/frame.h"
#include "util/alloc.h"

#define CHAIN_END SIZE_MAX

static char *site_key(const struct site *site)
{
	char *key = NULL;
	size_t size;
	FILE *out = must(open_memstream(&key, &size));

	fprintf(out, "%d %s", site->kind, site->tag ?: "");
	for (size_t i = 0; i < site->nr_frames; i++) {
		const struct frame *f = &site->frames[i];

		if (f->kind == FRAME_INLINED)
			continue;
		if (f->build_id || f->object)
			fprintf(out, "\n%s+%" PRIx64, f->build_id ?: f->object, f->offset);
		else if (frame_is_line(f))
			fprintf(out, "\n%s %s:%" PRIu64, f->function ?: "", f->file ?: "", f->line);
		else
			fprintf(out, "\n%s", f->function ?: "");
	}
	return must(fclose(out) ? NULL : key);
}

static size_t skip_inlined(const struct site *site, size_t at)
{
	while (at < site->nr_frames && site->frames[at].kind == FRAME_INLINED)
		at++;
	return at;
}

static bool same_place(const struct frame *a, const struct frame *b)
{
	return a->offset == b->offset &&
	       (!frame_is_line(a) || (a->line == b->line && same_name(a->function, b->function)));
}

static bool same_frames(const struct site *a, const struct site *b)
{
	size_t i = skip_inlined(a, 0), j = skip_inlined(b, 0);

	while (i < a->nr_frames && j < b->nr_frames && same_place(&a->frames[i], &b->frames[j])) {
		i = skip_inlined(a, i + 1);
		j = skip_inlined(b, j + 1);
	}
	return a->kind == b->kind && i == a->nr_frames && j == b->nr_frames;
}

/* Chain the free sites that share a key, the largest first; @heads holds each chain's start. */
static size_t *chain_sites(const struct profile *p, const bool *taken, struct strmap *heads)
{
	const struct site **ranked = rank_sites(p, FIG_COMMITTED, SORT_SIZE);
	size_t *next = new_array(p->nr_sites, sizeof(*next));

	for (size_t i = p->nr_sites; i--;) {
		size_t index = ranked[i] - p->sites, keys = heads->count;
		struct strmap_entry *head;
		char *key;

		if (taken[index])
			continue;
		key = site_key(ranked[i]);
		head = strmap_get(heads, key);
		next[index] = heads->count > keys ? CHAIN_END : head->value;
		head->value = index;
		free(key);
	}
	free(ranked);
	return next;
}

static void match_by_frames(const struct profile *before, const struct profile *after,
			    const bool *taken, const struct site **matches)
{
	const struct site **ranked = rank_sites(after, FIG_COMMITTED, SORT_SIZE);
	struct strmap heads = {};
	size_t *next = chain_sites(before, taken, &heads);

	for (size_t i = 0; i < after->nr_sites && heads.count; i++) {
		const struct site **match = &matches[ranked[i] - after->sites];
		struct strmap_entry *head;
		char *key;

		if (*match)
			continue;
		key = site_key(ranked[i]);
		head = strmap_find(&heads, key);
		if (head && head->value != CHAIN_END) {
			*match = &before->sites[head->value];
			head->value = next[head->value];
		}
		free(key);
	}
	strmap_clear(&heads);
	free(next);
	free(ranked);
}

const struct site **match_sites(const struct profile *before, const struct profile *after,
				bool same_space)
{
	const struct site **matches = new_array(after->nr_sites, sizeof(const struct site *));
	bool *taken = new_array(before->nr_sites, sizeof(*taken));

	for (size_t i = 0; same_space && i < after->nr_sites; i++) {
		const struct site *old = profile_find_site(before, after->sites[i].id);

		if (old && same_frames(old, &after->sites[i])) {
			matches[i] = old;
			taken[old - before->sites] = true;
		}
	}
	match_by_frames(before, after, taken, matches);
	free(taken);
	return matches;
}
