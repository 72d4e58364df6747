# SPDX-License-Identifier: GPL-2.0-only
"""The cost of recording who touches pages."""
import time
from pathlib import Path

import locks
import tracker
from recorder import Recorder
from subject import ROUNDS, Subject

PAGES = 12800
PAGE = 4096
GIB = 1 << 30


def await_unhooked_faults() -> None:
    while "_add_new_anon_rmap" in Path("/sys/kernel/tracing/enabled_functions").read_text():
        time.sleep(0.5)


def measure_faults(recorder: Recorder, subject: Subject) -> None:
    recorder.measure("growing.bare", subject, "growth", PAGES)
    recorder.measure("writes.bare", subject, "writes", PAGES)
    tracker.load()
    with Subject() as other:
        tracker.attach(other)
        recorder.measure("writes.untracked", subject, "writes", PAGES)
    tracker.attach(subject, "--no-touch")
    await_unhooked_faults()
    recorder.measure("writes.off", subject, "writes", PAGES)
    tracker.detach(subject)
    tracker.attach(subject)
    recorder.measure("writes.tracked", subject, "writes", PAGES)
    recorder.measure("growing.tracked", subject, "growth", PAGES)
    snapshot = tracker.Snapshot(subject.pid, "--detail")
    touched = sum(snapshot.bytes_by_stack("write_next_pages", "touched"))
    snapshot.expect(abs(touched - ROUNDS * PAGES * PAGE) < 1 << 20, "who touched the pages")


def measure_records(recorder: Recorder, subject: Subject) -> None:
    before = tracker.Snapshot(subject.pid).json["health"]["tracker_bytes"]
    subject.run("touch", GIB >> 20)
    after = tracker.Snapshot(subject.pid).json["health"]["tracker_bytes"]
    recorder.record("touches.memory", 100 * (after - before) / GIB)


def measure_touches(recorder: Recorder) -> None:
    with Subject() as subject:
        measure_faults(recorder, subject)
        subject.ask("reset")
        subject.run("threaded-writes", PAGES)
        taken = locks.count_locks(subject, "threaded-writes", PAGES)
        recorder.record("touches.locks", 64 * taken / PAGES)
        measure_records(recorder, subject)
