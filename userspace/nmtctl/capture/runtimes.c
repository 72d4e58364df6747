// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binary/hotspot.h"
#include "binary/python.h"
#include "capture/runtimes.h"
#include "util/alloc.h"

/* A JVM fills its tables in soon after it has mapped its library. */
#define JVM_TRIES 20
#define JVM_PAUSE_US 50000
#define MAX_JVMS_ASKED 8

/* Where the code of @object ends in a process, or 0 if that has not mapped it. */
static uint64_t find_code_end(struct nmt *nmt, uint64_t process_id, uint32_t object)
{
	struct nmt_object_info info = {
		.size = sizeof(info),
		.find = NMT_OBJECT_MAPPED,
		.process_id = process_id,
	};

	for (; !nmt_get_object(nmt, &info); info.process_id = process_id)
		if (info.object == object)
			return info.address;
	return 0;
}

/* Ask those that run @binary until one answers, and give its @uid. NULL if there is none to ask. */
static struct jvm *ask_any_jvm(struct nmt *nmt, struct binary *binary, uid_t *uid)
{
	struct nmt_process process = { .size = sizeof(process), .find = NMT_FIND_NEXT };
	struct jvm *jvm = NULL;

	for (int asked = 0; asked < MAX_JVMS_ASKED && !nmt_get_process(nmt, &process);
	     process.find = NMT_FIND_NEXT) {
		const uint64_t end = process.state == NMT_STATE_LIVE && process.pid ?
					     find_code_end(nmt, process.id, binary->info.object) :
					     0;

		if (!end)
			continue;
		free(jvm);
		*uid = process.uid;
		jvm = jvm_read(binary, process.pid, end, false);
		if (jvm->state != JVM_UNREADABLE)
			break;
		asked++;
	}
	return jvm;
}

static bool describe_jvm(struct nmt *nmt, struct binary *binary, struct nmt_table_load *load,
			 struct nmt_runtime *layout)
{
	uid_t uid = 0;
	struct jvm *jvm = ask_any_jvm(nmt, binary, &uid);
	bool known;

	for (int i = 1; jvm && jvm->state == JVM_UNREADABLE && i < JVM_TRIES; i++) {
		free(jvm);
		usleep(JVM_PAUSE_US);
		jvm = ask_any_jvm(nmt, binary, &uid);
	}
	known = jvm && jvm->state == JVM_KNOWN;
	if (!jvm || jvm->state == JVM_UNREADABLE)
		load->flags |= NMT_TABLE_UNREADABLE;
	else
		load->runtime_version = jvm->version;
	/* A process can forge its tables, so only root's word holds for the JVMs of other users. */
	if (uid)
		load->flags |= uid == binary->info.uid ? NMT_TABLE_FOR_USER : NMT_TABLE_UNREADABLE;
	if (known)
		*layout = jvm->layout;
	free(jvm);
	return known;
}

void runtime_describe(struct nmt *nmt, struct binary *binary, struct nmt_table_load *load,
		      struct nmt_runtime *layout)
{
	const struct extract *extract = binary_extract(binary);
	const struct runtime_id id = extract ? extract->summary.runtime : (struct runtime_id){};

	memset(layout, 0, sizeof(*layout));
	load->runtime_kind = id.kind;
	load->runtime_version = id.version;
	if ((id.kind == NMT_RUNTIME_PYTHON && python_layout(id.version, layout)) ||
	    (id.kind == NMT_RUNTIME_HOTSPOT && describe_jvm(nmt, binary, load, layout)))
		load->runtime = (struct nmt_array){ (uintptr_t)layout, 1, sizeof(*layout) };
}

void runtime_report_unknown(struct profile *p, const struct binary *binary)
{
	const struct runtime_id id = { binary->info.runtime_kind, binary->info.runtime_version };
	char *name, *text;

	if (!id.kind || binary->info.flags & NMT_OBJECT_DESCRIBED ||
	    profile_is_degraded_by(p, DEGRADED_UNKNOWN_RUNTIME))
		return;
	name = runtime_name(id);
	if (id.kind == NMT_RUNTIME_HOTSPOT && !id.version)
		text = new_string(
			"nmt could not read the tables of %s, so stacks have only native frames; %s",
			name,
			p->process.state == STATE_LIVE ? "detach and attach again" :
							 "it may have ended too soon");
	else
		text = new_string("nmt does not know %s, so stacks have only native frames", name);
	profile_add_degraded(p, DEGRADED_UNKNOWN_RUNTIME, text);
	free(text);
	free(name);
}
