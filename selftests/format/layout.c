// SPDX-License-Identifier: GPL-2.0-only
/* `analyze` on this process's own scattered map, against a naive reading of /proc/self/maps. */
#include <inttypes.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "cases.h"

#define PAGE 4096UL
#define MAX_RANGES 4096
#define GRANULE (16 * PAGE)

struct range {
	uint64_t start, end;
	char prot[5];
	bool file;
};

FIXTURE(layout)
{
	struct range maps[MAX_RANGES], holes[MAX_RANGES];
	size_t nr_maps, nr_holes;
	struct json_object *result;
};

FIXTURE_VARIANT(layout)
{
	unsigned int seed;
};

FIXTURE_VARIANT_ADD(layout, seed1){ 1 };
FIXTURE_VARIANT_ADD(layout, seed2){ 2 };

static void scatter(unsigned int seed)
{
	size_t pages = 1UL << 22;
	char *base = mmap(NULL, pages * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	srandom(seed);
	for (int i = 0; i < 600; i++) {
		size_t size = (1 + random() % (1 << random() % 15)) * PAGE;
		char *at = base + random() % (pages - (1 << 15)) * PAGE;

		if (random() % 2)
			munmap(at, size);
		else
			mprotect(at, size, PROT_READ);
	}
}

static size_t read_maps(struct range *maps)
{
	FILE *in = fopen("/proc/self/maps", "r");
	char line[PATH_MAX + 100];
	struct range *r = maps;

	while (fgets(line, sizeof(line), in) && r < maps + MAX_RANGES) {
		r->file = strchr(line, '/');
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %3s", &r->start, &r->end, r->prot) == 3 &&
		    !strstr(line, "[vsyscall]"))
			r++;
	}
	fclose(in);
	return r - maps;
}

/* All ranges are put in one reservation, which no hole may bridge. */
static struct json_object *analysis_of(const struct range *maps, size_t count)
{
	char path[] = "/tmp/nmt-layout-XXXXXX", command[128];
	int fd = mkstemp(path);
	struct json_object *result;
	FILE *out;

	snprintf(command, sizeof(command), "nmtctl analyze - -f json --granularity %lu -o %s",
		 GRANULE, path);
	out = popen(command, "w");
	fputs("{\"schema\": 1, \"total\": {}, \"sites\": [], \"regions\": [", out);
	for (const struct range *r = maps; r < maps + count; r++)
		fprintf(out,
			"%s{\"start\": \"0x%lx\", \"end\": \"0x%lx\", \"prot\": \"%s\", \"category\": \"%s\", \"reservation_start\": \"0x0\", \"reservation_end\": \"0x%lx\"}",
			r == maps ? "" : ",", r->start, r->end, r->prot,
			r->file ? "Image" : "Anonymous", maps[count - 1].end);
	fputs("]}", out);
	result = pclose(out) ? NULL : json_object_from_file(path);
	unlink(path);
	close(fd);
	return result;
}

FIXTURE_SETUP(layout)
{
	scatter(variant->seed);
	self->nr_maps = read_maps(self->maps);
	for (size_t i = 1; i < self->nr_maps; i++)
		if (self->maps[i - 1].end != self->maps[i].start)
			self->holes[self->nr_holes++] =
				(struct range){ self->maps[i - 1].end, self->maps[i].start };
	ASSERT_GT(self->nr_holes, 100);
	self->result = analysis_of(self->maps, self->nr_maps);
	ASSERT_NE(NULL, self->result);
}

FIXTURE_TEARDOWN(layout)
{
	json_object_put(self->result);
}

static size_t length(struct json_object *object, const char *list)
{
	return json_object_array_length(json_object_object_get(object, list));
}

static struct json_object *item(struct json_object *object, const char *list, size_t index)
{
	return json_object_array_get_idx(json_object_object_get(object, list), index);
}

