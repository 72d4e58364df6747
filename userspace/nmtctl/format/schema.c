// SPDX-License-Identifier: GPL-2.0-only
#include "format/schema.h"

const char *const prot_names[] = { "---", "r--", "-w-", "rw-", "--x", "r-x", "-wx", "rwx", NULL };

const struct field process_fields[] = {
	{ MEMBER(process, id), .type = FIELD_NUMBER },
	{ MEMBER(process, pid), .type = FIELD_NUMBER },
	{ MEMBER(process, parent_id), .type = FIELD_NUMBER },
	{ MEMBER(process, comm), .type = FIELD_STRING },
	{ MEMBER(process, title), .type = FIELD_STRING },
	{ MEMBER(process, exe), .type = FIELD_STRING },
	{ MEMBER(process, cgroup), .type = FIELD_STRING },
	{ MEMBER(process, boot_id), .type = FIELD_STRING },
	{ MEMBER(process, exec_count), .type = FIELD_NUMBER },
	{ MEMBER(process, state), .type = FIELD_CHOICE, .choices = state_names },
	{ MEMBER(process, level), .type = FIELD_CHOICE, .choices = level_names },
	{ MEMBER(process, started_at), .type = FIELD_TIME },
	{ MEMBER(process, started_uptime_ms), .type = FIELD_NUMBER },
	{ MEMBER(process, taken_at), .type = FIELD_TIME },
	{ MEMBER(process, ended_at), .type = FIELD_TIME },
	{ MEMBER(process, sequence), .type = FIELD_NUMBER },
	{ MEMBER(process, malloc_mode), .type = FIELD_CHOICE, .choices = malloc_mode_names },
	{ MEMBER(process, malloc_source), .type = FIELD_CHOICE, .choices = malloc_source_names },
	{ MEMBER(process, malloc_via), .type = FIELD_CHOICE, .choices = malloc_via_names },
	{ MEMBER(process, sample_interval), .type = FIELD_NUMBER },
	{ MEMBER(process, touch_interval), .type = FIELD_NUMBER },
	{ MEMBER(process, count_age_ms), .type = FIELD_NUMBER },
	{ MEMBER(process, at_peak_is_older), .type = FIELD_BOOL },
	{ MEMBER(process, huge_setting), .type = FIELD_STRING },
	{},
};

const struct field exit_fields[] = {
	{ .key = "code", .offset = offsetof(struct process, exit_code), .type = FIELD_NUMBER },
	{ .key = "signal", .offset = offsetof(struct process, exit_signal), .type = FIELD_NUMBER },
	{},
};

#define AT_PEAK(member) .key = #member, .offset = offsetof(struct usage, at_peak.member)
#define PRIVATE(record) .key = "private", .offset = offsetof(struct record, private_bytes)

static const struct field at_peak_fields[] = {
	{ AT_PEAK(committed), .type = FIELD_NUMBER },
	{ AT_PEAK(malloc), .type = FIELD_NUMBER },
	{ AT_PEAK(resident), .type = FIELD_NUMBER },
	{ AT_PEAK(touched), .type = FIELD_NUMBER },
	{},
};

static const struct field peak_at_fields[] = {
	{ MEMBER(peak_times, committed), .type = FIELD_TIME },
	{ MEMBER(peak_times, malloc), .type = FIELD_TIME },
	{ MEMBER(peak_times, resident), .type = FIELD_TIME },
	{},
};

const struct field peak_time_fields[] = {
	{ .key = "peak_at", .type = FIELD_OBJECT, .fields = peak_at_fields },
	{},
};

