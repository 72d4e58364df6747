// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each call starts as a plausible one and is then damaged. The fields that choose a process, an
 * object or memory are set last, so that they name the round's own, or nothing at all.
 */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "fuzzer.h"
#include "sampler.h"
#include "target.h"

#define CODE SPARE
#define STACK (SPARE + GIB)
#define STACK_SIZE (8 * PAGE)
#define HEAP (SPARE + 2 * GIB)
#define LOG (SPARE + 3 * GIB)
#define WORDS (SPARE + 4 * GIB)
#define BUFFER_SIZE (16 * PAGE)
#define NO_ID (1ULL << 62)
#define NO_NUMBER (1U << 30)

union call {
	struct nmt_attach attach;
	struct nmt_process process;
	struct nmt_read read;
	struct nmt_object_info object;
	struct nmt_object_read object_read;
	struct nmt_table_load table;
	struct nmt_probes probes;
	struct nmt_block_info block;
	struct nmt_tag_range tag;
	struct nmt_helper helper;
	struct nmt_cgroup cgroup;
	struct nmt_sampler_load sampler;
	struct nmt_redirect redirect;
	struct nmt_sampler_self sampler_self;
	struct nmt_thread_tag thread_tag;
	struct nmt_malloc_start start;
	struct nmt_block_record record;
	struct nmt_free_log_start log;
	unsigned char bytes[512];
};

static struct {
	__u64 seed;
	struct target *child;
	__u32 object;
	__u64 sampler; /* the child's, or 0 */
	struct fuzz_tally *tally;
	char *call_end, *array_ends[2];
} fuzz;

static __u64 below(__u64 limit)
{
	return random_below(&fuzz.seed, limit);
}

static bool one_in(__u64 odds)
{
	return !below(odds);
}

/* Small, near a power of two, or anything. */
static __u64 odd_number(void)
{
	if (one_in(3))
		return below(16);
	return one_in(2) ? (1ULL << below(64)) + below(3) - 1 : random_next(&fuzz.seed);
}

static __u64 bad_pointer(void)
{
	const __u64 pointers[] = { 0,	     1, ADDRESS(fuzz.call_end), 1ULL << 47, KERNEL_ADDRESS,
				   ~0ULL - 7 };

	return pointers[below(COUNT(pointers))];
}

static __u64 heap_address(void)
{
	return HEAP + below(64) * (one_in(2) ? PAGE : 48);
}

static void any_name(char *name)
{
	memset(name, 1 + below(255), one_in(8) ? NMT_TAG_SIZE - below(2) : below(3));
}

/* The array ends where its buffer does, so that a wrong count or stride meets the guard. */
static void *make_array(struct nmt_array *array, int which, __u32 count, __u32 stride)
{
	char *elements = fuzz.array_ends[which] - count * stride;

	*array = (struct nmt_array){ ADDRESS(elements), count, stride };
	return elements;
}

/* The kinds and flags are those of this machine, since one of another's spoils the whole table. */
static void choose_kind(struct nmt_rule *rule)
{
	static const __u8 of_arm64[] = { NMT_CFA_NONE,	   NMT_CFA_BP,	    NMT_CFA_SIGNAL,
					 NMT_CFA_END,	   NMT_CFA_UNKNOWN, NMT_CFA_GO_CALL,
					 NMT_CFA_GO_SWITCH };

	if (OWN_MACHINE == NMT_MACHINE_X86) {
		rule->cfa = below(NMT_CFA_UNKNOWN + 1);
		rule->flags = below(8);
	} else {
		rule->cfa = of_arm64[below(COUNT(of_arm64))];
		rule->flags = below(2 * NMT_RULE_LOW_CFA) & ~(NMT_RULE_FROM_BP | NMT_RULE_BX_SAVED);
		rule->flags |= one_in(2) ? NMT_RULE_LINK_SAVED : 0;
	}
	if (one_in(2))
		rule->cfa = NMT_CFA_SP;
}

