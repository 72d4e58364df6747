# SPDX-License-Identifier: GPL-2.0-only
"""The cost of a Python or Java frame that the cache has: that of a deep stack less a shallow one."""
from pathlib import Path

import tracker
from commands import BUILD, meter
from recorder import Recorder
from subject import Subject

SHALLOW, DEEP = 20, 220
CALLS = 2000
WARM_UP_ROUNDS, ROUNDS = 2, 3

JAVA = ["java", "-Xbatch", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx64m", "-cp", BUILD]
# Without inlining each frame has a blob of its own to find, which is the dearer case.
PROGRAMS = {
    "python": ["python3", "-S", Path(__file__).parent.parent / "workload/deep.py"],
    "interpreted": [*JAVA, "-Xint", "Deep"],
    "compiled": [*JAVA, "-XX:TieredStopAtLevel=1", "-XX:-Inline", "Deep"],
}


def frame_costs(subject: Subject) -> list[float]:
    def cost(depth: int) -> int:
        counted = meter(*subject.client(f"{depth} {CALLS}"))
        return counted.machine - counted.own

    rounds = [(cost(DEEP) - cost(SHALLOW)) / (DEEP - SHALLOW) / CALLS
              for _ in range(WARM_UP_ROUNDS + ROUNDS)]
    return rounds[WARM_UP_ROUNDS:]


def measure_frames(recorder: Recorder) -> None:
    tracker.load()
    for name, command in PROGRAMS.items():
        with Subject(*command) as subject:
            recorder.record_rounds(f"frame-{name}.bare", frame_costs(subject))
            tracker.attach(subject)
            recorder.record_rounds(f"frame-{name}.detail", frame_costs(subject))
            snapshot = tracker.Snapshot(subject.pid, "--detail")
            depths = {sum("descend" in (frame["function"] or "") for frame in site["frames"])
                      for site in snapshot.json["sites"]}
            snapshot.expect({SHALLOW + 1, DEEP + 1} <= depths, "every frame")
            tracker.detach(subject)
