/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
#ifndef _UAPI_LINUX_NMT_H
#define _UAPI_LINUX_NMT_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * DOC: General rules
 *
 * This file and nmt_sampler.h are the whole contract between nmt.ko and user space.
 *
 * Every ioctl takes a struct that starts with its own size. Structs only grow, at the end: the
 * module treats what an older caller leaves out as zero, and accepts a longer struct if the part it
 * does not know is zero. A struct that is shorter than when it was first released gets EINVAL.
 * Arrays carry a stride for the same reason. Layouts are the same for 32-bit and 64-bit callers.
 * Fields named "pad" must be zero.
 *
 * On arm64 the address of a block or of a range to tag may have a tag in its top byte. The module
 * ignores that, and gives every address back without it.
 *
 * Sizes are in bytes, and a range's end is exclusive. Times are CLOCK_MONOTONIC nanoseconds, as
 * fine as the timer tick. Pids and tids are in the caller's pid namespace, or 0 if it has none.
 * An "object" is a binary: a file that is mapped as code. A "kept" process is one that has ended,
 * and whose last state the module still has.
 *
 * The errors are:
 *
 * - ENOTTY: the ioctl is unknown.
 * - E2BIG: the struct has a non-zero field that this module does not know.
 * - EOPNOTSUPP: a flag or kind is unknown, a table is for another machine, the kernel refuses a
 *   probe, or helpers are turned off.
 * - EINVAL: a value is wrong.
 * - EFAULT: a pointer is wrong.
 * - EPERM: the caller lacks CAP_SYS_ADMIN in the initial user namespace.
 * - ESRCH: there is no such process, or it is exiting.
 * - ENXIO: the process is a kernel thread.
 * - ENOENT: the process is not tracked, or there is no such object, block, snapshot or cgroup.
 * - ESTALE: no tracked process maps the object's file any more, or reading the file failed.
 * - EEXIST: the object has a table, the module has a sampler, or the process has a free log or its
 *   malloc tracked in another way.
 * - EAGAIN: the process has changed since the request was planned.
 * - ENOSPC: one of the module's limits was reached.
 * - ENOMEM: the machine is out of memory.
 * - ETIMEDOUT: the process stayed in exec, or kept its mmap lock, for three seconds.
 * - EBUSY: the hooks could not be armed, because kernel.ftrace_enabled is 0.
 * - ENOEXEC: the kernel could not run the helper, or the helper failed its check.
 * - EINTR: a signal arrived.
 */

#define NMT_DEVICE "/dev/nmt"
#define NMT_SELF_DEVICE "/dev/nmt-self"

/* Changes only if a released struct or ioctl changes its meaning. */
#define NMT_ABI_VERSION 1

#define NMT_IOC_TYPE 0xe9

#define NMT_MAX_FRAMES 128
#define NMT_MAX_MIXED_FRAMES 500 /* in place of NMT_MAX_FRAMES, in a process that has a runtime */
#define NMT_MAX_ROWS (1U << 22)
#define NMT_MAX_PROBES 1024
#define NMT_MAX_SWAPS 8192
#define NMT_NAME_SIZE 16
#define NMT_TAG_SIZE 64
#define NMT_BUILD_ID_SIZE 32
#define NMT_CGROUP_PATH_SIZE 384

/* A figure that the module does not know. */
#define NMT_UNKNOWN (~(__u64)0)

/**
 * struct nmt_array - an array in the caller's memory
 * @address: where it starts
 * @count: how many elements it has
 * @stride: the size of each element, as the caller knows it
 */
struct nmt_array {
	__aligned_u64 address;
	__u32 count;
	__u32 stride;
};

/* What a kernel may lack while the rest of nmt works. The module logs each reason as it loads. */
#define NMT_FEATURE_TOUCHES (1U << 0) /* without it, NMT_ATTACH_TOUCH is accepted and ignored */
#define NMT_FEATURE_PROBES (1U << 1) /* without it, NMT_IOC_PROBES fails with EOPNOTSUPP */
#define NMT_FEATURE_DISCARDS (1U << 2) /* without it, madvise() gives no NMT_EVENT_DISCARD */

/**
 * struct nmt_stats - ioctl(NMT_IOC_STATS): the module's version and state
 * @size: sizeof(struct nmt_stats); every other field is output
 * @abi_version: the module's NMT_ABI_VERSION
 * @version: the module's release, as text
 * @hooks_armed: 1 while the kernel calls the module's hooks
 * @live_processes: how many running processes are tracked
 * @kept_processes: how many last states the module has
 * @objects: how many objects the module knows
 * @tracker_bytes: the memory that tracking takes, without @table_bytes
 * @table_bytes: the memory that unwind tables take
 * @max_tracker_bytes: the limit on @tracker_bytes
 * @max_table_bytes: the limit on @table_bytes
 * @allocations: live allocations; 0 once nothing is tracked, kept or cached
 * @events: the sum of &nmt_process.sequence over live and kept processes
 * @backlog: the sum of their &nmt_process.backlog
 * @lost_events: the sum of their &nmt_process.lost_events
 * @repaired_bytes: the sum of their &nmt_process.repaired_bytes
 * @missed_children: children that could not be followed, since the module was loaded
 * @evicted_processes: last states that were dropped to make room, since the module was loaded
 * @missing_features: the NMT_FEATURE_* flags of what is turned off on this kernel
 */
struct nmt_stats {
	__u32 size;
	__u32 abi_version;
	char version[32];
	__u32 hooks_armed;
	__u32 live_processes;
	__u32 kept_processes;
	__u32 objects;
	__aligned_u64 tracker_bytes;
	__aligned_u64 table_bytes;
	__aligned_u64 max_tracker_bytes;
	__aligned_u64 max_table_bytes;
	__aligned_u64 allocations;
	__aligned_u64 events;
	__aligned_u64 backlog;
	__aligned_u64 lost_events;
	__aligned_u64 repaired_bytes;
	__aligned_u64 missed_children;
	__aligned_u64 evicted_processes;
	__aligned_u64 missing_features;
};

#define NMT_IOC_STATS _IO(NMT_IOC_TYPE, 0x00)

/**
 * enum nmt_level - how much is recorded of a process
 * @NMT_LEVEL_SUMMARY: ranges and totals
 * @NMT_LEVEL_DETAIL: call stacks as well
 */
enum nmt_level {
	NMT_LEVEL_SUMMARY = 1,
	NMT_LEVEL_DETAIL = 2,
};

#define NMT_ATTACH_FOLLOW (1U << 0) /* track the children that it forks from now on */
#define NMT_ATTACH_TOUCH (1U << 4) /* at the detail level, sample who first writes to each page */
#define NMT_ATTACH_NO_TOUCH (1U << 5) /* overrules NMT_ATTACH_TOUCH, and forgets the samples */

/**
 * struct nmt_attach - ioctl(NMT_IOC_ATTACH): track a process
 * @size: sizeof(struct nmt_attach)
 * @flags: NMT_ATTACH_* flags, which are added to those that the process has
 * @pid: any thread of the process
 * @level: an &enum nmt_level; 0 keeps the level of a tracked process, and is detail for a new one
 * @id: output: the process's id, which the other ioctls take
 * @created: output: 0 if the process was tracked already, and otherwise 1
 * @pad: must be 0
 */
struct nmt_attach {
	__u32 size;
	__u32 flags;
	__s32 pid;
	__u32 level;
	__aligned_u64 id;
	__u32 created;
	__u32 pad;
};

#define NMT_IOC_ATTACH _IO(NMT_IOC_TYPE, 0x01)

/**
 * struct nmt_detach - ioctl(NMT_IOC_DETACH): stop tracking a process, or drop its last state
 * @size: sizeof(struct nmt_detach)
 * @flags: must be 0
 * @id: the process
 *
 * If no other process uses its probes, the call waits up to three seconds for their removal.
 */
struct nmt_detach {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
};

#define NMT_IOC_DETACH _IO(NMT_IOC_TYPE, 0x02)

/**
 * enum nmt_state - whether a process still runs
 * @NMT_STATE_LIVE: it runs
 * @NMT_STATE_EXITED: it has ended, other than by the OOM killer
 * @NMT_STATE_OOM_KILLED: the kernel's OOM killer ended it
 */
enum nmt_state {
	NMT_STATE_LIVE = 1,
	NMT_STATE_EXITED = 2,
	NMT_STATE_OOM_KILLED = 3,
};

/**
 * enum nmt_malloc_source - where a process's blocks come from
 * @NMT_MALLOC_OFF: no block has been reported
 * @NMT_MALLOC_CUSTOM: the program reports only its own blocks and arenas
 * @NMT_MALLOC_PRELOAD: the sampler, or an interposer, has reported its calls since it began
 * @NMT_MALLOC_PROBES: uprobes on its allocator report its calls
 * @NMT_MALLOC_REDIRECT: its calls were redirected to the sampler while it ran
 */
