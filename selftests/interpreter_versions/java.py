#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Java frames, with each version from conda-forge, and under a large program."""
import os
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/interpreters")
from runtimes import *


def tool(version, name):
    return name if version == 17 else f"{os.environ['NMT_CACHE']}/conda-openjdk-{version}/root/bin/{name}"


def compile_traced(version, *words):
    """The last state of javac, which has had its tables from its start."""
    nmtctl("run", *words, "--detail", "--format", "json", "-o", "javac.json", "--", tool(version, "javac"),
           "-encoding", "UTF-8", "-d", ".", TRACED.replace("traced.py", "Traced.java"))
    return json.loads(read("javac.json"))


def add_version(version):
    def stacks():
        java_stacks_are_its_own(tool(version, "java"))

    def areas():
        jvm_areas_are_named(java(tool(version, "java"), "-XX:NativeMemoryTracking=detail"))

    def javac():
        sites = [s for s in compile_traced(version, "--malloc")["sites"] if lines(s, "java")]
        cut = [s for s in sites if not s["complete"]]
        unnamed = [s for s in sites if not all(line[0] for line in lines(s, "java"))]
        comment(f"of {len(sites)} stacks with Java frames, {len(cut)} are cut and {len(unnamed)} lack a name")
        assert len(sites) > 100, len(sites)
        assert len(cut) + len(unnamed) <= len(sites) / 100, [(s["cut"], names(s)) for s in (cut + unnamed)[:3]]

    for check in (javac,) if version == 17 else (stacks, areas, javac):
        check.__name__ += f"_{version}"
        case(check)


for known in 11, 17, 21, 23, 25:
    add_version(known)


@case
def an_old_version_keeps_its_native_stacks():
    nmtctl("run", "--format", "json", "--detail", "-o", "old.json", "--", tool(8, "javac"), "-version")
    snapshot = json.loads(read("old.json"))
    same([site for site in snapshot["sites"] if lines(site, "java")], [])
    shows(nmtctl("report", "old.json"), "cannot read this runtime")


main()
