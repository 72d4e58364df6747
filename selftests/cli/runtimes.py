#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Real programs, as Debian builds them. Each is started once, under `nmtctl run`."""
from harness import *

PYTHON = """
import os, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
kept = [bytes(n) for n in range(5000)] + [bytearray(1 << 20)]
while True:
    input()
    print(f"{os.getpid():x}", flush=True)
"""
NODE = """
const kept = Array.from({length: 1e5}, (_, i) => ({i}));
process.stdin.on("data", () => console.log(process.pid.toString(16)));
"""


def launch(*words, **options):
    return Program("nmtctl", "run", "-o", "/dev/null", "--", *words, stderr=DEVNULL, **options)


def stacks_are_complete(program):
    snapshot = program.snapshot()
    sites = [s for s in snapshot["sites"] if s["kind"] != "exec"]
    whole, total = (sum(s["committed"] for s in sites if s["complete"] or cut) for cut in (0, 1))
    comment(f"{snapshot['comm']}: {whole / total:.2%} of {total:,} committed bytes have whole stacks")
    assert whole >= 0.99 * total, [(s["committed"], names(s)) for s in sites if not s["complete"]]
    # A heap outweighs any number of small sites, so each is judged too. Only JIT code has no table.
    cut = [s for s in sites if s["kind"] == "stack" and not s["complete"]]
    comment(f"{len(cut)} of {len(sites)} sites are cut")
    # A touch can be sampled anywhere, and V8's deserializer recurses past the limit of 128 frames.
    too_deep = [s for s in cut if s["cut_code"] == "too-deep" and not s["reserved"] and not s["committed"]]
    same([(s["cut"], names(s)) for s in cut if all(f["object"] for f in s["frames"]) and s not in too_deep], [])
    return snapshot


def equals_the_kernels_view(program):
    """From a new attach to the stopped process."""
    nmtctl("detach", "--pid", program.pid)
    program.stop()
    snapshot = program.snapshot()
    same([(*span(r), r["prot"]) for r in snapshot["regions"]], kernel_map(program.pid))
    same(snapshot["total"]["reserved"], kernel_figure(program.pid, "status", "VmSize"))
    same(snapshot["total"]["resident"], kernel_figure(program.pid, "smaps_rollup", "Rss"))
    os.kill(program.pid, signal.SIGCONT)
    return snapshot


def without_khugepaged(function):
    """It fills in pages even while a process is stopped."""
    knob = "/sys/kernel/mm/transparent_hugepage/khugepaged/max_ptes_none"

    def wrapped():
        if not os.path.exists(knob):
            return function()
        before = read(knob)
        write(knob, 0)
        try:
            function()
        finally:
            write(knob, before)
    wrapped.__name__ = function.__name__
    return wrapped


@case
@without_khugepaged
def python():
    program = launch("/usr/bin/python3", "-S", "-c", PYTHON)
    stacks_are_complete(program)
    equals_the_kernels_view(program)


@case
@without_khugepaged
def redis():
    program = launch("redis-server", "--port", 0, "--unixsocket", "redis.sock", greet=False)
    line = next(l for l in program.process.stdout if "ready to accept" in l.lower())
    program.pid = int(line.split(":")[0])
    snapshot = stacks_are_complete(program)
    assert category(snapshot, "Heap")["committed"] > 4 * MIB
    equals_the_kernels_view(program)


@case
def node():
    snapshot = stacks_are_complete(launch("node", "-e", NODE))
    assert category(snapshot, "JavaScript Heap")["committed"] > 4 * MIB
    assert category(snapshot, "JavaScript Code")["reserved"] >= 64 * MIB


def heap_agrees_with_jcmd(program, snapshot):
    own = subprocess.check_output(["jcmd", "-J-Xint", str(program.pid), "VM.native_memory", "detail",
                                   "scale=b"], text=True)
    start, end = (int(n, 16) for n in re.search(r"\[(\w+) - (\w+)\] .* for Java Heap", own).groups())
    reserved, committed = map(int, re.search(r"Java Heap \(\w+=(\d+), \w+=(\d+)", own).groups())
    inside = [r for r in snapshot["regions"] if start <= span(r)[0] < end]
    same(sum(span(r)[1] - span(r)[0] for r in inside if r["prot"] != "---"), committed)
    heap = category(snapshot, "Java Heap")
    same((heap["reserved"], heap["committed"]), (reserved, committed))
    assert committed < reserved


@case
@without_khugepaged
def java():
    program = launch("java", "-XX:NativeMemoryTracking=detail", "-XX:+UseG1GC", "-Xms64m", "-Xmx256m",
                     "-XX:TieredStopAtLevel=1", "-cp", PROGRAMS, "Leaky")
    snapshot = stacks_are_complete(program)
    heap_agrees_with_jcmd(program, snapshot)
    for name in "Java Code Cache", "Java Metaspace", "Java GC":
        assert category(snapshot, name)["committed"]
    assert "VM Thread" in {r["stack_name"] for r in snapshot["regions"]}
    same(category(equals_the_kernels_view(program), "Java Heap")["reserved"], 256 * MIB)

    nmtctl("baseline", "--pid", program.pid)
    program("inflaters", 5000)
    first = report("diff", "--pid", program.pid)["sites"][0]
    assert "inflate" in names(first) and first["delta"]["committed"] > 100 * MIB, first
    same(first["category"], "Heap")
    shows(nmtctl("diff", "--pid", program.pid), r"Grew most.*\n.*inflate ")

    write("blob", "x" * MIB)
    nmtctl("baseline", "--pid", program.pid)
    program("buffers", "blob")
    same(category(report("diff", "--pid", program.pid), "Mapped File")["delta"]["committed"], 100 * MIB)
    shows(nmtctl("diff", "--pid", program.pid), r"Mapped File .*\+100M", "100 mappings of .*/blob",
          "FileChannelImpl_map0|FileDispatcherImpl_map0")


main()