static const char *text(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static uint64_t number(struct json_object *object, const char *key)
{
	return strtoull(text(object, key), NULL, 0);
}

/* The place of ranges[index] by size, and then by address. */
static size_t rank(const struct range *ranges, size_t count, size_t index)
{
	uint64_t size = ranges[index].end - ranges[index].start;
	size_t place = 0;

	for (size_t i = 0; i < count; i++)
		place += ranges[i].end - ranges[i].start + (i < index) > size;
	return place;
}

#define ASSERT_RANGE(range, object)                                \
	do {                                                       \
		ASSERT_EQ((range).start, number(object, "start")); \
		ASSERT_EQ((range).end, number(object, "end"));     \
	} while (0)

static void check_histogram(struct __test_metadata *_metadata, struct json_object *result,
			    const char *list, const struct range *ranges, size_t nr_ranges)
{
	size_t buckets = 0;

	for (uint64_t from = 1; from < 1UL << 60; from *= 2) {
		uint64_t count = 0, bytes = 0;

		for (const struct range *r = ranges; r < ranges + nr_ranges; r++) {
			if (r->end - r->start >= from && r->end - r->start < 2 * from) {
				count++;
				bytes += r->end - r->start;
			}
		}
		if (!count)
			continue;
		ASSERT_EQ(from, number(item(result, list, buckets), "from"));
		ASSERT_EQ(count, number(item(result, list, buckets), "count"));
		ASSERT_EQ(bytes, number(item(result, list, buckets), "bytes"));
		buckets++;
	}
	ASSERT_EQ(buckets, length(result, list));
}

TEST_F(layout, largest)
{
	ASSERT_EQ(self->nr_maps, length(self->result, "largest"));
	for (size_t i = 0; i < self->nr_maps; i++)
		ASSERT_RANGE(self->maps[i],
			     item(self->result, "largest", rank(self->maps, self->nr_maps, i)));
	check_histogram(_metadata, self->result, "region_sizes", self->maps, self->nr_maps);
}

TEST_F(layout, holes)
{
	ASSERT_EQ(self->nr_holes, length(self->result, "holes"));
	for (size_t i = 0; i < self->nr_holes; i++)
		ASSERT_RANGE(self->holes[i], item(self->result, "holes", i));
	check_histogram(_metadata, self->result, "hole_sizes", self->holes, self->nr_holes);
}

TEST_F(layout, hole_triples)
{
	static struct range joined[MAX_RANGES];
	size_t count = self->nr_holes - 1;

	for (size_t i = 0; i < count; i++) {
		joined[i] = (struct range){ self->holes[i].start, self->holes[i + 1].end };
		for (const struct range *r = self->maps; r < self->maps + self->nr_maps; r++)
			joined[i].file |= r->file && r->start > joined[i].start &&
					  r->end < joined[i].end;
	}
	ASSERT_EQ(count, length(self->result, "hole_triples"));
	for (size_t i = 0; i < count; i++) {
		struct json_object *triple =
			item(self->result, "hole_triples", rank(joined, count, i));

		ASSERT_RANGE(joined[i], triple);
		ASSERT_STREQ(joined[i].file ? "true" : "false", text(triple, "immovable"));
	}
}

TEST_F(layout, gaps)
{
	static struct range gaps[MAX_RANGES], joined[MAX_RANGES];
	size_t nr_gaps = 0, nr_joined = 0;
	bool unbroken = false;

	for (const struct range *r = self->maps; r < self->maps + self->nr_maps; r++) {
		unbroken = unbroken && r[-1].end == r->start;
		if (strcmp(r->prot, "---") != 0)
			continue;
		if (unbroken && gaps[nr_gaps - 1].end == r->start) {
			gaps[nr_gaps - 1].end = r->end;
			continue;
		}
		if (unbroken)
			joined[nr_joined++] = (struct range){ gaps[nr_gaps - 1].start, r->end };
		gaps[nr_gaps++] = *r;
		unbroken = true;
	}
	check_histogram(_metadata, self->result, "gap_sizes", gaps, nr_gaps);
	ASSERT_GT(nr_joined, 10);
	ASSERT_EQ(nr_joined, length(self->result, "gap_triples"));
	for (size_t i = 0; i < nr_joined; i++)
		ASSERT_RANGE(joined[i],
			     item(self->result, "gap_triples", rank(joined, nr_joined, i)));
}

/* The rows must cover every mapped byte, and each cell must count the ranges in it. */
TEST_F(layout, count_map)
{
	struct json_object *map = item(self->result, "maps", 0);
	uint64_t uncovered = 0;

	for (const struct range *r = self->maps; r < self->maps + self->nr_maps; r++)
		uncovered += r->end - r->start;
	for (size_t i = 0; i < length(map, "rows"); i++) {
		struct json_object *row = item(map, "rows", i);
		const char *cells = text(row, "cells");
		uint64_t start = number(row, "start"), end = number(row, "end");

		for (uint64_t at = start, cell = 0; at < end; at += GRANULE, cell++) {
			int count = 0;

			for (const struct range *r = self->maps; r < self->maps + self->nr_maps;
			     r++) {
				if (r->start >= at + GRANULE || r->end <= at)
					continue;
				count++;
				uncovered -= MIN(r->end, at + GRANULE) - MAX(r->start, at);
			}
			ASSERT_EQ(" 0123444445"[MIN(count, 10)], cells[cell % strlen(cells)]);
		}
	}
	ASSERT_EQ(0, uncovered);
}

TEST_HARNESS_MAIN
