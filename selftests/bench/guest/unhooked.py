# SPDX-License-Identifier: GPL-2.0-only
"""The cost of what nmt does not hook: other system calls, and faults that only read."""
import peers
import tracker
from recorder import Recorder
from subject import STACKS, Subject

COUNTS = {"syscalls": 100000, "faults": 25600}


def measure(recorder: Recorder, subject: Subject, tool: str) -> None:
    for work, count in COUNTS.items():
        recorder.measure(f"{work}.{tool}", subject, work, count)


def measure_unhooked(recorder: Recorder) -> None:
    # One process serves all, since another layout would have another cost to find a VMA.
    with Subject() as subject:
        measure(recorder, subject, "bare")
        if recorder.peers:
            with peers.perf(STACKS) as traced:
                traced.run("pairs", STACKS)
                measure(recorder, subject, "perf")
        tracker.load()
        with Subject() as tracked:
            tracker.attach(tracked)
            measure(recorder, subject, "untracked")
            tracker.attach(subject)
            measure(recorder, subject, "tracked")
            tracker.Snapshot(subject.pid)
