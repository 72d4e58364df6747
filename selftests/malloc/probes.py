#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""attach --malloc-via probes."""
from subjects import *

# The first byte of "brk #5", or int3.
BREAKPOINT = 0xa0 if ARM64 else 0xcc
PROBES = "--malloc-via=probes"


@for_each(ALLOCATORS)
def exact(allocator):
    program = plain(ALLOCATORS[allocator])
    early = program("keep", 1, 5000)
    program("objects", 0, 0, "forms")
    message = run("attach", "--pid", program.pid, "--malloc=exact", PROBES).stderr
    shows(message, "slower", "holds up forks")
    program("free", early)
    program("family", 5, 1000)
    if allocator != "mimalloc":
        same(program("objects", 6, 0, "exceptions"), 6)
    program("objects", 3, 640, "forms")
    program("failures", 0, 777)
    program("extended", 0, 3000)
    snapshot = blocks(program)
    check_family(snapshot, 5, 1000)
    same((held(snapshot, "survivor"), held(snapshot, "failures")), (777, 777))
    for form in FORMS:
        if allocator == "glibc" or "nothrow" in form:
            same((form, held(snapshot, "new_" + form)), (form, 3 * 640))
    if allocator == "jemalloc":
        same(held(snapshot, "extended"), 6000)
    same("operator new" in message, allocator != "glibc")
    same("not recorded" in reasons(snapshot), allocator != "glibc")
    shows(reasons(snapshot), "before the attach")
    same(program.finish(), 0)


@case
def mappings_made_inside_a_probed_call_have_whole_stacks():
    program = plain().attach("--malloc=exact", PROBES)
    program("keep", 1, 50 * MIB)
    same(charged(program.snapshot(), "keep_blocks") // MIB, 50)


@case
def threads_race():
    check_race(plain(**SHARED_HEAP).attach("--malloc=exact", PROBES))


@case
def estimates_of_300_mb():
    """An interval of 256K keeps 15% at five sigma or more."""
    program = plain().attach("--malloc", PROBES, "--sample-interval", "256k")
    for size in 30_000, 10_000_000:
        check_estimate(program, size)


@case
def only_the_target_is_probed_and_only_until_detach():
    target, bystander = plain(), plain().attach()
    original = target("first-byte")
    target.attach("--malloc", PROBES)
    same(target.snapshot()["sample_interval"], 512 << 10)
    same([p("first-byte") for p in (target, bystander, plain())], [BREAKPOINT, original, original])
    same(bystander.snapshot()["total"]["malloc"], None)
    shows(run("attach", "--pid", target.pid, "--malloc=exact", PROBES, status=1).stderr, "detach it first")
    nmtctl("detach", "--pid", target.pid)
    same(target("first-byte"), original)
    target("family", 5, 1000)


@case
def children_are_probed_only_if_followed():
    followed = plain().attach("--malloc=exact", PROBES, "--follow")
    alone = plain().attach("--malloc=exact", PROBES)
    followed.pid = followed("fork")
    followed("exec")
    followed("drop")
    followed("close-all")
    followed("brief", 3, 700)
    same(held(blocks(followed), "at_thread_exit"), 2100)
    alone("fork")
    alone("keep", 1, 100)
    assert alone("first-byte") != BREAKPOINT


@case
def a_cgroup_shares_its_probes():
    group, programs = cgroup("malloc"), [plain(), plain(ALLOCATORS["jemalloc"])]
    for program in programs:
        write(group + "/cgroup.procs", program.pid)
    nmtctl("attach", "--cgroup", group, "--malloc=exact", PROBES)
    for count, program in enumerate(programs, 1):
        program("keep", count, 100)
        snapshot = blocks(program)
        same((held(snapshot, "keep_blocks"), "not recorded" in reasons(snapshot)),
             (count * 100, False))
        program.finish()
    os.rmdir(group)


@case
def no_allocator_is_found():
    program = Program("busybox", "cat", greet=False)
    until(lambda: "busybox" in os.readlink(f"/proc/{program.pid}/exe"))
    shows(run("attach", "--pid", program.pid, "--malloc", status=1).stderr, "no malloc to probe")


main()