enum nmt_malloc_source {
	NMT_MALLOC_OFF = 0,
	NMT_MALLOC_CUSTOM = 1,
	NMT_MALLOC_PRELOAD = 2,
	NMT_MALLOC_PROBES = 3,
	NMT_MALLOC_REDIRECT = 4,
};

/* Why detail is missing. */
#define NMT_DEGRADED_LOST_EVENTS (1U << 0) /* some ranges lost their attribution */
#define NMT_DEGRADED_REPAIRED (1U << 1) /* the check found drift */
#define NMT_DEGRADED_UNCHECKED (1U << 2) /* the mmap lock stayed busy: no check, no resident */
#define NMT_DEGRADED_MEMORY (1U << 3) /* something is missing now because memory ran short */
#define NMT_DEGRADED_SITES (1U << 4) /* some bytes have NMT_SITE_UNKNOWN for lack of room */
#define NMT_DEGRADED_TABLES (1U << 5) /* an object or its table did not fit */
#define NMT_DEGRADED_THREADS (1U << 6) /* some threads are not listed */
#define NMT_DEGRADED_TAGS (1U << 7) /* a tag was refused */
#define NMT_DEGRADED_BLOCKS (1U << 8) /* some blocks were not recorded */
#define NMT_DEGRADED_MALLOC_PARTIAL (1U << 9) /* blocks from before the attach or fork */
#define NMT_DEGRADED_MALLOC_CLOSED (1U << 10) /* the interposer lost its descriptor */
#define NMT_DEGRADED_CHILDREN (1U << 11) /* a child could not be followed */
#define NMT_DEGRADED_UNREAD (1U << 12) /* exit or exec in mid-attach: regions are missing */
#define NMT_DEGRADED_FOLDED (1U << 13) /* a last state was cut down: see NMT_FOLDED_START */
#define NMT_DEGRADED_TOUCHES (1U << 20) /* some touches were not recorded */

/**
 * enum nmt_find - how NMT_IOC_PROCESS chooses a process
 * @NMT_FIND_ID: the one with &nmt_process.id
 * @NMT_FIND_NEXT: the one with the lowest id above &nmt_process.id
 * @NMT_FIND_PID: the tracked one that has the thread &nmt_process.pid; if no task has that pid, the
 *	newest kept one that had it
 */
enum nmt_find {
	NMT_FIND_ID = 0,
	NMT_FIND_NEXT = 1,
	NMT_FIND_PID = 2,
};

/**
 * struct nmt_process - ioctl(NMT_IOC_PROCESS): describe one live or kept process
 * @size: sizeof(struct nmt_process)
 * @find: input: an &enum nmt_find
 * @id: input and output: its id, which is never reused while the module stays loaded
 * @pid: input and output: its pid
 * @inner_pid: its pid in its own namespace
 * @parent_id: the process that it was followed from, or 0 if it was attached
 * @root_id: the attached process that it descends from, or its own id
 * @comm: its name
 * @state: an &enum nmt_state
 * @exit_status: how it ended, as wait() gives it
 * @level: an &enum nmt_level
 * @flags: NMT_ATTACH_* flags
 * @degraded: NMT_DEGRADED_* flags
 * @execs: how often it has called exec while it was tracked
 * @malloc_source: an &enum nmt_malloc_source
 * @uid: the user whose files it can read
 * @sample_interval: the bytes that one malloc sample stands for, or 0 if every block is recorded
 * @started_at: when tracking began
 * @ended_at: when it ended, or 0
 * @sequence: the number of its last event
 * @reserved: the bytes that it has mapped
 * @committed: those of them that are accessible; may be NMT_UNKNOWN while regions are missing
 * @resident: from the kernel's counters, now or at its end
 * @malloc: the bytes in recorded blocks, or NMT_UNKNOWN if none are reported
 * @peak_reserved: the highest @reserved since the attach or the last exec
 * @peak_committed: the highest @committed since then
 * @peak_resident: the kernel's own peak, since the last exec
 * @peak_malloc: the highest @malloc since the attach or the last exec
 * @lost_events: events that could not be recorded
 * @repaired_bytes: bytes in which the regions differed from the kernel's map, and were corrected
 * @tracker_bytes: the memory that tracking it takes
 * @backlog: events that are staged and not yet promoted
 *
 * The call promotes the process's backlog first. It never waits for the process's mmap lock.
 */
struct nmt_process {
	__u32 size;
	__u32 find;
	__aligned_u64 id;
	__s32 pid;
	__s32 inner_pid;
	__aligned_u64 parent_id;
	__aligned_u64 root_id;
	char comm[NMT_NAME_SIZE];
	__u32 state;
	__u32 exit_status;
	__u32 level;
	__u32 flags;
	__u32 degraded;
	__u32 execs;
	__u32 malloc_source;
	__u32 uid;
	__aligned_u64 sample_interval;
	__aligned_u64 started_at;
	__aligned_u64 ended_at;
	__aligned_u64 sequence;
	__aligned_u64 reserved;
	__aligned_u64 committed;
	__aligned_u64 resident;
	__aligned_u64 malloc;
	__aligned_u64 peak_reserved;
	__aligned_u64 peak_committed;
	__aligned_u64 peak_resident;
	__aligned_u64 peak_malloc;
	__aligned_u64 lost_events;
	__aligned_u64 repaired_bytes;
	__aligned_u64 tracker_bytes;
	__aligned_u64 backlog;
};

#define NMT_IOC_PROCESS _IO(NMT_IOC_TYPE, 0x03)

/**
 * enum nmt_section - the arrays that a snapshot consists of
 * @NMT_SECTION_PROCESS: one &struct nmt_process, as of the snapshot's sequence number
 * @NMT_SECTION_REGIONS: &struct nmt_region_info, sorted and disjoint
 * @NMT_SECTION_SITES: &struct nmt_site_info
 * @NMT_SECTION_FRAMES: &struct nmt_frame
 * @NMT_SECTION_THREADS: &struct nmt_thread_info
 * @NMT_SECTION_TAGS: &struct nmt_tag_info; a tag is an index, and 0 is "no tag"
 * @NMT_SECTION_STRINGS: bytes; a string is an offset, and 0 is "none"
 * @NMT_SECTION_TOUCHES: &struct nmt_touch_info, sorted by address
 * @NMT_SECTION_MAX: the most sections that there will ever be
 */
enum nmt_section {
	NMT_SECTION_PROCESS,
	NMT_SECTION_REGIONS,
	NMT_SECTION_SITES,
	NMT_SECTION_FRAMES,
	NMT_SECTION_THREADS,
	NMT_SECTION_TAGS,
	NMT_SECTION_STRINGS,
	NMT_SECTION_TOUCHES,
	NMT_SECTION_MAX = 16,
};

#define NMT_SNAPSHOT_RESIDENT (1U << 0) /* output: the regions have their resident figures */

/**
 * struct nmt_snapshot - ioctl(NMT_IOC_SNAPSHOT): take a snapshot of a process
 * @size: sizeof(struct nmt_snapshot)
 * @flags: NMT_SNAPSHOT_* flags
 * @id: input: the process; the fields below are output
 * @taken_at: when it was taken
 * @swapped: the kernel's count of the process's bytes in swap
 * @hugetlb: the kernel's count of its bytes in hugetlb pages
 * @page_tables: the kernel's count of the bytes in its page tables
 * @mappings: how many VMAs it has, which is what vm.max_map_count limits
 * @rlimit_as: its RLIMIT_AS, or NMT_UNKNOWN if it has none
 * @exe: a string: the path of its program
 * @cgroup: a string: its path in the memory controller's hierarchy, from the true root
 * @counts: the number of elements in each &enum nmt_section
 * @pss: its share of its resident bytes, as in smaps; NMT_UNKNOWN without NMT_SNAPSHOT_RESIDENT
 * @touch_bytes: the bytes that each touch stands for, or 0 if its touches are not known
 * @last_count_age: for a last state, how long before the end its regions' resident and swapped bytes
 *	and its touches were counted; 0 if that was at the end, and NMT_UNKNOWN if there is no count
 * @peak_committed_at: when &nmt_process.peak_committed was first reached, or 0
 * @peak_malloc_at: when &nmt_process.peak_malloc was first reached, or 0
 * @counted_peak: the most resident bytes that a count has found since the attach or the last exec
 * @counted_peak_at: when that count began, or 0 if there has been none
 *
 * The descriptor keeps the snapshot for NMT_IOC_READ, in place of its last one, and the objects that
 * the frames name stay valid meanwhile. Stacks that were waiting for a table are finished first.
 *
 * The regions add up to the process's reserved and committed totals, with one exception: the last
 * state of a process that ended between a loss and its repair has true totals and stale regions.
 */
