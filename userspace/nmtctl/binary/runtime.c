// SPDX-License-Identifier: GPL-2.0-only
#include "binary/elf.h"
#include "binary/python.h"
#include "binary/runtime.h"
#include "util/alloc.h"

struct runtime_id runtime_identify(Elf *elf, const struct source *file)
{
	GElf_Sym symbol;

	if (elf_symbol_named(elf, "PyEval_EvalCode", &symbol))
		return (struct runtime_id){ NMT_RUNTIME_PYTHON, python_version(elf, file) };
	if (elf_symbol_named(elf, "gHotSpotVMStructs", &symbol))
		return (struct runtime_id){ .kind = NMT_RUNTIME_HOTSPOT };
	return (struct runtime_id){};
}

char *runtime_name(struct runtime_id id)
{
	if (id.kind == NMT_RUNTIME_PYTHON)
		return python_name(id.version);
	return id.version ? new_string("Java %u", id.version) : new_string("this JVM");
}
