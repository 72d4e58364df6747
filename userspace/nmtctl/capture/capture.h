/* SPDX-License-Identifier: GPL-2.0-only */
/* From the module to a profile. */
#ifndef NMTCTL_CAPTURE_H
#define NMTCTL_CAPTURE_H

#include <string.h>

#include <libnmt.h>

#include "capture/binaries.h"
#include "profile/profile.h"
#include "util/alloc.h"

/* Start with zeros and set what is wanted. It can take any number of profiles. */
struct capture {
	struct nmt *nmt;
	bool lines; /* find files and lines, which takes longer */
	bool debuginfod;
	bool every_site; /* also the many that may hold nothing */

	struct binaries binaries;
};

/* Closes the handle too. */
void capture_close(struct capture *capture);

/*
 * Supplies the wanted tables and takes a snapshot. The profile has nothing derived yet. Returns 0 or
 * a negative errno, silently.
 */
int capture_profile(struct capture *capture, uint64_t id, struct profile **profile);

/* A profile of what the module knows without a snapshot: the process, its totals and its health. */
struct profile *capture_totals(const struct nmt_process *process);

/* Adds the live processes below the profile's, unless there are MAX_DESCENDANTS or more. */
void capture_descendants(struct profile *p);

/* Adds what a live process's cgroup is charged for, so that a diff can say where its memory went. */
void capture_charges(struct profile *p);

enum process_state state_of(const struct nmt_process *process);

/* A time of the module's, in seconds or milliseconds since the epoch. */
uint64_t wall_time(uint64_t monotonic_ns);
uint64_t wall_time_ms(uint64_t monotonic_ns);

/* The module's time now. */
uint64_t monotonic_now(void);

/* A fixed-size name from the module, in a temporary that lasts to the end of the block. */
#define NAME_OF(array) ((const char *)memcpy((char[sizeof(array) + 1]){}, array, sizeof(array)))

/* The rest is between the files of capture/. */

/* The sites that hold something, and the 1,024 others with the highest peaks. The caller frees it. */
struct nmt_site_info *choose_sites(const struct nmt_image *image, uint32_t *count);

/* The sites, with named frames. */
void add_sites(struct capture *capture, struct profile *p, const struct nmt_image *image);

/* Name every frame of @p, whose sites are those of @image in the same order. */
void name_frames(struct capture *capture, struct profile *p, const struct nmt_image *image);

/* Gives the pages that nmt has put into the process to a site of their own. */
void claim_own_pages(struct profile *p);
/* Whether the path of a region or a frame is that of the sampler. */
bool is_sampler(const char *path);

/* These two need the profile's sites and regions. */
void add_touches(struct profile *p, const struct nmt_image *image);
void add_peaks(struct profile *p, const struct nmt_image *image);

static inline enum backing backing_of_kind(unsigned int kind)
{
	static const enum backing backings[] = {
		[NMT_KIND_ANON] = BACKING_ANON,	    [NMT_KIND_BRK] = BACKING_BRK,
		[NMT_KIND_STACK] = BACKING_STACK,   [NMT_KIND_FILE] = BACKING_FILE,
		[NMT_KIND_SHMEM] = BACKING_SHMEM,   [NMT_KIND_HUGETLB] = BACKING_HUGETLB,
		[NMT_KIND_DEVICE] = BACKING_DEVICE, [NMT_KIND_KERNEL] = BACKING_KERNEL,
	};

	return kind < ARRAY_SIZE(backings) ? backings[kind] : BACKING_ANON;
}

void add_limits(struct profile *p, const struct nmt_image *image);
void add_cgroup_limit(struct capture *capture, struct profile *p,
		      const struct nmt_process *process);
void add_health(struct profile *p, const struct nmt_process *process);

/* The module's tag @tag, or NULL. */
const char *tag_name(struct profile *p, const struct nmt_image *image, unsigned int tag);

#endif
