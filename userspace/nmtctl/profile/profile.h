/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile: everything known about one address space at one sequence number, as plain data.
 *
 * A reservation is what one call mapped. It is cut into regions wherever protection, site or tag
 * changes, so regions are finer than the kernel's mappings. A site is a call stack. Categories,
 * threads and sites each split the total.
 *
 * capture/ and the loader fill in what was recorded, and analysis/ then adds the members that are
 * marked as derived. Every record starts out unknown: UNKNOWN for a uint64_t, NO_ID for an id, and
 * NULL for a string. Strings are raw bytes, which are static or belong to the profile
 * (profile_intern); the formats make them safe. Running out of memory ends the program.
 */
#ifndef NMTCTL_PROFILE_H
#define NMTCTL_PROFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "profile/charges.h"
#include "profile/figure.h"
#include "profile/reasons.h"
#include "util/strmap.h"

#define NO_ID UINT32_MAX
#define MAX_DESCENDANTS 1024

/* The built-in categories. Any other name is a tag. */
#define CATEGORY_IMAGE "Image"
#define CATEGORY_FILE "Mapped File"
#define CATEGORY_SHARED "Shared Memory"
#define CATEGORY_HEAP "Heap"
#define CATEGORY_STACK "Thread Stack"
#define CATEGORY_JIT "JIT Code"
#define CATEGORY_HUGE "Huge Pages"
#define CATEGORY_DEVICE "Device"
#define CATEGORY_KERNEL "Kernel"
#define CATEGORY_TRACKER "Tracker"
#define CATEGORY_ANON "Anonymous"
#define CATEGORY_JAVA_HEAP "Java Heap"
#define CATEGORY_JAVA_METASPACE "Java Metaspace"
#define CATEGORY_JAVA_CODE "Java Code Cache"
#define CATEGORY_JAVA_ARCHIVE "Java Class Archive"
#define CATEGORY_JAVA_GC "Java GC"

enum process_state {
	STATE_LIVE,
	STATE_EXITED,
	STATE_OOM_KILLED
};
enum track_level {
	LEVEL_DETAIL,
	LEVEL_SUMMARY
};
enum malloc_mode {
	MALLOC_OFF,
	MALLOC_SAMPLED,
	MALLOC_EXACT
};
enum malloc_source {
	SOURCE_NONE,
	SOURCE_PRELOAD,
	SOURCE_ATTACH
};
enum malloc_via {
	VIA_NONE,
	VIA_REDIRECT,
	VIA_PROBES
};

struct process {
	uint64_t id, pid, parent_id;
	const char *comm, *exe, *cgroup, *boot_id;
	const char *title; /* its command line; only in a cgroup's profile */
	uint64_t exec_count;
	enum process_state state;
	uint64_t exit_code, exit_signal; /* the one that does not apply stays UNKNOWN */
	enum track_level level;
	bool follow; /* its children are tracked too; not saved */
	uint64_t started_at; /* when tracking began; times are seconds since the epoch */
	uint64_t taken_at, ended_at;
	uint64_t started_uptime_ms; /* started_at by the monotonic clock, which nobody can set */
	uint64_t sequence;
	enum malloc_mode malloc_mode;
	enum malloc_source malloc_source;
	enum malloc_via malloc_via;
	uint64_t sample_interval; /* mean bytes between samples */
	uint64_t touch_interval; /* the bytes that a sampled page stands for, if touches are known */
	uint64_t count_age_ms; /* how long before its end the pages of a last state were counted */
	bool at_peak_is_older; /* derived: the count at the peak of resident is over a tenth short */
	const char *huge_setting; /* "FILE=VALUE", of what gave it unused huge pages */
};

/* Figures that exist for the whole process only. JSON has them in "total". */
struct extras {
	uint64_t hugetlb, transparent_huge, lazily_freed, page_tables;
	uint64_t pss;
	uint64_t huge_unused; /* derived: the part of touched that only came with huge pages */
	uint64_t mappings; /* as the kernel counts them against vm.max_map_count */
	uint64_t ended_stacks, ended_stack_bytes; /* derived: stacks whose thread has ended */
};

