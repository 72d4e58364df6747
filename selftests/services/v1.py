#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The memory controller in cgroup v1. It can be moved there only while no cgroup has used it."""
from groups import *

CONTROL = "/sys/fs/cgroup/cgroup.subtree_control"


@case
def the_same_answers_come_from_v1():
    Group.mount = os.path.abspath("memory")
    os.mkdir("memory")
    write(CONTROL, "-memory")
    until(lambda: not subprocess.run("mount -t cgroup -o memory none memory".split()).returncode)
    try:
        check_v1()
    finally:
        clean_up()
        run("unload")
        # The hierarchy is given up at the unmount only if its cgroups have been freed by then.
        write("/proc/sys/vm/drop_caches", 3)
        until(lambda: re.search(r"(?m)^memory\s+\d+\s+1\s", read("/proc/cgroups")))
        subprocess.run(["umount", "memory"], check=True)
        until(lambda: "memory" in read("/sys/fs/cgroup/cgroup.controllers"))
        write(CONTROL, "+memory")


def check_v1():
    group = Group(make=False)
    nmtctl("attach", "--cgroup", group.directory)
    group.make()
    write(group.directory + "/memory.limit_in_bytes", 64 * MIB)
    # A page that it had read from a file would keep the cgroup from being freed.
    read(SERVICE)
    service = group.start()
    same([p["pid"] for p in report("list")], [service.pid])
    group.baseline()
    service("memfd", 32)
    service("keep_session", 8)
    diff = group.report("diff")
    same((diff["limit"], diff["health"]["degraded_codes"]), (64 * MIB, ["cgroup-v1"]))
    first_row(diff, "memfd", 32 * MIB, "frame")
    shows(diff["answer"][1]["text"], "keep_session")
    same(report("top", "--count", 1)["services"][0]["cgroup"], group.path)
    service.send("memfd 64")
    same(service.process.wait(), -signal.SIGKILL)
    last = report("snapshot", service.pid)
    near(last["charged"]["shared_memory"], 55 * MIB)
    finding(last, "not-the-cause")
    write(group.directory + "/memory.force_empty", 1)


main()
