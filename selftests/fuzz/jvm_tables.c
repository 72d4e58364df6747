// SPDX-License-Identifier: GPL-2.0-only
/* For jvm_fuzz.c: a file with tables like HotSpot's. Every pointer in them leads to one object. */
#include <stddef.h>
#include <stdint.h>

struct entry {
	const char *type, *field;
	int64_t is_static, value;
	const void *address;
};

static const void *object[] = { object, object, object + 1 };
static int version = 25;

/* clang-format off */
#define FIELD(type, field) { #type, #field, .value = 8 }
#define STATIC(type, field) { #type, #field, .is_static = 1, .address = object }

static struct entry structs[] = {
	{ "Abstract_VM_Version", "_vm_major_version", .is_static = 1, .address = &version },
	STATIC(AbstractInterpreter, _code), STATIC(BarrierSet, _barrier_set),
	STATIC(ClassLoaderDataGraph, _head), STATIC(CodeCache, _heaps),
	STATIC(CodeCache, _high_bound), STATIC(CodeCache, _low_bound),
	STATIC(MetaspaceObj, _shared_metaspace_base), STATIC(MetaspaceObj, _shared_metaspace_top),
	STATIC(StubRoutines, _call_stub_return_address), STATIC(Universe, _collectedHeap),
	FIELD(CardTable, _byte_map), FIELD(CardTable, _byte_map_size),
	FIELD(CardTable, _whole_heap), FIELD(CardTableBarrierSet, _card_table),
	FIELD(ClassLoaderData, _klasses), FIELD(ClassLoaderData, _next),
	FIELD(CodeBlob, _code_begin), FIELD(CodeBlob, _code_offset), FIELD(CodeBlob, _data_offset),
	FIELD(CodeBlob, _frame_complete_offset), FIELD(CodeBlob, _frame_size),
	FIELD(CodeBlob, _mutable_data), FIELD(CodeBlob, _name), FIELD(CodeBlob, _relocation_size),
	FIELD(CodeHeap, _log2_segment_size), FIELD(CodeHeap, _memory), FIELD(CodeHeap, _segmap),
	FIELD(CollectedHeap, _reserved), FIELD(CompiledMethod, _deopt_handler_begin),
	FIELD(CompiledMethod, _deopt_mh_handler_begin), FIELD(CompiledMethod, _scopes_data_begin),
	FIELD(ConstMethod, _code_size), FIELD(ConstMethod, _constants),
	FIELD(ConstMethod, _flags._flags), FIELD(ConstMethod, _name_index),
	FIELD(ConstantPool, _pool_holder), FIELD(ConstantPool, _source_file_name_index),
	FIELD(GrowableArray<int>, _data), FIELD(GrowableArrayBase, _len),
	FIELD(InstanceKlass, _constants), FIELD(InstanceKlass, _source_file_name_index),
	FIELD(JavaCallWrapper, _anchor), FIELD(JavaFrameAnchor, _last_Java_fp),
	FIELD(JavaFrameAnchor, _last_Java_pc), FIELD(JavaFrameAnchor, _last_Java_sp),
	FIELD(JavaThread, _anchor), FIELD(JavaThread, _osthread), FIELD(Klass, _layout_helper),
	FIELD(Klass, _name), FIELD(Klass, _next_link), FIELD(MemRegion, _start),
	FIELD(MemRegion, _word_size), FIELD(Method, _constMethod), FIELD(OSThread, _pthread_id),
	FIELD(PcDesc, _pc_offset), FIELD(PcDesc, _scope_decode_offset),
	FIELD(StubQueue, _buffer_limit), FIELD(StubQueue, _stub_buffer), FIELD(Symbol, _body),
	FIELD(Symbol, _length), FIELD(VirtualSpace, _high), FIELD(VirtualSpace, _low),
	FIELD(nmethod, _compile_id), FIELD(nmethod, _deopt_handler_offset),
	FIELD(nmethod, _deopt_mh_handler_offset), FIELD(nmethod, _dependencies_offset),
	FIELD(nmethod, _immutable_data), FIELD(nmethod, _metadata_offset), FIELD(nmethod, _method),
	FIELD(nmethod, _orig_pc_offset), FIELD(nmethod, _scopes_data_offset),
	FIELD(nmethod, _scopes_pcs_offset),
	{},
};

static struct entry others[] = {
	{ "HeapBlock", .value = 8 }, { "PcDesc", .value = 8 },
	{ "ConstMethod", .value = 8 }, { "ConstantPool", .value = 8 },
	{ "ConstMethod::_has_linenumber_table", .value = 8 }, {},
};

/* clang-format on */

struct entry *gHotSpotVMStructs = structs, *gHotSpotVMTypes = others,
	     *gHotSpotVMIntConstants = others;

#define EXPORT(name, value) uint64_t gHotSpotVM##name __attribute__((section(".data"))) = value

EXPORT(StructEntryArrayStride, sizeof(struct entry));
EXPORT(StructEntryFieldNameOffset, offsetof(struct entry, field));
EXPORT(StructEntryIsStaticOffset, offsetof(struct entry, is_static));
EXPORT(StructEntryOffsetOffset, offsetof(struct entry, value));
EXPORT(StructEntryAddressOffset, offsetof(struct entry, address));
EXPORT(TypeEntryArrayStride, sizeof(struct entry));
EXPORT(TypeEntrySizeOffset, offsetof(struct entry, value));
EXPORT(IntConstantEntryArrayStride, sizeof(struct entry));
EXPORT(IntConstantEntryValueOffset, offsetof(struct entry, value));

/* The reader goes by the segment that has code. */
void start(void);
void start(void)
{
}
