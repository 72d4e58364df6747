// SPDX-License-Identifier: GPL-2.0-only
/*
 * From HotSpot's tables to its layout. The tables give the offsets of each build, so what is known
 * here is what the fields have been called, and the few encodings that no table describes.
 */
#include <stddef.h>

#include "binary/hotspot.h"
#include "util/alloc.h"

#define OLDEST_VERSION 11
#define NEWEST_VERSION 25
#define FIRST_WITH_BIAS 20 /* its compressed numbers have no zero bytes */

struct layout_field {
	size_t at;
	const char *names;
	const char *plus; /* a member of that field, or NULL */
	bool optional;
};

#define FIELD(member, ...)                                                 \
	{                                                                  \
		offsetof(struct nmt_hotspot, member), .names = __VA_ARGS__ \
	}

/* clang-format off */
static const struct layout_field common_fields[] = {
	FIELD(thread_os, "JavaThread::_osthread Thread::_osthread"),
	FIELD(os_thread, "OSThread::_pthread_id"),
	FIELD(thread_anchor, "JavaThread::_anchor"),
	FIELD(wrapper_anchor, "JavaCallWrapper::_anchor"),
	FIELD(anchor_sp, "JavaFrameAnchor::_last_Java_sp"),
	FIELD(anchor_pc, "JavaFrameAnchor::_last_Java_pc"),
	FIELD(anchor_fp, "JavaFrameAnchor::_last_Java_fp"),
	FIELD(array_length, "GrowableArrayBase::_len GenericGrowableArray::_len"),
	FIELD(array_data, "GrowableArray<int>::_data"),
	FIELD(queue_start, "StubQueue::_stub_buffer"),
	FIELD(queue_size, "StubQueue::_buffer_limit"),
	FIELD(heap_start, "CodeHeap::_memory", .plus = "VirtualSpace::_low"),
	FIELD(heap_end, "CodeHeap::_memory", .plus = "VirtualSpace::_high"),
	FIELD(heap_map, "CodeHeap::_segmap", .plus = "VirtualSpace::_low"),
	FIELD(heap_shift, "CodeHeap::_log2_segment_size"),
	FIELD(block_size, "HeapBlock"),
	FIELD(blob_name, "CodeBlob::_name"),
	FIELD(blob_frame_size, "CodeBlob::_frame_size"),
	FIELD(blob_frame_complete, "CodeBlob::_frame_complete_offset"),
	FIELD(blob_method, "nmethod::_method CompiledMethod::_method"),
	FIELD(blob_compile_id, "nmethod::_compile_id"),
	FIELD(blob_original_pc, "nmethod::_orig_pc_offset"),
	FIELD(pcs.add32, "nmethod::_scopes_pcs_offset"),
	FIELD(pc_size, "PcDesc"),
	FIELD(pc_offset, "PcDesc::_pc_offset"),
	FIELD(pc_scope, "PcDesc::_scope_decode_offset"),
	FIELD(method_const, "Method::_constMethod"),
	FIELD(const_pool, "ConstMethod::_constants"),
	FIELD(const_flags, "ConstMethod::_flags._flags ConstMethod::_flags"),
	FIELD(has_lines, "ConstMethodFlags::_misc_has_linenumber_table ConstMethod::_has_linenumber_table"),
	FIELD(const_code_size, "ConstMethod::_code_size"),
	FIELD(const_name, "ConstMethod::_name_index"),
	FIELD(const_bytecode, "ConstMethod"),
	FIELD(pool_class, "ConstantPool::_pool_holder"),
	FIELD(pool_file, "ConstantPool::_source_file_name_index", .optional = true),
	FIELD(pool_slots, "ConstantPool"),
	FIELD(class_name, "Klass::_name"),
	FIELD(class_file, "InstanceKlass::_source_file_name_index", .optional = true),
	FIELD(symbol_length, "Symbol::_length"),
	FIELD(symbol_text, "Symbol::_body"),
	{},
};

/* Up to 22, a compiled method has all its parts in its blob. */
static const struct layout_field fields_from_11[] = {
	FIELD(code.base, "CodeBlob::_code_begin"),
	FIELD(deopt[0].base, "CompiledMethod::_deopt_handler_begin"),
	FIELD(deopt[1].base, "CompiledMethod::_deopt_mh_handler_begin"),
	FIELD(pcs_end.add32, "nmethod::_dependencies_offset"),
	FIELD(scopes.base, "CompiledMethod::_scopes_data_begin"),
	FIELD(metadata.add32, "nmethod::_metadata_offset"),
	{},
};

