#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""What a machine that is upgraded from the release still has: settings, programs and baselines."""
import os
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/cli")
from harness import *

RELEASE = os.environ["NMT_RELEASE"]


def released(*words):
    return subprocess.check_output([RELEASE + "/prefix/bin/nmtctl", *map(str, words)], text=True)


@case
def every_module_parameter_is_still_taken():
    manual = read(RELEASE + "/source/Documentation/ABI/testing/sysfs-module-nmt")
    limits = re.findall(r"^What:.*/(max_\w+)$", manual, re.M)
    same(len(limits), 10)
    values = {name: 200 + number for number, name in enumerate(limits)} | {"skip_hook": "do_madvise"}
    # The kernel only warns of a parameter that it does not know, so each is read back.
    subprocess.run(["insmod", os.environ["NMT_KO"], *(f"{n}={v}" for n, v in values.items())], check=True)
    try:
        for name, value in values.items():
            path = "/sys/module/nmt/parameters/" + name
            same(read(path), f"{value}\n")
            if name in limits:
                write(path, value + 20)
                same(read(path), f"{value + 20}\n")
    finally:
        subprocess.run(["rmmod", "nmt"], check=True)


def exports(prefix):
    table = subprocess.check_output(["nm", "-D", "--defined-only", prefix + "/lib/libnmt.so.1"], text=True)
    return {line.split()[-1].replace("@@", "@") for line in table.splitlines()}


@case
def libnmt_has_every_symbol_in_its_version():
    old = exports(RELEASE + "/prefix")
    assert any(symbol.startswith("nmt_self_tag@") for symbol in old), old
    same(old - exports(os.environ["NMT_PREFIX"]), set())


@case
def a_baseline_of_the_release_matches_todays_sites():
    """Were the sites not matched, the old bytes would vanish and all 30 MiB would be new."""
    program = Program(RELEASE + "/selftests/programs/leaks")
    released("attach", "--pid", program.pid)
    program("leak_small")
    program("keep")
    released("baseline", "--pid", program.pid)
    program("keep")
    program("keep")
    sites = report("diff", "--pid", program.pid, "--detail")["sites"]
    same([("keep" in names(s), s["committed"], s["delta"]["committed"]) for s in sites
          if s["delta"]["committed"]], [(True, 30 * MIB, 20 * MIB)])


main()