const struct field usage_fields[] = {
	{ MEMBER(usage, count), .type = FIELD_NUMBER },
	{ MEMBER(usage, reserved), .type = FIELD_NUMBER },
	{ MEMBER(usage, committed), .type = FIELD_NUMBER },
	{ MEMBER(usage, resident), .type = FIELD_NUMBER },
	{ MEMBER(usage, swapped), .type = FIELD_NUMBER },
	{ PRIVATE(usage), .type = FIELD_NUMBER },
	{ MEMBER(usage, touched), .type = FIELD_NUMBER },
	{ MEMBER(usage, malloc), .type = FIELD_NUMBER },
	{ MEMBER(usage, malloc_blocks), .type = FIELD_NUMBER },
	{ MEMBER(usage, arena), .type = FIELD_NUMBER },
	{ MEMBER(usage, arena_count), .type = FIELD_NUMBER },
	{ MEMBER(usage, peak_reserved), .type = FIELD_NUMBER },
	{ MEMBER(usage, peak_committed), .type = FIELD_NUMBER },
	{ MEMBER(usage, peak_resident), .type = FIELD_NUMBER },
	{ MEMBER(usage, peak_malloc), .type = FIELD_NUMBER },
	{ .key = "at_peak", .type = FIELD_OBJECT, .fields = at_peak_fields },
	{},
};

const struct field extras_fields[] = {
	{ MEMBER(extras, hugetlb), .type = FIELD_NUMBER },
	{ MEMBER(extras, transparent_huge), .type = FIELD_NUMBER },
	{ MEMBER(extras, lazily_freed), .type = FIELD_NUMBER },
	{ MEMBER(extras, page_tables), .type = FIELD_NUMBER },
	{ MEMBER(extras, pss), .type = FIELD_NUMBER },
	{ MEMBER(extras, huge_unused), .type = FIELD_NUMBER },
	{ MEMBER(extras, mappings), .type = FIELD_NUMBER },
	{ MEMBER(extras, ended_stacks), .type = FIELD_NUMBER },
	{ MEMBER(extras, ended_stack_bytes), .type = FIELD_NUMBER },
	{},
};

const struct field limits_fields[] = {
	{ MEMBER(limits, max_map_count), .type = FIELD_NUMBER },
	{ MEMBER(limits, address_space), .type = FIELD_NUMBER },
	{ MEMBER(limits, committed_as), .type = FIELD_NUMBER },
	{ MEMBER(limits, commit_limit), .type = FIELD_NUMBER },
	{ MEMBER(limits, overcommit_mode), .type = FIELD_NUMBER },
	{ MEMBER(limits, cgroup_current), .type = FIELD_NUMBER },
	{ MEMBER(limits, cgroup_max), .type = FIELD_NUMBER },
	{},
};

const struct field health_fields[] = {
	{ MEMBER(health, lost_events), .type = FIELD_NUMBER },
	{ MEMBER(health, repaired_bytes), .type = FIELD_NUMBER },
	{ MEMBER(health, tracker_bytes), .type = FIELD_NUMBER },
	{ MEMBER(health, backlog), .type = FIELD_NUMBER },
	{},
};

const struct field category_fields[] = {
	{ MEMBER(category, name), .type = FIELD_STRING, .required = true },
	{},
};

const struct field thread_fields[] = {
	{ MEMBER(thread, tid), .type = FIELD_ID },
	{ MEMBER(thread, name), .type = FIELD_STRING },
	{ MEMBER(thread, alive), .type = FIELD_BOOL },
	{},
};

const struct field child_fields[] = {
	{ MEMBER(child, id), .type = FIELD_NUMBER },
	{ MEMBER(child, pid), .type = FIELD_NUMBER },
	{ MEMBER(child, comm), .type = FIELD_STRING },
	{ MEMBER(child, state), .type = FIELD_CHOICE, .choices = state_names },
	{},
};

const struct field descendant_fields[] = {
	{ MEMBER(descendant, pid), .type = FIELD_NUMBER, .required = true },
	{ MEMBER(descendant, comm), .type = FIELD_STRING },
	{ MEMBER(descendant, anonymous), .type = FIELD_NUMBER, .required = true },
	{ MEMBER(descendant, shares_program), .type = FIELD_BOOL },
	{},
};

