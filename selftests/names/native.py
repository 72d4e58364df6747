#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""leak.c with musl, with MiniDebugInfo, with its text moved, and with a frame pointer that is junk."""
import os
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/cli")
from harness import *

LEAK = os.environ["NMT_BUILD"] + "/names/leak-"


def own_names(site, *wanted):
    return [name for name in names(site) if name in wanted]


def mappers(snapshot, function):
    """The function's other sites only touch."""
    return [site for site in through(snapshot, function) if site["committed"]]


def hunt(program):
    """The first screen of a diff over one step, whose first row must be the leak."""
    nmtctl("baseline", "--pid", program.pid)
    program("serve")
    screen = first_screen("diff", "--pid", program.pid)
    blames(screen, r"\+16M committed load_index ← serve ← main$")
    snapshot = program.snapshot()
    same(charged(snapshot, "load_index"), 16 * MIB)
    return screen, snapshot


def stacks_through_musl_are_whole(flavour):
    program = Program(LEAK + flavour).attach()
    program("libc")
    screen, snapshot = hunt(program)
    same([s for s in snapshot["sites"] if s["kind"] == "stack" and not s["complete"]], [])
    same([s for s in snapshot["sites"] if s["frame_pointer"]], [])
    same(charged(snapshot, "in_thread"), 3 * PAGE)
    same(charged(snapshot, "in_handler"), signal.SIGUSR1 * PAGE)
    for callback, caller in ("in_handler", "raise"), ("in_qsort", "qsort_r"):
        for site in through(snapshot, callback):
            callers = [callback, caller, "through_libc", "main"]
            same(own_names(site, *callers), callers)
    assert charged(snapshot, "keep_session") > 3 * MIB
    for function in "keep_session", "keep_upload":
        same({s["category"] for s in through(snapshot, function) if s["committed"]}, {"Heap"})
    same({s["category"] for s in through(snapshot, "load_index")}, {"Anonymous"})
    shows(screen, r"Heap, only extended by keep_session", r"\+2(\.0)?M (?!Heap)[^\n,]*keep_upload")


@hunt_case
def musl():
    stacks_through_musl_are_whole("musl")


@case
def musl_linked_statically():
    stacks_through_musl_are_whole("musl-static")


@case
def musl_with_a_program_that_has_no_unwind_information_either():
    stacks_through_musl_are_whole("musl-bare")


@hunt_case
def mini_debug_info():
    hunt(Program(LEAK + "mini").attach())


def saved_without_names():
    """A snapshot of a stripped program, and where the program's debug file would be installed."""
    subprocess.run(["strip", "-o", "stripped", LEAK + "glibc"], check=True)
    program = Program("./stripped").attach()
    program("serve")
    nmtctl("snapshot", "--pid", program.pid, "--detail", "--format", "json", "-o", "saved.json")
    program.kill()
    frames = [f for site in json.loads(read("saved.json"))["sites"] for f in site["frames"]]
    [build_id] = {f["build_id"] for f in frames if f["object"].endswith("stripped")}
    return f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


@case
def report_adds_names_from_a_debug_file_that_came_later():
    debug_file = saved_without_names()
    shows(run("report", "saved.json", "--add-names").stderr, "no debug file for .*stripped")
    os.makedirs(os.path.dirname(debug_file))
    subprocess.run(["objcopy", "--only-keep-debug", LEAK + "glibc", debug_file], check=True)
    same(through(report("report", "saved.json", "--detail"), "load_index"), [])

    live = Program(LEAK + "glibc").attach()
    live("serve")
    [right] = mappers(live.snapshot(), "load_index")
    os.chmod("saved.json", 0o644)
    # First with the binary, then with another one in its place, and then as any user.
    for options in {}, {}, AS_NOBODY:
        [site] = mappers(report("report", "saved.json", "--detail", "--add-names", **options),
                         "load_index")
        same(*([(f["kind"], f["function"], f["file"], f["line"]) for f in s["frames"]]
               for s in (site, right)))
        subprocess.run(["cp", LEAK + "one-segment", "stripped"], check=True)
    shows(nmtctl("report", "saved.json", "--add-names"), r"16M .*load_index")


@hunt_case
def text_that_was_moved_before_the_attach():
    program = Program(LEAK + "glibc")
    program("move")
    _, snapshot = hunt(program.attach())
    same(snapshot["exe"], LEAK + "glibc")
    assert "JIT Code" not in [c["name"] for c in snapshot["categories"]]


@case
def text_that_is_moved_while_it_is_tracked():
    program = Program(LEAK + "one-segment").attach()
    program("move")
    _, snapshot = hunt(program)
    assert "JIT Code" not in [c["name"] for c in snapshot["categories"]]


@case
def junk_is_no_frame():
    program = Program(LEAK + "glibc").attach()
    program("junk")
    snapshot = program.snapshot()
    same([site["committed"] for site in mappers(snapshot, "load_index")], [MIB] * 2)
    for site in through(snapshot, "load_index"):
        same(site["complete"], False)
        same([f["kind"] for f in site["frames"][names(site).index("load_index") + 1:]], ["jit"])


main()
