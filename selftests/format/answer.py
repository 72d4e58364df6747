#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The answer: who comes first under "Grew most", with how many bytes, and what is advised."""
from harness import *
from models import *


def answer(after, before=None):
    """The bytes, evidence and text of each row. Then the screen, and the findings' codes."""
    text, data = compare(after, before)
    assert len(text.splitlines()) <= 40, text
    return [(row["bytes"], row["evidence"], row["text"]) for row in data["answer"]], text, codes(data)


@case
def rows_are_grouped_before_they_are_cut():
    after = Process().maps(30 * M, *MMAP, app("innocent"))
    for depth in range(1, 101):
        after.maps(512 * K, *MMAP, app("grab"), *[app("even"), app("odd")] * depth, app("culprit"))
    rows, text, _ = answer(after)
    same(rows, [(50 * M, "committed", "grab (100 sites) ← even ← odd ← culprit ← main"),
                (30 * M, "committed", "innocent ← main")])
    has(text, "Grew most +50M committed grab (100 sites)")


@case
def mappings_of_files_are_grouped_too():
    after = Process().maps(30 * M, *MMAP, app("innocent"))
    for n in range(50):
        after.maps(M, *MMAP, app("load", offset=hex(n)), path="/data/index", category="Mapped File")
    same(answer(after)[0][0], (50 * M, "committed", "50 mappings of /data/index ← load (50 sites) ← main"))


@case
def a_function_with_many_callers_is_one_row():
    after = Process().maps(30 * M, *MMAP, app("innocent"))
    for n in range(50):
        after.maps(M, *MMAP, app("leak"), app(f"handler{n}"))
    rows, text, _ = answer(after)
    same(rows[0], (50 * M, "committed", "leak (50 sites) ← …"))
    has(text, "+1M of it for handler0 ← main")


@case
def a_helper_does_not_hide_the_caller_that_stands_out():
    for helper, size in ("get_buffer", 20 * M), ("xmalloc", 3 * M):
        after = Process().maps(size, *MMAP, app(helper), app("culprit"))
        for n in range(50):
            after.maps(M, *MMAP, app(helper), app(f"handler{n}"))
        same(answer(after)[0][0], (size, "committed", f"{helper} ← culprit ← main"))


@case
def memory_that_moves_between_like_sites_is_no_growth():
    before = Process().maps(40 * M, *MMAP, app("cache", offset="0x1"))
    after = Process().maps(41 * M, *MMAP, app("cache", offset="0x2")).maps(5 * M, *MMAP, app("leak"))
    rows, text, _ = answer(after, before)
    same(rows, [(5 * M, "committed", "leak ← main"), (M, "committed", "cache ← main")])
    lacks(text, "Shrank")


@case
def a_row_reaches_the_programs_own_code():
    library = [frame(f"sqlite3_step_number_{n}_of_a_long_way", "libsqlite3.so.0", n) for n in range(20)]
    plugin = {**frame("plugin_query", "plugin.so", 1), "object": "/opt/app/plugin.so"}
    after = Process().maps(9 * M, *MMAP, *library, app("run_query"))
    after.maps(5 * M, *MMAP, *library[:9], plugin, *library[9:], app("run_plugin"))
    rows, text, _ = answer(after)
    same([re.findall(r"number_\d+|…|\w+_query|run_plugin", row[2]) for row in rows],
         [["number_0", "number_1", "…", "number_19", "run_query"],
          ["number_0", "number_1", "…", "plugin_query", "…", "number_19", "run_plugin"]])
    has(text, "← … ← sqlite3_step_number_19_of_a_long_way ← run_query", "← run_plugin")


@case
def the_standard_library_is_left_out():
    def inlined(name):
        return {**app("Server::handle"), "kind": "inlined", "function": name}

    cxx = [frame("operator new", "libstdc++.so.6", 1), inlined("std::__new_allocator<char>::allocate"),
           *[inlined("std::vector<char>::_M_create_storage")] * 40,
           {**inlined("make_shared"), "file": "/usr/include/c++/12/bits/shared_ptr.h"}, inlined("Cache<int>::put"),
           inlined("std::__invoke<F>"), inlined("core::Server::remember"), app("Server::handle")]
    rust = map(app, ["alloc::raw_vec::finish_grow", "<alloc::vec::Vec<T> as core::clone::Clone>::clone",
                     "shop::remember", "core::ops::function::FnOnce::call_once"])
    thread = [libc("pthread_create"), frame("std::thread::_M_start_thread", "libstdc++.so.6", 2), app("spawn")]
    after = Process().maps(9 * M, *LARGE_BLOCK, *cxx).maps(8 * M, *LARGE_BLOCK, *rust).maps(7 * M, *MMAP, *thread)
    same([row[2] for row in answer(after)[0]],
         ["Cache::put ← core::Server::remember ← Server::handle ← main", "shop::remember ← main",
          "pthread_create ← spawn ← main"])