static const struct layout_field fields_from_23[] = {
	FIELD(code.add32, "CodeBlob::_code_offset"),
	FIELD(deopt[0].add32, "nmethod::_deopt_handler_offset"),
	FIELD(deopt[1].add32, "nmethod::_deopt_mh_handler_offset"),
	FIELD(pcs.base, "nmethod::_immutable_data"),
	FIELD(pcs_end.base, "nmethod::_immutable_data"),
	FIELD(pcs_end.add32, "nmethod::_scopes_data_offset"),
	FIELD(scopes.base, "nmethod::_immutable_data"),
	FIELD(scopes.add32, "nmethod::_scopes_data_offset"),
	{},
};

static const struct layout_field metadata_from_23[] = {
	FIELD(metadata.add32, "CodeBlob::_data_offset"),
	FIELD(metadata.add16, "nmethod::_metadata_offset"),
	{},
};

static const struct layout_field metadata_from_25[] = {
	FIELD(metadata.base, "CodeBlob::_mutable_data"),
	FIELD(metadata.add32, "CodeBlob::_relocation_size"),
	{},
};

static const struct {
	uint32_t first, last;
	const struct layout_field *fields;
} field_sets[] = {
	{ OLDEST_VERSION, NEWEST_VERSION, common_fields },
	{ OLDEST_VERSION, 22, fields_from_11 },
	{ 23, NEWEST_VERSION, fields_from_23 },
	{ 23, 24, metadata_from_23 },
	{ 25, NEWEST_VERSION, metadata_from_25 },
};

/* clang-format on */

static bool set_fields(struct nmt_hotspot *layout, const struct vm_tables *tables,
		       const struct layout_field *field)
{
	for (; field->names; field++) {
		const uint64_t value = vm_value(tables, field->names);
		const uint64_t plus = field->plus ? vm_value(tables, field->plus) : 0;

		if (value == VM_ABSENT && field->optional)
			continue;
		if (value > NMT_MAX_FIELD || plus > NMT_MAX_FIELD - value)
			return false;
		*(uint16_t *)((char *)layout + field->at) = value + plus;
	}
	return true;
}

static bool set_variable(uint32_t *to, const struct vm_tables *tables, const char *name)
{
	const uint64_t address = vm_value(tables, name);

	*to = address - tables->origin;
	return address != VM_ABSENT && *to == address - tables->origin;
}

void jvm_find_layout(struct jvm *jvm, const struct vm_tables *tables)
{
	struct nmt_hotspot *layout = &jvm->layout.hotspot;
	bool known;

	jvm->version =
		vm_read(tables, 0, "Abstract_VM_Version::_vm_major_version", sizeof(int32_t));
	/* Until the library's constructors have run, a table ends early or has zeros for values. */
	if (!jvm->version || !vm_value(tables, "JavaThread::_anchor") ||
	    !vm_value(tables, "JavaFrameAnchor::_last_Java_fp") ||
	    vm_value(tables, "JavaFrameAnchor::_last_Java_fp") == VM_ABSENT)
		return;
	/* Java 8 gives the version of HotSpot itself, which was 25. It has one code heap. */
	if (vm_value(tables, "CodeCache::_heap") != VM_ABSENT)
		jvm->version = 8;
	known = jvm->version >= OLDEST_VERSION && jvm->version <= NEWEST_VERSION &&
		set_variable(&layout->code_heaps, tables, "CodeCache::_heaps") &&
		set_variable(&layout->interpreter, tables, "AbstractInterpreter::_code") &&
		set_variable(&layout->call_return, tables,
			     "StubRoutines::_call_stub_return_address");
	for (size_t i = 0; known && i < ARRAY_SIZE(field_sets); i++)
		if (jvm->version >= field_sets[i].first && jvm->version <= field_sets[i].last)
			known = set_fields(layout, tables, field_sets[i].fields);
	layout->number_bias = jvm->version >= FIRST_WITH_BIAS;
	runtime_set_slots(&jvm->layout);
	known = known && layout->pc_size && (layout->pool_file || layout->class_file);
	jvm->state = known ? JVM_KNOWN : JVM_UNKNOWN;
}
