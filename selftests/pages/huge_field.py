#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The first screen for a process that grows by transparent huge pages."""
from hunts import *


@case
def huge_pages_are_named_as_the_cause():
    with huge_pages_always():
        program = grower(env=JEMALLOC)
        data = hunt(program, "start_threads")
        screen = first_screen("diff", program)
    same(data["answer"][0]["cause"], "huge-pages")
    about(data["answer"][0]["bytes"], data["total"]["delta"]["transparent_huge"] / MIB)
    shows(screen, "Transparent huge pages are the cause", f"{THP} is always")


main()
