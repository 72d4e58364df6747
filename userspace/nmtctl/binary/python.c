// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPython keeps its layout within a minor version. To add one, take the offsets from its own headers:
 * PyThreadState, _PyInterpreterFrame, PyCodeObject, PyASCIIObject and PyBytesObject. Then add it to
 * selftests/interpreter_versions, which compares the stacks with its own tracebacks.
 */
#include "binary/elf.h"
#include "binary/python.h"
#include "util/alloc.h"

#define PYTHON(minor) (3 << 8 | (minor))
#define RELEASE_CANDIDATE 0xc

/* clang-format off */
#define OBJECTS(head) \
	.str_length = (head), .str_hash = (head) + 8, .bytes_size = (head), .bytes_data = (head) + 16
#define STRINGS_3_8 OBJECTS(16), .str_width = 32, .width_shift = 2, .str_ascii = 48, .str_other = 72
#define STRINGS_3_12 OBJECTS(16), .str_width = 32, .width_shift = 2, .str_ascii = 40, .str_other = 56

#define CODE_3_8 \
	.code_name = 112, .code_full_name = 112, .code_file = 104, .code_first_line = 40, \
	.code_lines = 120
#define CODE_3_11(names, first_line, bytecode) \
	.lines = NMT_PYTHON_LOCATIONS, .code_file = (names), .code_name = (names) + 8, \
	.code_full_name = (names) + 16, .code_lines = (names) + 24, \
	.code_first_line = (first_line), .code_bytecode = (bytecode)

#define FRAMES_3_8 \
	.lines = NMT_PYTHON_LNOTAB, .entry = NMT_PYTHON_UNPLACED, .state_thread = 176, \
	.state_frame = 24, .frame_code = 32, .frame_position = 104, .position_unit = 1, \
	.frame_previous = 24
#define FRAMES_3_12(thread, owner) \
	.entry = NMT_PYTHON_ENTRY_FRAMES, .state_thread = (thread), .frame_code = 0, \
	.frame_position = 56, .frame_previous = 8, .frame_mark = (owner), .entry_mark = 3

static const struct {
	uint32_t version;
	struct nmt_python layout;
} versions[] = {
	{ PYTHON(8), { FRAMES_3_8, CODE_3_8, STRINGS_3_8 } },
	{ PYTHON(9), { FRAMES_3_8, CODE_3_8, STRINGS_3_8 } },
	{ PYTHON(10), {
		.lines = NMT_PYTHON_LINETABLE, .entry = NMT_PYTHON_CFRAMES, .state_thread = 176,
		.state_frame = 24, .state_cframe = 48, .cframe_previous = 8, .frame_code = 32,
		.frame_position = 96, .position_unit = 2, .frame_previous = 24,
		CODE_3_8, STRINGS_3_8 } },
	{ PYTHON(11), {
		.entry = NMT_PYTHON_CFRAMES, .state_thread = 152, .state_cframe = 56,
		.cframe_frame = 8, .cframe_previous = 16, .frame_code = 32, .frame_position = 56,
		.frame_previous = 48, .frame_mark = 68, .entry_mark = 1,
		CODE_3_11(112, 72, 184), STRINGS_3_8 } },
	{ PYTHON(12), { FRAMES_3_12(136, 70), .state_cframe = 56, .cframe_frame = 0,
		CODE_3_11(112, 68, 192), STRINGS_3_12 } },
	{ PYTHON(13), { FRAMES_3_12(152, 70), .state_frame = 72,
		CODE_3_11(112, 68, 200), STRINGS_3_12 } },
	{ PYTHON(14), { FRAMES_3_12(152, 74), .state_frame = 72,
		CODE_3_11(112, 68, 208), STRINGS_3_12 } },
	{ PYTHON(15), { FRAMES_3_12(176, 74), .state_frame = 72,
		CODE_3_11(112, 68, 208), STRINGS_3_12 } },
	{ PYTHON(13) | PYTHON_FREE_THREADED, { FRAMES_3_12(152, 70), .state_frame = 72,
		CODE_3_11(128, 84, 216), OBJECTS(32),
		.str_width = 48, .width_shift = 2, .str_ascii = 56, .str_other = 72 } },
	{ PYTHON(14) | PYTHON_FREE_THREADED, { FRAMES_3_12(152, 78), .state_frame = 72,
		CODE_3_11(128, 84, 232), OBJECTS(32),
		.str_width = 49, .width_shift = 0, .str_ascii = 56, .str_other = 72 } },
};

/* Py_Version came with 3.11. Each version before that is known by a function that it added. */
static const struct {
	uint32_t version;
	const char *function;
} novelties[] = {
	{ PYTHON(10), "Py_NewRef" },
	{ PYTHON(9), "PyFrame_GetCode" },
	{ PYTHON(8), "PyCode_NewWithPosOnlyArgs" },
};

/* clang-format on */

static bool has_symbol(Elf *elf, const char *name)
{
	GElf_Sym symbol;

	return elf_symbol_named(elf, name, &symbol);
}

static uint32_t release_version(Elf *elf, const struct source *file)
{
	GElf_Sym symbol;
	uint64_t offset;
	uint32_t hex;

	if (elf_symbol_named(elf, "Py_Version", &symbol)) {
		if (!elf_file_offset(elf, symbol.st_value, &offset) ||
		    file->read(file->context, &hex, sizeof(hex), offset) != sizeof(hex))
			return 0;
		return hex >> 16 | ((hex >> 4 & 0xf) < RELEASE_CANDIDATE ? PYTHON_PRERELEASE : 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(novelties); i++)
		if (has_symbol(elf, novelties[i].function))
			return novelties[i].version;
	return 0;
}

uint32_t python_version(Elf *elf, const struct source *file)
{
	uint32_t version = release_version(elf, file);

	if (!version)
		return 0;
	if (has_symbol(elf, "_Py_DecRefShared"))
		version |= PYTHON_FREE_THREADED;
	/* Up to 3.12, tracing references makes every object larger. From 3.14, any build has the symbol. */
	if (gelf_getclass(elf) != ELFCLASS64 ||
	    ((uint16_t)version < PYTHON(13) && has_symbol(elf, "_Py_ForgetReference")))
		version |= PYTHON_UNUSUAL;
	return version;
}

bool python_layout(uint32_t version, struct nmt_runtime *layout)
{
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		if (versions[i].version != version)
			continue;
		layout->python = versions[i].layout;
		runtime_set_slots(layout);
		return true;
	}
	return false;
}

char *python_name(uint32_t version)
{
	if (!version)
		return new_string("a Python before 3.8");
	return new_string("%s%s%sPython %u.%u", version & PYTHON_UNUSUAL ? "this build of " : "",
			  version & PYTHON_PRERELEASE ? "a prerelease of " : "",
			  version & PYTHON_FREE_THREADED ? "free-threaded " : "",
			  version >> 8 & 0xff, version & 0xff);
}