/* When the process's figures peaked. */
struct peak_times {
	uint64_t committed, resident, malloc;
};

/* What makes mmap fail. A limit that is not set is UNKNOWN. */
struct limits {
	uint64_t max_map_count;
	uint64_t address_space; /* RLIMIT_AS */
	uint64_t committed_as, commit_limit, overcommit_mode; /* of the machine; sizes in bytes */
	uint64_t cgroup_current, cgroup_max;
};

/* One reason why detail is missing. */
struct degraded {
	enum degraded_code code;
	const char *text;
};

struct health {
	uint64_t lost_events, repaired_bytes, tracker_bytes, backlog;
	struct degraded *degraded;
	size_t nr_degraded;
};

struct category {
	const char *name;
	struct usage usage;
};

/*
 * A thread is charged for its own stack, and for the other regions that it was the last to reserve,
 * commit or uncommit. tid is NO_ID for the memory of no known thread.
 */
struct thread {
	uint32_t tid;
	bool alive;
	const char *name;
	struct usage usage;
};

/* Where a thread's stack pointer was when the module first saw the thread. Not saved. */
struct stack_sighting {
	uint32_t tid;
	bool ended;
	const char *name;
	uint64_t address; /* just above a byte of the stack */
	uint64_t sequence; /* a mapping that was made after this event is not that stack */
};

/* What the kernel keeps behind a region. */
enum backing {
	BACKING_ANON,
	BACKING_BRK,
	BACKING_STACK, /* it grows down, as the first thread's stack does */
	BACKING_FILE,
	BACKING_SHMEM,
	BACKING_HUGETLB,
	BACKING_DEVICE,
	BACKING_KERNEL,
};

/* The same bits as PROT_READ, PROT_WRITE and PROT_EXEC. */
enum {
	REGION_READ = 1,
	REGION_WRITE = 2,
	REGION_EXEC = 4
};

struct region {
	uint64_t start, end;
	uint64_t reservation_start, reservation_end; /* left UNKNOWN: the region itself */
	uint64_t reservation; /* the sequence of the call, unless before_attach; not saved */
	uint64_t file_offset;
	uint64_t resident, swapped, private_bytes;
	uint64_t sequence; /* of the event that last changed it */
	uint64_t age_ms; /* from that event until the snapshot */
	const char *category; /* left NULL: the tag, or else Anonymous */
	const char *area; /* the category that the process's runtime gives it; not saved */
	const char *path, *tag;
	const char *thread_name; /* of tid */
	const char *stack_name; /* of stack_tid */
	uint32_t tid; /* the thread that last reserved, committed or uncommitted it */
	uint32_t stack_tid; /* the thread whose stack this is, guard pages included */
	uint32_t reserve_site, commit_site; /* site ids; commit_site is NO_ID unless committed */
	uint32_t uncommit_site; /* the site that took its access away, if that is known */
	uint64_t count; /* how many regions it stands for, which is 1 unless it is folded */
	enum backing backing; /* not saved */
	uint8_t prot; /* committed means not 0 */
	bool shared;
	bool stack_ended; /* stack_tid has ended */
	bool has_many_stacks; /* so that it has no stack_tid; not saved */
	bool before_attach;
};

/* The pages of one region that one site first wrote to. Its sizes are estimates. */
struct touch {
	uint64_t address; /* of one of them */
	uint64_t bytes;
	uint64_t unused; /* those that came with huge pages, and hold only zeros */
	uint32_t site;
};

enum frame_kind {
	FRAME_NATIVE,
	FRAME_INLINED,
	FRAME_GO,
	FRAME_PYTHON,
	FRAME_JAVA,
	FRAME_JIT, /* generated code of no known runtime */
};

/* Whose code a frame is in. */
enum frame_origin {
	ORIGIN_LIBRARY, /* the system's, a runtime's, or a mere cover for malloc */
	ORIGIN_BUNDLED, /* a library from outside the system's directories, such as a plugin */
	ORIGIN_PROGRAM,
};

