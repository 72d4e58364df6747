// SPDX-License-Identifier: GPL-2.0-only
/* Compares a snapshot with what /proc says. */
#include <stdlib.h>

#include "view.h"

static char *proc_read(pid_t pid, const char *name)
{
	char *content = file_read(text("/proc/%d/%s", pid, name));

	if (!content)
		give_up("/proc/%d/%s: %m", pid, name);
	return content;
}

static void parse_vma(struct kernel_vma *vma, char *line)
{
	vma->start = strtoull(line, &line, 16);
	vma->end = strtoull(line + 1, &line, 16);
	vma->prot = (line[1] == 'r' ? NMT_PROT_READ : 0) | (line[2] == 'w' ? NMT_PROT_WRITE : 0) |
		    (line[3] == 'x' ? NMT_PROT_EXEC : 0) | (line[4] == 's' ? NMT_PROT_SHARED : 0);
	vma->offset = strtoull(line + 5, &line, 16);
	vma->has_file = strncmp(line, " 00:00 ", 7);
	strtoull(strchr(line + 1, ' '), &line, 10);
	line += strspn(line, " ");
	vma->path = strcmp(line, "[heap]") && strcmp(line, "[stack]") ? line : "";
}

void kernel_map_read(struct kernel_map *map, pid_t pid)
{
	size_t lines = 1;
	char *rest;

	map->content = proc_read(pid, "maps");
	for (rest = map->content; (rest = strchr(rest, '\n')); rest++)
		lines++;
	map->vmas = calloc(lines, sizeof(*map->vmas));
	INSIST(map->vmas);
	map->count = 0;
	for (rest = map->content; *rest;) {
		parse_vma(&map->vmas[map->count], strsep(&rest, "\n"));
		/* It is listed, but belongs to no address space. */
		if (strcmp(map->vmas[map->count].path, "[vsyscall]"))
			map->count++;
	}
}

void kernel_map_free(struct kernel_map *map)
{
	free(map->content);
	free(map->vmas);
}

static const char *overlap_differs(const struct view *view, const struct nmt_region_info *region,
				   const struct kernel_vma *vma, __u64 at)
{
	const char *path = view_string(view, region->path);

	if (region->prot != vma->prot)
		return text("at %llx, prot is %#x, not %#x", at, region->prot, vma->prot);
	/* A name is detail: without memory it may be missing, but never wrong. */
	if (strcmp(path, vma->path) && (*path || !(view->process->degraded & NMT_DEGRADED_MEMORY)))
		return text("at %llx, the path is '%s', not '%s'", at, path, vma->path);
	if (vma->has_file && region->offset - region->start != vma->offset - vma->start)
		return text("at %llx, the offset in %s is %llx, not %llx", at, path,
			    region->offset + at - region->start, vma->offset + at - vma->start);
	return "";
}

/* Regions may be finer or coarser than VMAs, so walk both lists by address. */
const char *view_differs(const struct view *view, const struct kernel_map *map)
{
	const struct nmt_region_info *region = view->regions;
	const struct nmt_region_info *const regions_end = region + VIEW_COUNT(view, REGIONS);
	const struct kernel_vma *vma = map->vmas, *const vmas_end = vma + map->count;
	__u64 at = 0;

	while (region < regions_end || vma < vmas_end) {
		__u64 ours = region < regions_end ? region->start : ~0ULL;
		__u64 theirs = vma < vmas_end ? vma->start : ~0ULL;
		const char *fault;

		ours = ours > at ? ours : at;
		theirs = theirs > at ? theirs : at;
		if (ours < theirs)
			return text("%llx is in a region, but is not mapped", ours);
		if (theirs < ours)
			return text("%llx is mapped, but is in no region", theirs);
		fault = overlap_differs(view, region, vma, ours);
		if (*fault)
			return fault;
		at = region->end < vma->end ? region->end : vma->end;
		region += region->end == at;
		vma += vma->end == at;
	}
	return "";
}

enum figure {
	RESERVED,
	RESIDENT,
	SWAPPED,
	LAZY_FREE,
	HUGETLB,
	HUGETLB_TOTAL,
	TABLES,
	FIGURES
};

static const char *const figure_keys[FIGURES] = {
	"\nVmSize:",	   "\nRss:",	      "\nSwap:",  "\nLazyFree:",
	"\nHugetlbPages:", "\nHugetlbPages:", "\nVmPTE:",
};

static void kernel_figures(pid_t pid, __u64 *figures)
{
	char *status = proc_read(pid, "status"), *rollup = proc_read(pid, "smaps_rollup");

	for (int i = 0; i < FIGURES; i++)
		figures[i] = number_after(i >= RESIDENT && i <= LAZY_FREE ? rollup : status,
					  figure_keys[i]);
	free(status);
	free(rollup);
}

static const char *figures_differ(const struct view *view, const __u64 *kernel)
{
	__u64 ours[FIGURES] = {
		[RESERVED] = view->process->reserved,
		[HUGETLB_TOTAL] = view->head.hugetlb,
		[TABLES] = view->head.page_tables,
	};

	if (!(view->head.flags & NMT_SNAPSHOT_RESIDENT))
		return "the snapshot has no resident figures";
	for (__u32 i = 0; i < VIEW_COUNT(view, REGIONS); i++) {
		const struct nmt_region_info *region = &view->regions[i];

		ours[RESIDENT] += region->resident;
		ours[SWAPPED] += region->swapped;
		ours[LAZY_FREE] += region->lazy_free;
		ours[HUGETLB] += region->kind == NMT_KIND_HUGETLB ? region->huge : 0;
	}
	for (int i = 0; i < FIGURES; i++)
		if (ours[i] != kernel[i])
			return text("%s %llu, but nmt says %llu", figure_keys[i] + 1, kernel[i],
				    ours[i]);
	return "";
}

/*
 * The kernel moves pages even of a quiet process. A difference counts once the kernel's figures
 * were the same before and after the snapshot.
 */
static const char *take_until_steady(struct view *view, __u64 id, pid_t pid)
{
	__u64 before[FIGURES] = {}, after[FIGURES];
	const char *fault = "";

	for (int round = 0; round < 20; round++) {
		int error = view_take(view, id);

		while (!error && view->process->degraded & NMT_DEGRADED_UNCHECKED &&
		       timeout_is_excused("a snapshot's check"))
			error = view_take(view, id);
		if (error)
			return text("no snapshot: %s", strerror(-error));
		kernel_figures(pid, after);
		fault = figures_differ(view, after);
		if (!*fault || !memcmp(before, after, sizeof(after)))
			break;
		memcpy(before, after, sizeof(after));
	}
	return fault;
}

const char *view_take_and_compare(struct view *view, __u64 id, pid_t pid)
{
	const char *fault = take_until_steady(view, id, pid);
	struct kernel_map map;

	if (!*fault)
		fault = view_inconsistent(view);
	if (*fault)
		return fault;
	kernel_map_read(&map, pid);
	fault = view_differs(view, &map);
	if (!*fault && view->head.mappings != map.count)
		fault = text("%zu mappings, but nmt says %llu", map.count, view->head.mappings);
	kernel_map_free(&map);
	return fault;
}
