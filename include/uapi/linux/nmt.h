/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The whole contract between nmt.ko and user space.
 *
 * Every ioctl takes a struct that starts with its own size. Structs only grow, at the end: the
 * module treats what an older caller leaves out as zero, and accepts a longer struct if the part it
 * does not know is zero. A struct shorter than the first release's is EINVAL. Arrays carry a stride
 * for the same reason. Layouts are the same for 32-bit and 64-bit callers. Fields named "pad" must
 * be zero.
 *
 * Sizes are in bytes, and a range's end is exclusive. Times are CLOCK_MONOTONIC nanoseconds, as
 * fine as the timer tick. Pids and tids are in the caller's pid namespace, or 0 if it has none.
 *
 * An errno has one meaning:
 *  ENOTTY      unknown ioctl
 *  E2BIG       the struct has a non-zero field that this module does not know
 *  EOPNOTSUPP  a flag or kind that this module does not know, or a probe the kernel refuses
 *  EINVAL      a value is wrong
 *  EFAULT      a pointer is wrong
 *  EPERM       the caller lacks CAP_SYS_ADMIN in the initial user namespace
 *  ESRCH       no such process, or it is exiting
 *  ENXIO       the process is a kernel thread
 *  ENOENT      the process is not tracked, or there is no such object, block or snapshot
 *  ESTALE      the object's file is no longer mapped by a tracked process
 *  EEXIST      the object has a table, or the process has probes or a free log, already
 *  ENOSPC      one of the module's limits was reached
 *  ENOMEM      the machine is out of memory
 *  ETIMEDOUT   the process is stuck in exec
 *  EBUSY       the hooks could not be armed (kernel.ftrace_enabled is 0)
 *  EINTR       a signal arrived
 */
#ifndef _UAPI_LINUX_NMT_H
#define _UAPI_LINUX_NMT_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define NMT_DEVICE "/dev/nmt"
#define NMT_SELF_DEVICE "/dev/nmt-self"

/* Changes only if a released struct or ioctl changes its meaning. */
#define NMT_ABI_VERSION 1

#define NMT_IOC_TYPE 0xe9

#define NMT_MAX_FRAMES 128
#define NMT_MAX_ROWS (1U << 22)
#define NMT_MAX_PROBES 1024
#define NMT_NAME_SIZE 16
#define NMT_TAG_SIZE 64
#define NMT_BUILD_ID_SIZE 32

/* A figure that the module does not know. */
#define NMT_UNKNOWN (~(__u64)0)

/* The caller's array: @count elements, each @stride bytes long. */
struct nmt_array {
	__aligned_u64 address;
	__u32 count;
	__u32 stride;
};

/* NMT_IOC_STATS: the module's version and state. All but @size is output. */
struct nmt_stats {
	__u32 size;
	__u32 abi_version;
	char version[32];
	__u32 hooks_armed;
	__u32 live_processes;
	__u32 kept_processes;
	__u32 objects;
	__aligned_u64 tracker_bytes; /* without table_bytes */
	__aligned_u64 table_bytes;
	__aligned_u64 max_tracker_bytes;
	__aligned_u64 max_table_bytes;
	__aligned_u64 allocations; /* live; 0 once nothing is tracked, kept or cached */
	__aligned_u64 events; /* this and the next three: of live and kept processes */
	__aligned_u64 backlog;
	__aligned_u64 lost_events;
	__aligned_u64 repaired_bytes;
	__aligned_u64 missed_children; /* since the module was loaded */
	__aligned_u64 evicted_processes; /* likewise */
};

#define NMT_IOC_STATS _IO(NMT_IOC_TYPE, 0x00)

enum nmt_level {
	NMT_LEVEL_SUMMARY = 1,
	NMT_LEVEL_DETAIL = 2, /* with call stacks */
};

#define NMT_ATTACH_FOLLOW (1U << 0) /* track the children it forks from now on */