struct nmt_snapshot {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
	__aligned_u64 taken_at;
	__aligned_u64 swapped;
	__aligned_u64 hugetlb;
	__aligned_u64 page_tables;
	__aligned_u64 mappings;
	__aligned_u64 rlimit_as;
	__u32 exe;
	__u32 cgroup;
	__u32 counts[NMT_SECTION_MAX];
	__aligned_u64 pss;
	__aligned_u64 touch_bytes;
	__aligned_u64 last_count_age;
	__aligned_u64 peak_committed_at;
	__aligned_u64 peak_malloc_at;
	__aligned_u64 counted_peak;
	__aligned_u64 counted_peak_at;
};

#define NMT_IOC_SNAPSHOT _IO(NMT_IOC_TYPE, 0x04)

/**
 * struct nmt_read - ioctl(NMT_IOC_READ): copy elements of the descriptor's snapshot
 * @size: sizeof(struct nmt_read)
 * @section: an &enum nmt_section
 * @first: the index of the first element to copy
 * @array: where they go; its count returns how many were copied
 */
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

/**
 * enum nmt_kind - what backs a region
 * @NMT_KIND_ANON: private anonymous memory
 * @NMT_KIND_BRK: the heap that brk() moves
 * @NMT_KIND_STACK: anonymous memory that grows down
 * @NMT_KIND_FILE: a regular file
 * @NMT_KIND_SHMEM: shared anonymous memory, System V, a memfd, or a shared tmpfs mapping
 * @NMT_KIND_HUGETLB: hugetlb pages
 * @NMT_KIND_DEVICE: a device
 * @NMT_KIND_KERNEL: the kernel's own pages: [vdso], [vvar], [uprobes], and AIO and io_uring rings
 */
enum nmt_kind {
	NMT_KIND_ANON = 0,
	NMT_KIND_BRK = 1,
	NMT_KIND_STACK = 2,
	NMT_KIND_FILE = 3,
	NMT_KIND_SHMEM = 4,
	NMT_KIND_HUGETLB = 5,
	NMT_KIND_DEVICE = 6,
	NMT_KIND_KERNEL = 7,
};

/* Set in the reservation of a range that was mapped before the attach. */
#define NMT_RESERVATION_IMPORTED (1ULL << 63)

/*
 * A last state that is too large keeps only its largest regions and sites. Its other regions are
 * folded: those of one kind, protection, tag, path and site become one region of their total size,
 * at a made-up address from here up. What the smaller sites held goes to NMT_SITE_UNKNOWN.
 */
#define NMT_FOLDED_START (1ULL << 62)

/**
 * struct nmt_region_info - a part of one reservation, with one protection, site and tag
 * @start: its first address
 * @end: the address after its last
 * @offset: where it starts in its file
 * @folded: from NMT_FOLDED_START up, in place of @offset: how many regions it stands for
 * @reservation: the number of the event that reserved it, or a label with NMT_RESERVATION_IMPORTED
 * @sequence: the number of the event that last reserved, committed or uncommitted it
 * @time: the time of that event; for an imported range, of the attach
 * @resident: its bytes in memory, without hugetlb pages
 * @swapped: its bytes in swap
 * @huge: its bytes in transparent huge pages, or in hugetlb pages
 * @lazy_free: its resident bytes that MADV_FREE has given up
 * @tid: the thread of event @sequence, or 0 if that is unknown
 * @reserve_site: the site that reserved it
 * @commit_site: the site that committed it, or 0 if it is not accessible
 * @path: a string, as /proc/PID/maps spells it but not escaped; 0 for [heap] and [stack]
 * @prot: NMT_PROT_* flags
 * @kind: an &enum nmt_kind
 * @tag: an index into NMT_SECTION_TAGS
 * @uncommit_site: the site that took its access away, if that may have split a mapping; or 0
 * @pad: another name for @uncommit_site, which older programs use
 * @private_bytes: its resident bytes that no other mapping has; needs NMT_SNAPSHOT_RESIDENT
 */
struct nmt_region_info {
	__aligned_u64 start;
	__aligned_u64 end;
	union {
		__aligned_u64 offset;
		__aligned_u64 folded;
	};
	__aligned_u64 reservation;
	__aligned_u64 sequence;
	__aligned_u64 time;
	__aligned_u64 resident;
	__aligned_u64 swapped;
	__aligned_u64 huge;
	__aligned_u64 lazy_free;
	__s32 tid;
	__u32 reserve_site;
	__u32 commit_site;
	__u32 path;
	__u8 prot;
	__u8 kind;
	__u16 tag;
	union {
		__u32 uncommit_site;
		__u32 pad;
	};
	__aligned_u64 private_bytes;
};

/**
 * enum nmt_site_kind - whether a site has a stack, and if not, why
 * @NMT_SITE_STACK: it has one
 * @NMT_SITE_BEFORE_ATTACH: the range was there before the attach
 * @NMT_SITE_EXEC: the kernel's program loader mapped it
 * @NMT_SITE_SUMMARY: it was recorded at the summary level
 * @NMT_SITE_UNKNOWN: it was repaired, came past a limit, or was caused by another process
 * @NMT_SITE_KHUGEPAGED: the kernel filled the gaps between small pages to make a huge one
 */
enum nmt_site_kind {
	NMT_SITE_STACK = 0,
	NMT_SITE_BEFORE_ATTACH = 1,
	NMT_SITE_EXEC = 2,
	NMT_SITE_SUMMARY = 3,
	NMT_SITE_UNKNOWN = 4,
	NMT_SITE_KHUGEPAGED = 5,
};

/**
 * enum nmt_stack_end - where the walk of a stack ended
 * @NMT_END_COMPLETE: at the thread's first frame
 * @NMT_END_DEPTH: at NMT_MAX_FRAMES or NMT_MAX_MIXED_FRAMES
 * @NMT_END_UNREADABLE: at stack memory that was not resident, or was not saved
 * @NMT_END_NO_RULE: at code with no usable rule and no frame pointer
 * @NMT_END_NO_TABLE: at an object whose table has not been supplied
 */
enum nmt_stack_end {
	NMT_END_COMPLETE = 0,
	NMT_END_DEPTH = 1,
	NMT_END_UNREADABLE = 2,
	NMT_END_NO_RULE = 3,
	NMT_END_NO_TABLE = 4,
};

#define NMT_SITE_FRAME_POINTER (1U << 0) /* some frame was found by its frame pointer */

/**
 * struct nmt_site_info - a call stack, together with the tag that its thread had set
 * @id: its number, from 1, which no other site gets before the next exec
 * @kind: an &enum nmt_site_kind
 * @end: an &enum nmt_stack_end
 * @flags: NMT_SITE_FRAME_POINTER, or 0
 * @first_frame: the index of its innermost frame in NMT_SECTION_FRAMES
 * @frames: how many frames it has
 * @tag: an index into NMT_SECTION_TAGS
 * @malloc: the bytes in its live blocks
 * @blocks: how many live blocks it has
 * @peak_reserved: the most that it has had reserved
 * @peak_committed: the most that it has had committed
 * @peak_malloc: the highest @malloc
 * @committed_at_peak: its part of &nmt_process.peak_committed
 * @malloc_at_peak: its part of &nmt_process.peak_malloc
 * @resident_at_peak: its part of &nmt_snapshot.counted_peak
 * @touched_at_peak: the bytes that its touches stood for in that count
 * @last_kind: the &enum nmt_kind of the last range that it reserved
 * @pad: always 0
 *
 * Its live reserved and committed bytes follow from the regions. A site that holds nothing is
 * listed for its peaks, until a new site needs its room. Its parts of the process's peaks then go
 * to NMT_SITE_UNKNOWN.
 */
struct nmt_site_info {
	__u32 id;
	__u8 kind;
	__u8 end;
	__u16 flags;
	__u32 first_frame;
	__u16 frames;
	__u16 tag;
	__aligned_u64 malloc;
	__aligned_u64 blocks;
	__aligned_u64 peak_reserved;
	__aligned_u64 peak_committed;
	__aligned_u64 peak_malloc;
	__aligned_u64 committed_at_peak;
	__aligned_u64 malloc_at_peak;
	__aligned_u64 resident_at_peak;
	__aligned_u64 touched_at_peak;
	__u8 last_kind;
	__u8 pad[7];
};

/* The page holds only zeros, and came with a huge page that has data elsewhere. */
#define NMT_TOUCH_UNUSED (1U << 0)

