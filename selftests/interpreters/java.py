#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Java frames, with Debian's JVM."""
from runtimes import *


@case
def stacks_equal_the_stack_walkers():
    java_stacks_are_its_own("java")


@hunt_case
def an_attach_names_the_areas_and_the_leak():
    """Without compressed pointers the heap has no telling address."""
    program = java("java", "-XX:NativeMemoryTracking=detail", "-XX:-UseCompressedOops", "-Xmx256m")
    same(category(jvm_areas_are_named(program), "Java Heap")["reserved"], 256 * MIB)
    nmtctl("baseline", "--pid", program.pid)
    program("serve")
    shows(first_row("--pid", program.pid), r"Traced.handleUpload (←|<-) Traced.serve")
    program.kill()
    until(lambda: report("snapshot", "--pid", program.pid)["state"] != "live")
    assert charged(program.snapshot(), "Traced.handleUpload") >= 16 * MIB


main()
