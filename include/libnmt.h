/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIBNMT_H
#define LIBNMT_H

#include <stddef.h>
#include <stdint.h>

#include <linux/nmt.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: libnmt
 *
 * This is the C interface to nmt.ko. Link with `pkg-config --libs libnmt`.
 *
 * A function that returns int gives 0 or a negative errno. <linux/nmt.h> says what each errno means,
 * and describes every request. A binary is a file that is mapped as code. The names of the module's
 * interface call it an object.
 */

/**
 * DOC: Control calls
 *
 * These track processes and read their state. They need CAP_SYS_ADMIN.
 *
 * Each request is the struct of its ioctl, zeroed, with .size set to its sizeof. That keeps a
 * compiled program working as the structs grow.
 */

/**
 * DOC: struct nmt
 *
 * This is an opaque handle on /dev/nmt, for one thread at a time. It holds at most one snapshot and
 * one subscription to events. While a handle is open, the module cannot be unloaded.
 */
struct nmt;

/**
 * nmt_open() - open the module
 * @nmt: receives the handle, or NULL after a failure
 *
 * Return: 0, -ENOENT if the module is not loaded, -EPROTO if it has another NMT_ABI_VERSION, or
 * another negative errno.
 */
int nmt_open(struct nmt **nmt);

/**
 * nmt_close() - close a handle; tracking goes on
 * @nmt: the handle, or NULL
 */
void nmt_close(struct nmt *nmt);

/**
 * nmt_get_stats() - read the module's version, memory and losses
 * @nmt: the handle
 * @stats: receives them
 *
 * Return: 0 or a negative errno.
 */
int nmt_get_stats(struct nmt *nmt, struct nmt_stats *stats);

/**
 * nmt_attach_process() - begin tracking a process, or change how it is tracked
 * @nmt: the handle
 * @request: names the process, and receives the id that the other calls take
 *
 * Return: 0, -ESRCH if there is no such process, -ENOSPC at a limit, or another negative errno.
 */
int nmt_attach_process(struct nmt *nmt, struct nmt_attach *request);

/**
 * nmt_detach_process() - stop tracking a process, or drop its last state
 * @nmt: the handle
 * @id: the process
 *
 * Return: 0, -ENOENT if the module does not know @id, or another negative errno.
 */
int nmt_detach_process(struct nmt *nmt, uint64_t id);

/**
 * nmt_get_process() - describe one live or ended process, with its totals
 * @nmt: the handle
 * @process: chooses the process by id, by pid or as the next in the list, and receives it
 *
 * Return: 0, -ENOENT if it is not tracked or the list has ended, or another negative errno.
 */
int nmt_get_process(struct nmt *nmt, struct nmt_process *process);

/**
 * nmt_control_cgroup() - attach, detach or list the cgroups whose future processes are tracked
 * @nmt: the handle
 * @request: the operation and its cgroup, and receives that cgroup's description
 *
 * Return: 0, -ENOENT if there is no such cgroup or the list has ended, -ENOTTY if the module is too
 * old, or another negative errno.
 */
int nmt_control_cgroup(struct nmt *nmt, struct nmt_cgroup *request);

/**
 * nmt_get_membership() - read a process's cgroup and, if it was killed, that cgroup's charges then
 * @nmt: the handle
 * @membership: names the process, and receives the rest
 *
 * Return: 0, -ENOENT if the module does not know the process, or another negative errno.
 */
int nmt_get_membership(struct nmt *nmt, struct nmt_membership *membership);

/**
 * nmt_get_events() - wait for a process's transitions, and copy them in order
 * @nmt: the handle, which the first call for a process subscribes to it
 * @request: names the process, the array to fill and the longest wait
 *
 * Return: 0, -EINTR if a signal ended the wait, or another negative errno.
 */
int nmt_get_events(struct nmt *nmt, struct nmt_events *request);

/**
 * nmt_get_object() - describe a binary
 * @nmt: the handle
 * @object: chooses the binary, as &enum nmt_object_find says, and receives its description
 *
 * Return: 0, -ENOENT if there is no such binary, or another negative errno.
 */
int nmt_get_object(struct nmt *nmt, struct nmt_object_info *object);

/**
 * nmt_read_object() - read from the very file that a binary was mapped from
 * @nmt: the handle
 * @request: names the binary, the offset and the array to fill
 *
 * The call blocks for as long as the file's file system does.
 *
 * Return: 0, -ESTALE if the module can no longer reach the file, or another negative errno.
 */
