# SPDX-License-Identifier: GPL-2.0-only
"""The cost of top, of a standing cgroup to the rest of the machine, and of a cgroup's diff."""
import json
import shutil
from pathlib import Path
from statistics import median

import tracker
from commands import BUILD, meter, output_of, require
from recorder import Recorder
from subject import STACKS, Subject

CGROUPS = Path("/sys/fs/cgroup")
EXECS = 1000
STANDING = 16


def cost_of_an_exec(program: str) -> float:
    return median(meter(program, EXECS).machine for _ in range(5)) / EXECS


def measure_execs(recorder: Recorder) -> None:
    """The hooks are armed for the last two figures, so those differ only by the cgroups' test."""
    program = shutil.copy(BUILD / "again", "/tmp")
    with Subject() as other:
        recorder.record("execs.bare", cost_of_an_exec(program))
        tracker.load()
        tracker.attach(other)
        recorder.record("execs.armed", cost_of_an_exec(program))
        for number in range(STANDING):
            output_of("nmtctl", "attach", "--cgroup", f"absent-{number}")
        recorder.record("execs.standing", cost_of_an_exec(program))
        require(tracker.stats()["live_processes"] == 1, "a process outside was tracked")
    tracker.unload()


def measure_top(recorder: Recorder) -> None:
    with Subject() as parent:
        parent.run("fork", 1000)
        shown = json.loads(output_of("nmtctl", "top", "-n", 1, "-f", "json", "--top", "all"))
        require(len(shown["processes"]) > 1000, "top does not show 1,000 processes")
        recorder.record("top.nmt", meter("nmtctl", "top", "--count", 1).machine)
        recorder.record("top.json", meter("nmtctl", "top", "--count", 1, "-f", "json").machine)
        output_of("top", "-b", "-n", 1)
        recorder.record("top.procps", meter("top", "-b", "-n", 1).machine)


def measure_diffs(recorder: Recorder) -> None:
    group = CGROUPS / "workers"
    group.mkdir()
    with Subject() as parent:
        (group / "cgroup.procs").write_text(str(parent.pid))
        output_of("nmtctl", "attach", "--cgroup", group)
        parent.run("pairs", STACKS // 16)
        for count, more in ((20, 19), (200, 180)):
            parent.run("fork", more)
            output_of("nmtctl", "baseline", "--cgroup", group)
            diff = json.loads(output_of("nmtctl", "diff", "--cgroup", group, "-f", "json"))
            require(len(diff["processes"]) == count, f"the diff lacks some of {count} processes")
            recorder.record(f"cgroup-{count}.diff", meter("nmtctl", "diff", "--cgroup", group).machine)
    tracker.unload()


def measure_services(recorder: Recorder) -> None:
    measure_execs(recorder)
    measure_diffs(recorder)
    measure_top(recorder)