static void make_rows(struct nmt_table_load *table)
{
	struct nmt_row *rows = make_array(&table->rows, 0, below(200), sizeof(*rows));
	const bool malformed = one_in(3);
	__u32 offset = 0;

	table->machine = OWN_MACHINE;
	for (struct nmt_row *row = rows; row < rows + table->rows.count; row++) {
		row->offset = malformed && one_in(50) ? odd_number() : offset;
		offset += 1 + below(2 * STUB_FILE_SIZE / table->rows.count);
		row->rule = (struct nmt_rule){
			.cfa_offset = one_in(8) ? odd_number() : 8 * below(12),
			.bp_offset = one_in(8) ? odd_number() : -8 * below(6),
			.bx_offset = one_in(8) ? odd_number() : -8 * below(6),
			.cfa_add = one_in(8) ? odd_number() : 8,
		};
		choose_kind(&row->rule);
		if (malformed && one_in(50))
			row->rule.cfa = row->rule.flags = odd_number();
	}
}

static __u64 any_id(void)
{
	return one_in(16) ? NO_ID * below(2) : fuzz.child->id;
}

static __u32 any_object(void)
{
	return one_in(16) ? NO_NUMBER * below(2) : fuzz.object;
}

/* A probe is on a stub's first byte or past the file: inside an instruction it would corrupt it. */
static void make_probes(struct nmt_probes *call)
{
	__u64 *ids = make_array(&call->ids, 0, 1 + one_in(8), sizeof(*ids));
	struct nmt_probe *probes = make_array(&call->probes, 1, below(5), sizeof(*probes));

	call->sample_interval = one_in(2) ? 0 : odd_number();
	for (__u32 i = 0; i < call->ids.count; i++)
		ids[i] = any_id();
	for (__u32 i = 0; i < call->probes.count; i++)
		probes[i] = (struct nmt_probe){
			.offset = one_in(16) ? odd_number() | STUB_FILE_SIZE : below(8) * STUB_SIZE,
			.object = any_object(),
			.kind = below(NMT_PROBE_FREE + 2),
		};
}

/* The kernel runs what is named, so a path is never random: damage reaches only its array. */
static void make_helper(struct nmt_helper *call)
{
	static const char *const paths[] = { "/bin/true", "/bin/true", "/bin/false",
					     "/none",	  "true",      "" };
	const char *path = paths[below(COUNT(paths))];
	const __u32 size = *path ? strlen(path) + 1 : below(2);

	memcpy(make_array(&call->path, 0, size, 1), path, size);
}

/* No such cgroup exists, so nothing is picked up. */
static void make_cgroup(struct nmt_cgroup *call)
{
	static const char *const paths[] = { "/nmt-fuzz/none", "/nmt-fuzz/none/below",
					     "/nmt-fuzz//", "nmt-fuzz" };

	call->op = below(NMT_CGROUP_FIND + 2);
	call->id = below(16);
	call->malloc_source = one_in(4) ? below(NMT_MALLOC_REDIRECT + 2) : 0;
	call->sample_interval = one_in(4) ? odd_number() : 0;
	strcpy(call->path, paths[below(COUNT(paths))]);
}

static void end_cgroups(void)
{
	struct nmt_cgroup next = {};

	while (!ASK(CGROUP, &next))
		TRY(CGROUP, nmt_cgroup, .op = NMT_CGROUP_DETACH, .id = next.id);
}

/* The child runs nothing but the sampler's door, so any word of WORDS and of its data may change. */
static void make_swaps(struct nmt_array *array)
{
	struct nmt_swap *swaps = make_array(array, 0, below(6), sizeof(*swaps));
	const __u64 places[] = { WORDS, WORDS, fuzz.sampler + NMT_SAMPLER_DATA, LOG,
				 bad_pointer() };

	for (__u32 i = 0; i < array->count; i++)
		swaps[i] = (struct nmt_swap){
			.address = places[below(COUNT(places))] + 8 * below(1024) + one_in(50),
			.from = below(2),
			.to = one_in(2) ? below(2) : odd_number(),
		};
}

static void make_record(struct nmt_block_record *record)
{
	record->op = one_in(2) ? NMT_BLOCK_ALLOC : 1 + below(NMT_BLOCK_GONE);
	record->kind = below(3);
	record->address = heap_address();
	record->length = one_in(8) ? odd_number() : below(2 * PAGE);
	record->weight = one_in(4) ? odd_number() : 0;
	record->old = one_in(4) ? heap_address() : 0;
}

