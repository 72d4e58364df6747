#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""What the text report says about each kind of trouble, and that it is silent where there is none."""
from harness import *


def found(example, *wanted):
    """The text of a report, whose JSON has these findings in the same words."""
    text, data = report(example, "--scale", "KB"), as_json("report", "in", "--scale", "KB")
    same(codes(data), list(wanted))
    has(text, *(finding["text"] for finding in data["findings"]))
    return nmtctl("report", "in")


@case
def a_quiet_process():
    text = found(Example())
    fits(text)
    has(text, "app 4242 tracked 10m 18,234 events, none lost", "Heap 64M 12M 10M", "Total 101M 49M 18M",
        "34M 5M (before the attach) 12M 10M Heap, only extended by inflate ← main 3M",
        "3 mappings of /data/blob ← open_blob ← main", "Page tables 100K",
        "Limits: mappings 10 of 65,530 commit 25% of 4G")
    lacks(text, "* ")


@case
def options():
    has(report(Example(), "--scale", "KB", "--group", "thread", "--by", "reserved", "--top", 1),
        "4250 reader (ended) 3072KB 3072KB 3072KB",
        "LARGEST SITES 65536KB 0KB Heap, only extended by reserve_arena ← main Page")
    has(nmtctl("report", "in", env={"LC_ALL": "C"}), "inflate <- main")


@case
def detail_shows_reservations_with_their_commits():
    has(report(Example(), "--detail"),
        "0000c0000000-0000c4000000 64M 10M 4 Heap, 12M committed 0000c0000000-0000c0c00000 rw-p 12M 10M 2 Heap",
        "Site 2 Heap regions 1, committed 12M, resident 10M malloc libc.so.6 libz.so.1+0x64 inflate")


@case
def sort_orders():
    for key, sites, start in [("size", [1, 2, 3, 4], "0xc0c00000"), ("address", [1, 2, 4, 3], "0x40000000"),
                              ("site", [1, 2, 3, 4], "0x40000000"), ("category", [1, 2, 4, 3], "0x80000000")]:
        data = as_json("report", Example().save(), "--detail", "--sort", key)
        same(([s["id"] for s in data["sites"]], data["regions"][0]["start"]), (sites, start))


@case
def short_stacks():
    for function, expected in {
            "void Pool<std::pair<int, char> >::grow<long>(int (*)(int)) const": "Pool::grow",
            "main::{lambda(int, char*)#2}::operator()(int, char*) const": "main::{lambda#2}::operator()",
            "(anonymous namespace)::Cache::operator()(int)": "Cache::operator()",
            "app::cache::fill::h0123456789abcdef": "app::cache::fill",
            "<T as core::Trait>::run": "<T as core::Trait>::run",
            "fill.constprop.0": "fill",
            "fill.cold": "fill",
            "main.coldStart": "main.coldStart",
            "malloc_many": "malloc_many",
            "main.(*Server).Grow": "main.(*Server).Grow",
            "int java.util.zip.Inflater.inflate(byte[], int)": "java.util.zip.Inflater.inflate"}.items():
        has(report(Example().set("sites", 2, "frames", 1, function=function).set_regions(path=None)),
            f"3M 3M {expected} ← main")
    linked = "mmap", "sysmalloc", "_int_malloc", "__libc_malloc", "operator new(unsigned long)", "parse", "main"
    has(report(Example().set("sites", 1, frames=list(map(app, linked)))), "12M 10M parse ← main")
    stripped = [libc("mprotect"), frame(None, "stripped", 10), frame(None, "stripped", 20),
                libc("__libc_start_main")]
    has(report(Example().set("sites", 1, frames=stripped)), "12M 10M Heap, only extended by stripped+0xa 3M")


@case
def a_cut_stack_is_marked():
    example = Example().set("sites", 1, complete=False, cut="no unwind table")
    del example.sites[1]["frames"][5:]
    has(report(example, "-d"), "inflate [cut]", "[cut: no unwind table]")
    text = report(Example().set("sites", 1, complete=False).set("sites", 1, "frames", 4, function="x" * 300))
    has(text, "[cut]")
    fits(text)