/*
 * NMT_IOC_ATTACH: track the process that has the thread @pid. For one that is tracked already, it
 * sets the level (0 keeps it; for a new one 0 is NMT_LEVEL_DETAIL) and adds the flags.
 */
struct nmt_attach {
	__u32 size;
	__u32 flags;
	__s32 pid;
	__u32 level;
	__aligned_u64 id; /* out */
	__u32 created; /* out: 0 if it was tracked already */
	__u32 pad;
};

#define NMT_IOC_ATTACH _IO(NMT_IOC_TYPE, 0x01)

/* NMT_IOC_DETACH: stop tracking a process and remove its probes, or drop its last state. */
struct nmt_detach {
	__u32 size;
	__u32 flags; /* none yet */
	__aligned_u64 id;
};

#define NMT_IOC_DETACH _IO(NMT_IOC_TYPE, 0x02)

enum nmt_state {
	NMT_STATE_LIVE = 1,
	NMT_STATE_EXITED = 2,
	NMT_STATE_OOM_KILLED = 3,
};

enum nmt_malloc_source {
	NMT_MALLOC_OFF = 0,
	NMT_MALLOC_CUSTOM = 1, /* only the program's own blocks and arenas */
	NMT_MALLOC_PRELOAD = 2,
	NMT_MALLOC_PROBES = 3,
};

/* Why detail is missing. */
#define NMT_DEGRADED_LOST_EVENTS (1U << 0) /* some ranges lost their attribution */
#define NMT_DEGRADED_REPAIRED (1U << 1) /* the check found drift */
#define NMT_DEGRADED_UNCHECKED (1U << 2) /* the mmap lock stayed busy: no check, no resident */
#define NMT_DEGRADED_MEMORY (1U << 3) /* a memory limit was reached, or memory ran out */
#define NMT_DEGRADED_SITES (1U << 4) /* some events got NMT_SITE_UNKNOWN */
#define NMT_DEGRADED_TABLES (1U << 5) /* an object or its table did not fit */
#define NMT_DEGRADED_THREADS (1U << 6) /* some threads are not listed */
#define NMT_DEGRADED_TAGS (1U << 7) /* a tag was refused */
#define NMT_DEGRADED_BLOCKS (1U << 8) /* some blocks were not recorded */
#define NMT_DEGRADED_MALLOC_PARTIAL (1U << 9) /* blocks from before the attach or fork */
#define NMT_DEGRADED_MALLOC_CLOSED (1U << 10) /* the interposer lost its descriptor */
#define NMT_DEGRADED_CHILDREN (1U << 11) /* a child could not be followed */
#define NMT_DEGRADED_UNREAD (1U << 12) /* exit or exec in mid-attach: regions are missing */

enum nmt_find {
	NMT_FIND_ID = 0,
	NMT_FIND_NEXT = 1, /* the lowest id above @id */
	NMT_FIND_PID =
		2, /* the tracked process with thread @pid; if no task has it, the last kept */
};

/* NMT_IOC_PROCESS: describe one live or kept process. Cheap: it takes no lock of the process. */
struct nmt_process {
	__u32 size;
	__u32 find; /* in */
	__aligned_u64 id; /* in and out; never reused while the module stays loaded */
	__s32 pid; /* in and out */
	__s32 inner_pid; /* what the process calls itself */
	__aligned_u64 parent_id; /* 0 unless it was followed */
	__aligned_u64 root_id; /* the attached process that it descends from, or its own id */
	char comm[NMT_NAME_SIZE];
	__u32 state;
	__u32 exit_status; /* as wait() gives it */
	__u32 level;
	__u32 flags; /* NMT_ATTACH_* */
	__u32 degraded;
	__u32 execs;
	__u32 malloc_source;
	__u32 uid;
	__aligned_u64 sample_interval; /* 0: every block */
	__aligned_u64 started_at; /* when tracking began */
	__aligned_u64 ended_at;
	__aligned_u64 sequence;
	__aligned_u64 reserved;
	__aligned_u64 committed; /* may be NMT_UNKNOWN while regions are missing or stale */
	__aligned_u64 resident; /* from the kernel's counters, at the end or now */
	__aligned_u64 malloc;
	__aligned_u64 peak_reserved; /* peaks are since the attach or the last exec */
	__aligned_u64 peak_committed;
	__aligned_u64 peak_resident; /* the kernel's, since the last exec */
	__aligned_u64 peak_malloc;
	__aligned_u64 lost_events;
	__aligned_u64 repaired_bytes;
	__aligned_u64 tracker_bytes;
	__aligned_u64 backlog;
};