int nmt_read_object(struct nmt *nmt, struct nmt_object_read *request);

/**
 * nmt_load_table() - give a binary its unwind table
 * @nmt: the handle
 * @table: names the binary and its rows
 *
 * Return: 0, -EEXIST if it has a table, -ENOSPC if the table does not fit, or another negative errno.
 */
int nmt_load_table(struct nmt *nmt, struct nmt_table_load *table);

/**
 * nmt_set_helper() - name the program that the kernel runs to supply tables unattended
 * @nmt: the handle
 * @path: an absolute path that only root can change; NULL names none, and ends one that is running
 *
 * The kernel runs "PATH supply" as root, as &struct nmt_helper describes. libnmt does not check who
 * can write to the path.
 *
 * Return: 0, -ENOEXEC if the program failed its check, -EOPNOTSUPP if helpers are turned off,
 * -ENOTTY if the module is too old to have one, or another negative errno.
 */
int nmt_set_helper(struct nmt *nmt, const char *path);

/**
 * nmt_set_probes() - record the malloc calls of running processes
 * @nmt: the handle
 * @probes: names the processes and their allocators' functions
 *
 * Return: 0, -EOPNOTSUPP if a probe was refused, or another negative errno.
 */
int nmt_set_probes(struct nmt *nmt, struct nmt_probes *probes);

/**
 * nmt_map_sampler() - map the sampler into a running process
 * @nmt: the handle
 * @request: names the process, and returns the sampler's address
 *
 * Return: 0, -EOPNOTSUPP if the process cannot have the sampler, or another negative errno.
 */
int nmt_map_sampler(struct nmt *nmt, struct nmt_sampler_map *request);

/**
 * nmt_redirect_process() - send a process's malloc calls to the sampler, now or from its next exec
 * @nmt: the handle
 * @request: names the process and the words to swap in it
 *
 * Return: 0, -EAGAIN if the process has changed since the swaps were planned, -EEXIST if its malloc
 * is tracked in another way, or another negative errno.
 */
int nmt_redirect_process(struct nmt *nmt, struct nmt_redirect *request);

/**
 * nmt_get_block() - find the innermost recorded block that holds an address
 * @nmt: the handle
 * @block: names the process and the address, and receives the block
 *
 * Return: 0, -ENOENT if there is no such block, or another negative errno.
 */
int nmt_get_block(struct nmt *nmt, struct nmt_block_info *block);

/**
 * nmt_tag_process() - name the mapped pages that a range touches, until they are unmapped
 * @nmt: the handle
 * @id: the process
 * @start: the range's first address
 * @length: its length
 * @name: the name; NULL or "" removes it
 *
 * Return: 0, -ENAMETOOLONG unless @name is shorter than NMT_TAG_SIZE, or another negative errno.
 */
int nmt_tag_process(struct nmt *nmt, uint64_t id, uint64_t start, uint64_t length,
		    const char *name);

/**
 * nmt_take_snapshot() - take a snapshot, for nmt_read_section() to copy from
 * @nmt: the handle, which keeps the snapshot in place of its last one
 * @snapshot: names the process, and receives the snapshot's head
 *
 * Return: 0 or a negative errno.
 */
int nmt_take_snapshot(struct nmt *nmt, struct nmt_snapshot *snapshot);

/**
 * nmt_read_section() - copy elements of the handle's snapshot
 * @nmt: the handle
 * @section: the array to copy from
 * @first: the index of the first element
 * @elements: where they go
 * @count: how many to copy
 * @stride: the caller's size of one element
 *
 * Return: 0 if all were copied, -ERANGE if the section has fewer, or another negative errno.
 */
int nmt_read_section(struct nmt *nmt, enum nmt_section section, uint64_t first, void *elements,
		     size_t count, size_t stride);

/**
 * struct nmt_image - a whole snapshot, in the caller's memory
 * @head: what nmt_take_snapshot() gives; its counts are the lengths of the arrays below
 * @process: the process and its totals
 * @regions: its regions, sorted and disjoint
 * @sites: the sites that the regions and blocks name
 * @frames: the frames of all the sites
 * @threads: its threads
 * @tags: its tags, of which the first stands for "no tag"
 * @strings: the bytes that nmt_image_string() looks in
 * @touches: its sampled pages, sorted by address
 *
 * libnmt allocates this struct, and adds members only at its end.
 */