@case
def stacks_of_ended_threads():
    example = Example().add([site(5, libc("mmap64"), libc("pthread_create"), app("spawn"))])
    for i in range(500):
        at, stack = 8 * G + i * 8 * M, {"category": "Thread Stack", "stack_tid": 5000 + i, "stack_ended": True}
        example.add(regions=[region(at, 4 * K, 0, 5, prot="---", **stack),
                             region(at + 4 * K, 8 * M - 4 * K, 8 * K, 5, **stack)])
    text = found(example, "ended-stacks")
    has(text, "500 stacks of ended threads still hold 3.9G of address space", "500 created by pthread_create ← spawn ← main")
    lacks(text, "far above")
    fits(text)


@case
def fragmentation():
    text = found(Example().grow_heap(40 * M).track_malloc("exact", "preload", 203 * K), "fragmentation")
    has(text, "Heap has 50M resident and 203K in live blocks. The allocator holds the other 50M.",
        "fragmentation, not a leak", "203K 100 keep_tiny ← main")
    lacks(text, "estimate")
    fits(text)


@case
def a_leak_or_doubt_is_not_called_fragmentation():
    for example in (Example().track_malloc("exact", "preload", 45 * M),
                    Example().track_malloc("exact", "attach", K),
                    Example().track_malloc("exact", "preload", M).set("total", malloc_blocks=M),
                    Example().track_malloc("exact", "preload", K).set("health", degraded=["blocks were dropped"])):
        older = ["older-blocks"] * (example.malloc_source == "attach")
        text = found(example.grow_heap(40 * M), "heap-use", *older)
        has(text, "Heap has 50M resident")
        lacks(text, "not a leak")


@case
def samples_are_called_estimates():
    has(found(Example().track_malloc("sampled", "preload", 9 * M), "heap-use", "malloc-sampled"),
        "an estimated 9M in live blocks", "(ESTIMATES)")


@case
def near_the_mapping_limit():
    example = Example().set("limits", max_map_count=110).set("total", mappings=109)
    example.add([site(5, libc("mprotect"), app("split_pages"))],
                [region(8 * G + i * 8 * K, 4 * K, 0, 4, commit_site=5) for i in range(100)])
    has(found(example, "mapping-limit"), "109 mappings, and vm.max_map_count allows 110",
        "100 made or split by split_pages")


@case
def near_other_limits():
    example = Example().set("limits", address_space=110 * M, cgroup_current=19 * M, cgroup_max=20 * M)
    has(found(example, "address-space-limit", "cgroup-limit"), "RLIMIT_AS is at 101M of 110M",
        "The cgroup is at 19M of 20M")


@case
def committed_far_above_resident():
    example = Example().set("limits", committed_as=9 * G, commit_limit=10 * G, overcommit_mode=2)
    example.add([site(5, libc("mmap64"), app("grab"))], [region(8 * G, 8 * G, 0, 5)])
    has(found(example, "untouched"), "Committed is far above resident: 8G against 18M",
        "committed 9G; its limit of 10G is enforced, so fork", "8G left untouched by grab")


@case
def what_resident_does_not_show():
    text = report(Example().set("total", lazily_freed=8 * M, page_tables=39 * M, hugetlb=4 * M))
    has_line(text, "Page tables +39M.*")
    has_line(text, "Lazily freed +8M +still resident.*")
    has_line(text, "Hugetlb +4M.*")
    fits(text)


@case
def endings_and_health():
    killed = Example(state="oom-killed", exit={"signal": 9}, ended_at="2026-01-01T08:05:00Z")
    has(report(killed.set_regions(resident=None).set("total", resident=18 * M)),
        "tracked 5m", "oom-killed at 2026-01-01T08:05:00Z", "Heap 64M 12M - ")
    crashed = Example(state="exited", exit={"signal": 11}, health={"lost_events": 3, "degraded": ["no sites"]},
                      children=[{"id": 8, "pid": 4243, "comm": "sh", "state": "exited", "peak_committed": G}])
    has(report(crashed), "events, 3 lost Killed by SIGSEGV. This is its last state. Degraded: no sites",
        "sh 4243 8 exited 1G -")