#define NMT_IOC_PROCESS _IO(NMT_IOC_TYPE, 0x03)

enum nmt_section {
	NMT_SECTION_PROCESS, /* one struct nmt_process, at the snapshot's sequence number */
	NMT_SECTION_REGIONS, /* struct nmt_region_info: sorted, disjoint */
	NMT_SECTION_SITES, /* struct nmt_site_info */
	NMT_SECTION_FRAMES, /* struct nmt_frame */
	NMT_SECTION_THREADS, /* struct nmt_thread_info */
	NMT_SECTION_TAGS, /* struct nmt_tag_info: the index is the tag; 0 is "no tag" */
	NMT_SECTION_STRINGS, /* bytes; a string is an offset in here, and 0 is "none" */
	NMT_SECTION_MAX = 16,
};

#define NMT_SNAPSHOT_RESIDENT (1U << 0) /* out: the regions have their resident figures */

/*
 * NMT_IOC_SNAPSHOT: take a snapshot and keep it with this descriptor, in place of the last, for
 * NMT_IOC_READ. It first finishes the stacks that were waiting for a table. The objects that its
 * frames name stay valid while it is kept. All but @size and @id is output.
 *
 * The regions add up to the process's reserved and committed totals, with one exception: the last
 * state of a process that ended between a loss and its repair has true totals and stale regions.
 */
struct nmt_snapshot {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
	__aligned_u64 taken_at;
	__aligned_u64 swapped; /* this and the next four: from the kernel's counters */
	__aligned_u64 hugetlb;
	__aligned_u64 page_tables;
	__aligned_u64 mappings; /* what vm.max_map_count limits */
	__aligned_u64 rlimit_as; /* NMT_UNKNOWN if unlimited */
	__u32 exe; /* string */
	__u32 cgroup; /* string: the path in the unified hierarchy, from its true root */
	__u32 counts[NMT_SECTION_MAX];
};

#define NMT_IOC_SNAPSHOT _IO(NMT_IOC_TYPE, 0x04)

/* NMT_IOC_READ: copy elements of the kept snapshot. @array.count returns how many. */
struct nmt_read {
	__u32 size;
	__u32 section;
	__aligned_u64 first;
	struct nmt_array array;
};

#define NMT_IOC_READ _IO(NMT_IOC_TYPE, 0x05)

#define NMT_PROT_READ (1U << 0)
#define NMT_PROT_WRITE (1U << 1)
#define NMT_PROT_EXEC (1U << 2)
#define NMT_PROT_ACCESS (NMT_PROT_READ | NMT_PROT_WRITE | NMT_PROT_EXEC)
#define NMT_PROT_SHARED (1U << 3)

/* What backs a region. */
enum nmt_kind {
	NMT_KIND_ANON = 0,
	NMT_KIND_BRK = 1,
	NMT_KIND_STACK = 2, /* grows down */
	NMT_KIND_FILE = 3,
	NMT_KIND_SHMEM = 4, /* shared anonymous, System V, memfd, or a shared tmpfs mapping */
	NMT_KIND_HUGETLB = 5,
	NMT_KIND_DEVICE = 6,
	NMT_KIND_KERNEL = 7, /* [vdso], [vvar], [uprobes], aio and io_uring rings */
};

/* Set in the reservation of a range that was mapped before the attach. */
#define NMT_RESERVATION_IMPORTED (1ULL << 63)