/**
 * struct nmt_touch_info - a sampled anonymous page that is resident or in swap
 * @address: where it is
 * @site: the site that first wrote to it, or that made it a copy of its own by writing
 * @flags: NMT_TOUCH_UNUSED, or 0
 * @huge_shift: log2 of the bytes in the transparent huge page that it is part of, or 0
 * @pad: always 0
 *
 * Each page is sampled with the same chance, and stands for &nmt_snapshot.touch_bytes.
 */
struct nmt_touch_info {
	__aligned_u64 address;
	__u32 site;
	__u16 flags;
	__u8 huge_shift;
	__u8 pad;
};

/* The frame is at its instruction. Otherwise it is a return address, one byte past the call. */
#define NMT_FRAME_EXACT (1U << 0)
/* The frame is a line of a runtime's language. It has no object, and names in place of an offset. */
#define NMT_FRAME_PYTHON (1U << 1)
#define NMT_FRAME_JAVA (1U << 2)
/* The bits of such a frame's flags from here up are its line number, or 0 if that is not known. */
#define NMT_FRAME_LINE_SHIFT 8

/**
 * struct nmt_frame - one frame of a stack
 * @offset: where it is in the object's file, or its address if @object is 0
 * @function: a string: the name of a Python or Java function, or 0 if it could not be kept
 * @file: a string: the source file of that function, or 0
 * @object: the object that holds its code, or 0
 * @flags: NMT_FRAME_* flags, and a line number
 *
 * The process chooses the two strings. A Java function is its class as the JVM spells it, a dot and
 * its method. Python frames follow the native frame that runs them, or come last if the runtime does
 * not record which one that is. Java frames stand in place of the code that the JVM has generated.
 */
struct nmt_frame {
	union {
		__aligned_u64 offset;
		struct {
			__u32 function;
			__u32 file;
		};
	};
	__u32 object;
	__u32 flags;
};

#define NMT_THREAD_ENDED (1U << 0) /* the thread ended before its process did */

/**
 * struct nmt_thread_info - a thread, and where its stack is
 * @tid: its id
 * @flags: NMT_THREAD_ENDED, or 0
 * @name: its name
 * @stack: a stack pointer that it has had, or 0 if none is known
 * @sequence: the number of the last event before it was created or first seen
 *
 * The region that holds the byte below @stack is the thread's stack, unless its reservation is a
 * number above @sequence. A thread that has ended is listed at least while that region stands and
 * no later thread has taken it.
 */
struct nmt_thread_info {
	__s32 tid;
	__u32 flags;
	char name[NMT_NAME_SIZE];
	__aligned_u64 stack;
	__aligned_u64 sequence;
};

/**
 * struct nmt_tag_info - a tag, and the figures that its regions and sites do not give
 * @name: its name
 * @peak_malloc: the most bytes that its blocks have had
 * @arena_bytes: the bytes in its arenas
 * @arenas: how many arenas it has
 */
struct nmt_tag_info {
	char name[NMT_TAG_SIZE];
	__aligned_u64 peak_malloc;
	__aligned_u64 arena_bytes;
	__aligned_u64 arenas;
};

/**
 * enum nmt_event_type - what a transition did to its range
 * @NMT_EVENT_RESERVE: it was mapped
 * @NMT_EVENT_COMMIT: it became accessible
 * @NMT_EVENT_UNCOMMIT: it became inaccessible
 * @NMT_EVENT_RELEASE: it was unmapped
 * @NMT_EVENT_PROTECT: it went from one accessible protection to another
 * @NMT_EVENT_DISCARD: its pages were given up
 * @NMT_EVENT_TAG: it was tagged
 * @NMT_EVENT_FORK: the process forked a child that is followed; there is no range
 * @NMT_EVENT_EXEC: the process called exec; there is no range
 */
enum nmt_event_type {
	NMT_EVENT_RESERVE = 1,
	NMT_EVENT_COMMIT = 2,
	NMT_EVENT_UNCOMMIT = 3,
	NMT_EVENT_RELEASE = 4,
	NMT_EVENT_PROTECT = 5,
	NMT_EVENT_DISCARD = 6,
	NMT_EVENT_TAG = 7,
	NMT_EVENT_FORK = 8,
	NMT_EVENT_EXEC = 9,
};

/**
 * struct nmt_event - one transition of one range
 * @sequence: the number of the event; one call can make several transitions, which share it
 * @time: when it happened
 * @start: the range's first address
 * @end: the address after its last
 * @tid: the thread that made the call
 * @site: the site of a reserve or a commit, and otherwise 0
 * @type: an &enum nmt_event_type
 * @prot: the range's NMT_PROT_* flags
 * @kind: the range's &enum nmt_kind
 * @pad: always 0
 */
struct nmt_event {
	__aligned_u64 sequence;
	__aligned_u64 time;
	__aligned_u64 start;
	__aligned_u64 end;
	__s32 tid;
	__u32 site;
	__u8 type;
	__u8 prot;
	__u8 kind;
	__u8 pad[5];
};

#define NMT_EVENTS_ENDED (1U << 0) /* output: the process ended or was detached, and this is all */

/**
 * struct nmt_events - ioctl(NMT_IOC_EVENTS): wait for a process's transitions
 * @size: sizeof(struct nmt_events)
 * @flags: NMT_EVENTS_ENDED, or 0
 * @id: the process; the first call with an id subscribes the descriptor to it
 * @array: room for &struct nmt_event; its count returns how many were copied
 * @dropped: output: how many were missed just before these, at least
 * @timeout_ms: how long to wait for the first
 * @pad: must be 0
 *
 * A reader that falls behind misses the oldest transitions. The process never waits for it.
 */
struct nmt_events {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
	struct nmt_array array;
	__aligned_u64 dropped;
	__u32 timeout_ms;
	__u32 pad;
};

#define NMT_IOC_EVENTS _IO(NMT_IOC_TYPE, 0x06)

/**
 * enum nmt_object_find - how NMT_IOC_OBJECT chooses an object
 * @NMT_OBJECT_ID: the one with the id &nmt_object_info.object
 * @NMT_OBJECT_WANTED: the one with the lowest id above that which has no table yet; the call waits
 *	up to &nmt_object_info.timeout_ms for one
 * @NMT_OBJECT_ADDRESS: the file that the caller has mapped at &nmt_object_info.address, so that a
 *	table can be supplied before any process needs it
 * @NMT_OBJECT_MAPPED: the first code that process &nmt_object_info.process_id has from
 *	&nmt_object_info.address on; the address returns where that code ends
 */
enum nmt_object_find {
	NMT_OBJECT_ID = 0,
	NMT_OBJECT_WANTED = 1,
	NMT_OBJECT_ADDRESS = 2,
	NMT_OBJECT_MAPPED = 3,
};

/*
 * Input: from now until it is closed, this descriptor supplies tables promptly. The module then
 * keeps a newly mapped file open for it, for up to 20 seconds, if that cannot make umount fail.
 */
#define NMT_OBJECT_SERVE (1U << 0)
#define NMT_OBJECT_HAS_TABLE (1U << 1) /* output */
#define NMT_OBJECT_DESCRIBED (1U << 2) /* output: its table came with a &struct nmt_runtime */

/**
 * struct nmt_object_info - ioctl(NMT_IOC_OBJECT): describe a file that is mapped as code
 * @size: sizeof(struct nmt_object_info)
 * @flags: NMT_OBJECT_* flags
 * @find: input: an &enum nmt_object_find
 * @object: input and output: its id, which is never 0
 * @address: input, and for NMT_OBJECT_MAPPED output
 * @path: room for its path and a NUL, or an empty array; the count returns the bytes copied
 * @process_id: the first process to map it; @path is as that process's /proc/PID/maps gives it
 * @file_size: the size of the file
 * @inode: its inode number
 * @mtime_sec: the seconds of its modification time
 * @mtime_nsec: the nanoseconds of that time
 * @timeout_ms: input, for NMT_OBJECT_WANTED
 * @uid: the user of process @process_id
 * @build_id_size: the bytes in @build_id
 * @build_id: the build id that was supplied with its table
 * @runtime_kind: the &enum nmt_runtime_kind that was supplied with its table
 * @runtime_version: the version that was supplied with that
 *
 * Only regular files that a process at the detail level has mapped are objects.
 */
struct nmt_object_info {
	__u32 size;
	__u32 flags;
	__u32 find;
	__u32 object;
	__aligned_u64 address;
	struct nmt_array path;
	__aligned_u64 process_id;
	__aligned_u64 file_size;
	__aligned_u64 inode;
	__aligned_u64 mtime_sec;
	__u32 mtime_nsec;
	__u32 timeout_ms;
	__u32 uid;
	__u32 build_id_size;
	__u8 build_id[NMT_BUILD_ID_SIZE];
	__u32 runtime_kind;
	__u32 runtime_version;
};

