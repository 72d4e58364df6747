#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Python frames above those of a large extension, with Debian's numpy."""
from runtimes import *


@hunt_case
def the_first_row_names_the_line_that_keeps_the_arrays():
    program = python()
    program("embed")
    nmtctl("baseline", "--pid", program.pid)
    program("embed")
    line = line_of("arrays.append")
    shows(first_row("--pid", program.pid), rf"^\+1[56]M .*\bembed \(traced.py:{line}\)")


main()
