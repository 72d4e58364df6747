// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "cli/live.h"
#include "format/schema.h"
#include "util/message.h"
#include "util/name.h"
#include "util/output.h"
#include "util/units.h"

struct answer {
	const struct profile *p;
	uint64_t address;
	const struct region *region;
	bool has_block;
	struct nmt_block_info block;
};

static const char *block_kind(const struct nmt_block_info *block)
{
	if (block->kind == NMT_BLOCK_MALLOC)
		return "malloc";
	return block->kind == NMT_BLOCK_ARENA ? "arena" : "custom";
}

static uint64_t block_age_ms(const struct nmt_block_info *block)
{
	return (monotonic_now() - block->time) / 1000000;
}

static void emit_site_by_id(struct emitter *e, const char *key, const struct profile *p,
			    uint32_t id)
{
	const struct site *site = profile_find_site(p, id);

	if (!site) {
		emit_null(e, key);
		return;
	}
	emit_object(e, key);
	emit_site(e, site);
	emit_object_end(e);
}

static void print_json(FILE *out, const struct answer *a)
{
	struct emitter e = { .out = out };

	emit_object(&e, NULL);
	emit_number(&e, "id", a->p->process.id);
	emit_number(&e, "pid", a->p->process.pid);
	emit_address(&e, "address", a->address);
	emit_object(&e, "region");
	emit_fields(&e, region_fields, a->region);
	emit_object_end(&e);
	emit_site_by_id(&e, "reserve_site", a->p, a->region->reserve_site);
	emit_site_by_id(&e, "commit_site", a->p, a->region->commit_site);
	if (a->has_block) {
		emit_object(&e, "block");
		emit_string(&e, "kind", block_kind(&a->block));
		emit_address(&e, "start", a->block.address);
		emit_address(&e, "end", a->block.address + a->block.length);
		emit_number(&e, "size", a->block.length);
		emit_id(&e, "tid", a->block.tid ? (uint32_t)a->block.tid : NO_ID);
		emit_number(&e, "sequence", a->block.sequence);
		emit_number(&e, "age_ms", block_age_ms(&a->block));
		emit_site_by_id(&e, "site", a->p, a->block.site);
		emit_object_end(&e);
	} else {
		emit_null(&e, "block");
	}
	emit_object_end(&e);
}

static void print_site(FILE *out, const struct profile *p, const char *verb, uint32_t id)
{
	const struct site *site = profile_find_site(p, id);

	if (!site)
		return;
	fprintf(out, "\n%s by site %u:\n", verb, id);
	format_stack(out, site, 2);
}

static void print_origin(FILE *out, const struct profile *p, uint32_t tid, uint64_t age_ms)
{
	fprintf(out, "%s ago", duration_text(age_ms / 1000).s);
	if (tid && tid != NO_ID)
		fprintf(out, ", by thread %u", tid);
	for (size_t i = 0; i < p->nr_threads; i++)
		if (p->threads[i].tid == tid && p->threads[i].name)
			fprintf(out, " (%s)", SAFE(p->threads[i].name));
	fputc('\n', out);
}

static void print_block(FILE *out, const struct answer *a)
{
	const struct nmt_block_info *b = &a->block;

	fprintf(out, "0x%" PRIx64 " is %s bytes into a block of %s bytes (%s) at 0x%llx\n",
		a->address, count_text(a->address - b->address).s, count_text(b->length).s,
		block_kind(b), b->address);
	fputs("  allocated    ", out);
	print_origin(out, a->p, b->tid, block_age_ms(b));
	print_site(out, a->p, "Allocated", b->site);
	fputc('\n', out);
}

static void print_region(FILE *out, const struct answer *a, uint64_t scale)
{
	const struct region *r = a->region;

	fprintf(out, "0x%" PRIx64 " is %s bytes into a region of %s\n", a->address,
		count_text(a->address - r->start).s, SAFE(r->category));
	fprintf(out, "  region       0x%" PRIx64 "-0x%" PRIx64 " %s%c, %s, %s resident\n", r->start,
		r->end, prot_names[r->prot], r->shared ? 's' : 'p',
		size_text(region_size(r), scale).s, size_text(r->resident, scale).s);
	if (r->reservation_end - r->reservation_start != region_size(r))
		fprintf(out, "  reservation  0x%" PRIx64 "-0x%" PRIx64 ", %s\n",
			r->reservation_start, r->reservation_end,
			size_text(r->reservation_end - r->reservation_start, scale).s);
	if (r->path)
		fprintf(out, "  path         %s\n", SAFE(r->path));
	if (r->file_offset != UNKNOWN)
		fprintf(out, "  file offset  0x%" PRIx64 "\n",
			r->file_offset + a->address - r->start);
	if (r->stack_tid != NO_ID)
		fprintf(out, "  stack of     thread %u (%s)%s\n", r->stack_tid, SAFE(r->stack_name),
			r->stack_ended ? ", which has ended" : "");
	fputs(r->sequence ? "  changed      " : "  first seen   ", out);
	print_origin(out, a->p, r->tid, r->age_ms);
	if (r->commit_site == r->reserve_site) {
		print_site(out, a->p, "Reserved and committed", r->reserve_site);
	} else {
		print_site(out, a->p, "Reserved", r->reserve_site);
		print_site(out, a->p, "Committed", r->commit_site);
	}
}

static int write_answer(const struct options *options, const struct answer *a)
{
	struct output output;

	if (!a->region)
		return fail(
			"0x%" PRIx64
			" is not mapped in that process; `nmtctl snapshot --detail` shows what is",
			a->address);
	if (output_open(&output, options->output, stdout))
		return -1;
	if (options->style.format == FORMAT_JSON) {
		print_json(output.file, a);
	} else {
		if (a->has_block)
			print_block(output.file, a);
		print_region(output.file, a, options->style.scale);
	}
	return output_close(&output, 0);
}

static int whois(const struct options *options)
{
	struct nmt_process process;
	struct answer answer = {};
	struct profile *p = NULL;
	struct capture capture;
	int status = -1;

	if (!parse_address(options->args[0], &answer.address))
		return usage_error(options, "'%s' is not a hexadecimal address", options->args[0]);
	if (!open_capture(&capture, options) &&
	    !find_process(capture.nmt, options, true, &process)) {
		answer.block = (struct nmt_block_info){
			.size = sizeof(answer.block),
			.id = process.id,
			.address = answer.address,
		};
		/* Before the snapshot, which then has the block's site. */
		answer.has_block = !nmt_get_block(capture.nmt, &answer.block);
		capture.lines = true;
		p = take_profile(&capture, process.id);
	}
	capture_close(&capture);
	if (p) {
		answer.p = p;
		answer.region = profile_find_region(p, answer.address);
		status = write_answer(options, &answer);
	}
	profile_free(p);
	return status;
}

const struct command cmd_whois = {
	.name = "whois",
	.summary = "explain an address: its region or block, stacks, thread and age",
	.usage = "--pid PID ADDRESS [OPTION...]",
	.help = "Say what lies at ADDRESS, which is hexadecimal, and who put it there. Where\n"
		"malloc is tracked and the block was recorded, describe the block too.\n",
	.flags = OPTS_PROCESS | OPTS_CAPTURE | OPT_FORMAT | OPT_OUTPUT | OPT_SCALE,
	.needs = OPTS_PROCESS,
	.formats = FORMATS_PLAIN,
	.min_args = 1,
	.max_args = 1,
	.run = whois,
};