/* A part of one reservation, with one protection, one committing site and one tag. */
struct nmt_region_info {
	__aligned_u64 start;
	__aligned_u64 end;
	__aligned_u64 offset; /* in the file */
	__aligned_u64 reservation; /* the reserving event's number, or an imported one's label */
	__aligned_u64 sequence; /* of the event that last reserved, committed or uncommitted it */
	__aligned_u64 time; /* likewise; for an imported range, the attach */
	__aligned_u64 resident; /* without hugetlb */
	__aligned_u64 swapped;
	__aligned_u64 huge; /* resident in transparent huge pages, or else in hugetlb pages */
	__aligned_u64 lazy_free;
	__s32 tid; /* likewise; 0 if unknown */
	__u32 reserve_site;
	__u32 commit_site; /* 0 if it is not accessible */
	__u32 path; /* string, as /proc/PID/maps spells it but unescaped; 0 for [heap], [stack] */
	__u8 prot;
	__u8 kind;
	__u16 tag;
	__u32 pad;
};

enum nmt_site_kind {
	NMT_SITE_STACK = 0,
	NMT_SITE_BEFORE_ATTACH = 1,
	NMT_SITE_EXEC = 2, /* mapped by the kernel's program loader */
	NMT_SITE_SUMMARY = 3, /* recorded at the summary level */
	NMT_SITE_UNKNOWN = 4, /* repaired, past a limit, or caused by another process */
};

/* How a walk ended. */
enum nmt_stack_end {
	NMT_END_COMPLETE = 0, /* at the thread's first frame */
	NMT_END_DEPTH = 1, /* at NMT_MAX_FRAMES */
	NMT_END_UNREADABLE = 2, /* at stack memory that was not resident, or not copied */
	NMT_END_NO_RULE = 3, /* at code with no usable rule and no frame pointer */
	NMT_END_NO_TABLE = 4, /* at an object whose table has not been supplied */
};

#define NMT_SITE_FRAME_POINTER (1U << 0) /* some frame was found by its frame pointer */

/*
 * A call stack, together with the tag that its thread had set. Sites that no longer hold anything
 * are listed too, for their peaks. Live reserved and committed bytes follow from the regions.
 */
struct nmt_site_info {
	__u32 id; /* from 1; stable until the next exec */
	__u8 kind;
	__u8 end;
	__u16 flags;
	__u32 first_frame;
	__u16 frames; /* innermost first */
	__u16 tag;
	__aligned_u64 malloc;
	__aligned_u64 blocks;
	__aligned_u64 peak_reserved;
	__aligned_u64 peak_committed;
	__aligned_u64 peak_malloc;
};

/* Otherwise it is a return address, and the call is at the byte before it. */
#define NMT_FRAME_EXACT (1U << 0)

struct nmt_frame {
	__aligned_u64 offset; /* in the object's file; the address itself if @object is 0 */
	__u32 object;
	__u32 flags;
};

#define NMT_THREAD_ENDED (1U << 0) /* before the process did */

/*
 * The region that holds the byte below @stack is the thread's stack, unless its reservation is a
 * sequence number above @sequence. A thread that has ended is listed while that region stands and
 * no later thread has taken it; possibly longer.
 */
struct nmt_thread_info {
	__s32 tid;
	__u32 flags;
	char name[NMT_NAME_SIZE];
	__aligned_u64 stack; /* 0 if unknown */
	__aligned_u64 sequence; /* the last one before it was created or first seen */
};

struct nmt_tag_info {
	char name[NMT_TAG_SIZE];
	__aligned_u64 peak_malloc;
	__aligned_u64 arena_bytes;
	__aligned_u64 arenas;
};

enum nmt_event_type {
	NMT_EVENT_RESERVE = 1,
	NMT_EVENT_COMMIT = 2,
	NMT_EVENT_UNCOMMIT = 3,
	NMT_EVENT_RELEASE = 4,
	NMT_EVENT_PROTECT = 5, /* from one accessible protection to another */
	NMT_EVENT_DISCARD = 6,
	NMT_EVENT_TAG = 7,
	NMT_EVENT_FORK = 8, /* of a followed child */
	NMT_EVENT_EXEC = 9,
};

