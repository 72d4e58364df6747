# SPDX-License-Identifier: GPL-2.0-only
"""nmt's stacks against those of Go itself, for any build of traceback.go."""
import os
import shutil
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/cli")
from harness import *

WAYS, WAYS_WITH_C = 9, 11


def ask(program, command):
    """Go's tracebacks, by the length of their mappings."""
    program.send(command)
    return {int(length): [(f["Function"], f["File"], f["Line"]) for f in frames]
            for length, frames in json.loads(program.process.stdout.readline()).items()}


def go_frames(site, first):
    """A site's frames from the function `first` on, without those of C."""
    frames = site["frames"][names(site).index(first):]
    return [(f["function"], f["file"], f["line"]) for f in frames
            if f["kind"] == "go" or (f["kind"] == "inlined" and f["file"].endswith(".go"))]


def without_switches(frames):
    """Go's own traceback leaves out the functions that change stacks, or nmt's their callers."""
    switches = "runtime.asmcgocall", "runtime.cgocall", "runtime.systemstack_switch", "crosscall2"
    return [frame for frame in frames if frame[0] not in switches]


def stacks_equal_gos_own(program, with_c):
    tracebacks = ask(program, "map")
    same(len(tracebacks), WAYS_WITH_C if with_c else WAYS)
    snapshot = program.snapshot()
    for length, own in tracebacks.items():
        [site] = [s for s in through(snapshot, own[0][0]) if s["reserved"] == length]
        assert site["complete"] and not site["frame_pointer"], site
        same(without_switches(go_frames(site, own[0][0])), without_switches(own))
    assert "inlined" in [f["kind"] for s in through(snapshot, "main.outer") for f in s["frames"]]
    if with_c:
        same(charged(snapshot, "map_in_c"), 110 * PAGE)
        same(charged(snapshot, "call_back"), 111 * PAGE)


def the_first_screen_names_the_leaks(program):
    nmtctl("baseline", "--pid", program.pid)
    own = ask(program, "leak")[MIB]
    blames(first_screen("diff", "--pid", program.pid),
           r"\+\d\dM \S+ Go Heap, only extended by main\.cacheBody", r"\+32M .*main\.openSegment")
    shows(nmtctl("diff", "--pid", program.pid), "pprof")
    snapshot = program.snapshot()
    same(sum(s["committed"] for s in through(snapshot, "main.openSegment")
             if s["category"] == "Anonymous"), 32 * MIB)
    sites = [s for s in through(snapshot, "main.cacheBody") if s["category"] == "Go Heap"]
    assert sum(s["committed"] for s in sites) >= 56 * MIB, sites
    for site in sites:
        assert site["complete"], site
        same(go_frames(site, "main.leak"), own[1:])
    same([names(s) for s in snapshot["sites"] if s["kind"] == "stack" and not s["complete"]], [])


def stacks_wait_for_the_table(path):
    """The program is started by exec, and no nmtctl runs until it has leaked and been killed."""
    copy = shutil.copy(path, ".")
    program = Program("sh", "-c", f"read line; exec {copy}", greet=False).attach()
    program.send("start")
    until(lambda: os.readlink(f"/proc/{program.pid}/exe").endswith(copy[1:]))
    ask(program, "leak")
    program.kill()
    sites = [s for s in through(program.snapshot(), "main.cacheBody") if s["complete"]]
    assert sum(s["committed"] for s in sites if s["category"] == "Go Heap") >= 56 * MIB, sites


def check(path):
    program = Program(path).attach()
    heap = category(program.snapshot(), "Go Heap")
    assert heap["reserved"] in (64 * MIB, 128 * MIB) and heap["resident"], heap
    stacks_equal_gos_own(program, with_c=path.endswith("cgo"))
    the_first_screen_names_the_leaks(program)
    stacks_wait_for_the_table(path)


def check_each(directory):
    """Run a case for each Go program in that directory of the build."""
    directory = f"{os.environ['NMT_BUILD']}/{directory}/"
    for name in sorted(n for n in os.listdir(directory) if n.startswith("go-")):
        def one(path=directory + name):
            check(path)
        one.__name__ = name
        hunt_case(one)
    main()
