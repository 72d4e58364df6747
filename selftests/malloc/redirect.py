#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""--malloc on a running process: the figures, with each allocator and wherever the calls come from."""
from subjects import *

PLUGIN = BUILT + "plugin.so"
OLDER = ["older-blocks"]


def codes(snapshot):
    return snapshot["health"]["degraded_codes"]


@for_each(ALLOCATORS)
def exact(allocator):
    program = plain(ALLOCATORS[allocator] or "libstdc++.so.6")
    early = program("keep", 1, 5000)
    shows(run("attach", "--pid", program.pid, "--malloc=exact").stderr, "redirected", "slower")
    program("free", early)
    snapshot = check_every_function(program, allocator)
    same([snapshot[key] for key in ("malloc_source", "malloc_via")], ["attach", "redirect"])
    same(codes(snapshot), OLDER)
    same(program.finish(), 0)


@hunt_case
def two_commands_name_the_holder():
    """The blocks that pass are larger, and so are what extends the heap."""
    program = plain()
    shows(run("baseline", "--pid", program.pid, "--malloc", "--sample-interval", "64k").stderr,
          "redirected", "about 30 instructions")
    program("hold", 100_000, 200)
    first = report("diff", "--pid", program.pid)["answer"][0]
    same(first["evidence"], "malloc")
    near(first["bytes"], 20_000_000, 0.28)
    screen = nmtctl("diff", "--pid", program.pid)
    assert "nmt's own pages" not in screen and "--malloc`" not in screen, screen
    blames(first_screen("diff", "--pid", program.pid), r"\+\d\dM ~malloc hold ")


@case
def watch_and_snapshot_take_malloc():
    for words in ("watch", "--count", 1), ("snapshot",):
        program = plain()
        nmtctl(*words, "--pid", program.pid, "--malloc=exact")
        program("keep", 3, 700)
        same(held(blocks(program), "keep_blocks"), 2100)


@hunt_case
def libraries_that_come_later():
    """No nmtctl runs between their loading and their calls."""
    for how in "", "deep":
        program = plain().attach("--malloc=exact")
        program("call", 250, 4000, PLUGIN, "plugin_keep", how)
        program("call", program("keep", 1, 100_000), 0, PLUGIN, "plugin_free", how)
        program("symbol", 777, 0, "malloc")
        snapshot = blocks(program)
        same([held(snapshot, f) for f in ("plugin_keep", "keep_blocks", "call_symbol")],
             [1_000_000, 0, 777])
        same(codes(snapshot), OLDER)
        blames(first_screen("snapshot", "--pid", program.pid), r"977K 250 plugin_keep\b")


@case
def sized_frees_and_an_allocators_own_names():
    for library, allocate, release in [(BUILT + "bump.so", "malloc", "free_sized"),
                                       (ALLOCATORS["tcmalloc"], "tc_malloc", "tc_free_sized"),
                                       (ALLOCATORS["mimalloc"], "mi_zalloc", "mi_free_size")]:
        program = plain(library).attach("--malloc=exact")
        program("symbol", program("keep", 2, 10_000), 10_000, release)
        program("symbol", 300, 0, allocate)
        snapshot = blocks(program)
        same((library, held(snapshot, "keep_blocks"), held(snapshot, "call_symbol"), codes(snapshot)),
             (library, 10_000, 300, OLDER))
    heap = program("symbol", 0, 0, "mi_heap_new")
    before = held(blocks(program), "call_symbol")
    program("symbol", heap, 5000, "mi_heap_malloc")
    same(held(blocks(program), "call_symbol") - before, 5000)
    program("symbol", heap, 0, "mi_heap_destroy")
    assert "blocks-bypassed" in codes(program.snapshot())


@case
def a_second_allocator_is_marked_and_then_seen():
    program = plain().attach("--malloc=exact")
    program("call", 500, 0, ALLOCATORS["mimalloc"], "mi_malloc")
    assert "blocks-bypassed" in codes(program.snapshot())
    before = held(blocks(program), "call_library")
    program("call", 500, 0, ALLOCATORS["mimalloc"], "mi_malloc")
    same(held(blocks(program), "call_library") - before, 500)


