#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""What a redirect changes in a process, and that a detach, an unload and a fork put it back."""
from subjects import *


def file_pages(pid):
    """The bytes of each read-only private mapping of a file, but for the sampler's own."""
    pages = {}
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in read(f"/proc/{pid}/maps").splitlines():
            start, end = (int(n, 16) for n in line.split()[0].split("-"))
            if re.search(r" r-.p .* /", line) and "nmt-sampler" not in line:
                pages[start] = os.pread(memory.fileno(), end - start, start)
    return pages


def words_into_sampler(pid):
    """How many words in the files' writable or relocated pages lead to the sampler's code."""
    [start], count = sampler_of(pid), 0
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in read(f"/proc/{pid}/maps").splitlines():
            first, end = (int(n, 16) for n in line.split()[0].split("-"))
            if re.search(r" r.-p .* /", line) and "nmt-sampler" not in line and end - first < 1 << 16:
                words = memoryview(os.pread(memory.fileno(), end - first, first)).cast("Q")
                count += sum(start <= word < start + 65536 for word in words)
    return count


@case
def without_malloc_nothing_changes():
    program = plain()
    before = file_pages(program.pid), read(f"/proc/{program.pid}/maps")
    program.attach("--follow").snapshot()
    same((file_pages(program.pid), read(f"/proc/{program.pid}/maps")), before)


@case
def detach_and_unload_put_every_word_back():
    """Among them are slots that the loader fills only while the process is redirected."""
    program = plain()
    before = file_pages(program.pid)
    for count, words in enumerate([("detach", "--pid", program.pid), ("unload",)] * 2, 1):
        program.attach("--malloc=exact" if count % 2 else "--malloc")
        program("family", 2, 1000)
        program("keep", count, 2 * MIB)
        same(held(blocks(program), "keep_blocks"), count * 2 * MIB)
        assert words_into_sampler(program.pid) > 5 and file_pages(program.pid) != before
        nmtctl(*words)
        same(words_into_sampler(program.pid), 0)
        assert file_pages(program.pid) == before
        program("family", 2, 1000)
    same(program.finish(), 0)


@case
def a_pointer_that_was_taken_meanwhile_keeps_working():
    program = plain().attach("--malloc=exact")
    program("copy-free")
    nmtctl("unload")
    program("free-by-copy", 100, 1000)
    program.attach("--malloc=exact")
    program("free-by-copy", 100, 1000)
    snapshot = blocks(program)
    same((held(snapshot, "free_by_copy"), snapshot["health"]["degraded_codes"]), (0, ["older-blocks"]))


@case
def children_stay_redirected_only_if_followed():
    followed, alone = plain().attach("--malloc=exact", "--follow"), plain().attach("--malloc=exact")
    child = alone("fork")
    until(lambda: not words_into_sampler(child))
    alone("family", 2, 1000)
    assert words_into_sampler(alone.pid)

    followed.pid = followed("fork")
    followed("free", followed("keep", 3, 100))
    same(held(blocks(followed), "keep_blocks"), 200)
    followed("exec")
    followed("keep", 7, 100)
    snapshot = blocks(followed)
    same((held(snapshot, "keep_blocks"), snapshot["health"]["degraded_codes"]), (700, ["older-blocks"]))
    nmtctl("detach", "--pid", followed.pid)
    same(words_into_sampler(followed.pid), 0)
    followed("exec")
    same(sampler_of(followed.pid), [])


@case
def a_debugger_keeps_its_breakpoint():
    # An arm64 kernel warns when a debugger steps a thread that has ever hit a uprobe, and gdb steps
    # past each breakpoint that it reaches. So there the breakpoint is in a function that is not called.
    program, where = plain(), "valloc" if ARM64 else "malloc"
    debugger = Program("gdb", "-nx", "-q", "-batch", "-p", program.pid, "-ex", f"break {where} if 0",
                       "-ex", "echo armed\\n", "-ex", "continue", greet=False, stderr=DEVNULL)
    while "armed" not in (line := debugger.process.stdout.readline()):
        assert line, "gdb has ended"
    shows(run("attach", "--pid", program.pid, "--malloc-via", "probes", status=1).stderr, "debugger")
    program.attach("--malloc=exact")("keep", 3, 100)
    same(held(blocks(program), "keep_blocks"), 300)
    nmtctl("detach", "--pid", program.pid)
    program("keep", 3, 100)
    same(program.finish(), 0)


main()