struct nmt_image {
	const struct nmt_snapshot *head;
	const struct nmt_process *process;
	const struct nmt_region_info *regions;
	const struct nmt_site_info *sites;
	const struct nmt_frame *frames;
	const struct nmt_thread_info *threads;
	const struct nmt_tag_info *tags;
	const char *strings;
	const struct nmt_touch_info *touches;
};

/**
 * nmt_read_image_sized() - the library's half of nmt_read_image(), which programs call instead
 * @nmt: the handle
 * @id: the process
 * @sizes: the caller's size of the head, and then of each section's element
 * @nr_sizes: how many sizes there are
 * @image: receives the snapshot, or NULL after a failure
 *
 * Return: 0 or a negative errno.
 */
int nmt_read_image_sized(struct nmt *nmt, uint64_t id, const uint32_t *sizes, size_t nr_sizes,
			 struct nmt_image **image);

/**
 * nmt_free_image() - free a snapshot, with all that it points to
 * @image: the snapshot, or NULL
 */
void nmt_free_image(struct nmt_image *image);

/**
 * nmt_read_image() - take a snapshot and copy all of it
 * @nmt: the handle; the binaries that the frames name stay valid until its next snapshot
 * @id: the process
 * @image: receives the snapshot, for nmt_free_image(), or NULL after a failure
 *
 * Return: 0 or a negative errno.
 */
static inline int nmt_read_image(struct nmt *nmt, uint64_t id, struct nmt_image **image)
{
	static const uint32_t sizes[] = {
		sizeof(struct nmt_snapshot),	sizeof(struct nmt_process),
		sizeof(struct nmt_region_info), sizeof(struct nmt_site_info),
		sizeof(struct nmt_frame),	sizeof(struct nmt_thread_info),
		sizeof(struct nmt_tag_info),	sizeof(char),
		sizeof(struct nmt_touch_info),
	};

	return nmt_read_image_sized(nmt, id, sizes, sizeof(sizes) / sizeof(sizes[0]), image);
}

/**
 * nmt_image_string() - look up one of a snapshot's strings
 * @image: the snapshot
 * @offset: a string field of it, such as &nmt_region_info.path
 *
 * Return: the string, which lasts as long as @image, or NULL if there is none.
 */
const char *nmt_image_string(const struct nmt_image *image, uint32_t offset);

/**
 * DOC: Self calls
 *
 * With these a program describes its own memory. They need no privilege and no set-up, and may be
 * called from any thread or signal handler. They leave errno alone, and their results can be ignored.
 *
 * While the process is not tracked, a call returns -ENOENT at almost no cost and is forgotten. Calls
 * take effect within a tenth of a second of an attach.
 */

/**
 * nmt_self_tag() - name the mapped pages that a range touches, until they are unmapped
 * @start: the range's first address
 * @length: its length
 * @name: the name; NULL or "" removes it
 *
 * Return: 0, -ENAMETOOLONG unless @name is shorter than NMT_TAG_SIZE, or another negative errno.
 */
int nmt_self_tag(const void *start, size_t length, const char *name);

/**
 * nmt_self_tag_thread() - name what the calling thread maps and allocates from now on
 * @name: the name, which arenas and the program's own blocks get too; NULL or "" ends the naming
 *
 * Return: 0, -ENAMETOOLONG unless @name is shorter than NMT_TAG_SIZE, or another negative errno.
 */
int nmt_self_tag_thread(const char *name);

/**
 * nmt_self_alloc() - record a block of the program's own allocator, after handing it out
 * @block: where it starts; NULL does nothing
 * @size: its length
 *
 * Return: 0 or a negative errno.
 */
int nmt_self_alloc(const void *block, size_t size);

/**
 * nmt_self_free() - end such a block, before its address can be handed out again
 * @block: where it starts; NULL or an unknown address does nothing
 *
 * Return: 0 or a negative errno.
 */
int nmt_self_free(const void *block);

/**
 * nmt_self_set_arena() - declare, resize or remove an arena
 * @arena: where it starts
 * @size: its length; 0 removes it
 *
 * Return: 0 or a negative errno.
 */
int nmt_self_set_arena(const void *arena, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* LIBNMT_H */
