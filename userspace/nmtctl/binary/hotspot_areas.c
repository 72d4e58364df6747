// SPDX-License-Identifier: GPL-2.0-only
/* Where a JVM has its areas. The JVM runs on meanwhile, so any list may change under the reader. */
#include "binary/hotspot.h"

#define HEAP_WORD 8
#define MAX_LOADERS 512
#define CLASSES_PER_LOADER 512
#define MAX_CLASSES 4096
/* Metaspace is committed in steps of this size, so one address in each is enough. */
#define METADATA_GRANULE (64 << 10)

static void add_area(struct jvm *jvm, enum jvm_area_kind kind, uint64_t start, uint64_t size)
{
	if (start && start + size > start && jvm->nr_areas < MAX_JVM_AREAS)
		jvm->areas[jvm->nr_areas++] = (struct jvm_area){ start, start + size, kind };
}

static uint64_t read_static(const struct vm_tables *tables, const char *names)
{
	return vm_read(tables, 0, names, sizeof(uint64_t));
}

static void add_bounds(struct jvm *jvm, const struct vm_tables *tables, enum jvm_area_kind kind,
		       const char *low, const char *high)
{
	const uint64_t start = read_static(tables, low);

	add_area(jvm, kind, start, read_static(tables, high) - start);
}

/* The address of a member that is a struct, or 0. */
static uint64_t member_of(const struct vm_tables *tables, uint64_t object, const char *name)
{
	const uint64_t offset = vm_value(tables, name);

	return object && offset != VM_ABSENT ? object + offset : 0;
}

static void add_heap(struct jvm *jvm, const struct vm_tables *tables)
{
	const uint64_t heap = member_of(tables, read_static(tables, "Universe::_collectedHeap"),
					"CollectedHeap::_reserved");
	const uint64_t start = vm_follow(tables, heap, "MemRegion::_start");
	const uint64_t cards = vm_follow(tables, read_static(tables, "BarrierSet::_barrier_set"),
					 "CardTableBarrierSet::_card_table");
	const uint64_t covered = member_of(tables, cards, "CardTable::_whole_heap");

	add_area(jvm, JVM_HEAP, start,
		 HEAP_WORD * vm_follow(tables, heap, "MemRegion::_word_size"));
	/* Some collectors have no card table, and something else in its place. */
	if (start && vm_follow(tables, covered, "MemRegion::_start") == start)
		add_area(jvm, JVM_CARDS, vm_follow(tables, cards, "CardTable::_byte_map"),
			 vm_follow(tables, cards, "CardTable::_byte_map_size"));
}

static void add_metadata(struct jvm *jvm, uint64_t address)
{
	for (size_t i = jvm->nr_areas; i--;) {
		const struct jvm_area *area = &jvm->areas[i];

		if ((address >= area->start && address < area->end) ||
		    address / METADATA_GRANULE == area->start / METADATA_GRANULE)
			return;
	}
	add_area(jvm, JVM_METADATA, address, 1);
}

/* Classes lie in one part of Metaspace, and their constant pools in the other. */
static void add_metaspace(struct jvm *jvm, const struct vm_tables *tables)
{
	uint64_t loader = read_static(tables, "ClassLoaderDataGraph::_head");
	size_t left = MAX_CLASSES;

	for (size_t i = 0; loader && left && i < MAX_LOADERS; i++) {
		uint64_t class = vm_follow(tables, loader, "ClassLoaderData::_klasses");

		for (size_t j = 0; class && left && j < CLASSES_PER_LOADER; j++, left--) {
			add_metadata(jvm, class);
			/* The class of an array has a negative one, and no pool. */
			if ((int32_t)vm_read(tables, class, "Klass::_layout_helper",
					     sizeof(int32_t)) > 0)
				add_metadata(jvm,
					     vm_follow(tables, class, "InstanceKlass::_constants"));
			class = vm_follow(tables, class, "Klass::_next_link");
		}
		loader = vm_follow(tables, loader, "ClassLoaderData::_next");
	}
}

void jvm_find_areas(struct jvm *jvm, const struct vm_tables *tables)
{
	if (jvm->state == JVM_UNREADABLE)
		return;
	add_heap(jvm, tables);
	add_bounds(jvm, tables, JVM_CODE, "CodeCache::_low_bound", "CodeCache::_high_bound");
	add_bounds(jvm, tables, JVM_ARCHIVE, "MetaspaceObj::_shared_metaspace_base",
		   "MetaspaceObj::_shared_metaspace_top");
	add_metaspace(jvm, tables);
}
