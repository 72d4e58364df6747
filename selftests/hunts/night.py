#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The morning's report of an OOM kill, after other work has filled the module's store of last states."""
import os
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/services")
from groups import *

MAX_MAP_COUNT = "/proc/sys/vm/max_map_count"


@hunt_case
def an_oom_kill_is_still_explained_after_two_huge_jobs():
    # These are the limits of a machine with 1 GB.
    nmtctl("load", "max_total_kb=262144", "max_process_kb=131072", "max_kept_kb=65536")
    victim = Group(limit=48 * MIB).start(LEAKS).attach()
    victim.send("hog")
    same(victim.process.wait(), -signal.SIGKILL)
    limit = read(MAX_MAP_COUNT)
    write(MAX_MAP_COUNT, 300_000)
    try:
        for _ in range(2):
            job = Program().attach()
            job("drip", 280_000)
            same(job.finish(), 0)
    finally:
        write(MAX_MAP_COUNT, limit)
    screen = first_screen("snapshot", "--pid", victim.pid)
    shows(screen, "was oom-killed")
    blames(screen, r"4\dM (\S+ )?hog\b")


main()