/* One call can make several transitions, which then share its sequence number. */
struct nmt_event {
	__aligned_u64 sequence;
	__aligned_u64 time;
	__aligned_u64 start;
	__aligned_u64 end;
	__s32 tid;
	__u32 site; /* 0 if none */
	__u8 type;
	__u8 prot;
	__u8 kind;
	__u8 pad[5];
};

#define NMT_EVENTS_ENDED (1U << 0) /* out: the process ended or was detached, and this is all */

/*
 * NMT_IOC_EVENTS: wait up to @timeout_ms for transitions. The first call subscribes this descriptor
 * to process @id. A reader that falls behind misses the oldest; the process never waits for it.
 */
struct nmt_events {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
	struct nmt_array array; /* count: in and out */
	__aligned_u64 dropped; /* out: missed just before these */
	__u32 timeout_ms;
	__u32 pad;
};

#define NMT_IOC_EVENTS _IO(NMT_IOC_TYPE, 0x06)

enum nmt_object_find {
	NMT_OBJECT_ID = 0,
	/* The lowest id above @object that has no table yet. Waits up to @timeout_ms for one. */
	NMT_OBJECT_WANTED = 1,
	/* The file that the caller has mapped at @address, so that a table can precede its use. */
	NMT_OBJECT_ADDRESS = 2,
	/* The first code that process @process_id has from @address on; @address returns its end. */
	NMT_OBJECT_MAPPED = 3,
};

/*
 * In: from now until it is closed, this descriptor supplies tables promptly. The module then holds
 * on to newly mapped files for it, and lets an interposer's call wait for a table; both for 20 s.
 */
#define NMT_OBJECT_SERVE (1U << 0)
#define NMT_OBJECT_HAS_TABLE (1U << 1) /* out */

/* NMT_IOC_OBJECT: describe a regular file that a process tracked in detail has mapped as code. */
struct nmt_object_info {
	__u32 size;
	__u32 flags;
	__u32 find; /* in */
	__u32 object; /* in and out; not 0 */
	__aligned_u64 address; /* in */
	struct nmt_array path; /* bytes, with a NUL; count: in and out; may be empty */
	__aligned_u64 process_id; /* the first to map it; @path is as /proc/PID/maps gives it */
	__aligned_u64 file_size;
	__aligned_u64 inode;
	__aligned_u64 mtime_sec;
	__u32 mtime_nsec;
	__u32 timeout_ms; /* in */
	__u32 uid; /* of that process */
	__u32 build_id_size; /* as supplied with the table */
	__u8 build_id[NMT_BUILD_ID_SIZE];
};

#define NMT_IOC_OBJECT _IO(NMT_IOC_TYPE, 0x07)

/* NMT_IOC_OBJECT_READ: like pread(), from the very file that is mapped. */
struct nmt_object_read {
	__u32 size;
	__u32 object;
	__aligned_u64 offset;
	struct nmt_array array; /* bytes; count: in and out */
};

#define NMT_IOC_OBJECT_READ _IO(NMT_IOC_TYPE, 0x08)

/*
 * How to find the caller's stack pointer, the CFA. The return address is the word below it. "sp",
 * "bp" and "bx" are the 64-bit or the 32-bit registers, and a word is as wide as they are.
 */
enum nmt_cfa {
	NMT_CFA_NONE = 0, /* no information: try the frame pointer */
	NMT_CFA_SP = 1, /* sp + cfa_offset */
	NMT_CFA_BP = 2,
	NMT_CFA_BX = 3,
	NMT_CFA_SP_DEREF = 4, /* *(sp + cfa_offset) + cfa_add */
	NMT_CFA_BP_DEREF = 5,
	NMT_CFA_PLT = 6, /* sp + word, and a word more from byte 11 of each 16 */
	NMT_CFA_SIGNAL = 7, /* the return from a signal handler */
	NMT_CFA_END = 8, /* a thread's first frame */
	NMT_CFA_UNKNOWN = 9, /* a rule that rows cannot express: the stack is cut here */
};

