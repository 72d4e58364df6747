#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Python frames, with each version from conda-forge."""
import os
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/interpreters")
from runtimes import *


def interpreter(version):
    return f"{os.environ['NMT_CACHE']}/conda-python-{version}/root/bin/python3"


def add_version(version):
    def check():
        program = python_stacks_are_its_own(interpreter(version), "freethreading-3.14" not in version)
        program("new_library")
        own, site = traced_sites(program)[-1]
        same((lines(site, "python"), site["complete"]), (own, True))
    check.__name__ = "python_" + version
    case(check)

    def check_dict():
        a_growing_dict_is_its_lines(interpreter(version))
        small_objects_come_and_go(interpreter(version), "--malloc", "--sample-interval", "8k")
    check_dict.__name__ = "a_growing_dict_in_" + version
    # The sampler does not see the small objects of a free-threaded build.
    if "freethreading" not in version:
        case(check_dict)


for known in "3.8", "3.9", "3.10", "3.12", "3.13", "3.14", "3.15", "freethreading-3.13", "freethreading-3.14":
    add_version(known)


@case
def an_old_version_keeps_its_native_stacks():
    program = python(interpreter("3.7")).attach()
    program("leave")
    [(own, site)] = traced_sites(program)
    assert site["complete"] and not lines(site, "python"), site
    shows(nmtctl("snapshot", "--pid", program.pid), "does not know a Python before 3.8")


main()