#define NMT_IOC_OBJECT _IO(NMT_IOC_TYPE, 0x07)

/**
 * struct nmt_object_read - ioctl(NMT_IOC_OBJECT_READ): read the very file that is mapped
 * @size: sizeof(struct nmt_object_read)
 * @object: its id
 * @offset: where to start in the file
 * @array: room for the bytes; its count returns how many were read
 */
struct nmt_object_read {
	__u32 size;
	__u32 object;
	__aligned_u64 offset;
	struct nmt_array array;
};

#define NMT_IOC_OBJECT_READ _IO(NMT_IOC_TYPE, 0x08)

/**
 * enum nmt_machine - which processor the rows of a table are for
 * @NMT_MACHINE_X86: x86-64 and i386. The return address is the word below the CFA. "sp", "bp" and
 *	"bx" are the 64-bit or the 32-bit registers, and a word is as wide as they are
 * @NMT_MACHINE_ARM64: 64-bit Arm. The return address is in x30, the link register, unless the rule
 *	says where it is saved. The module removes its signature if it has one. "bp" is x29
 */
enum nmt_machine {
	NMT_MACHINE_X86 = 0,
	NMT_MACHINE_ARM64 = 1,
};

/**
 * enum nmt_cfa - how to find the caller's stack pointer, the CFA
 * @NMT_CFA_NONE: there is no information, so the frame pointer is tried
 * @NMT_CFA_SP: it is sp + cfa_offset
 * @NMT_CFA_BP: it is bp + cfa_offset
 * @NMT_CFA_BX: it is bx + cfa_offset
 * @NMT_CFA_SP_DEREF: it is the word at sp + cfa_offset, plus cfa_add
 * @NMT_CFA_BP_DEREF: it is the word at bp + cfa_offset, plus cfa_add
 * @NMT_CFA_PLT: it is a word above sp, and two words from byte 11 of each 16 bytes of code
 * @NMT_CFA_SIGNAL: the code returns from a signal handler, and the kernel's frame has the registers
 * @NMT_CFA_END: this is a thread's first frame
 * @NMT_CFA_UNKNOWN: a row cannot express the rule, so the stack is cut here
 * @NMT_CFA_GO_CALL: Go has called C. It is cfa_offset above the stack pointer that the goroutine
 *	had, which follows from the goroutine and the depth that are saved at sp
 * @NMT_CFA_GO_SWITCH: Go may have moved to its thread's own stack. It is cfa_offset above the stack
 *	pointer that the thread's goroutine has saved, or failing that above bp + 8
 *
 * NMT_CFA_BX to NMT_CFA_PLT are only for x86, and the two for Go only for arm64.
 */
enum nmt_cfa {
	NMT_CFA_NONE = 0,
	NMT_CFA_SP = 1,
	NMT_CFA_BP = 2,
	NMT_CFA_BX = 3,
	NMT_CFA_SP_DEREF = 4,
	NMT_CFA_BP_DEREF = 5,
	NMT_CFA_PLT = 6,
	NMT_CFA_SIGNAL = 7,
	NMT_CFA_END = 8,
	NMT_CFA_UNKNOWN = 9,
	NMT_CFA_GO_CALL = 10,
	NMT_CFA_GO_SWITCH = 11,
};

/* x86: bp_offset and bx_offset count from the frame's own bp, as realigned frames have it. */
#define NMT_RULE_FROM_BP (1U << 0)
#define NMT_RULE_BP_SAVED (1U << 1) /* without it, the caller's bp is this frame's */
#define NMT_RULE_BX_SAVED (1U << 2) /* x86: without it, the caller's bx is this frame's */
/* The caller's frame may be on another stack, and so need not lie above this one. */
#define NMT_RULE_OTHER_STACK (1U << 3)
#define NMT_RULE_LINK_SAVED (1U << 4) /* arm64: without it, the return address is in x30 */
/* arm64: bp_offset and link_offset count from what cfa_offset does, as a large frame needs. */
#define NMT_RULE_FROM_BASE (1U << 5)
/* arm64: the caller's sp may be higher than the CFA, so its own frame record has to tell. */
#define NMT_RULE_LOW_CFA (1U << 6)

/**
 * struct nmt_rule - how to get from a frame to its caller's
 * @cfa_offset: see &enum nmt_cfa
 * @bp_offset: where the caller's bp is saved, counted from the CFA
 * @bx_offset: where the caller's bx is saved, counted from the CFA
 * @link_offset: on arm64, in place of @bx_offset: where the return address is saved
 * @cfa_add: see &enum nmt_cfa
 * @cfa: an &enum nmt_cfa
 * @flags: NMT_RULE_* flags
 */
struct nmt_rule {
	__s32 cfa_offset;
	__s16 bp_offset;
	union {
		__s16 bx_offset;
		__s16 link_offset;
	};
	__s16 cfa_add;
	__u8 cfa;
	__u8 flags;
};

/**
 * struct nmt_row - one row of an unwind table
 * @offset: the file offset from which the rule holds, up to the next row's; offsets rise strictly
 * @rule: the rule
 */
struct nmt_row {
	__u32 offset;
	struct nmt_rule rule;
};

/**
 * enum nmt_runtime_kind - which runtime an object is
 * @NMT_RUNTIME_NONE: none whose frames the module can read
 * @NMT_RUNTIME_PYTHON: the CPython interpreter, as a program or as a library
 * @NMT_RUNTIME_HOTSPOT: the HotSpot virtual machine's library
 */
enum nmt_runtime_kind {
	NMT_RUNTIME_NONE = 0,
	NMT_RUNTIME_PYTHON = 1,
	NMT_RUNTIME_HOTSPOT = 2,
};

/* No 16-bit member of &struct nmt_python or &struct nmt_hotspot may be above this. */
#define NMT_MAX_FIELD 4000
#define NMT_MAX_THREAD_SLOTS 128

/**
 * struct nmt_thread_slots - words in which a C library may keep a runtime's record of a thread
 * @pointer: where the address of the slots is, from the thread pointer; 0 if they count from that
 * @first: the offset of the first slot
 * @stride: the bytes from one slot to the next
 * @count: how many there are, up to NMT_MAX_THREAD_SLOTS
 */
struct nmt_thread_slots {
	__s16 pointer;
	__s16 first;
	__u16 stride;
	__u16 count;
};

/**
 * enum nmt_python_lines - how a code object maps its instructions to lines
 * @NMT_PYTHON_LNOTAB: pairs of steps, as up to 3.9
 * @NMT_PYTHON_LINETABLE: pairs of a length and a step, as in 3.10
 * @NMT_PYTHON_LOCATIONS: entries that also have columns, as from 3.11
 */
enum nmt_python_lines {
	NMT_PYTHON_LNOTAB = 0,
	NMT_PYTHON_LINETABLE = 1,
	NMT_PYTHON_LOCATIONS = 2,
};

/**
 * enum nmt_python_entry - how a call of the evaluation loop is found on the native stack
 * @NMT_PYTHON_UNPLACED: it cannot be
 * @NMT_PYTHON_CFRAMES: each call has a C frame there, in a list of their own
 * @NMT_PYTHON_ENTRY_FRAMES: each call has a frame there, which runs no Python code
 */
enum nmt_python_entry {
	NMT_PYTHON_UNPLACED = 0,
	NMT_PYTHON_CFRAMES = 1,
	NMT_PYTHON_ENTRY_FRAMES = 2,
};

/**
 * struct nmt_python - the layout of one version of CPython; members are offsets unless they say
 * @lines: an &enum nmt_python_lines
 * @entry: an &enum nmt_python_entry
 * @state_thread: in a thread state, its pthread_t
 * @state_cframe: its innermost C frame, or 0 if it has none
 * @state_frame: its innermost frame, or 0 if the C frame has that
 * @cframe_frame: in a C frame, the innermost frame
 * @cframe_previous: the next C frame
 * @frame_code: in a frame, its code object, whose two lowest bits are ignored
 * @frame_position: its instruction: an address if there is a @code_bytecode, or else an int
 * @frame_previous: its caller
 * @frame_mark: a byte that tells the last frame of one call of the evaluation loop
 * @entry_mark: the lowest value of that byte in such a frame
 * @position_unit: the bytes in one unit of a position that is an int
 * @code_name: in a code object, its plain name, which has been hashed
 * @code_full_name: the name to show
 * @code_file: its file
 * @code_first_line: its first line, as an int
 * @code_lines: its line table, as bytes
 * @code_bytecode: its first instruction, or 0 if those lie elsewhere
 * @str_length: in a string, its length
 * @str_hash: its hash
 * @str_width: the byte that has the width of its characters, and whether it is compact and ASCII
 * @width_shift: the lowest of those five bits
 * @str_ascii: its characters if they are ASCII
 * @str_other: its characters otherwise
 * @bytes_size: in a bytes object, its size
 * @bytes_data: its bytes
 * @pad: must be 0
 */
