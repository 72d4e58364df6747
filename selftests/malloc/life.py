#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""run --malloc: whatever a program does, it goes on working, and its report is true or says not."""
from subjects import *

# Sampled mode records a block of this size as it is.
LARGE = 2 * MIB


def kept(program, blocks_wanted):
    snapshot = blocks(program)
    same((held(snapshot, "keep_blocks"), reasons(snapshot)), (blocks_wanted * LARGE, ""))


@for_each(MODES)
def fork_and_exec(mode):
    program = preloaded(mode)
    parent = program.pid
    inherited = program("keep", 3, LARGE)
    program.pid = program("fork")
    program("free", inherited)
    program("keep", 5, LARGE)
    child = blocks(program)
    if "fork" in reasons(child):
        same(held(child, "keep_blocks"), 5 * LARGE)
    else:
        same(held(child, "keep_blocks"), 7 * LARGE)
    program.pid = program("exit")
    same(program.pid, parent)
    program("forks", 10, LARGE)
    kept(program, 3)
    program("exec")
    program("keep", 1, LARGE)
    kept(program, 1)
    assert not holds_device(parent)


@for_each(MODES)
def descriptors_and_privileges(mode):
    program = preloaded(mode)
    block = program("keep", 2, LARGE)
    program("drop")
    program("close-all")
    program("free", block)
    program("keep", 2, LARGE)
    program("reuse")
    program("keep", 1, LARGE)
    program("check-reused")
    kept(program, 4)


@for_each(MODES)
def vfork_failed_realloc_and_thread_exit(mode):
    program = preloaded(mode)
    program("vfork", 2, LARGE)
    program("keep", 1, LARGE)
    survivor = program("failures", 0, LARGE)
    program("brief", 5, LARGE)
    snapshot = blocks(program)
    same([held(snapshot, f) // LARGE for f in ("keep_blocks", "survivor", "at_thread_exit")],
         [3, 1, 5])
    same((held(snapshot, "brief_thread"), reasons(snapshot)), (0, ""))
    program("free", survivor)
    same(held(blocks(program), "failures"), 0)


@case
def no_descriptor_to_be_had():
    program = preloaded()
    program("close-all")
    program("limit-descriptors", 3)
    program("keep", 1, 100)
    snapshot = blocks(program)
    same((held(snapshot, "keep_blocks"), reasons(snapshot)), (100, ""))


@case
def signals_interrupt_the_sampler_and_libnmt():
    program = preloaded()
    count = program("alarms", 200)
    snapshot = blocks(program)
    same((held(snapshot, "on_alarm"), held(snapshot, "interrupted")), (count, count))


@case
def libnmt_keeps_its_descriptor_apart():
    """The program reuses the number that libnmt has taken."""
    program = preloaded()
    program("close-all")
    same(program("tag-thread"), 0)
    program("keep", 1, LARGE)
    program("reuse")
    program("keep", 1, LARGE)
    same(program("tag-thread"), 0)
    kept(program, 2)


@case
def untracked_program_runs_unchanged():
    program = plain(os.environ["NMT_PREFIX"] + "/lib/nmt/libnmt-malloc.so", NMT_MALLOC="exact")
    program("family", 5, 1000)
    program("failures", 0, LARGE)
    assert not holds_device(program.pid) and not sampler_of(program.pid)
    same(program.finish(), 0)


main()