/*
 * One call in a stack. A call that the compiler inlined is a frame of its own. It comes before the
 * frame that holds its code, and has that frame's object, build id and offset. A Python or Java
 * frame has none of those three.
 */
struct frame {
	enum frame_kind kind;
	bool telling; /* derived: it belongs in a short stack */
	bool shows_line; /* derived: a short stack gives its file and line too */
	enum frame_origin origin; /* derived, for telling frames */
	const char *function, *object, *build_id, *file;
	uint64_t offset; /* within the object; the address itself where there is no object */
	uint64_t line;
};

enum site_kind {
	SITE_STACK,
	SITE_BEFORE_ATTACH,
	SITE_NO_STACK, /* the summary level, or a limit was reached */
	SITE_EXEC, /* mapped by the kernel while it loaded the program */
	SITE_TRACKER, /* nmt's own pages in the process */
	SITE_KHUGEPAGED, /* the kernel filled the gaps between small pages to make huge ones */
};

/* Memory that is mapped in bulk and handed out in pieces, so that who maps it is not who holds it. */
enum heap {
	HEAP_NONE,
	HEAP_MALLOC,
	HEAP_PYTHON,
	HEAP_GO,
	HEAP_GO_RECORDS, /* what the runtime keeps about that heap */
	HEAP_JAVA,
	HEAP_JAVA_CLASSES,
	HEAP_JAVASCRIPT,
	NR_HEAPS
};

/* Whose malloc a process has loaded. */
enum loaded_malloc {
	LOADED_GLIBC, /* or one that is linked in */
	LOADED_MUSL,
	LOADED_SIZE_CLASSES, /* jemalloc and its like, which keep each size apart */
};

struct site {
	uint32_t id;
	enum site_kind kind;
	bool complete; /* the walk reached the thread's first frame */
	bool frame_pointer; /* part of the walk relied on frame pointers */
	enum cut_code cut_code; /* why it is not complete */
	const char *cut; /* the same for people */
	const char *tag; /* the category of its blocks; NULL means Heap */
	struct usage usage;
	struct frame *frames; /* innermost first */
	size_t nr_frames;
	enum backing last_backing; /* of the last range that it reserved; not saved */

	/* Derived. */
	size_t first_telling; /* the innermost frame outside the allocator and the C library */
	enum heap extends; /* the heap that its mappings are part of */
	enum heap fills; /* the heap that it touches most, if touches mislead there */
	bool maps_blocks; /* each of its mappings is one large block of malloc */
	const char *category; /* where over half of its bytes lie, if anywhere */
	const char *path; /* the file behind over half of its bytes, if any */
	uint64_t path_count; /* its regions that map that file */
	uint64_t address; /* of its lowest region */
	uint64_t ended_stacks; /* stacks that it reserved for threads that have ended */
};

/* A descendant of the command that `run` started. Only the peaks of its usage are shown. */
struct child {
	uint64_t id, pid;
	const char *comm;
	enum process_state state;
	struct usage usage;
};

/* A live process below this one, whether or not it is tracked. */
struct descendant {
	uint64_t pid;
	const char *comm;
	uint64_t anonymous; /* resident and swapped bytes of private anonymous memory */
	bool shares_program; /* it has not called exec, and so began with a copy of its parent's pages */
};

struct profile {
	struct process process;
	struct usage total;
	struct extras extras;
	struct peak_times peak_at;
	struct limits limits;
	struct health health;
	/* Of the cgroup that @limits speaks of: at a kill, or when a baseline or a diff was taken. */
	const char *charged_cgroup;
	struct charges charged;
	enum loaded_malloc loaded_malloc; /* derived */

	struct category *categories; /* derived; the largest committed first */
	struct thread *threads; /* derived, besides names and liveness; in the same order */
	struct child *children;
	struct descendant *descendants;
	struct stack_sighting *sightings;
	size_t nr_categories, nr_threads, nr_children, nr_descendants, nr_sightings;
	bool has_descendants; /* they were looked for */