/* bp_offset and bx_offset count from the frame's own bp, as realigned frames have it. */
#define NMT_RULE_FROM_BP (1U << 0)
#define NMT_RULE_BP_SAVED (1U << 1) /* otherwise the caller's bp is this frame's */
#define NMT_RULE_BX_SAVED (1U << 2)

struct nmt_rule {
	__s32 cfa_offset;
	__s16 bp_offset; /* where the caller's bp is saved, from the CFA */
	__s16 bx_offset;
	__s16 cfa_add;
	__u8 cfa;
	__u8 flags;
};

/* Holds from file offset @offset to the next row's. Offsets rise strictly. */
struct nmt_row {
	__u32 offset;
	struct nmt_rule rule;
};

/* The file could not be read. Its stacks go on without a table; a new mapping asks again. */
#define NMT_TABLE_UNREADABLE (1U << 0)

/*
 * NMT_IOC_TABLE: give an object its unwind table, which may be empty. @rows.stride must be
 * sizeof(struct nmt_row). After ENOSPC the object has an empty table.
 */
struct nmt_table_load {
	__u32 size;
	__u32 flags;
	__u32 object;
	__u32 build_id_size;
	__u8 build_id[NMT_BUILD_ID_SIZE];
	struct nmt_array rows;
};

#define NMT_IOC_TABLE _IO(NMT_IOC_TYPE, 0x09)

/* The signature of a probed function. All but NMT_PROBE_FREE get a return probe: none may throw. */
enum nmt_probe_kind {
	NMT_PROBE_MALLOC = 1, /* p = f(size): malloc, valloc, pvalloc, mallocx */
	NMT_PROBE_CALLOC = 2, /* p = f(n, size) */
	NMT_PROBE_REALLOC = 3, /* p = f(old, size) */
	NMT_PROBE_REALLOCARRAY = 4, /* p = f(old, n, size) */
	NMT_PROBE_MEMALIGN = 5, /* p = f(alignment, size): memalign, aligned_alloc */
	NMT_PROBE_POSIX_MEMALIGN = 6, /* error = f(&p, alignment, size) */
	NMT_PROBE_FREE = 7, /* f(p, ...): free, sdallocx, an allocator's operator delete */
};

struct nmt_probe {
	__aligned_u64 offset; /* of the function's first byte in the file; no two alike */
	__u32 object;
	__u32 kind;
};

/* The allocator has entry points that cannot be probed: report NMT_DEGRADED_BLOCKS. */
#define NMT_PROBES_INCOMPLETE (1U << 0)

/*
 * NMT_IOC_PROBES: record the malloc calls of processes that are tracked in detail, and of the
 * children that they are followed into, until they are detached.
 */
struct nmt_probes {
	__u32 size;
	__u32 flags;
	__aligned_u64 sample_interval; /* 0: every block */
	struct nmt_array ids; /* __u64; the stride must be its size */
	struct nmt_array probes; /* struct nmt_probe; likewise */
};

#define NMT_IOC_PROBES _IO(NMT_IOC_TYPE, 0x0a)

enum nmt_block_kind {
	NMT_BLOCK_MALLOC = 0,
	NMT_BLOCK_CUSTOM = 1, /* of the program's own allocator; counts as malloc */
	NMT_BLOCK_ARENA = 2, /* counts as an arena, not as malloc */
};

/* NMT_IOC_BLOCK: the innermost recorded block that holds @address. The rest is output. */
struct nmt_block_info {
	__u32 size;
	__u32 kind;
	__aligned_u64 id; /* in */
	__aligned_u64 address; /* in; out: the block's start */
	__aligned_u64 length;
	__aligned_u64 sequence;
	__aligned_u64 time;
	__s32 tid;
	__u32 site;
};

#define NMT_IOC_BLOCK _IO(NMT_IOC_TYPE, 0x0b)

/*
 * NMT_IOC_TAG: name the mapped pages that a range touches, until they are unmapped. An empty name
 * removes the tag. On /dev/nmt-self, @id must be 0.
 */
