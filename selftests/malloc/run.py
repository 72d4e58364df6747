#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""run --malloc: the figures, in front of each allocator, and the reports."""
from subjects import *


@for_each(ALLOCATORS)
def exact(allocator):
    program = preloaded("exact", ALLOCATORS[allocator] or "libstdc++.so.6")
    snapshot = check_every_function(program, allocator)
    same((snapshot["malloc_mode"], reasons(snapshot)), ("exact", ""))
    same(program.finish(), 0)


@for_each(ALLOCATORS)
def sampled(allocator):
    """A call that is counted twice, or a free that is missed, doubles a site's figure."""
    program = preloaded("sampled", ALLOCATORS[allocator] or "libstdc++.so.6",
                        "--sample-interval", "4k")
    program("family", 300, 3200)
    program("objects", 300, 3200, "forms")
    snapshot = blocks(program)
    for site in ["by_" + way for way in WAYS] + ["new_" + form for form in FORMS]:
        near(held(snapshot, site), 300 * 3200, 0.25)


@case
def c_program_loads_cxx():
    program = preloaded()
    same(program("objects", 6, 0, "exceptions"), 6)
    program("objects", 3, 640, "forms")
    snapshot = blocks(program)
    same([held(snapshot, "new_" + form) for form in FORMS], [3 * 640] * len(FORMS))


@case
def threads_race():
    check_race(preloaded(**SHARED_HEAP))


@case
def estimates_of_300_mb():
    program = preloaded("sampled")
    for size in 200, 700_000, 10_000_000:
        check_estimate(program, size)
    shows(nmtctl("snapshot", "--pid", program.pid), "estimate")


@case
def brief_threads_are_sampled_fairly():
    """No thread allocates as much as one interval. The tolerance is five standard deviations."""
    program = preloaded("sampled")
    program("brief", 600, 200_000)
    snapshot = blocks(program)
    near(held(snapshot, "at_thread_exit"), 600 * 200_000, 0.26)
    same(held(snapshot, "brief_thread"), 0)


@case
def fragmentation_is_not_a_leak():
    program = preloaded()
    program("fragment", 100, 64 << 10)
    snapshot = blocks(program)
    same((held(snapshot, "tiny_block"), held(snapshot, "fragmenter")), (16 * 100 * 32,) * 2)
    assert category(snapshot, "Heap")["resident"] > 90 * MIB > MIB > snapshot["total"]["malloc"]
    assert snapshot["total"]["peak_malloc"] >= 16 * 100 * (64 << 10)
    screen = "\n".join(nmtctl("snapshot", "--pid", program.pid).splitlines()[:24])
    shows(screen, r"allocator holds", "fragmentation", "not a leak")


@case
def diff_and_whois_name_blocks():
    program = preloaded()
    nmtctl("baseline", "--pid", program.pid)
    block = program("keep", 50, 3000)
    diff = report("diff", "--pid", program.pid, "--detail")
    same(diff["total"]["delta"]["malloc"], 150000)
    same([site["delta"]["malloc"] for site in through(diff, "keep_blocks")
          if site["malloc"]], [150000])
    same(names(next(s for s in through(diff, "keep_blocks") if s["malloc"]))[:2],
         ["malloc", "keep_blocks"])
    shows(nmtctl("diff", "--pid", program.pid), "keep_blocks")
    shows(nmtctl("whois", "--pid", program.pid, hex(block + 100)), f"{block:x}", "keep_blocks")
    shows(nmtctl("snapshot", "--pid", program.pid), "(?i)tracker")


def check_flat(mode, pairs):
    program = preloaded(mode)
    program("churn", pairs // 10)
    before = blocks(program)
    program("churn", pairs)
    after = blocks(program)
    assert after["sequence"] - before["sequence"] >= (2 * pairs if mode == "exact" else 10000)
    assert after["health"]["tracker_bytes"] <= before["health"]["tracker_bytes"] + 16384
    same((held(after, "churn"), reasons(after)), (0, ""))


@case
def pairs_leave_the_tracker_flat():
    """Set EXACT_PAIRS to 10000000 for the full count, which takes minutes under emulation."""
    check_flat("sampled", 10_000_000)
    check_flat("exact", int(os.environ.get("EXACT_PAIRS", 100_000)))


@case
def past_the_memory_limit():
    parameter = "/sys/module/nmt/parameters/max_process_kb"
    program = preloaded()
    usual = read(parameter)
    write(parameter, 1024)
    try:
        program("keep", 30000, 100)
        for _ in range(20):
            program("map", 7 * PAGE)
        snapshot = blocks(program)
    finally:
        write(parameter, usual)
    shows(reasons(snapshot), "blocks were not recorded")
    assert 0 < held(snapshot, "keep_blocks") < 30000 * 100
    assert snapshot["health"]["tracker_bytes"] < 1.25 * MIB
    same(snapshot["total"]["reserved"], kernel_figure(program.pid, "status", "VmSize"))
    same(snapshot["total"]["committed"],
         sum(end - start for start, end, prot in kernel_map(program.pid) if prot != "---"))


@case
def own_malloc_is_marked_incomplete():
    program = preloaded(program=BUILT + "blocks-own")
    program("keep", 10, 100)
    shows(reasons(program.snapshot()), "blocks were not recorded")


main()