static void make_plausible(const struct ioctl_shape *shape, union call *call)
{
	switch (shape->command) {
	case NMT_IOC_ATTACH:
		call->attach = (struct nmt_attach){ .flags = below(2) | below(2) * NMT_ATTACH_TOUCH,
						    .level = 2 - one_in(8) };
		break;
	case NMT_IOC_PROCESS:
		call->process.find = below(3);
		break;
	case NMT_IOC_READ:
		call->read.section = below(NMT_SECTION_STRINGS + 2);
		call->read.first = below(8);
		make_array(&call->read.array, 0, below(64), one_in(4) ? 1 : below(300));
		break;
	case NMT_IOC_EVENTS:
		make_array((void *)(call->bytes + shape->arrays[0]), 0, below(64), below(100));
		break;
	case NMT_IOC_OBJECT:
		call->object.find = below(NMT_OBJECT_MAPPED + 2);
		call->object.process_id = any_id();
		call->object.address = one_in(2) ? ADDRESS(&fuzz) : odd_number();
		make_array(&call->object.path, 0, below(64), 1);
		break;
	case NMT_IOC_OBJECT_READ:
		call->object_read.offset = below(STUB_FILE_SIZE + PAGE);
		make_array(&call->object_read.array, 0, below(BUFFER_SIZE), 1);
		break;
	case NMT_IOC_TABLE:
		call->table.build_id_size = below(NMT_BUILD_ID_SIZE + 2);
		make_rows(&call->table);
		break;
	case NMT_IOC_PROBES:
		make_probes(&call->probes);
		break;
	case NMT_IOC_BLOCK:
		call->block.address = heap_address();
		break;
	case NMT_IOC_TAG:
		call->tag.start = heap_address();
		call->tag.length = below(16 * PAGE);
		any_name(call->tag.name);
		break;
	case NMT_IOC_HELPER:
		make_helper(&call->helper);
		break;
	case NMT_IOC_CGROUP:
		make_cgroup(&call->cgroup);
		break;
	case NMT_IOC_SAMPLER:
		make_array(&call->sampler.image, 0, below(BUFFER_SIZE), 1);
		break;
	case NMT_IOC_REDIRECT:
		call->redirect.flags = below(2) + 2 * one_in(16);
		call->redirect.address = fuzz.sampler;
		call->redirect.sample_interval = one_in(4) ? odd_number() : 0;
		make_swaps(&call->redirect.swaps);
		break;
	case NMT_IOC_THREAD_TAG:
		any_name(call->thread_tag.name);
		break;
	case NMT_IOC_MALLOC:
		call->start.sample_interval = one_in(2) ? 0 : odd_number();
		break;
	case NMT_IOC_RECORD:
		make_record(&call->record);
		break;
	}
}

static void damage(const struct ioctl_shape *shape, union call *call)
{
	const union call plausible = *call;

	while (one_in(3)) {
		const size_t width = 4 << below(2);
		const __u64 number = odd_number();

		memcpy(call->bytes + below(shape->size / width + 1) * width, &number, width);
	}
	for (size_t i = 0; i < COUNT(shape->arrays) && shape->arrays[i]; i++) {
		const __u64 bad = bad_pointer();

		memcpy(call->bytes + shape->arrays[i],
		       one_in(16) ? (const void *)&bad : plausible.bytes + shape->arrays[i], 8);
	}
}

static void aim(const struct ioctl_shape *shape, union call *call, bool self)
{
	const __u64 id = self && !one_in(16) ? 0 : any_id();
	const __u32 timeout_ms = one_in(64);
	const pid_t pid = one_in(8) ? (pid_t)(NO_NUMBER * below(4)) : fuzz.child->pid;

	if (shape->id)
		memcpy(call->bytes + shape->id, &id, sizeof(id));
	if (shape->timeout)
		memcpy(call->bytes + shape->timeout, &timeout_ms, sizeof(timeout_ms));
	if (shape->command == NMT_IOC_ATTACH)
		call->attach.pid = pid;
	else if (shape->command == NMT_IOC_PROCESS)
		call->process.pid = pid;
	else if (shape->command == NMT_IOC_OBJECT_READ)
		call->object_read.object = any_object();
	else if (shape->command == NMT_IOC_TABLE)
		call->table.object = any_object();
	else if (shape->command == NMT_IOC_CGROUP)
		call->cgroup.path[1] = 'n'; /* the root would take in the whole machine */
	else if (shape->command == NMT_IOC_FREE_LOG)
		call->log.address = one_in(4) ? bad_pointer() : LOG + one_in(8);
	if (shape->command != NMT_IOC_OBJECT)
		return;
	call->object.object = any_object();
	/* It promises tables, and the child would wait seconds for each. */
	call->object.flags &= ~NMT_OBJECT_SERVE;
}

