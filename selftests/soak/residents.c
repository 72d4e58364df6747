// SPDX-License-Identifier: GPL-2.0-only
/*
 * A *resident* is a program that lives through the whole soak, and ends only if one of its own
 * results is wrong. Each of these activities has one, which it attaches again after each reload.
 */
#include <libnmt.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "capture/redirect.h"
#include "soak.h"

static pid_t resident;
static struct view view;

/* Starts the resident if need be, with @live. Returns whether it has written that it is ready. */
static bool is_ready(void (*live)(void))
{
	static int ready[2];

	if (!resident) {
		MUST(pipe(ready));
		resident = MUST(fork());
		if (!resident) {
			device_close();
			dup2(ready[1], STDOUT_FILENO);
			live();
			_exit(127);
		}
		close(ready[1]);
	}
	return MUST(poll(&(struct pollfd){ ready[0], POLLIN }, 1, 0));
}

/* Takes a snapshot of the resident, unless it is still starting. */
static bool visit(void (*live)(void))
{
	int status, error;

	if (!is_ready(live))
		return false;
	if (waitpid(resident, &status, WNOHANG))
		give_up("a resident ended with status %#x", status);
	do
		error = view_take(&view, attach(resident, NMT_ATTACH_FOLLOW | NMT_ATTACH_TOUCH));
	while (error == -ETIMEDOUT && timeout_is_excused("NMT_IOC_SNAPSHOT"));
	MUST(error);
	insist_fine(view_inconsistent(&view));
	insist_fine(view_unhealthy(&view, ~NMT_DEGRADED_REPAIRED));
	return true;
}

static void redirect_if_need_be(__u64 interval)
{
	struct nmt *nmt;
	int error;

	if (view.process->malloc_source)
		return;
	MUST(nmt_open(&nmt));
	do
		error = redirect_process(nmt, view.process, interval);
	while (error == -ETIMEDOUT && timeout_is_excused("a redirect"));
	MUST(error);
	nmt_close(nmt);
}

static struct nmt_probe probe_of(const void *function, enum nmt_probe_kind kind)
{
	struct nmt_object_info info = { .find = NMT_OBJECT_ADDRESS, .address = ADDRESS(function) };
	struct nmt_probe probe = { .kind = kind };
	struct kernel_map map;

	MUST(ASK(OBJECT, &info));
	probe.object = info.object;
	kernel_map_read(&map, getpid());
	for (const struct kernel_vma *vma = map.vmas; vma < map.vmas + map.count; vma++)
		if (vma->start <= ADDRESS(function) && ADDRESS(function) < vma->end)
			probe.offset = ADDRESS(function) - vma->start + vma->offset;
	kernel_map_free(&map);
	return probe;
}

static void probe_if_need_be(__u64 interval)
{
	struct nmt_probe probes[3];
	int error;

	if (view.process->malloc_source)
		return;
	probes[0] = probe_of(malloc, NMT_PROBE_MALLOC);
	probes[1] = probe_of(realloc, NMT_PROBE_REALLOC);
	probes[2] = probe_of(free, NMT_PROBE_FREE);
	do
		error = TRY(PROBES, nmt_probes, .sample_interval = interval,
			    .ids = ARRAY_OF(&view.process->id, 1),
			    .probes = ARRAY_OF(probes, COUNT(probes)));
	while (error == -ETIMEDOUT && timeout_is_excused("NMT_IOC_PROBES"));
	MUST(error);
}

/* Resizes or replaces a block, which may be another thread's. Each starts with its own address. */
static void allocate_once(__u64 *seed)
{
	static _Atomic(void **) slots[32];
	const size_t slot = random_below(seed, COUNT(slots)), size = 16 + random_below(seed, 20000);
	void **block = atomic_exchange(&slots[slot], NULL);
	const __u64 old = ADDRESS(block);

	if (block && random_below(seed, 2)) {
		block = realloc(block, size);
		INSIST(block && ADDRESS(*block) == old);
	} else {
		INSIST(!block || *block == block);
		free(block);
		block = malloc(size);
		INSIST(block);
	}
	*block = block;
	free(atomic_exchange(&slots[slot], block));
}