struct nmt_tag_range {
	__u32 size;
	__u32 flags; /* none yet */
	__aligned_u64 id;
	__aligned_u64 start;
	__aligned_u64 length;
	char name[NMT_TAG_SIZE]; /* ends with a NUL */
};

#define NMT_IOC_TAG _IO(NMT_IOC_TYPE, 0x0c)

/*
 * /dev/nmt-self takes NMT_IOC_TAG and the ioctls below. They act on the caller's address space,
 * whoever opened the descriptor. Opening and each ioctl fail with ENOENT if it is not tracked.
 *
 * Programs close and reuse descriptors that are not theirs. So that a library can tell without a
 * system call, the device maps (one page, read-only, MAP_SHARED, offset 0) a struct nmt_self_page.
 */
struct nmt_self_page {
	/* Rises when any descriptor of this open file is closed or replaced, in any process. */
	__u32 closes;
};

/* NMT_IOC_THREAD_TAG: tag what the calling thread maps and allocates from now on. Empty: stop. */
struct nmt_thread_tag {
	__u32 size;
	__u32 flags; /* none yet */
	char name[NMT_TAG_SIZE];
};

#define NMT_IOC_THREAD_TAG _IO(NMT_IOC_TYPE, 0x40)

#define NMT_MALLOC_MISSED (1U << 0) /* some calls went unreported: NMT_DEGRADED_BLOCKS */

/*
 * NMT_IOC_MALLOC: an interposer reports through this descriptor from now on; again after it has
 * had to open a new one. Forked children inherit it; exec ends it. EEXIST if there are probes.
 */
struct nmt_malloc_start {
	__u32 size;
	__u32 flags;
	__aligned_u64 sample_interval; /* 0: every block */
};

#define NMT_IOC_MALLOC _IO(NMT_IOC_TYPE, 0x41)

enum nmt_block_op {
	/* After allocating. Replaces a block of this kind at @address; ends a resize of @old. */
	NMT_BLOCK_ALLOC = 1,
	/* Before freeing. An unknown address is no error. */
	NMT_BLOCK_FREE = 2,
	/* Before realloc: from here on another thread may be given the address. */
	NMT_BLOCK_RESIZE = 3,
	/* After realloc failed: the block stays. */
	NMT_BLOCK_KEEP = 4,
	/* After realloc, when there is no new block to record: ends the resize of @address. */
	NMT_BLOCK_GONE = 5,
};

/*
 * NMT_IOC_RECORD: one step in a block's life. The module walks the caller's stack. A malloc block
 * that holds an arena or a custom block is left out of the figures while it does.
 */
struct nmt_block_record {
	__u32 size;
	__u16 op;
	__u16 kind;
	__aligned_u64 address;
	__aligned_u64 length; /* below 2^48 */
	__aligned_u64 weight; /* the bytes that a sample stands for, below 2^48; 0: @length */
	__aligned_u64 old;
};

#define NMT_IOC_RECORD _IO(NMT_IOC_TYPE, 0x42)

/*
 * NMT_BLOCK_FREE of a malloc block without a system call. Before freeing, a thread clears a bit of
 * @vacant, puts the address in that slot, and sets the same bit of @ready, each atomically. The
 * module applies the ready slots before any record and any snapshot, and makes them vacant.
 */
struct nmt_free_log {
	__aligned_u64 vacant;
	__aligned_u64 ready;
	__aligned_u64 blocks[64];
};

/*
 * NMT_IOC_FREE_LOG: the small, private, anonymous page at @address starts with a struct
 * nmt_free_log. It stays pinned until exec, exit or detach. EEXIST if the caller has one already.
 */
struct nmt_free_log_start {
	__u32 size;
	__u32 flags; /* none yet */
	__aligned_u64 address;
};

#define NMT_IOC_FREE_LOG _IO(NMT_IOC_TYPE, 0x43)

#endif /* _UAPI_LINUX_NMT_H */