@case
def growth_into_swap_counts():
    def arena(resident, swapped):
        return Process().maps(G, *MMAP, app("make_arena"), resident=resident, swapped=swapped)

    rows, text, _ = answer(arena(20 * M, 40 * M).maps(30 * M, *MMAP, app("innocent")), arena(10 * M, 0))
    same(rows[0], (50 * M, "committed", "make_arena ← main"))
    has(text, "+50M res+swap make_arena ← main +50M in 1G")
    has(answer(arena(M, 49 * M), arena(10 * M, 0))[1], "+40M swapped make_arena")
    same(as_json("diff", "before", "after")["sites"][0]["delta"]["swapped"], 49 * M)
    for before, after in (arena(50 * M, 0), arena(0, 50 * M)), (arena(0, 50 * M), arena(50 * M, 0)):
        rows, text, _ = answer(after, before)
        same(rows, [])
        lacks(text, "Shrank")


@case
def a_heap_is_one_row_that_only_names_its_extenders():
    after = Process().extends(28 * M, "render").extends(22 * M, "parse").maps(30 * M, *MMAP, app("innocent"))
    rows, text, found = answer(after)
    same(rows, [(50 * M, "committed", "Heap, only extended by render ← main"),
                (30 * M, "committed", "innocent ← main")])
    has(text, "+22M of it by parse ← main", "`nmtctl baseline --pid 4242 --malloc`")
    same(found, ["track-malloc"])


@case
def a_large_block_has_a_holder_and_needs_no_advice():
    rows, _, found = answer(Process().maps(40 * M, *LARGE_BLOCK, app("load"), category="Heap").extends(M, "render"))
    same((rows[0], found), ((40 * M, "committed", "load ← main"), []))


@case
def a_runtimes_heap_gets_its_own_advice():
    for frames, category, heap, step in [
            ([frame("ReservedHeapSpace::commit", "libjvm.so", 1)], "Java Heap", "Java Heap", "GC.heap_dump"),
            ([frame("v8::internal::MemoryAllocator::AllocatePage", "libnode.so", 1)], "JavaScript Heap",
             "JavaScript Heap", "heap snapshot"),
            ([app("runtime.sysMapOS"), app("main.cacheBody")], None, "Go Heap", "runtime/pprof")]:
        rows, text, found = answer(Process().maps(20 * M, *MMAP, *frames, category=category))
        assert rows[0][2].startswith(heap + ", only extended by "), rows
        same(found, ["dump-heap"])
        has(text, step)
        lacks(text, "--malloc")


@case
def pythons_heap_needs_its_own_tool_only_under_probes():
    arena = [*MMAP, frame(None, "python3.11", 1), frame("PyUnicode_New", "python3.11", 2)]
    rows, text, found = answer(Process().maps(20 * M, *arena))
    assert rows[0][2].startswith("Python Heap, only extended by "), rows
    same(found, ["track-malloc"])
    has(text, "--malloc")
    rows, text, found = answer(Process().tracks_malloc().holds(K, 1, "log").maps(20 * M, *arena))
    same(found, ["heap-use", "dump-heap"])
    has(text, "tracemalloc")


@case
def old_memory_gets_advice_only_if_it_is_a_heap():
    def old(resident, category, *libraries):
        process = Process().set("regions", 1, category=category, resident=resident)
        return process.add(regions=[region(9 * G, M, 0, 1, category="Image", path=path) for path in libraries])

    for kind, text, found in [(["Anonymous"], "(before the attach)", "grew-inside"),
                              (["Heap"], "Heap (before the attach)", "track-malloc"),
                              (["Anonymous", "/lib/libjemalloc.so.2"], "Heap (before the attach)", "track-malloc"),
                              (["Java Heap"], "Java Heap (before the attach)", "dump-heap")]:
        rows, screen, codes_found = answer(old(24 * M, *kind), old(4 * M, *kind))
        same((rows, codes_found), ([(20 * M, "committed", text)], [found]))
        same("--malloc" in screen, found == "track-malloc")


@case
def a_process_that_has_ended_is_not_told_to_attach():
    ended = Process(state="oom-killed").extends(400 * M, "render").set_regions(resident=None)
    text = report(ended)
    has(text, "Heap, only extended by render", "start the program again with `nmtctl run --malloc`")
    lacks(text, "attach --pid", "baseline --pid")


@case
def a_block_is_listed_in_place_of_the_heap_that_holds_it():
    for size, count, heap in (20_000_000, 100_000, 20 * M + 132 * K), (8 * M, M, 32 * M):
        after = Process().tracks_malloc().extends(heap, "render").holds(size, count, "remember")
        same(answer(after, Process().tracks_malloc())[0], [(size, "malloc", "remember ← main")])


@case
def a_large_block_is_listed_once():
    for mode, size in ("exact", 40 * M), ("sampled", 36 * M):
        after = Process().tracks_malloc(mode).holds(size, 40, "load")
        after.maps(40 * M + 160 * K, *LARGE_BLOCK, app("load"), category="Heap").maps(9 * M, *MMAP, app("load"))
        same(answer(after, Process().tracks_malloc(mode))[0],
             [(size, "malloc", "load ← main"), (9 * M, "committed", "load (2 sites) ← main")])


