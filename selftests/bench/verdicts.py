#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The benchmark's verdicts, from made-up figures. Nothing is measured here."""
import sys
from pathlib import Path

import compare
import results
import rows
import tables

sys.path.append(str(Path(__file__).resolve().parent.parent / "cli"))
from harness import case, main, same


def run_of(group, figures, source="0123456789ab"):
    return results.Results(source, "6.1", {group: figures})


def row_of(name, group, figures):
    return tables.first_of_each_name(rows.rows_of(run_of(group, figures)))[name]


def pair(ours, peer=2000):
    return row_of("pairs.detail", "mappings",
                  {"pairs.bare": 20000, "pairs.detail": ours, "pairs.bpftrace": peer})


@case
def limits_follow_the_peer():
    same([pair(2000).verdict, pair(2001).verdict], ["holds", "MISSED"])
    for ours, verdict in ((2000, "holds"), (2001, "MISSED")):
        figures = {"exact.bare": 500, "exact.nmt": ours, "exact.heaptrack": 4000}
        same(row_of("exact.nmt", "malloc", figures).verdict, verdict)


@case
def no_row_of_a_failed_group_holds():
    for group in rows.GROUPS:
        same({row.verdict for row in rows.rows_of(run_of(group, {}))}, {"NOT MEASURED"})


@case
def no_ratio_holds_without_a_denominator():
    for bad in (0, -5):
        for row in (pair(-10, peer=bad),
                    row_of("redis.detail", "redis", {"redis.bare": bad, "redis.detail": 1}),
                    row_of("processes.event", "processes",
                           {"processes.2": bad, "processes.1000": 9}),
                    row_of("stall.ratio", "snapshot", {"stall.small": bad, "stall.large": 9})):
            same((row.name, row.verdict), (row.name, "NOT MEASURED"))


@case
def only_instructions_are_rounded_to_none():
    name = "redirected.detached"
    same(row_of(name, "attached", {"redirected.bare": 500, name: 0.99}).value, 0)
    figures = {"wall.redirected.bare": 1500, f"wall.{name}": 0.99}
    same(row_of(f"wall.{name}", "wall", figures).value, 0.99)


@case
def a_change_beyond_the_noise_is_named():
    same([compare.judge(pair(3000), pair(ours)) for ours in (2900, 3020, 3100, float("nan"))],
         ["faster", "same", "SLOWER", "NOT MEASURED"])


@case
def only_the_peers_figures_are_borrowed():
    run = run_of("mappings", {"pairs.bare": 1, "leak.bpftrace": 2})
    earlier = run_of("mappings", {"pairs.detail": 3, "pairs.bpftrace": 4, "leak.bpftrace": 5})
    run.borrow_peers(earlier)
    same(run.figures(), {"pairs.bare": 1, "leak.bpftrace": 2, "pairs.bpftrace": 4})


@case
def a_file_never_mixes_two_builds():
    path = Path("run.json")
    for group, source, kept in (("redis", "aaa", ["redis"]), ("java", "aaa", ["redis", "java"]),
                                ("python", "bbb-dirty", ["python"]),
                                ("java", "bbb-dirty", ["java"])):
        run_of(group, {}, source).save(path)
        same(list(results.load(path).groups), kept)


main()
