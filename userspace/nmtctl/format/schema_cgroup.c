// SPDX-License-Identifier: GPL-2.0-only
#include "format/schema_cgroup.h"
#include "profile/cgroup.h"

#define CHARGE(name, part) \
	.key = (name), .offset = offsetof(struct charges, of[part]), .type = FIELD_NUMBER

const struct field cgroup_fields[] = {
	{ .key = "cgroup",
	  .offset = offsetof(struct cgroup_profile, path),
	  .type = FIELD_STRING,
	  .required = true },
	{ MEMBER(cgroup_profile, name), .type = FIELD_STRING },
	{ MEMBER(cgroup_profile, boot_id), .type = FIELD_STRING },
	{ MEMBER(cgroup_profile, taken_at), .type = FIELD_TIME },
	{ MEMBER(cgroup_profile, limit), .type = FIELD_NUMBER },
	{ MEMBER(cgroup_profile, reclaimable_slab), .type = FIELD_NUMBER },
	{},
};

const struct field charge_fields[] = {
	{ CHARGE("total", CHARGE_TOTAL) },
	{ CHARGE("anonymous", CHARGE_ANONYMOUS) },
	{ CHARGE("shared_memory", CHARGE_SHARED_MEMORY) },
	{ CHARGE("page_cache", CHARGE_PAGE_CACHE) },
	{ CHARGE("slab", CHARGE_SLAB) },
	{ CHARGE("page_tables", CHARGE_PAGE_TABLES) },
	{ CHARGE("sockets", CHARGE_SOCKETS) },
	{ CHARGE("other", CHARGE_OTHER) },
	{ CHARGE("swap", CHARGE_SWAP) },
	{},
};

const struct field charged_cgroup_fields[] = {
	{ .key = "cgroup",
	  .offset = offsetof(struct profile, charged_cgroup),
	  .type = FIELD_STRING },
	{},
};

const struct field holder_fields[] = {
	{ MEMBER(holder, kind), .type = FIELD_CHOICE, .choices = holder_kind_names,
	  .required = true },
	{ MEMBER(holder, name), .type = FIELD_STRING, .required = true },
	{ MEMBER(holder, pid), .type = FIELD_NUMBER },
	{ MEMBER(holder, count), .type = FIELD_NUMBER },
	{ MEMBER(holder, bytes), .type = FIELD_NUMBER, .required = true },
	{ MEMBER(holder, size), .type = FIELD_NUMBER },
	{ MEMBER(holder, uncertain), .type = FIELD_BOOL },
	{},
};

const struct field member_fields[] = {
	{ MEMBER(member, pid), .type = FIELD_NUMBER },
	{ MEMBER(member, id), .type = FIELD_NUMBER },
	{ MEMBER(member, parent_pid), .type = FIELD_NUMBER },
	{ MEMBER(member, start_ticks), .type = FIELD_NUMBER },
	{ MEMBER(member, comm), .type = FIELD_STRING },
	{ MEMBER(member, title), .type = FIELD_STRING },
	{ MEMBER(member, anonymous), .type = FIELD_NUMBER },
	{ MEMBER(member, descriptors), .type = FIELD_NUMBER },
	{ MEMBER(member, forked), .type = FIELD_BOOL },
	{ MEMBER(member, killed), .type = FIELD_BOOL },
	{},
};