@case
def analyze_fits_the_terminal():
    text = nmtctl("analyze", "all", SAMPLE)
    fits(text)
    for heading in "Used:", "Free:", "Uncommitted:", "Regions", "Committed", "Resident", "Age", "Names:":
        has(text, "== " + heading)
    lines = nmtctl("analyze", "age", SAMPLE).splitlines()
    same(sum(line.startswith("==") for line in lines), 1)
    assert len(lines) <= 40


@case
def maps_skip_holes_and_fold_large_regions():
    Example().add(regions=[region(1024 * G, 16384 * G, 0, 4, prot="---")]).save()
    has(nmtctl("analyze", "space", "in", "--by", "committed", "--granularity", "1M", env={"LC_ALL": "C"}),
        f"0000c0000000 |{'#' * 12}{'.' * 52}|", "~ 16T more of the same region", "~ 960M unmapped")
    has(nmtctl("analyze", "count", "age", "in", "--granularity", "4M", env={"LC_ALL": "C"}),
        "000100000000 |3 |", "000100000000 |S |")


@case
def paths_that_the_kernel_made_up_are_put_into_words():
    for path, name in [("/dev/zero (deleted)", "shared anonymous memory"),
                       ("/SYSV0000beef (deleted)", "System V shared memory"),
                       ("/anon_hugepage (deleted)", "anonymous huge pages")]:
        example = Example()
        for each in example.regions[4:]:
            each.update(path=path)
        for text in report(example, "--detail"), nmtctl("analyze", "names", "in", env={"COLUMNS": "120"}):
            has(text, name)
            lacks(text, "(deleted)")
        same(as_json("report", "in", "--detail")["regions"][4]["path"], path)


@case
def inlined_frames_have_their_own_lines():
    has(report(with_inlined(Example()), "--detail"), "← map_range ← map_file ← open_blob",
        "map_range blob.h:10 (inlined) map_file blob.h:20 (inlined) open_blob blob.c:30 main")


@case
def top_all_shows_every_frame():
    names = [f"level{n}" for n in range(30)]
    example = Example().set("sites", 2, frames=[libc("mmap64"), *map(app, names)])
    has(report(example, "--detail"), "level11 app (18 more with --top all)")
    has(report(example, "--detail", "--top", "all"), " ".join(f"{name} app" for name in names))


def split_example(first, second):
    """A mapping from before the attach, in 201 pieces that are of two kinds by turns."""
    whole = {"reservation_start": hex(8 * G), "reservation_end": hex(8 * G + 201 * 4 * K), "sequence": 0}
    pieces = [region(8 * G + i * 4 * K, 4 * K, 0, 1, **{**whole, **(second if i % 2 else first)})
              for i in range(201)]
    example = Example().set("limits", max_map_count=210).set("total", mappings=208)
    return example.add([site(5, libc("mmap64"), app("cut_up"))], pieces)


@case
def a_split_goes_to_whoever_made_it():
    hole = {"prot": "---", "commit_site": None}
    for example in (split_example({}, {**hole, "uncommit_site": 5, "sequence": 9}),
                    split_example({}, {"prot": "r--", "uncommit_site": 5}),
                    split_example(hole, {"commit_site": 5, "sequence": 9})):
        # The kernel merges these into one mapping.
        example.add(regions=[region(9 * G + i * 4 * K, 4 * K, 0, 4) for i in range(300)])
        has(found(example, "mapping-limit"), "100 made or split by cut_up")


@case
def folded_regions_count_but_have_no_address():
    folded = [{"size": 400 * M, "count": 102400, "prot": "rw-", "reserve_site": 5, "commit_site": 5}]
    example = Example(folded_regions=folded).add([site(5, libc("mmap64"), app("drip"))])
    has(report(example, "--detail"), "Anonymous 432M 432M", "400M - drip ← main",
        "and 400M in 102,400 smaller regions")
    Path("again").write_text(nmtctl("report", "in", "--detail", "--format", "json"))
    data = as_json("report", "again", "--detail")
    same([the_site(data, 5)[key] for key in ("count", "committed", "address")], [102400, 400 * M, None])
    same((len(data["regions"]), data["folded_regions"][0]["size"]), (7, 400 * M))


main()