	/* False only for a file that was saved without --detail. A diff's then has some sites. */
	bool has_detail;
	struct region *regions; /* sorted and disjoint */
	struct site *sites; /* sorted by id */
	/*
	 * What is left of the smaller regions of a last state that was too large to keep. Each entry
	 * sums up many, and has a size but no address: it starts at 0.
	 */
	struct region *folded;
	struct touch *touches;
	size_t nr_regions, nr_sites, nr_folded, nr_touches;
	uint64_t omitted_sites; /* 0 but for a file that was saved with --top */

	struct strmap strings;
};

struct profile *profile_new(void);
void profile_free(struct profile *p);

/* A copy of @s that lives as long as @p; equal strings share one. NULL stays NULL. */
const char *profile_intern(struct profile *p, const char *s);

/* Each appends an unknown record. The pointer lasts until the next one of its kind is added. */
struct region *profile_add_region(struct profile *p);
struct region *profile_add_folded(struct profile *p);
struct site *profile_add_site(struct profile *p, uint32_t id);
struct frame *site_add_frame(struct site *site);
struct touch *profile_add_touch(struct profile *p);
struct child *profile_add_child(struct profile *p);
struct category *profile_add_category(struct profile *p, const char *name);
/* A thread that is not added takes its name from its regions, and counts as ended. */
struct thread *profile_add_thread(struct profile *p, uint32_t tid, const char *name, bool alive);
/* A NULL @text stands for the code's usual sentence. */
void profile_add_degraded(struct profile *p, enum degraded_code code, const char *text);
bool profile_is_degraded_by(const struct profile *p, enum degraded_code code);
/* Whether something went wrong. Every attach lacks the older malloc blocks, so that does not count. */
bool profile_is_degraded(const struct profile *p);

/* Sorts the regions and sites, and gives regions their default category and reservation. */
void profile_sort(struct profile *p);
void profile_sort_sites(struct profile *p);

/* These need sorted regions and sites, and return NULL where there is none. */
struct site *profile_find_site(const struct profile *p, uint32_t id);
const struct region *profile_find_region(const struct profile *p, uint64_t address);
const struct category *profile_find_category(const struct profile *p, const char *name);

/* The touched bytes of each region, in their order; or NULL if they are not known. Free it. */
uint64_t *profile_touched_by_region(const struct profile *p);

/* Images, stacks, and the kernel's and nmt's pages: the program cannot unmap them. */
bool region_is_immovable(const struct region *r);

/* The parts of a profile are its regions and then its folded ones. They add up to the total. */
static inline size_t profile_nr_parts(const struct profile *p)
{
	return p->nr_regions + p->nr_folded;
}

static inline struct region *profile_part(const struct profile *p, size_t index)
{
	return index < p->nr_regions ? &p->regions[index] : &p->folded[index - p->nr_regions];
}

/* Whether the sites have their resident bytes. */
static inline bool profile_knows_pages(const struct profile *p)
{
	return p->nr_sites && p->sites[0].usage.resident != UNKNOWN;
}

static inline uint64_t region_size(const struct region *r)
{
	return r->end - r->start;
}

/* This needs a sorted profile, in which every other region has its reservation. */
static inline bool region_is_folded(const struct region *r)
{
	return r->reservation_start == UNKNOWN;
}

/* The site that answers for the region's contents: its committer, or else its reserver. */
static inline uint32_t region_owner(const struct region *r)
{
	return r->prot && r->commit_site != NO_ID ? r->commit_site : r->reserve_site;
}

/* Whether @next carries on from @r, without a hole, in one reservation. */
static inline bool same_reservation(const struct region *r, const struct region *next)
{
	return r->end == next->start && r->reservation_start == next->reservation_start;
}

/* Equal strings, or both NULL. */
static inline bool same_name(const char *a, const char *b)
{
	return a == b || (a && b && !strcmp(a, b));
}

/* The names that JSON and the command line use, indexed by the enums above and ending in NULL. */
extern const char *const state_names[], *const level_names[];
extern const char *const malloc_mode_names[], *const malloc_source_names[];
extern const char *const malloc_via_names[];
extern const char *const site_kind_names[], *const frame_kind_names[];

#endif