const struct field region_fields[] = {
	{ MEMBER(region, start), .type = FIELD_ADDRESS, .required = true },
	{ MEMBER(region, end), .type = FIELD_ADDRESS, .required = true },
	{ MEMBER(region, prot), .type = FIELD_PROT, .required = true },
	{ MEMBER(region, shared), .type = FIELD_BOOL },
	{ MEMBER(region, category), .type = FIELD_STRING },
	{ MEMBER(region, path), .type = FIELD_STRING },
	{ MEMBER(region, file_offset), .type = FIELD_ADDRESS },
	{ MEMBER(region, tag), .type = FIELD_STRING },
	{ MEMBER(region, resident), .type = FIELD_NUMBER },
	{ MEMBER(region, swapped), .type = FIELD_NUMBER },
	{ PRIVATE(region), .type = FIELD_NUMBER },
	{ MEMBER(region, tid), .type = FIELD_ID },
	{ MEMBER(region, thread_name), .type = FIELD_STRING },
	{ MEMBER(region, stack_tid), .type = FIELD_ID },
	{ MEMBER(region, stack_name), .type = FIELD_STRING },
	{ MEMBER(region, stack_ended), .type = FIELD_BOOL },
	{ MEMBER(region, sequence), .type = FIELD_NUMBER },
	{ MEMBER(region, age_ms), .type = FIELD_NUMBER },
	{ MEMBER(region, reserve_site), .type = FIELD_ID },
	{ MEMBER(region, commit_site), .type = FIELD_ID },
	{ MEMBER(region, uncommit_site), .type = FIELD_ID },
	{ MEMBER(region, reservation_start), .type = FIELD_ADDRESS },
	{ MEMBER(region, reservation_end), .type = FIELD_ADDRESS },
	{ MEMBER(region, before_attach), .type = FIELD_BOOL },
	{},
};

const struct field folded_fields[] = {
	{ .key = "size",
	  .offset = offsetof(struct region, end),
	  .type = FIELD_NUMBER,
	  .required = true },
	{ MEMBER(region, count), .type = FIELD_NUMBER },
	{ MEMBER(region, resident), .type = FIELD_NUMBER },
	{ MEMBER(region, swapped), .type = FIELD_NUMBER },
	{ MEMBER(region, prot), .type = FIELD_PROT, .required = true },
	{ MEMBER(region, shared), .type = FIELD_BOOL },
	{ MEMBER(region, category), .type = FIELD_STRING },
	{ MEMBER(region, path), .type = FIELD_STRING },
	{ MEMBER(region, tag), .type = FIELD_STRING },
	{ MEMBER(region, reserve_site), .type = FIELD_ID },
	{ MEMBER(region, commit_site), .type = FIELD_ID },
	{ MEMBER(region, uncommit_site), .type = FIELD_ID },
	{},
};

const struct field touch_fields[] = {
	{ MEMBER(touch, address), .type = FIELD_ADDRESS, .required = true },
	{ MEMBER(touch, site), .type = FIELD_ID, .required = true },
	{ MEMBER(touch, bytes), .type = FIELD_NUMBER, .required = true },
	{ MEMBER(touch, unused), .type = FIELD_NUMBER },
	{},
};

const struct field site_fields[] = {
	{ MEMBER(site, id), .type = FIELD_ID, .required = true },
	{ MEMBER(site, kind), .type = FIELD_CHOICE, .choices = site_kind_names },
	{ MEMBER(site, complete), .type = FIELD_BOOL },
	{ MEMBER(site, cut), .type = FIELD_STRING },
	{ MEMBER(site, frame_pointer), .type = FIELD_BOOL },
	{ MEMBER(site, category), .type = FIELD_STRING },
	{ MEMBER(site, tag), .type = FIELD_STRING },
	{ MEMBER(site, path), .type = FIELD_STRING },
	{ MEMBER(site, path_count), .type = FIELD_NUMBER },
	{ MEMBER(site, address), .type = FIELD_ADDRESS },
	{ MEMBER(site, ended_stacks), .type = FIELD_NUMBER },
	{},
};

const struct field frame_fields[] = {
	{ MEMBER(frame, kind), .type = FIELD_CHOICE, .choices = frame_kind_names },
	{ MEMBER(frame, function), .type = FIELD_STRING },
	{ MEMBER(frame, object), .type = FIELD_STRING },
	{ MEMBER(frame, build_id), .type = FIELD_STRING },
	{ MEMBER(frame, offset), .type = FIELD_ADDRESS },
	{ MEMBER(frame, file), .type = FIELD_STRING },
	{ MEMBER(frame, line), .type = FIELD_NUMBER },
	{},
};
