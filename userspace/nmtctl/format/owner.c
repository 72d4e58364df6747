// SPDX-License-Identifier: GPL-2.0-only
/* What `whois` says about an address. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "format/schema.h"
#include "format/text.h"
#include "profile/frame.h"
#include "util/alloc.h"
#include "util/name.h"

#define TOP_TOUCHERS 3

static int compare_touches(const void *a, const void *b)
{
	const struct touch *x = a, *y = b;

	return COMPARE(y->bytes, x->bytes) ?: COMPARE(x->site, y->site);
}

/* The touches of the address's region, the largest first. The caller frees them. */
static struct touch *list_touches(const struct address_owner *a, size_t *count)
{
	const struct profile *p = a->profile;
	struct touch *list = new_array(p->nr_touches, sizeof(*list));

	*count = 0;
	for (size_t i = 0; i < p->nr_touches; i++)
		if (p->touches[i].address - a->region->start < region_size(a->region))
			list[(*count)++] = p->touches[i];
	qsort(list, *count, sizeof(*list), compare_touches);
	return list;
}

static void emit_site_by_id(struct emitter *e, const char *key, const struct profile *p,
			    uint32_t id)
{
	const struct site *site = profile_find_site(p, id);

	if (!site) {
		emit_null(e, key);
		return;
	}
	emit_object(e, key);
	emit_site(e, site);
	emit_object_end(e);
}

static void emit_touchers(struct emitter *e, const struct address_owner *a)
{
	size_t count;
	struct touch *list = list_touches(a, &count);

	emit_array(e, "touched_by");
	for (size_t i = 0; i < count; i++) {
		emit_object(e, NULL);
		emit_number(e, "bytes", list[i].bytes);
		emit_site_by_id(e, "site", a->profile, list[i].site);
		emit_object_end(e);
	}
	emit_array_end(e);
	free(list);
}

static void json_owner(FILE *out, const struct address_owner *a)
{
	struct emitter e = { .out = out };

	emit_object(&e, NULL);
	emit_number(&e, "id", a->profile->process.id);
	emit_number(&e, "pid", a->profile->process.pid);
	emit_address(&e, "address", a->address);
	emit_object(&e, "region");
	emit_fields(&e, region_fields, a->region);
	emit_object_end(&e);
	emit_site_by_id(&e, "reserve_site", a->profile, a->region->reserve_site);
	emit_site_by_id(&e, "commit_site", a->profile, a->region->commit_site);
	emit_site_by_id(&e, "uncommit_site", a->profile, a->region->uncommit_site);
	emit_touchers(&e, a);
	if (a->block) {
		emit_object(&e, "block");
		emit_string(&e, "kind", a->block->kind);
		emit_address(&e, "start", a->block->start);
		emit_address(&e, "end", a->block->end);
		emit_number(&e, "size", a->block->end - a->block->start);
		emit_id(&e, "tid", a->block->tid);
		emit_number(&e, "sequence", a->block->sequence);
		emit_number(&e, "age_ms", a->block->age_ms);
		emit_site_by_id(&e, "site", a->profile, a->block->site);
		emit_object_end(&e);
	} else {
		emit_null(&e, "block");
	}
	emit_object_end(&e);
}

static void put_site(FILE *out, const struct profile *p, const char *verb, uint32_t id)
{
	const struct site *site = profile_find_site(p, id);

	if (!site)
		return;
	fprintf(out, "\n%s by site %u:\n", verb, id);
	text_whole_stack(out, site, 2);
}

static void put_touchers(FILE *out, const struct address_owner *a, uint64_t scale)
{
	size_t count;
	struct touch *list = list_touches(a, &count);

	for (size_t i = 0; i < MIN(count, TOP_TOUCHERS); i++) {
		char *verb =
			new_string("About %s of the region touched",
				   size_text(MIN(list[i].bytes, region_size(a->region)), scale).s);

		put_site(out, a->profile, verb, list[i].site);
		free(verb);
	}
	free(list);
}

static void put_origin(FILE *out, const struct profile *p, uint32_t tid, uint64_t age_ms)
{
	fprintf(out, "%s ago", duration_text(age_ms / 1000).s);
	if (tid && tid != NO_ID)
		fprintf(out, ", by thread %u", tid);
	for (size_t i = 0; i < p->nr_threads; i++)
		if (p->threads[i].tid == tid && p->threads[i].name)
			fprintf(out, " (%s)", SAFE(p->threads[i].name));
	fputc('\n', out);
}

static void put_block(FILE *out, const struct address_owner *a)
{
	const struct block *b = a->block;

	fprintf(out, "0x%" PRIx64 " is %s bytes into a block of %s bytes (%s) at 0x%" PRIx64 "\n",
		a->address, count_text(a->address - b->start).s, count_text(b->end - b->start).s,
		b->kind, b->start);
	fputs("  allocated    ", out);
	put_origin(out, a->profile, b->tid, b->age_ms);
	put_site(out, a->profile, "Allocated", b->site);
	fputc('\n', out);
}

static void put_region(FILE *out, const struct address_owner *a, uint64_t scale)
{
	const struct region *r = a->region;

	fprintf(out, "0x%" PRIx64 " is %s bytes into a region of %s\n", a->address,
		count_text(a->address - r->start).s, SAFE(r->category));
	fprintf(out, "  region       0x%" PRIx64 "-0x%" PRIx64 " %s%c, %s, %s resident\n", r->start,
		r->end, prot_names[r->prot], r->shared ? 's' : 'p',
		size_text(region_size(r), scale).s, size_text(r->resident, scale).s);
	if (r->private_bytes != UNKNOWN && r->private_bytes != r->resident)
		fprintf(out, "  private      %s\n", size_text(r->private_bytes, scale).s);
	if (r->reservation_end - r->reservation_start != region_size(r))
		fprintf(out, "  reservation  0x%" PRIx64 "-0x%" PRIx64 ", %s\n",
			r->reservation_start, r->reservation_end,
			size_text(r->reservation_end - r->reservation_start, scale).s);
	if (r->path && made_up_path_name(r->path))
		fprintf(out, "  holds        %s\n", made_up_path_name(r->path));
	else if (r->path)
		fprintf(out, "  path         %s\n", SAFE(r->path));
	if (r->file_offset != UNKNOWN)
		fprintf(out, "  file offset  0x%" PRIx64 "\n",
			r->file_offset + a->address - r->start);
	if (r->stack_tid != NO_ID)
		fprintf(out, "  stack of     thread %u (%s)%s\n", r->stack_tid, SAFE(r->stack_name),
			r->stack_ended ? ", which has ended" : "");
	fputs(r->sequence ? "  changed      " : "  first seen   ", out);
	put_origin(out, a->profile, r->tid, r->age_ms);
	if (r->commit_site == r->reserve_site) {
		put_site(out, a->profile, "Reserved and committed", r->reserve_site);
	} else {
		put_site(out, a->profile, "Reserved", r->reserve_site);
		put_site(out, a->profile, "Committed", r->commit_site);
	}
	put_site(out, a->profile, "Uncommitted", r->uncommit_site);
	put_touchers(out, a, scale);
}

void format_owner(FILE *out, const struct address_owner *owner, const struct style *style)
{
	if (style->format == FORMAT_JSON) {
		json_owner(out, owner);
		return;
	}
	if (owner->block)
		put_block(out, owner);
	put_region(out, owner, style->scale);
}