@case
def unseen_frees_that_begin_late_are_found():
    """By then most blocks go unchecked. 1,000 windows' worth is freed unseen."""
    window = 16 << 10
    program = plain()
    program("copy-free")
    program.attach("--malloc", "--sample-interval", window)
    program("keep", 300, window)
    same(codes(program.snapshot()), OLDER)
    program("keep-over-freed", 1000 * window // 64, 64)
    snapshot = program.snapshot()
    assert "blocks-bypassed" in codes(snapshot)
    assert held(snapshot, "free_by_copy") < 250 * window, held(snapshot, "free_by_copy")


@case
def another_namespace_has_its_own_malloc():
    program = plain()
    program("call", 0, 0, PLUGIN, "plugin_keep", "apart")
    program.attach("--malloc=exact")
    same(codes(program.snapshot()), OLDER)
    program("call", 3, 100, PLUGIN, "plugin_keep", "apart")
    assert "blocks-bypassed" in codes(program.snapshot())


@for_each(MODES)
def frees_through_an_old_pointer_are_marked(mode):
    program = plain()
    program("copy-free")
    program.attach(f"--malloc={mode}", "--sample-interval", "4k")
    program("free-by-copy", 1000, 3000)
    snapshot = blocks(program)
    # Only the last block can be left, and it can hold the picked bytes of two windows.
    assert held(snapshot, "free_by_copy") <= (3000 if mode == "exact" else 2 * 4096)
    assert "blocks-bypassed" in codes(snapshot)


@for_each(MODES)
def musl(mode):
    program = Program(BUILT + "session-musl")
    program.attach(f"--malloc={mode}", "--sample-interval", "16k")(4096)
    snapshot = blocks(program)
    near(held(snapshot, "keep_session"), 16_384_000, 0 if mode == "exact" else 0.16)
    same((held(snapshot, "pass_through"), codes(snapshot)), (0, OLDER))


@case
def rust():
    program = Program(BUILT + "keeper").attach("--malloc=exact")
    program(100)
    same(sum(site["malloc"] for site in blocks(program)["sites"]
             if any("keep_session" in (name or "") for name in names(site))), 400_000)


@case
def pythons_small_objects():
    script = """import os, sys
kept = [None] * 100000
for line in sys.stdin:
    for i in range(0 if "pid" in line else 100000):
        kept[i] = "x" * 151 + str(i + 100000)
    print("%x" % os.getpid(), flush=True)"""
    program = Program("python3", "-S", "-c", script)
    nmtctl("baseline", "--pid", program.pid, "--malloc", "--sample-interval", "32k")
    program("grow")
    near(charged(blocks(program), "PyObject_Malloc", "malloc"), 100_000 * sys.getsizeof("x" * 157), 0.2)
    answer = report("diff", "--pid", program.pid)["answer"]
    same(answer[0]["evidence"], "malloc")
    assert sum(row["bytes"] for row in answer) < 28_000_000, answer


@for_each(MODES)
def sandboxed_and_with_no_device(mode):
    program = Program("unshare", "--mount", "sh", "-c", f"mount -t tmpfs none /dev; exec {BLOCKS}")
    program("drop")
    program("keep", 1, 100)
    same(program("confine"), 0)
    program.attach(f"--malloc={mode}", "--sample-interval", "4k")
    program("free", program("keep", 11, 10_000))
    same(held(blocks(program), "keep_blocks"), 100_000)
    nmtctl("unload")
    program("keep", 11, 10_000)
    same(program.finish(), 0)


@case
def linked_in_allocator_gets_probes():
    program = plain(program=BUILT + "blocks-own")
    refused("linked in", "baseline", "--pid", program.pid, "--malloc-via", "redirect")
    same(sampler_of(program.pid), [])
    shows(run("attach", "--pid", program.pid, "--malloc=exact").stderr, "linked in", "probing", "slower")
    program("free", program("keep", 10, 100))
    snapshot = blocks(program)
    same((held(snapshot, "keep_blocks"), snapshot["malloc_via"]), (900, "probes"))


main()