static int allocate_in_child(void)
{
	__u64 seed = getpid();

	for (int i = 0; i < 4; i++)
		allocate_once(&seed);
	return 0;
}

static void *allocate_for_ever(void *first_seed)
{
	for (__u64 seed = ADDRESS(first_seed);; usleep(1000000)) {
		for (int i = 0; i < 4; i++)
			allocate_once(&seed);
		if (!random_below(&seed, 20))
			INSIST(!in_child(allocate_in_child));
	}
}

static void be_allocator(void)
{
	pthread_t thread;

	MUST(-pthread_create(&thread, NULL, allocate_for_ever, (void *)1));
	INSIST(write(STDOUT_FILENO, "", 1) == 1);
	allocate_for_ever(NULL);
}

static void track_blocks(__u64 *seed, void (*begin)(__u64 interval), enum nmt_malloc_source source)
{
	if (!visit(be_allocator))
		return;
	begin(random_below(seed, 2) * 16 * KIB);
	if (view.process->malloc_source != source || !view.process->malloc)
		return;
	storm_score();
	if (!random_below(seed, 4))
		MUST(TRY(DETACH, nmt_detach, .id = view.process->id));
}

static void redirect(__u64 *seed)
{
	track_blocks(seed, redirect_if_need_be, NMT_MALLOC_REDIRECT);
}

const struct activity redirecting = { "redirecting", redirect, 4000, .is_client = true,
				      .goal = "blocks from the sampler" };

static void probe(__u64 *seed)
{
	track_blocks(seed, probe_if_need_be, NMT_MALLOC_PROBES);
}

const struct activity probing = { "probing", probe, 4000, .is_client = true,
				  .goal = "blocks from probes" };

/* Whether a site has a frame of the function @name in a runtime's @language. */
static bool has_line(__u32 language, const char *name, bool with_blocks)
{
	for (const struct nmt_site_info *site = view.sites;
	     site < view.sites + VIEW_COUNT(&view, SITES); site++)
		for (__u32 i = 0; i < site->frames && (site->peak_malloc || !with_blocks); i++) {
			const struct nmt_frame *frame = &view.frames[site->first_frame + i];

			if (frame->flags & language && frame->function &&
			    !strcmp(view_string(&view, frame->function), name))
				return true;
		}
	return false;
}

static void be_python(void)
{
	execl("/usr/bin/python3", "python3", "-BS",
	      text("%s/selftests/soak/mapper.py", getenv("NMT_TOP")), NULL);
}

static void run_python(__u64 *seed)
{
	if (!visit(be_python))
		return;
	redirect_if_need_be(16 * KIB);
	if (has_line(NMT_FRAME_PYTHON, "renew", true))
		storm_score();
}

const struct activity running_python = { "running_python", run_python, 8000, .is_client = true,
					 .goal = "a block from a line of Python" };

static void be_java(void)
{
	execlp("java", "java", "-Xmx32m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
	       "-XX:-UsePerfData", "-cp", text("%s/soak", getenv("NMT_BUILD")), "Mapper", NULL);
}

static void run_java(__u64 *seed)
{
	if (!visit(be_java))
		return;
	if (has_line(NMT_FRAME_JAVA, "Mapper.renew", false))
		storm_score();
}

const struct activity running_java = { "running_java", run_java, 8000, .is_client = true,
				       .goal = "a line of Java" };

static void be_go(void)
{
	execl(text("%s/soak/mapper", getenv("NMT_BUILD")), "mapper", NULL);
}

static void run_go(__u64 *seed)
{
	bool is_whole = false;

	if (!visit(be_go))
		return;
	for (const struct nmt_site_info *site = view.sites;
	     site < view.sites + VIEW_COUNT(&view, SITES); site++)
		is_whole |= site->frames > 3 && site->end == NMT_END_COMPLETE && !site->flags;
	if (is_whole)
		storm_score();
}

const struct activity running_go = { "running_go", run_go, 8000, .is_client = true,
				     .goal = "a whole stack of Go" };