static bool is_in_contract(const struct ioctl_shape *shape, int error)
{
	static const int errors[] = { ENOTTY, E2BIG,  EOPNOTSUPP, EINVAL, EFAULT, ESRCH,
				      ENOENT, ESTALE, EEXIST,	  ENOSPC, ENOMEM };

	for (size_t i = 0; i < COUNT(errors); i++)
		if (errors[i] == error)
			return true;
	if (error == ENOEXEC)
		return shape->command == NMT_IOC_HELPER;
	if (error == EAGAIN)
		return shape->command == NMT_IOC_REDIRECT;
	return error == ETIMEDOUT && timeout_is_excused("a fuzzed call");
}

/* Slow ioctls, and those that undo the others' work, come less often. */
static const struct ioctl_shape *any_shape(bool self)
{
	for (;;) {
		const struct ioctl_shape *shape = &ioctl_shapes[below(IOCTL_SHAPES)];
		unsigned int odds = (self ? shape->on_self : shape->on_main) ? 1 : 30;

		if (shape->command == NMT_IOC_DETACH || shape->command == NMT_IOC_MALLOC ||
		    shape->command == NMT_IOC_HELPER || shape->command == NMT_IOC_SAMPLER_SELF)
			odds *= 12;
		else if (shape->command == NMT_IOC_SNAPSHOT || shape->command == NMT_IOC_PROBES ||
			 shape->command == NMT_IOC_REDIRECT)
			odds *= 3;
		if (one_in(odds))
			return shape;
	}
}

static void one_call(int fd, bool self)
{
	const struct ioctl_shape *shape = any_shape(self);
	const __u32 size = one_in(12) ? 4 * below(100) : shape->size;
	const __u32 claimed = one_in(40) ? odd_number() & ~3U : size;
	char *const where = fuzz.call_end - (size ?: 4);
	union call call = { .bytes = {} };

	make_plausible(shape, &call);
	damage(shape, &call);
	aim(shape, &call, self);
	memcpy(call.bytes, &claimed, sizeof(claimed));
	memcpy(where, &call, size ?: 4);
	fuzz.tally->calls[shape - ioctl_shapes]++;
	/* The module has the real sampler, so that is as far as another can get. */
	if (!ioctl(fd, shape->command, one_in(50) ? (char *)(uintptr_t)bad_pointer() : where) ||
	    (shape->command == NMT_IOC_SAMPLER && errno == EEXIST))
		fuzz.tally->successes[shape - ioctl_shapes]++;
	else if (!is_in_contract(shape, errno))
		give_up("NMT_IOC_%s: %m, which the contract does not allow here", shape->name);
}

static __u64 stack_word(void)
{
	if (one_in(8))
		return odd_number();
	return one_in(3) ? STACK + 8 * below(STACK_SIZE / 8) : CODE + below(STUB_FILE_SIZE);
}

/* Makes a call that is walked, from a garbage stack. Its result must be what it always is. */
static void one_walk(void)
{
	const __u64 first = below(STACK_SIZE / 8 - 64), address = heap_address() & -PAGE;
	const __u64 stub = CODE + STUB_SIZE * below(one_in(2) ? 8 : STUB_FILE_SIZE / STUB_SIZE);
	const struct stub_frame frame = { one_in(8) ? stack_word() : STACK + 8 * first,
					  stack_word(), stack_word(), stack_word() };
	const __u64 *args = ARGS(address, PAGE, below(4), MAP_PLAIN | MAP_FIXED, -1);

	for (__u64 i = first; i < first + 64; i++)
		((__u64 *)STACK)[i] = stack_word();
	INSIST(stub_call(stub, &frame, SYS_mmap, args) == (__s64)address);
	fuzz.tally->walks++;
}

