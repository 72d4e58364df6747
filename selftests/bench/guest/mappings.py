# SPDX-License-Identifier: GPL-2.0-only
"""The cost of mapping calls, in a tracked process and in others."""
import peers
import tracker
from commands import require
from recorder import Recorder
from subject import ROUNDS, STACKS, Subject

# The operations in a round of each work. Every tool meets the works in this order, so that the
# address space is the same for all.
COUNTS = {"pairs": 1024, "cycles": 512, "leak": 1024, "threads": 1024, "library": 1024}
STEPS = {"cycles": "replace_reservation", "leak": "add_mapping"}
UNTRACKED_PAIRS = 2048


def measure(recorder: Recorder, subject: Subject, work: str, tool: str) -> None:
    recorder.measure(f"{work}.{tool}", subject, work, COUNTS[work])


def measure_untracked(recorder: Recorder, tool: str) -> None:
    with Subject() as subject:
        recorder.measure(f"untracked.{tool}", subject, "undone", UNTRACKED_PAIRS)


def calls_of_pairs(count: int) -> int:
    """The system calls in a measurement. The first step of each stack has nothing to unmap."""
    return 2 * count * ROUNDS - STACKS


def measure_peers(recorder: Recorder) -> None:
    with Subject() as subject, peers.bpftrace("mappings.bt", subject):
        for work in COUNTS:
            measure(recorder, subject, work, "bpftrace")
        measure_untracked(recorder, "bpftrace")
    with peers.perf(calls_of_pairs(COUNTS["pairs"])) as subject:
        measure(recorder, subject, "pairs", "perf")


def measure_without_table(recorder: Recorder, subject: Subject) -> None:
    """The library gets its table only from the snapshot that checks the result."""
    with tracker.without_helper():
        measure(recorder, subject, "library", "detail")
        before = tracker.stats()["table_bytes"]
    tracker.expect_held(subject, "replace_mapping", "committed")
    require(tracker.stats()["table_bytes"] > before, "the library had its unwind table too early")


def measure_detail(recorder: Recorder) -> None:
    with Subject() as subject:
        tracker.attach(subject)
        for work in COUNTS:
            if work == "library":
                measure_without_table(recorder, subject)
                continue
            measure(recorder, subject, work, "detail")
            tracker.expect_held(subject, STEPS.get(work, "replace_mapping"), "committed")
        measure_untracked(recorder, "detail")
        tracker.detach(subject)


def measure_summary(recorder: Recorder) -> None:
    with Subject() as subject:
        tracker.attach(subject, "--level", "summary")
        measure(recorder, subject, "pairs", "summary")
        measure(recorder, subject, "cycles", "summary")
        tracker.Snapshot(subject.pid).expect_events(
            calls_of_pairs(COUNTS["pairs"]) + 2 * calls_of_pairs(COUNTS["cycles"]))
        tracker.detach(subject)


def measure_mappings(recorder: Recorder) -> None:
    with Subject() as subject:
        for work in COUNTS:
            measure(recorder, subject, work, "bare")
    measure_untracked(recorder, "bare")
    if recorder.peers:
        measure_peers(recorder)
    tracker.load()
    measure_untracked(recorder, "idle")
    measure_detail(recorder)
    measure_summary(recorder)
