# SPDX-License-Identifier: GPL-2.0-only
"""Turning the rounds of a measurement into named figures."""
import hotspots
from subject import Subject


class Profiled(Exception):
    """The profile that was asked for is taken. It disturbs the guest, so nothing follows it."""


def middle_mean(rounds: list[float]) -> float:
    """The mean without the highest and the lowest, which the kernel's other work may spoil."""
    middle = sorted(rounds)[1:-1]
    return sum(middle) / len(middle)


class Recorder:
    """The figures of one guest, and what the host asked of it.

    A case is one work at one count. Its figure CASE.bare is the cost with no tool, and CASE.TOOL is
    what that tool adds. By the wall clock, CASE.TOOL is the ratio of the two times instead.
    """

    def __init__(self, peers: bool, wall_clock: bool, profile: str | None) -> None:
        self.peers = peers
        self.wall_clock = wall_clock
        self.profile = profile
        self.figures: dict[str, float] = {}
        self.bare_rounds: dict[str, list[float]] = {}

    def record(self, name: str, value: float, remark: str = "") -> None:
        name = f"wall.{name}" if self.wall_clock else name
        self.figures[name] = round(value, 3)
        print(f"  {name:32} {value:16,.2f}  {remark}".rstrip(), flush=True)

    def record_rounds(self, name: str, rounds: list[float]) -> None:
        """Rounds differ in their calls, so each is set against the same round with no tool."""
        case, tool = name.rsplit(".", 1)
        if tool == "bare":
            self.bare_rounds[case] = rounds
        elif self.wall_clock:
            rounds = [cost / bare for cost, bare in zip(rounds, self.bare_rounds[case])]
        else:
            rounds = [cost - bare for cost, bare in zip(rounds, self.bare_rounds[case])]
        self.record(name, middle_mean(rounds), f"from {min(rounds):,.1f} to {max(rounds):,.1f}")

    def measure(self, name: str, subject: Subject, work: str, count: int) -> None:
        rounds = subject.measure(work, count)
        self.record_rounds(name, rounds)
        if name == self.profile:
            hotspots.profile_work(subject, work, middle_mean(rounds))
            raise Profiled
