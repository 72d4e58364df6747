// SPDX-License-Identifier: GPL-2.0-only
/* A JVM reserves its areas as it starts, so after an attach no stack says what they are. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "binary/hotspot.h"
#include "capture/runtimes.h"

static const char *const area_categories[NR_JVM_AREA_KINDS] = {
	[JVM_HEAP] = CATEGORY_JAVA_HEAP,	  [JVM_CODE] = CATEGORY_JAVA_CODE,
	[JVM_ARCHIVE] = CATEGORY_JAVA_ARCHIVE,	  [JVM_CARDS] = CATEGORY_JAVA_GC,
	[JVM_METADATA] = CATEGORY_JAVA_METASPACE,
};

/* The JVM's code, if that was there before the attach. */
static const struct region *find_old_jvm(const struct profile *p)
{
	for (const struct region *r = p->regions; r < p->regions + p->nr_regions; r++)
		if (r->prot & REGION_EXEC && r->before_attach && r->path &&
		    !strncmp(basename(r->path), "libjvm.so", strlen("libjvm.so")))
			return r;
	return NULL;
}

/* The kernel merges neighbours that look alike, so a region goes to the area that has most of it. */
static void name_bounded_area(struct profile *p, const struct jvm_area *area)
{
	for (struct region *r = p->regions; r < p->regions + p->nr_regions; r++) {
		const uint64_t start = MAX(r->start, area->start), end = MIN(r->end, area->end);

		if (start < end && end - start > region_size(r) / 2)
			r->area = area_categories[area->kind];
	}
}

static bool may_be_metaspace(const struct region *r)
{
	return r->backing == BACKING_ANON && !r->area && !(r->prot & REGION_EXEC);
}

/* Metaspace is committed from the start of each reservation, whose rest follows without access. */
static void name_metadata(struct profile *p, const struct jvm_area *area)
{
	const struct region *found = profile_find_region(p, area->start);
	struct region *r = found ? &p->regions[found - p->regions] : NULL;

	if (!r || !may_be_metaspace(r))
		return;
	r->area = area_categories[area->kind];
	for (r++; r < p->regions + p->nr_regions && r->start == r[-1].end && may_be_metaspace(r) &&
		  r->before_attach && (!r->prot || r->reservation == r[-1].reservation);
	     r++)
		r->area = r[-1].area;
}

void add_jvm_areas(struct capture *capture, struct profile *p)
{
	const struct region *code = p->process.state == STATE_LIVE ? find_old_jvm(p) : NULL;
	struct nmt_object_info info = {
		.size = sizeof(info),
		.find = NMT_OBJECT_MAPPED,
		.process_id = p->process.id,
		.address = code ? code->start : 0,
	};
	struct tracked_binary *tracked;
	struct jvm *jvm;

	if (!code || p->process.pid == UNKNOWN || nmt_get_object(capture->nmt, &info) ||
	    info.runtime_kind != NMT_RUNTIME_HOTSPOT)
		return;
	tracked = binaries_get(&capture->binaries, capture->nmt, info.object);
	if (!tracked)
		return;
	jvm = jvm_read(&tracked->binary, (pid_t)p->process.pid, info.address, true);
	for (size_t i = 0; i < jvm->nr_areas; i++) {
		if (jvm->areas[i].kind == JVM_METADATA)
			name_metadata(p, &jvm->areas[i]);
		else
			name_bounded_area(p, &jvm->areas[i]);
	}
	free(jvm);
}