/* The module reads this page while the child can write it. */
static void scribble_on_log(void)
{
	struct nmt_free_log *log = (struct nmt_free_log *)LOG;

	log->blocks[below(COUNT(log->blocks))] = one_in(8) ? odd_number() : heap_address();
	log->ready = log->vacant = odd_number();
	if (one_in(50))
		MUST(madvise(log, PAGE, MADV_DONTNEED));
}

static void one_door_call(void)
{
	struct nmt_block_record record = {};
	const __u32 flags = one_in(4) ? odd_number() : 0;
	struct nmt_array swaps;

	make_record(&record);
	if (flags & NMT_CALL_BEGIN) {
		make_swaps(&swaps);
		record.address = one_in(8) ? bad_pointer() : swaps.address;
		record.length = one_in(8) ? odd_number() : swaps.count;
	}
	if (fuzz.sampler)
		call_door(fuzz.sampler, flags, &record);
}

static __s64 childs_turn(struct mailbox *box)
{
	const int fd = MUST(open(NMT_SELF_DEVICE, O_RDWR));

	fuzz.seed = box->args[0];
	for (__u64 i = 0; i < box->args[1]; i++) {
		one_call(fd, true);
		if (one_in(2))
			one_walk();
		if (one_in(4))
			one_door_call();
		if (one_in(4))
			scribble_on_log();
	}
	return close(fd);
}

static __s64 learn_id(struct mailbox *box)
{
	static struct target self;

	self.pid = box->tid;
	self.id = box->args[0];
	fuzz.child = &self;
	fuzz.object = box->args[1];
	fuzz.sampler = box->args[2];
	return 0;
}

/* If another client has just detached the child, it keeps the address that it had. */
static void map_sampler(void)
{
	struct nmt_sampler_map request = { .id = fuzz.child->id };

	if (!ASK(SAMPLER_MAP, &request))
		fuzz.sampler = request.address;
}

static void track_child(int code)
{
	const __u64 id = attach(fuzz.child->pid, 0);

	if (id == fuzz.child->id)
		return;
	fuzz.child->id = id;
	MUST(TRY(ATTACH, nmt_attach, .pid = fuzz.child->pid, .level = NMT_LEVEL_DETAIL));
	fuzz.object = target_map_code(fuzz.child, code, CODE);
	map_sampler();
	RUN(fuzz.child, learn_id, id, fuzz.object, fuzz.sampler);
}

void fuzz_round(__u64 seed, unsigned int calls, struct fuzz_tally *tally)
{
	const unsigned int turn = 50;
	const int code = stub_file(), words = MUST(memfd_create("words", 0));
	const char *fault;

	if (!fuzz.call_end) {
		fuzz.call_end = guarded_end(PAGE);
		fuzz.array_ends[0] = guarded_end(BUFFER_SIZE);
		fuzz.array_ends[1] = guarded_end(BUFFER_SIZE);
	}
	fuzz.seed = seed;
	fuzz.tally = tally;
	fuzz.sampler = 0;
	/* It comes first, so that no fuzzed image is ever taken. */
	give_sampler();
	MUST(ftruncate(words, PAGE));
	fuzz.child = target_start();
	MUST(REMOTE(fuzz.child, mmap, WORDS, 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, words));
	target_map(fuzz.child, STACK, STACK_SIZE, PROT_RW);
	target_map(fuzz.child, LOG, PAGE, PROT_RW);
	track_child(code);
	for (unsigned int done = 0; done < calls; done += 2 * turn) {
		for (unsigned int i = 0; i < turn; i++)
			one_call(device, false);
		track_child(code);
		MUST(RUN(fuzz.child, childs_turn, random_next(&fuzz.seed), turn));
	}
	fault = target_inexact(fuzz.child, ~0U);
	if (*fault)
		give_up("after the round with seed %llu: %s", seed, fault);
	name_helper(NULL);
	end_cgroups();
	target_free(fuzz.child);
	close(code);
	close(words);
}
