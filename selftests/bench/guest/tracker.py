# SPDX-License-Identifier: GPL-2.0-only
"""Driving nmt, and checking that it recorded the work that was measured."""
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from commands import OUT, Failure, output_of
from subject import STACKS, Subject

MODULE = Path("/sys/module/nmt")
FRAMES = 24

Json = dict[str, Any]


def load() -> None:
    if not MODULE.exists():
        output_of("insmod", os.environ["NMT_KO"])


def unload() -> None:
    if MODULE.exists():
        output_of("rmmod", "nmt")


def attach(subject: Subject, *options: str) -> None:
    output_of("nmtctl", "attach", "--pid", subject.pid, *options)


def detach(subject: Subject) -> None:
    output_of("nmtctl", "detach", "--pid", subject.pid)


def stats() -> Json:
    return json.loads(output_of("nmtctl", "stats", "--format", "json"))


@contextmanager
def without_helper() -> Iterator[None]:
    """Keeps a module that can ask a helper for unwind tables from doing so."""
    parameter = MODULE / "parameters/helper"
    if not parameter.exists():
        yield
        return
    before = parameter.read_text()
    parameter.write_text("0")
    yield
    parameter.write_text(before)


class Snapshot:
    """A snapshot in which no event was lost and no byte repaired."""

    def __init__(self, pid: int, *options: str) -> None:
        self.text = output_of("nmtctl", "snapshot", "--pid", pid, "--format", "json", *options)
        self.json: Json = json.loads(self.text)
        self.total: Json = self.json["total"]
        health = self.json["health"]
        self.expect(health["lost_events"] == health["repaired_bytes"] == 0, "every event")

    def expect(self, condition: object, what: str) -> None:
        if not condition:
            (OUT / "failed.json").write_text(self.text)
            raise Failure(f"nmt did not record {what}: see failed.json")

    def expect_events(self, count: int) -> None:
        self.expect(self.json["sequence"] >= count, f"{count} calls")

    def bytes_by_stack(self, function: str, figure: str) -> list[int]:
        """What each stack through the function holds. All of those stacks must be complete."""
        sites = [site for site in self.json["sites"] if site[figure] and
                 any(frame["function"] == function for frame in site["frames"])]
        self.expect(all(site["complete"] and len(site["frames"]) >= FRAMES for site in sites),
                    f"the whole stacks of {function}")
        return [site[figure] for site in sites]


def expect_held(subject: Subject, step: str, figure: str) -> None:
    """Checks that what the workload holds is charged, to the byte, to all the stacks of a step."""
    snapshot = Snapshot(subject.pid, "--detail")
    held = snapshot.bytes_by_stack(step, figure)
    snapshot.expect(len(held) == STACKS and sum(held) == subject.held_bytes(),
                    f"what {STACKS} stacks hold through {step}")