struct nmt_python {
	__u16 lines;
	__u16 entry;
	__u16 state_thread;
	__u16 state_cframe;
	__u16 state_frame;
	__u16 cframe_frame;
	__u16 cframe_previous;
	__u16 frame_code;
	__u16 frame_position;
	__u16 frame_previous;
	__u16 frame_mark;
	__u16 entry_mark;
	__u16 position_unit;
	__u16 code_name;
	__u16 code_full_name;
	__u16 code_file;
	__u16 code_first_line;
	__u16 code_lines;
	__u16 code_bytecode;
	__u16 str_length;
	__u16 str_hash;
	__u16 str_width;
	__u16 width_shift;
	__u16 str_ascii;
	__u16 str_other;
	__u16 bytes_size;
	__u16 bytes_data;
	__u16 pad;
};

/**
 * struct nmt_blob_part - where a part of a HotSpot code blob lies; each member may be 0, for none
 * @base: the offset of an address in the blob; without it the part counts from the blob itself
 * @add32: the offset of an int to add to that
 * @add16: the offset of an unsigned short to add too
 */
struct nmt_blob_part {
	__u16 base;
	__u16 add32;
	__u16 add16;
};

/**
 * struct nmt_hotspot - the layout of one build of HotSpot; members are offsets unless they say
 * @code_heaps: the variable that points to the array of code heaps. Each variable counts from the
 *	address at which offset 0 of the file would lie, going by the mapping of its code
 * @interpreter: the variable that points to the interpreter's queue of stubs
 * @call_return: the variable that has the return address in the stub through which Java is called
 * @thread_os: in a thread, its OSThread
 * @os_thread: in that, its pthread_t
 * @thread_anchor: in a thread, the anchor that says where it has left Java code
 * @wrapper_anchor: in a JavaCallWrapper, the anchor before it
 * @anchor_sp: in an anchor, the stack pointer
 * @anchor_pc: the return address, or 0
 * @anchor_fp: the frame pointer
 * @array_length: in a GrowableArray, its length
 * @array_data: its elements
 * @queue_start: in a StubQueue, its buffer
 * @queue_size: the size of that
 * @heap_start: in a CodeHeap, its first address
 * @heap_end: the end of its committed part
 * @heap_map: its map of segments
 * @heap_shift: the logarithm of the size of a segment
 * @block_size: the size of the header before a blob
 * @blob_name: in a blob, its name
 * @blob_frame_size: the words in its frame
 * @blob_frame_complete: the offset in its code from which the frame is built
 * @blob_method: in a compiled method's blob, the method
 * @blob_compile_id: the number of the compilation
 * @blob_original_pc: where in its frame a deoptimisation saves the return address
 * @code: the blob's code
 * @deopt: its two handlers for deoptimisation
 * @pcs: its array of PcDesc
 * @pcs_end: the end of that
 * @scopes: its scopes
 * @metadata: the array of methods that the scopes refer to
 * @pc_size: the size of a PcDesc
 * @pc_offset: in a PcDesc, the offset in the code
 * @pc_scope: the offset of the innermost scope
 * @number_bias: what has been added to each byte of a compressed number
 * @method_const: in a Method, its ConstMethod
 * @const_pool: in a ConstMethod, its constant pool
 * @const_flags: its flags
 * @has_lines: the flag which says that a line table follows its bytecode
 * @const_code_size: the size of its bytecode
 * @const_name: the index of its name in the pool
 * @const_bytecode: its bytecode
 * @pool_class: in a constant pool, its class
 * @pool_file: the index of the name of its source file, or 0 if the class has that
 * @pool_slots: its first slot
 * @class_name: in a class, its name
 * @class_file: the index of the name of its source file
 * @symbol_length: in a Symbol, its length
 * @symbol_text: its bytes
 * @pad: must be 0
 */
struct nmt_hotspot {
	__u32 code_heaps;
	__u32 interpreter;
	__u32 call_return;
	__u16 thread_os;
	__u16 os_thread;
	__u16 thread_anchor;
	__u16 wrapper_anchor;
	__u16 anchor_sp;
	__u16 anchor_pc;
	__u16 anchor_fp;
	__u16 array_length;
	__u16 array_data;
	__u16 queue_start;
	__u16 queue_size;
	__u16 heap_start;
	__u16 heap_end;
	__u16 heap_map;
	__u16 heap_shift;
	__u16 block_size;
	__u16 blob_name;
	__u16 blob_frame_size;
	__u16 blob_frame_complete;
	__u16 blob_method;
	__u16 blob_compile_id;
	__u16 blob_original_pc;
	struct nmt_blob_part code;
	struct nmt_blob_part deopt[2];
	struct nmt_blob_part pcs;
	struct nmt_blob_part pcs_end;
	struct nmt_blob_part scopes;
	struct nmt_blob_part metadata;
	__u16 pc_size;
	__u16 pc_offset;
	__u16 pc_scope;
	__u16 number_bias;
	__u16 method_const;
	__u16 const_pool;
	__u16 const_flags;
	__u16 has_lines;
	__u16 const_code_size;
	__u16 const_name;
	__u16 const_bytecode;
	__u16 pool_class;
	__u16 pool_file;
	__u16 pool_slots;
	__u16 class_name;
	__u16 class_file;
	__u16 symbol_length;
	__u16 symbol_text;
	__u16 pad;
};

/**
 * struct nmt_runtime - how to read the frames of a runtime, in a 64-bit process
 * @slots: where to look for the runtime's record of the calling thread
 * @python: for NMT_RUNTIME_PYTHON
 * @hotspot: for NMT_RUNTIME_HOTSPOT
 */
struct nmt_runtime {
	struct nmt_thread_slots slots[4];
	union {
		struct nmt_python python;
		struct nmt_hotspot hotspot;
	};
};

/*
 * The file, or the layout of its runtime, could not be read. Its stacks go on with the rows that are
 * given, if any, and a new mapping asks again.
 */
#define NMT_TABLE_UNREADABLE (1U << 0)
/* The layout came from a process of the object's user. Another user's mapping asks again. */
#define NMT_TABLE_FOR_USER (1U << 1)

/**
 * struct nmt_table_load - ioctl(NMT_IOC_TABLE): give an object its unwind table
 * @size: sizeof(struct nmt_table_load)
 * @flags: NMT_TABLE_* flags
 * @object: its id
 * @build_id_size: the bytes in @build_id
 * @build_id: the file's build id, which the module only hands back
 * @rows: &struct nmt_row, with exactly that stride; there may be none
 * @runtime_kind: an &enum nmt_runtime_kind
 * @runtime_version: the runtime's version, which the module only hands back
 * @runtime: one &struct nmt_runtime, or none if the runtime's layout is not known
 * @machine: the &enum nmt_machine of @rows, which must be the kernel's if there are any
 * @pad: must be 0
 *
 * After ENOSPC the object has an empty table.
 */
struct nmt_table_load {
	__u32 size;
	__u32 flags;
	__u32 object;
	__u32 build_id_size;
	__u8 build_id[NMT_BUILD_ID_SIZE];
	struct nmt_array rows;
	__u32 runtime_kind;
	__u32 runtime_version;
	struct nmt_array runtime;
	__u32 machine;
	__u32 pad;
};

#define NMT_IOC_TABLE _IO(NMT_IOC_TYPE, 0x09)

/**
 * enum nmt_probe_kind - the signature of a probed function
 * @NMT_PROBE_MALLOC: p = f(size), as malloc, valloc, pvalloc and mallocx
 * @NMT_PROBE_CALLOC: p = f(n, size)
 * @NMT_PROBE_REALLOC: p = f(old, size)
 * @NMT_PROBE_REALLOCARRAY: p = f(old, n, size)
 * @NMT_PROBE_MEMALIGN: p = f(alignment, size), as memalign and aligned_alloc
 * @NMT_PROBE_POSIX_MEMALIGN: error = f(&p, alignment, size)
 * @NMT_PROBE_FREE: f(p, ...), as free, sdallocx and an allocator's operator delete
 *
 * All but NMT_PROBE_FREE get a return probe, so they must not throw.
 */