@case
def the_rest_of_the_heap_is_blamed_on_no_stack():
    after = Process().tracks_malloc().extends(50 * M, "render").holds(2 * M, 1024, "remember")
    rows, _, found = answer(after, Process().tracks_malloc())
    same(rows, [(48 * M - 32 * K, "committed", "Heap (outside the tracked blocks)"),
                (2 * M, "malloc", "remember ← main")])
    same(found, ["fragmentation"])


@case
def blocks_in_other_allocators_memory_are_listed_once():
    linked_in = Process().tracks_malloc().set("regions", 1, resident=32 * M).holds(28 * M, 100, "remember")
    before = Process().tracks_malloc()
    for each in linked_in, before:
        each.drop("regions", 2, 3)
    same(answer(linked_in, before)[0], [(28 * M, "malloc", "remember ← main")])
    tagged = Process().set("total", malloc=0, malloc_blocks=0).holds(9 * M, 100, "parse", tag="Pool")
    tagged.maps(10 * M, *MMAP, app("grow_pool"), category="Pool")
    same(answer(tagged, Process().set("total", malloc=0, malloc_blocks=0))[0],
         [(9 * M, "malloc", "[Pool] ← parse ← main"), (M, "committed", "grow_pool ← main")])


@case
def tiny_growth_is_not_blamed():
    rows, text, found = answer(Process().extends(192 * K, "log"))
    same((rows, found), ([], ["little-growth"]))
    has(text, "No site has grown enough to matter", "only 192K")
    lacks(text, "log", "--malloc")
    has(nmtctl("diff", "before", "after", "--top", "all"), "+192K committed Heap, only extended by log")
    rows, _, found = answer(Process().extends(192 * K, "log").maps(50 * M, *MMAP, app("leak")))
    same((rows, found), ([(50 * M, "committed", "leak ← main")], []))
    one_sample = Process().tracks_malloc("sampled").holds(514 * K, 128, "render")
    same(answer(one_sample, Process().tracks_malloc("sampled"))[0], [])


@case
def growth_in_the_cgroup_is_said_first():
    def charged(size, process):
        return process.set("limits", cgroup_current=size, cgroup_max=G)

    _, text, found = answer(charged(120 * M, Process().extends(M, "log")), charged(20 * M, Process()))
    same(found[0], "grew-in-cgroup")
    has(text.split("CATEGORY")[0], "the cgroup grew by 100M while this process grew by 1M")
    same(answer(charged(120 * M, Process().maps(90 * M, *MMAP, app("leak"))), charged(20 * M, Process()))[2], [])


@case
def growth_in_a_child_is_said_first():
    def child(pid, size, forked=False):
        return Process(descendants=[{"pid": pid, "comm": "worker", "anonymous": size, "shares_program": forked}])

    _, text, found = answer(child(5000, 70 * M), child(5000, 6 * M))
    same(found, ["grew-in-child"])
    has(text.split("CATEGORY")[0], "worker (pid 5000) gained most, 64M", "`nmtctl baseline --pid 5000`")
    same(answer(child(5001, 70 * M), child(5000, 68 * M))[2], [])
    same(answer(child(5000, 18 * M, forked=True), Process(descendants=[]))[2], [])


@case
def a_slight_gain_does_not_hide_a_loss():
    before = Process().maps(40 * M, *MMAP, app("pool"), resident=0)
    has(answer(Process().maps(8 * M, *MMAP, app("pool"), resident=64 * K), before)[1],
        "Shrank most -32M committed pool")
    lacks(answer(Process().maps(8 * M, *MMAP, app("pool")), before)[1], "Shrank")


@case
def untouched_thread_stacks_do_not_outrank_real_growth():
    def threads(**more):
        return Process().maps(320 * M, *MMAP, libc("pthread_create"), app("spawn"), resident=M,
                              category="Thread Stack", **more)

    stacks = "committed", "pthread_create ← spawn ← main"
    same(answer(threads().maps(30 * M, *MMAP, app("leak")))[0], [(30 * M, "committed", "leak ← main"), (M, *stacks)])
    same(answer(threads())[0], [(320 * M, *stacks)])
    same(answer(threads(stack_tid=7, stack_ended=True).maps(30 * M, *MMAP, app("leak")))[0][0][0], 320 * M)


@case
def growth_that_a_last_state_cannot_split_is_still_told():
    killed = Process(state="oom-killed").extends(M, "log").set_regions(resident=None).set("total", resident=48 * M)
    files = Process().save("before"), killed.save("after")
    same(codes(as_json("diff", *files)), ["grew-inside"])
    has(nmtctl("diff", *files), "The process gained 30M of pages")


@case
def exact_blocks_are_blamed_for_less():
    def after(size):
        return Process().tracks_malloc().maps(200 * K, *MMAP, app("log")).holds(size, 10, "remember")

    same(answer(after(100 * K), Process().tracks_malloc())[0], [(100 * K, "malloc", "remember ← main")])
    same(answer(after(4 * K), Process().tracks_malloc())[0], [])


main()
