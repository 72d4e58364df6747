#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""A cgroup's report has all that its members' own reports would, and its options reach them."""
import os
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/pages")
from hunts import FORKED_PYTHON, GROWER, JEMALLOC, THP, huge_pages_always
from groups import *

UNDER_JEMALLOC = ["env", *(f"{key}={JEMALLOC[key]}" for key in ("LD_PRELOAD", "MALLOC_CONF")), GROWER]


def records_touches(program):
    return report("snapshot", program.pid)["total"]["touched"] is not None


@case
def a_python_workers_copies_have_their_line():
    group = Group()
    worker = group.start(sys.executable, "-S", "-c", FORKED_PYTHON)
    group.baseline()
    worker("read")
    diff = group.report("diff")
    row = first_row(diff, "process", 16 * MIB, r"copy-on-write by .*total_length \(<string>:3\)")
    same((row["pids"], row["estimate"]), ([worker.pid], True))
    shows(finding(diff, "copy-on-write"), f"pid {worker.pid}")


@case
def jemallocs_heap_is_its_touchers():
    group = Group()
    program = group.start(*UNDER_JEMALLOC)
    program("use_small_pages")
    group.baseline()
    program("warm_up")
    program("keep_sessions")
    shows(group.screen("diff", env={**os.environ, **WIDE}), r"Grew most ~\+2\dM [^\n]*: keep_sessions")


@case
def huge_pages_are_named_as_the_cause():
    group = Group()
    with huge_pages_always():
        program = group.start(*UNDER_JEMALLOC)
        group.baseline()
        program("start_threads")
        screen = group.screen("diff", env={**os.environ, **WIDE})
    shows(screen, r"Grew most ~\S+ [^\n]*: Transparent huge pages", "are the cause", f"{THP} is always")


@case
def blocks_that_nobody_touched_are_not_charged():
    group = Group()
    service = group.start()
    nmtctl("baseline", "--cgroup", group.path, "--malloc=exact")
    service("spare_block", 200)
    service("keep_blocks", 16)
    diff = group.report("diff")
    same(first_row(diff, "process", 16 * MIB, "keep_blocks")["evidence"], "malloc")
    near(sum(row["bytes"] for row in diff["answer"]), diff["charged"]["delta"]["anonymous"])


@case
def no_touch_reaches_what_is_tracked_already():
    alone = Program(SERVICE).attach()
    same(report("snapshot", alone.pid, "--no-touch")["total"]["touched"], None)
    refused("touches were not recorded", "watch", alone.pid, "--by", "touched", "--count", 1)
    for flag in "--no-touch", "--malloc":
        refused(f"{flag} changes a process, so name one", "snapshot", "--all", flag, status=2)
    group = Group()
    first = group.start()
    group.baseline()
    assert records_touches(first)
    nmtctl("baseline", "--cgroup", group.path, "--no-touch")
    same([records_touches(first), records_touches(group.start())], [False, False])
    for target in ["--cgroup", group.path], ["--all"]:
        refused("touches were not recorded", "snapshot", *target, "--by", "touched", "--format", "folded")


@case
def malloc_outlasts_a_restart_under_a_standing_parent():
    parent = Group()
    write(parent.directory + "/cgroup.subtree_control", "+memory")
    unit, sibling = Group(parent.path + "/app"), Group(parent.path + "/other")
    nmtctl("attach", "--cgroup", parent.path, "--no-touch")
    first = unit.start()
    unit.baseline()
    shows(run("snapshot", "--cgroup", unit.path, "--malloc=exact").stderr, f"detach --cgroup {unit.path}")
    first.finish()
    second = unit.start()
    second("keep_blocks", 4)
    same(first_row(unit.report("diff"), "process", 4 * MIB, "keep_blocks")["evidence"], "malloc")
    assert not records_touches(second)
    same(report("snapshot", sibling.start().pid)["total"]["malloc"], None)


@case
def malloc_is_refused_at_the_summary_level_with_a_command_that_works():
    group = Group()
    inner = Group(group.path + "/app")
    nmtctl("attach", "--cgroup", group.path, "--level", "summary")
    service = inner.start()
    for target in ["--cgroup", group.path], ["--cgroup", inner.path], ["--pid", service.pid]:
        refused(f"`nmtctl attach {target[0]} {target[1]} --level detail`", "baseline", *target, "--malloc")
    nmtctl("attach", "--cgroup", inner.path, "--level", "detail")
    nmtctl("baseline", "--cgroup", inner.path, "--malloc")
    same(report("snapshot", service.pid)["malloc_mode"], "sampled")


main()
