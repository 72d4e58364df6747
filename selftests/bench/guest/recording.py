# SPDX-License-Identifier: GPL-2.0-only
"""The cost of `nmtctl record`, and of `nmtctl history` on the stores that ../month.py has made."""
import json
import shutil
from pathlib import Path

import programs
import tracker
from commands import OUT, meter, output_of, require
from recorder import Recorder

MINUTES = 4
MIB = 1 << 20
SAMPLES_A_DAY = 24 * 60


def measure_program(recorder: Recorder, program: programs.Program) -> None:
    """The program starts in a standing cgroup, so it has every stack. It rests while it is recorded."""
    name = program.__name__
    group, store = Path("/sys/fs/cgroup") / name, f"/tmp/{name}.db"
    record = "nmtctl", "record", "--cgroup", group, "--store", store, "--count"
    group.mkdir()
    output_of("nmtctl", "attach", "--cgroup", group)
    with program(["sh", "-c", 'echo 0 >"$0" && exec "$@"', f"{group}/cgroup.procs"]) as (pid, client):
        output_of(*client)
        first = meter(*record, 1)
        once, longer = meter(*record, 1), meter(*record, 1 + MINUTES)
        bare = meter("sleep", 60 * MINUTES).machine - meter("sleep", 0).machine
        stored = json.loads(output_of("nmtctl", "history", "--store", store, "--at", "now", "--pid", pid, "-df", "json"))
        require(len(stored["sites"]) > 20, f"the store lacks the sites of {name}")
    recorder.record(f"record-{name}.cpu", (longer.machine - once.machine - bare) / (MINUTES * 60e9) * 100,
                    f"{len(stored['sites'])} sites, {len(stored['regions'])} regions")
    recorder.record(f"record-{name}.memory", max(first.peak_bytes, longer.peak_bytes) / MIB)


def measure_recording(recorder: Recorder) -> None:
    tracker.load()
    for program in (programs.redis, programs.java):
        measure_program(recorder, program)


def measure_history(recorder: Recorder) -> None:
    for name, days in (("tenth", 3), ("month", 30)):
        store = Path(shutil.copy(OUT / f"{name}.db", "/tmp"))
        command = "nmtctl", "history", "--store", store
        text = output_of(*command)
        require(f"{days * SAMPLES_A_DAY:,} samples" in text and "keep_session" in text,
                f"{name}.db lacks some samples, or the leak")
        recorder.record(f"{name}.size", store.stat().st_size / MIB)
        for format_name in ("text", "json"):
            recorder.record(f"{name}.{format_name}", meter(*command, "--format", format_name).machine)
        store.unlink()
