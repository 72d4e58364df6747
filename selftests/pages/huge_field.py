#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The first screen for a process that grows by transparent huge pages."""
from hunts import *


@hunt_case
def huge_pages_are_named_as_the_cause():
    with huge_pages_always():
        program = grower(env=JEMALLOC)
        data = hunt(program, "start_threads")
        screen = first_screen("diff", "--pid", program.pid)
    same(data["answer"][0]["cause"], "huge-pages")
    about(data["answer"][0]["bytes"], data["total"]["delta"]["transparent_huge"] / MIB)
    blames(screen, r"\+\d+M \S+ Transparent huge pages")
    shows(screen, "Transparent huge pages are the cause", f"{THP} is always")


main()
