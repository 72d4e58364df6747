# SPDX-License-Identifier: GPL-2.0-only
"""The cost of malloc and free, in a program that nmtctl started and in one that it attached to."""
import peers
import tracker
from commands import output_of
from recorder import Recorder
from subject import ROUNDS, WORKLOAD, Subject

# The operations in a round. The fewer of the calls a tool records, the more are needed.
SAMPLED = 100000
EXACT = 8192
ATTACHED = 2048

KEPT_BLOCKS = 10000
KEPT_SIZE = 5000


def expect_estimate(subject: Subject) -> None:
    """Checks that the samples put a leak within 15% of its size."""
    subject.run("keep-blocks", KEPT_BLOCKS)
    snapshot = tracker.Snapshot(subject.pid, "--detail")
    estimate = sum(snapshot.bytes_by_stack("keep_block", "malloc"))
    snapshot.expect(abs(estimate / (KEPT_BLOCKS * KEPT_SIZE) - 1) <= 0.15, "the leaked blocks")


def measure_sampled(recorder: Recorder, subject: Subject, name: str) -> None:
    recorder.measure(name, subject, "blocks", SAMPLED)


def measure_exact(recorder: Recorder, subject: Subject, tool: str) -> None:
    for case, work in (("exact", "blocks"), ("exact-threads", "threaded-blocks")):
        recorder.measure(f"{case}.{tool}", subject, work, EXACT)
        if tool == "nmt":
            tracker.expect_held(subject, "replace_block", "malloc")


def measure_malloc(recorder: Recorder) -> None:
    with Subject() as subject:
        measure_sampled(recorder, subject, "sampled.bare")
    with Subject() as subject:
        measure_exact(recorder, subject, "bare")
    if recorder.peers:
        with peers.plain_jemalloc() as subject:
            measure_sampled(recorder, subject, "profiler.bare")
        with peers.profiling_jemalloc() as subject:
            measure_sampled(recorder, subject, "profiler.jemalloc")
        with peers.heaptrack(2 * EXACT * ROUNDS) as subject:
            measure_exact(recorder, subject, "heaptrack")
    tracker.load()
    with Subject("nmtctl", "run", "--malloc", "--", WORKLOAD) as subject:
        measure_sampled(recorder, subject, "sampled.nmt")
        expect_estimate(subject)
    with Subject("nmtctl", "run", "--malloc=exact", "--", WORKLOAD) as subject:
        measure_exact(recorder, subject, "nmt")


def measure_redirected(recorder: Recorder) -> None:
    with Subject() as subject:
        measure_sampled(recorder, subject, "redirected.bare")
    with Subject() as subject:
        tracker.attach(subject, "--malloc")
        measure_sampled(recorder, subject, "redirected.sampled")
        expect_estimate(subject)
        tracker.detach(subject)
    with Subject() as subject:
        tracker.attach(subject, "--malloc")
        tracker.detach(subject)
        measure_sampled(recorder, subject, "redirected.detached")


def measure_attached(recorder: Recorder) -> None:
    with Subject() as subject:
        recorder.measure("attached.bare", subject, "blocks", ATTACHED)
    if recorder.peers:
        with Subject() as subject, peers.bpftrace("malloc.bt", subject):
            recorder.measure("attached.bpftrace", subject, "blocks", ATTACHED)
    tracker.load()
    # A commit from before the redirect has only probes, and no option to ask for them.
    can_redirect = "--malloc-via" in output_of("nmtctl", "attach", "--help")
    probes = ["--malloc-via=probes"] if can_redirect else []
    with Subject() as subject:
        tracker.attach(subject, "--malloc", *probes)
        recorder.measure("attached.sampled", subject, "blocks", ATTACHED)
        expect_estimate(subject)
        tracker.detach(subject)
    with Subject() as subject:
        tracker.attach(subject, "--malloc=exact")
        recorder.measure("attached.exact", subject, "blocks", ATTACHED)
        tracker.expect_held(subject, "replace_block", "malloc")
        tracker.detach(subject)
    if can_redirect:
        measure_redirected(recorder)
