# SPDX-License-Identifier: GPL-2.0-only
"""How cost and memory grow with a process's size, and with the number of processes."""
import json
from pathlib import Path

import locks
import tracker
from commands import meter, output_of, require
from recorder import Recorder
from subject import ROUNDS, STACKS, Subject

CYCLES = 512
CALLS = 4 * CYCLES * ROUNDS - 2 * STACKS
STALL_PAUSE_US = 200


def meter_snapshot(recorder: Recorder, subject: Subject, name: str, regions: int) -> None:
    saved = Path("/tmp/summary.json")
    cost = meter("nmtctl", "snapshot", "--pid", subject.pid, "--format", "json", "-o", saved)
    total = json.loads(saved.read_text())["total"]
    require(total["count"] >= regions and total["resident"] > 0, "the snapshot lacks mappings")
    recorder.record(f"{name}.instructions", cost.machine)
    recorder.record(f"{name}.memory", cost.peak_bytes)


def record_memory(recorder: Recorder, subject: Subject, regions: int) -> None:
    """Records the tracker's bytes once the work is done, and the regions that they describe."""
    subject.run("split", regions)
    subject.run("pairs", 1024)
    snapshot = tracker.Snapshot(subject.pid)
    snapshot.expect(snapshot.total["count"] >= regions, f"{regions} regions")
    recorder.record(f"memory-{regions}.bytes", snapshot.json["health"]["tracker_bytes"])
    recorder.record(f"memory-{regions}.regions", snapshot.total["count"])


def record_stall(recorder: Recorder, subject: Subject, name: str) -> None:
    subject.ask(f"stall pairs {STALL_PAUSE_US}")
    output_of("nmtctl", "snapshot", "--pid", subject.pid)
    recorder.record(name, int(subject.ask("stop")))


def measure_snapshot(recorder: Recorder) -> None:
    tracker.load()
    with Subject() as subject:
        tracker.attach(subject)
        record_memory(recorder, subject, 600)
        record_memory(recorder, subject, 60000)
        meter_snapshot(recorder, subject, "snapshot", 60000)
        if recorder.peers:
            recorder.record("snapshot.smaps", meter("cat", f"/proc/{subject.pid}/smaps").machine)
        subject.run("touch", 256)
        record_stall(recorder, subject, "stall.small")
        subject.run("touch", 768)
        record_stall(recorder, subject, "stall.large")
        snapshot = tracker.Snapshot(subject.pid)
        snapshot.expect(snapshot.total["resident"] >= 1 << 30, "1 GiB")


def measure_growth(recorder: Recorder) -> None:
    """The kernel's own work grows with the map too, so each size has its own bare figure.

    Another process is tracked throughout, so that the hooks are armed for the bare figures too.
    """
    tracker.load()
    with Subject() as other, Subject() as subject:
        tracker.attach(other)
        for regions in (600, 60000, 600000):
            case = f"regions-{regions}"
            subject.run("split", regions)
            if regions != 60000:
                recorder.measure(f"{case}.bare", subject, "cycles", CYCLES)
            tracker.attach(subject)
            if regions != 60000:
                recorder.measure(f"{case}.detail", subject, "cycles", CYCLES)
            if regions == 600:
                tracker.Snapshot(subject.pid).expect_events(CALLS)
            else:
                meter_snapshot(recorder, subject, case, regions)
            tracker.detach(subject)


def measure_processes(recorder: Recorder) -> None:
    tracker.load()
    with Subject() as parent, Subject() as subject:
        tracker.attach(parent, "--follow")
        recorder.measure("processes.bare", subject, "cycles", CYCLES)
        tracker.attach(subject)
        recorder.measure("processes.2", subject, "cycles", CYCLES)
        parent.run("fork", 998)
        require(tracker.stats()["live_processes"] == 1000, "1,000 processes are not tracked")
        recorder.measure("processes.1000", subject, "cycles", CYCLES)
        shared = locks.shared_locks(subject, parent)
        recorder.record("locks.shared", len(shared), " ".join(shared))
        tracker.Snapshot(subject.pid).expect_events(2 * CALLS)