enum nmt_probe_kind {
	NMT_PROBE_MALLOC = 1,
	NMT_PROBE_CALLOC = 2,
	NMT_PROBE_REALLOC = 3,
	NMT_PROBE_REALLOCARRAY = 4,
	NMT_PROBE_MEMALIGN = 5,
	NMT_PROBE_POSIX_MEMALIGN = 6,
	NMT_PROBE_FREE = 7,
};

/**
 * struct nmt_probe - one function of an allocator
 * @offset: where its first byte is in the file; no two probes may have the same
 * @object: the file
 * @kind: an &enum nmt_probe_kind
 */
struct nmt_probe {
	__aligned_u64 offset;
	__u32 object;
	__u32 kind;
};

/* The allocator has entry points that cannot be probed: report NMT_DEGRADED_BLOCKS. */
#define NMT_PROBES_INCOMPLETE (1U << 0)

/**
 * struct nmt_probes - ioctl(NMT_IOC_PROBES): record the malloc calls of running processes
 * @size: sizeof(struct nmt_probes)
 * @flags: NMT_PROBES_INCOMPLETE, or 0
 * @sample_interval: the bytes that one sample stands for, or 0 to record every block
 * @ids: the processes, as __u64 with exactly that stride; all must be at the detail level
 * @probes: &struct nmt_probe, with exactly that stride
 *
 * The probes also serve the children that the processes are followed into, until all are detached.
 */
struct nmt_probes {
	__u32 size;
	__u32 flags;
	__aligned_u64 sample_interval;
	struct nmt_array ids;
	struct nmt_array probes;
};

#define NMT_IOC_PROBES _IO(NMT_IOC_TYPE, 0x0a)

/**
 * enum nmt_block_kind - who handed a block out
 * @NMT_BLOCK_MALLOC: the process's malloc
 * @NMT_BLOCK_CUSTOM: the program's own allocator; it counts as malloc
 * @NMT_BLOCK_ARENA: nobody, for it is an arena; it does not count as malloc
 */
enum nmt_block_kind {
	NMT_BLOCK_MALLOC = 0,
	NMT_BLOCK_CUSTOM = 1,
	NMT_BLOCK_ARENA = 2,
};

/**
 * struct nmt_block_info - ioctl(NMT_IOC_BLOCK): find the innermost block that holds an address
 * @size: sizeof(struct nmt_block_info)
 * @kind: its &enum nmt_block_kind
 * @id: input: the process
 * @address: input: the address; output: the block's start
 * @length: its length
 * @sequence: the number of the event that allocated it
 * @time: the time of that event
 * @tid: the thread that allocated it
 * @site: the site that allocated it
 */
struct nmt_block_info {
	__u32 size;
	__u32 kind;
	__aligned_u64 id;
	__aligned_u64 address;
	__aligned_u64 length;
	__aligned_u64 sequence;
	__aligned_u64 time;
	__s32 tid;
	__u32 site;
};

#define NMT_IOC_BLOCK _IO(NMT_IOC_TYPE, 0x0b)

/**
 * struct nmt_tag_range - ioctl(NMT_IOC_TAG): name mapped pages until they are unmapped
 * @size: sizeof(struct nmt_tag_range)
 * @flags: must be 0
 * @id: the process; must be 0 on /dev/nmt-self
 * @start: the range's first address
 * @length: its length; every page that the range touches is tagged
 * @name: the tag, ending with a NUL; an empty one removes the tag
 */
struct nmt_tag_range {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
	__aligned_u64 start;
	__aligned_u64 length;
	char name[NMT_TAG_SIZE];
};

#define NMT_IOC_TAG _IO(NMT_IOC_TYPE, 0x0c)

/**
 * struct nmt_helper - ioctl(NMT_IOC_HELPER): name the program that supplies tables unattended
 * @size: sizeof(struct nmt_helper)
 * @flags: must be 0
 * @path: an absolute path and its NUL, as bytes with a stride of 1; an empty array names none
 *
 * When an object has no table and no descriptor supplies one promptly, the kernel runs
 * "PATH supply" as root in the initial namespaces. It runs one helper at a time, at most once a
 * second, and less often while that brings no table. Nothing waits for the helper.
 *
 * The caller must make sure that only root can change what the path names. The call tries a new path
 * by running "PATH supply --check", and fails with ENOEXEC unless that exits with 0. Naming none
 * also kills a helper that is running, and waits up to three seconds for its end.
 */
struct nmt_helper {
	__u32 size;
	__u32 flags;
	struct nmt_array path;
};

#define NMT_IOC_HELPER _IO(NMT_IOC_TYPE, 0x0d)

/**
 * enum nmt_cgroup_op - what NMT_IOC_CGROUP does
 * @NMT_CGROUP_NEXT: describe the standing cgroup with the lowest id above &nmt_cgroup.id
 * @NMT_CGROUP_ATTACH: make &nmt_cgroup.path stand, or change its settings
 * @NMT_CGROUP_DETACH: end the one with &nmt_cgroup.id, and detach its live and kept members
 * @NMT_CGROUP_FIND: describe the one at &nmt_cgroup.path
 */
enum nmt_cgroup_op {
	NMT_CGROUP_NEXT = 0,
	NMT_CGROUP_ATTACH = 1,
	NMT_CGROUP_DETACH = 2,
	NMT_CGROUP_FIND = 3,
};

/**
 * struct nmt_cgroup - ioctl(NMT_IOC_CGROUP): track whatever runs in a cgroup from now on
 * @size: sizeof(struct nmt_cgroup)
 * @flags: NMT_ATTACH_* flags, which are added to those that it has; it always follows children
 * @op: input: an &enum nmt_cgroup_op
 * @level: an &enum nmt_level for its members; 0 keeps the level, and is detail for a new one
 * @id: its id, which is never reused while the module stays loaded
 * @started_at: output: when it was attached
 * @missed: output: how many processes it could not pick up, because of a limit
 * @created: output: 1 if this call attached it, and otherwise 0
 * @malloc_source: NMT_MALLOC_REDIRECT has each exec there start with the sampler, and cannot be
 *	taken back; NMT_MALLOC_OFF changes nothing
 * @sample_interval: with that, as in &struct nmt_redirect; a change of it fails with EEXIST
 * @path: input: a path in the memory controller's hierarchy, from the root of the caller's cgroup
 *	namespace, with single slashes, none at its end, and a NUL; output: from the true root
 *
 * A *standing* cgroup is only a path, which need not exist. A process that calls exec there or below
 * is tracked from that exec, and is a *member* of the deepest such cgroup. So is one that
 * NMT_IOC_ATTACH finds there, and each child of a member. The members share one budget. At most 256
 * cgroups can stand. Each operation fills in every field.
 */
struct nmt_cgroup {
	__u32 size;
	__u32 flags;
	__u32 op;
	__u32 level;
	__aligned_u64 id;
	__aligned_u64 started_at;
	__aligned_u64 missed;
	__u32 created;
	__u32 malloc_source;
	__aligned_u64 sample_interval;
	char path[NMT_CGROUP_PATH_SIZE];
};

#define NMT_IOC_CGROUP _IO(NMT_IOC_TYPE, 0x0e)

/**
 * struct nmt_charges - what a cgroup was charged for; any field may be NMT_UNKNOWN
 * @depth: how many parts of the process's own path name this cgroup. It is the process's own, unless
 *	an ancestor was within an eighth of its limit and had less room
 * @total: its memory.current
 * @limit: its memory.max
 * @swap: its bytes in swap
 * @anonymous: the part of @total that its processes had as anonymous memory; pages that a fork had
 *	shared count for each process, at the expense of @shared_memory
 * @shared_memory: the part in tmpfs files, memfds, System V segments and shared mappings
 * @page_cache: the part in the cache of other files
 */
struct nmt_charges {
	__aligned_u64 depth;
	__aligned_u64 total;
	__aligned_u64 limit;
	__aligned_u64 swap;
	__aligned_u64 anonymous;
	__aligned_u64 shared_memory;
	__aligned_u64 page_cache;
};

/**
 * struct nmt_membership - ioctl(NMT_IOC_MEMBERSHIP): the cgroup of a live or kept process
 * @size: sizeof(struct nmt_membership)
 * @flags: must be 0
 * @id: input: the process; the fields below are output
 * @standing_id: the standing cgroup that it is a member of, or 0
 * @charges: as they were when SIGKILL ended it; all unknown for any other process
 * @path: the cgroup that it is in or ended in, as &nmt_snapshot.cgroup, cut short if need be
 */
struct nmt_membership {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
	__aligned_u64 standing_id;
	struct nmt_charges charges;
	char path[NMT_CGROUP_PATH_SIZE];
};

#define NMT_IOC_MEMBERSHIP _IO(NMT_IOC_TYPE, 0x0f)

