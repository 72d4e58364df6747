#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Saved snapshots of a cgroup: how holders explain the charge, and what is refused."""
from harness import *
from models import *


def rows(*files):
    fits(nmtctl("diff", *files))
    return [(row["bytes"], row["text"]) for row in as_json("diff", *files)["answer"]]


@case
def names_that_differ_by_a_number_or_a_random_suffix_are_one_holder():
    for old, new in [("/tmp/spool-7", "/tmp/spool-*"), ("/tmp/tmp.aQxZbc", "/tmp/tmp.*"),
                     ("/run/12/part3.log", "/run/*/part*"), ("/tmp/f0a1c2", "/tmp/*")]:
        before = save("before", [holder("tmpfs", old, 8 * M)], shared_memory=8 * M)
        after = save("after", [holder("tmpfs", new, 20 * M, count=3)], shared_memory=20 * M)
        same(rows(before, after), [(12 * M, f"{new}: 3 files on a tmpfs")])


@case
def many_names_in_a_directory_are_one_row_unless_one_stands_out():
    files = [holder("tmpfs", f"/tmp/{name}", M) for name in "ghijklmnopqrstuv"]
    after = save("after", [holder("tmpfs", "/tmp/core", 12 * M), *files], shared_memory=28 * M)
    same(rows(save("before"), after),
         [(16 * M, "/tmp/*: 16 files on a tmpfs"), (12 * M, "/tmp/core: 1 file on a tmpfs")])


@case
def an_uncertain_holder_gets_only_what_the_charge_leaves():
    holders = [holder("sysv", "shmid 1", 100 * M, uncertain=True), holder("memfd", "frame", 8 * M)]
    same(rows(save("before"), save("after", holders, shared_memory=10 * M)),
         [(8 * M, "memfd:frame: 1 memfd"), (2 * M, "shmid 1: 1 System V segment")])


@case
def a_cache_does_not_outrank_a_leak_or_raise_an_alarm():
    before = save("before", members=[member(7, 10 * M)], anonymous=10 * M)
    after = save("after", [holder("file", "/var/log/app.log", 60 * M, pid=7)], [member(7, 30 * M)],
                 limit=100 * M, anonymous=30 * M, page_cache=60 * M)
    same(rows(before, after),
         [(20 * M, "app: worker 7 (pid 7): no recorded stack explains it"),
          (60 * M, "page cache, reclaimable; probably of /var/log/app.log: 1 open file, "
                   "held by app: worker 7 (pid 7)")])
    same(codes(as_json("report", after)), ["full-of-cache"])
    same(codes(as_json("report", save("full", limit=100 * M, anonymous=90 * M))), ["cgroup-limit"])
    check_metrics(nmtctl("report", after, "--format", "prometheus"))


@case
def a_reused_pid_is_a_new_process():
    before = save("before", members=[member(7, 50 * M)], anonymous=50 * M)
    after = save("after", members=[member(7, 60 * M, start_ticks=99)], anonymous=60 * M)
    diff = as_json("diff", before, after)
    same((diff["answer"][0]["bytes"], diff["members"][0]["new"], codes(diff)),
         (60 * M, True, ["processes-ended"]))


@case
def names_stay_text():
    name = "\x1b[2J\n"
    after = save("after", [holder("memfd", name, 8 * M, pid=7)], [member(7, 8 * M, title=name)],
                 shared_memory=8 * M, anonymous=8 * M)
    text = nmtctl("report", after, "--detail")
    lacks(text, "\x1b")
    has(text, r"memfd:\x1b[2J\x0a")


@case
def other_files_are_refused():
    good = save("good")
    refuses(1, "is of a cgroup, and this needs a process", "analyze", good)
    refuses(1, "is of a process, and this needs a cgroup", "diff", good, SAMPLE)
    refuses(1, "describes one process", "report", good, "--format", "hotspot")
    nmtctl("diff", good, good, "--format", "json", "-o", "diff")
    refuses(1, "a cgroup's diff, not its snapshot", "report", "diff")
    refuses(1, '"kind" in a holder is "disk"', "report", save("odd", [holder("disk", "x", 1)]))
    Path("cut").write_text(Path(good).read_text()[:-5])
    refuses(1, "it ends too soon", "report", "cut")


main()
