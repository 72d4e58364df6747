# SPDX-License-Identifier: GPL-2.0-only
"""The first `nmtctl baseline` of a large program, which compiles its tables and saves its symbols."""
import os
import shutil
import subprocess
import time
from pathlib import Path

import hotspots
import tracker
from commands import meter, require
from recorder import Profiled, Recorder

# Each waits for its source on stdin.
PROGRAMS = {"node": ["node", "-"], "rustc": ["rustc", "--emit=metadata", "-"]}
RELEASED = Path(os.environ["NMT_RELEASE"]) / "prefix/bin/nmtctl"
MIB = 1 << 20


def await_rest(process: subprocess.Popen[bytes]) -> None:
    before = None
    while (now := Path(f"/proc/{process.pid}/schedstat").read_text()) != before:
        require(process.poll() is None, f"{process.args} ended early")
        before = now
        time.sleep(5)


def mapped_files(pid: int) -> set[str]:
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return {line.split(maxsplit=5)[5] for line in lines if " /" in line}


def read_ahead(paths: set[str]) -> None:
    """Puts the files in the page cache, so that the guest's slow file system is not measured."""
    for path in paths:
        with open(path, "rb", buffering=0) as file:
            while file.read(MIB):
                pass


def forget_binaries() -> None:
    tracker.unload()
    for directory in ("/var/cache/nmt", "/run/nmt"):
        shutil.rmtree(directory, ignore_errors=True)
    tracker.load()


def first_baseline(recorder: Recorder, name: str, nmtctl: object, pid: int) -> int:
    """Records its cost, and returns the bytes of the tables that it left in the module."""
    command = [str(nmtctl), "baseline", "--pid", str(pid)]
    meter(nmtctl, "--version")
    forget_binaries()
    if name == recorder.profile:
        recorder.record(name, hotspots.profile_command(command), "with the profiler's own")
        raise Profiled
    cost, tables = meter(*command), tracker.stats()["table_bytes"]
    require(tables > 4 * MIB, f"{name} left only {tables} bytes of tables")
    recorder.record(name, cost.machine, f"{tables / MIB:.1f} MiB of tables")
    return tables


def measure_cold(recorder: Recorder) -> None:
    for program, command in PROGRAMS.items():
        if recorder.profile not in (None, f"cold-{program}.nmt"):
            continue
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            try:
                await_rest(process)
                read_ahead(mapped_files(process.pid))
                ours = first_baseline(recorder, f"cold-{program}.nmt", "nmtctl", process.pid)
                if recorder.peers:
                    theirs = first_baseline(recorder, f"cold-{program}.release", RELEASED, process.pid)
                    require(ours > 0.95 * theirs, f"{program} got smaller tables than from the release")
            finally:
                process.kill()