/**
 * struct nmt_sampler_load - ioctl(NMT_IOC_SAMPLER): give the module the sampler's image
 * @size: sizeof(struct nmt_sampler_load)
 * @flags: must be 0
 * @image: its bytes, with a stride of 1, laid out as <linux/nmt_sampler.h> says
 *
 * The *sampler* is the code to which a process's calls of its allocator are redirected. The module
 * keeps the first image that it is given. libnmt makes this call before it attaches to a process.
 */
struct nmt_sampler_load {
	__u32 size;
	__u32 flags;
	struct nmt_array image;
};

#define NMT_IOC_SAMPLER _IO(NMT_IOC_TYPE, 0x18)

/**
 * struct nmt_sampler_map - ioctl(NMT_IOC_SAMPLER_MAP): map the sampler into a running process
 * @size: sizeof(struct nmt_sampler_map)
 * @flags: must be 0
 * @id: the process, which must be at the detail level
 * @address: output: where the sampler is
 *
 * A process that has this sampler already keeps it, also from before the module was last loaded.
 * The mapping stays until exec. The call fails with ENOENT if the module has no sampler.
 */
struct nmt_sampler_map {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
	__aligned_u64 address;
};

#define NMT_IOC_SAMPLER_MAP _IO(NMT_IOC_TYPE, 0x19)

/**
 * struct nmt_swap - one word of a process that is to change
 * @address: where it is; a multiple of 8, in a private mapping of a regular file
 * @from: its value while it is not redirected
 * @to: its value while it is
 *
 * A word is swapped atomically, and only if it is @from. A detach swaps it back if it is @to. A word
 * of the sampler itself is never swapped back, and must be one of the two or the call fails.
 */
struct nmt_swap {
	__aligned_u64 address;
	__aligned_u64 from;
	__aligned_u64 to;
};

#define NMT_REDIRECT_INCOMPLETE (1U << 0) /* some calls pass unseen: NMT_DEGRADED_BLOCKS */
#define NMT_REDIRECT_AT_EXEC (1U << 1) /* begin only at the next exec; there are no swaps */

/**
 * struct nmt_redirect - ioctl(NMT_IOC_REDIRECT): send a process's malloc calls to its sampler
 * @size: sizeof(struct nmt_redirect)
 * @flags: NMT_REDIRECT_* flags
 * @id: the process
 * @address: what NMT_IOC_SAMPLER_MAP gave, or 0 with NMT_REDIRECT_AT_EXEC
 * @sample_interval: the bytes that one sample stands for, or 0 to record every block
 * @swaps: up to NMT_MAX_SWAPS of &struct nmt_swap, with exactly that stride, in the order to make them
 *
 * A later call with the same interval adds swaps. Followed children inherit all of this. After an
 * exec the module maps the sampler again, and the sampler plans the swaps itself.
 */
struct nmt_redirect {
	__u32 size;
	__u32 flags;
	__aligned_u64 id;
	__aligned_u64 address;
	__aligned_u64 sample_interval;
	struct nmt_array swaps;
};

#define NMT_IOC_REDIRECT _IO(NMT_IOC_TYPE, 0x1a)

/**
 * DOC: /dev/nmt-self
 *
 * This device takes NMT_IOC_TAG and the ioctls below. They act on the caller's address space,
 * whoever opened the descriptor. Opening and each ioctl fail with ENOENT if that is not tracked.
 */

/**
 * struct nmt_self_page - what /dev/nmt-self maps (one page, read-only, MAP_SHARED, offset 0)
 * @closes: rises when any descriptor of this open file is closed or replaced, in any process
 *
 * Programs close and reuse descriptors that are not theirs. With this page a library can tell
 * without a system call.
 */
struct nmt_self_page {
	__u32 closes;
};

/**
 * struct nmt_thread_tag - ioctl(NMT_IOC_THREAD_TAG): tag what the thread maps and allocates next
 * @size: sizeof(struct nmt_thread_tag)
 * @flags: must be 0
 * @name: the tag, ending with a NUL; an empty one ends the tagging
 */
struct nmt_thread_tag {
	__u32 size;
	__u32 flags;
	char name[NMT_TAG_SIZE];
};

#define NMT_IOC_THREAD_TAG _IO(NMT_IOC_TYPE, 0x40)

#define NMT_MALLOC_MISSED (1U << 0) /* some calls went unreported: NMT_DEGRADED_BLOCKS */

/**
 * struct nmt_malloc_start - ioctl(NMT_IOC_MALLOC): an interposer reports through this descriptor
 * @size: sizeof(struct nmt_malloc_start)
 * @flags: NMT_MALLOC_MISSED, or 0
 * @sample_interval: the bytes that one sample stands for, or 0 if every block is reported
 *
 * The interposer calls this again after it has had to open a new descriptor. Forked children
 * inherit the setting, and exec ends it. It fails with EEXIST if the process has probes or the sampler.
 */
struct nmt_malloc_start {
	__u32 size;
	__u32 flags;
	__aligned_u64 sample_interval;
};

#define NMT_IOC_MALLOC _IO(NMT_IOC_TYPE, 0x41)

/**
 * enum nmt_block_op - the steps in a block's life
 * @NMT_BLOCK_ALLOC: after allocating; it replaces any block of its kind at that address, and ends
 *	the resize of &nmt_block_record.old
 * @NMT_BLOCK_FREE: before freeing; an unknown address is no error
 * @NMT_BLOCK_RESIZE: before realloc, since from here on another thread may be given the address
 * @NMT_BLOCK_KEEP: after a realloc that failed, so that the block stays
 * @NMT_BLOCK_GONE: after a realloc that left no new block to record, to end the resize
 */
enum nmt_block_op {
	NMT_BLOCK_ALLOC = 1,
	NMT_BLOCK_FREE = 2,
	NMT_BLOCK_RESIZE = 3,
	NMT_BLOCK_KEEP = 4,
	NMT_BLOCK_GONE = 5,
};

/**
 * struct nmt_block_record - ioctl(NMT_IOC_RECORD): report one step in a block's life
 * @size: sizeof(struct nmt_block_record)
 * @op: an &enum nmt_block_op
 * @kind: an &enum nmt_block_kind
 * @address: where the block starts
 * @length: its length, below 2^48
 * @weight: the bytes that it stands for as a sample, below 2^48; 0 means @length
 * @old: the block that realloc was given, or 0
 *
 * The module walks the caller's stack, and never makes it wait. A malloc block that holds an arena
 * or a custom block is left out of the figures while it does.
 */
struct nmt_block_record {
	__u32 size;
	__u16 op;
	__u16 kind;
	__aligned_u64 address;
	__aligned_u64 length;
	__aligned_u64 weight;
	__aligned_u64 old;
};

#define NMT_IOC_RECORD _IO(NMT_IOC_TYPE, 0x42)

/**
 * struct nmt_free_log - NMT_BLOCK_FREE of malloc blocks, without a system call
 * @vacant: a bit for each slot that a thread may take
 * @ready: a bit for each slot that holds an address
 * @blocks: the slots
 *
 * Before it frees a block, a thread clears a bit of @vacant, puts the address in that slot, and sets
 * the same bit of @ready, each atomically. The module applies the ready slots before any record and
 * any snapshot, and makes them vacant again.
 */
struct nmt_free_log {
	__aligned_u64 vacant;
	__aligned_u64 ready;
	__aligned_u64 blocks[64];
};

/**
 * struct nmt_free_log_start - ioctl(NMT_IOC_FREE_LOG): give the module a &struct nmt_free_log
 * @size: sizeof(struct nmt_free_log_start)
 * @flags: must be 0
 * @address: a small, private, anonymous page that starts with the log
 *
 * The page stays pinned until exec, exit or detach. The call fails with EEXIST if the process has a
 * log already.
 */
struct nmt_free_log_start {
	__u32 size;
	__u32 flags;
	__aligned_u64 address;
};

#define NMT_IOC_FREE_LOG _IO(NMT_IOC_TYPE, 0x43)

/**
 * struct nmt_sampler_self - ioctl(NMT_IOC_SAMPLER_SELF): map the sampler into the caller
 * @size: sizeof(struct nmt_sampler_self)
 * @flags: must be 0
 * @sample_interval: the bytes that one sample stands for, or 0 to record every block
 * @address: output: where the sampler is. The caller goes on by calling its NMT_SAMPLER_BEGIN
 *
 * It works once after each exec. The swaps that follow cannot change executable pages.
 */
struct nmt_sampler_self {
	__u32 size;
	__u32 flags;
	__aligned_u64 sample_interval;
	__aligned_u64 address;
};

#define NMT_IOC_SAMPLER_SELF _IO(NMT_IOC_TYPE, 0x44)

#endif /* _UAPI_LINUX_NMT_H */
