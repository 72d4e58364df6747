# SPDX-License-Identifier: GPL-2.0-only
"""The rows of the benchmark: what each is made of, and the limit that it must keep."""
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from math import isnan, nan

from results import Figures, Results


class Table(Enum):
    CALLS = auto()
    LIMITS = auto()
    WALL = auto()


@dataclass(frozen=True)
class Row:
    """A figure that is missing is NaN, and so is whatever is made from it."""

    table: Table
    name: str
    label: str
    value: float
    unit: str = ""
    limit: float | None = None
    aim: float | None = None
    bare: float | None = None
    peer: str = ""
    peer_value: float = nan
    noise: float = 0  # by how much two runs of one build can differ

    @property
    def verdict(self) -> str:
        if isnan(self.value) or isnan(self.limit or 0):
            return "NOT MEASURED"
        return "holds" if self.limit is None or self.value <= self.limit else "MISSED"

    def limited(self, limit: float, aim: float | None = None) -> "Row":
        return replace(self, limit=limit, aim=aim)

    def share_of_peer(self, limit: float, aim: float) -> "Row":
        """Gives the limit and the aim as fractions of what the peer adds."""
        peer = positive(self.peer_value)
        return self.limited(limit * peer, aim * peer)


def positive(value: float) -> float:
    """A cost or size of zero or less shows a fault in the measuring, so it counts as missing."""
    return value if value > 0 else nan


def ratio(numerator: float, denominator: float) -> float:
    return positive(numerator) / positive(denominator)


class Lookup(Figures):
    def __missing__(self, name: str) -> float:
        return nan


def call_row(figures: Lookup, name: str, label: str, peer: str, peer_case: str = "") -> Row:
    """What nmt adds to an operation, beside what a peer adds."""
    case = name.rsplit(".", 1)[0]
    bare = figures[f"{case}.bare"]
    return Row(Table.CALLS, name, label, figures[name], bare=bare, peer=peer,
               peer_value=figures[f"{peer_case or case}.{peer}"],
               noise=max(abs(figures[name]) / 100, bare / 400, 1))


def whole(row: Row) -> Row:
    """Code on a path adds whole instructions. A fraction comes from the timer's ticks."""
    return replace(row, value=0 if abs(row.value) < 1 else row.value, noise=0)


def ratio_row(name: str, label: str, value: float, limit: float) -> Row:
    return Row(Table.LIMITS, name, label, value, "x", limit, noise=value / 20)


def mappings_rows(figures: Lookup) -> Iterator[Row]:
    def beside_bpftrace(name: str, label: str) -> Row:
        return call_row(figures, name, label, "bpftrace")

    pairs = beside_bpftrace("pairs.detail", "mmap+munmap").share_of_peer(1, 0.5)
    yield pairs
    yield replace(pairs, label="mmap+munmap, beside perf", peer="perf",
                  peer_value=figures["pairs.perf"])
    for name, label in (("threads.detail", "mmap+munmap, four threads"),
                        ("library.detail", "mmap+munmap, library with no table yet"),
                        ("leak.detail", "mmap, in a map that only grows"),
                        ("cycles.detail", "reserve, commit, uncommit, release")):
        yield beside_bpftrace(name, label).share_of_peer(1, 0.5)
    for name, label in (("pairs.summary", "mmap+munmap, summary level"),
                        ("cycles.summary", "reserve to release, summary level")):
        yield beside_bpftrace(name, label).share_of_peer(0.5, 0.25)
    for name, label, aim in (("untracked.detail", "mmap+munmap, untracked process", 60),
                             ("untracked.idle", "mmap+munmap, nothing tracked", 0)):
        yield replace(beside_bpftrace(name, label), noise=15).limited(120, aim)


def malloc_rows(figures: Lookup) -> Iterator[Row]:
    yield call_row(figures, "sampled.nmt", "malloc+free, sampled", "jemalloc",
                   "profiler").limited(40, 16)
    for name, label in (("exact.nmt", "malloc+free, exact"),
                        ("exact-threads.nmt", "malloc+free, exact, four threads")):
        yield call_row(figures, name, label, "heaptrack").share_of_peer(0.5, 0.25)


def attached_rows(figures: Lookup) -> Iterator[Row]:
    yield call_row(figures, "redirected.sampled", "malloc+free, attached, sampled", "bpftrace",
                   "attached").limited(40, 16)
    yield whole(call_row(figures, "redirected.detached", "malloc+free, after the detach", "")).limited(0)
    for name, label in (("attached.exact", "malloc+free, attached, exact"),
                        ("attached.sampled", "malloc+free, probes, sampled")):
        yield call_row(figures, name, label, "bpftrace").share_of_peer(1, 0.6)


def unhooked_rows(figures: Lookup) -> Iterator[Row]:
    for case, label in (("syscalls", "other system call"), ("faults", "read fault")):
        for process in ("tracked", "untracked"):
            row = call_row(figures, f"{case}.{process}", f"{label}, {process} process", "perf")
            yield whole(row).limited(0)


def touches_rows(figures: Lookup) -> Iterator[Row]:
    for name, label, limit in (("writes.tracked", "tracked process", 90),
                               ("growing.tracked", "tracked and at a new peak", 90),
                               ("writes.untracked", "untracked process", 60)):
        yield call_row(figures, name, f"write fault, {label}", "").limited(limit)
    off = call_row(figures, "writes.off", "write fault, no touches recorded", "")
    yield replace(off, value=0 if abs(off.value) < 1 else off.value, noise=0).limited(0)
    yield Row(Table.LIMITS, "touches.memory", "touches' memory, of the resident bytes",
              positive(figures["touches.memory"]), "%", 0.1, noise=0.002)
    yield ratio_row("touches.locks", "locks in eight faulting threads over sampled faults",
                    positive(figures["touches.locks"]), 1.5)


def frames_rows(figures: Lookup) -> Iterator[Row]:
    for case, label in (("python", "Python"), ("interpreted", "interpreted Java"),
                        ("compiled", "compiled Java")):
        name = f"frame-{case}.detail"
        yield Row(Table.LIMITS, name, f"instructions for each warm {label} frame",
                  positive(figures[name]), limit=150, noise=5)


def snapshot_rows(figures: Lookup) -> Iterator[Row]:
    cost = positive(figures["snapshot.instructions"])
    yield Row(Table.CALLS, "snapshot.instructions", "summary snapshot, 60,000 mappings", cost,
              peer="smaps", peer_value=figures["snapshot.smaps"],
              noise=cost / 100).share_of_peer(1, 0.25)
    each = ratio(figures["memory-60000.bytes"] - figures["memory-600.bytes"],
                 figures["memory-60000.regions"] - figures["memory-600.regions"])
    fixed = (figures["memory-600.bytes"] - each * figures["memory-600.regions"]) / 1024
    yield Row(Table.LIMITS, "memory.region", "tracker's memory for each region", each, " B", 160,
              noise=1)
    yield Row(Table.LIMITS, "memory.fixed", "tracker's other memory for a process with 256 stacks",
              positive(fixed), " KiB", 256, noise=4)
    small, large = positive(figures["stall.small"]), positive(figures["stall.large"])
    for size, resident, stall in (("small", "256 MiB", small), ("large", "1 GiB", large)):
        yield Row(Table.LIMITS, f"stall.{size}",
                  f"longest stall in a snapshot: 60,000 mappings, {resident} resident", stall,
                  limit=1e7, noise=stall / 10)
    yield ratio_row("stall.ratio", "the second stall over the first", ratio(large, small), 1.25)


def cold_rows(figures: Lookup) -> Iterator[Row]:
    for program in ("node", "rustc"):
        name = f"cold-{program}.nmt"
        cost = positive(figures[name])
        yield Row(Table.CALLS, name, f"first baseline of {program}, cold caches", cost, peer="release",
                  peer_value=figures[f"cold-{program}.release"], noise=cost / 50).share_of_peer(0.5, 0.2)


def growth_rows(figures: Lookup) -> Iterator[Row]:
    def growth(figure: str, base: int) -> float:
        return ratio(figures[f"regions-600000.{figure}"], figures[f"regions-{base}.{figure}"])

    yield ratio_row("growth.event", "cost of an event: 600,000 other regions over 600",
                    growth("detail", 600), 1.5)
    yield ratio_row("growth.snapshot", "snapshot's instructions: 600,000 regions over 60,000",
                    growth("instructions", 60000), 11)
    yield ratio_row("growth.memory", "nmtctl's peak memory: 600,000 regions over 60,000",
                    growth("memory", 60000), 11)


def processes_rows(figures: Lookup) -> Iterator[Row]:
    yield ratio_row("processes.event", "cost of an event: 1,000 tracked processes over 2",
                    ratio(figures["processes.1000"], figures["processes.2"]), 1.5)
    yield Row(Table.LIMITS, "locks.shared",
              "locks that two growing processes both take in the module",
              figures["locks.shared"], limit=0)


def services_rows(figures: Lookup) -> Iterator[Row]:
    for name, label in (("top.nmt", "top"), ("top.json", "top as JSON")):
        yield ratio_row(name, f"a round of {label} over procps's, 1,000 processes",
                        ratio(figures[name], figures["top.procps"]), 1)
    yield Row(Table.LIMITS, "execs.standing", "instructions that 16 standing cgroups add to an exec outside",
              figures["execs.standing"] - figures["execs.armed"], limit=300, noise=100)
    yield Row(Table.LIMITS, "execs.armed", "instructions that armed hooks add to an untracked exec",
              figures["execs.armed"] - figures["execs.bare"], noise=100)
    yield ratio_row("cgroup.diff", "instructions of a cgroup's diff: 200 processes over 20",
                    ratio(figures["cgroup-200.diff"], figures["cgroup-20.diff"]), 11)


def recording_rows(figures: Lookup) -> Iterator[Row]:
    for program, label in (("redis", "redis-server"), ("java", "a JVM")):
        name = f"record-{program}"
        yield Row(Table.LIMITS, f"{name}.cpu", f"recording {label}, of a CPU that runs 10^9 instructions a second",
                  positive(figures[f"{name}.cpu"]), "%", 0.1, noise=0.005)
        yield Row(Table.LIMITS, f"{name}.memory", f"recording {label}, peak memory",
                  positive(figures[f"{name}.memory"]), " MiB", 64, noise=1)


def history_rows(figures: Lookup) -> Iterator[Row]:
    yield Row(Table.LIMITS, "month.size", "store of a month of 20 processes",
              positive(figures["month.size"]), " MiB", 256, noise=4)
    for format_name in ("text", "json"):
        yield ratio_row(f"history.{format_name}", f"instructions of history as {format_name}: a month over three days",
                        ratio(figures[f"month.{format_name}"], figures[f"tenth.{format_name}"]), 10)


def program_rows(figures: Lookup, program: str, malloc_limit: float = 1.5) -> Iterator[Row]:
    for mode, label, limit in (("detail", "mappings", 1),
                               ("malloc", "mappings and sampled malloc", malloc_limit)):
        name = f"{program}.{mode}"
        percent = 100 * figures[name] / positive(figures[f"{program}.bare"])
        yield Row(Table.LIMITS, name, f"{program} job, {label}", percent, "%", limit, noise=0.25)


def wall_rows(figures: Lookup) -> Iterator[Row]:
    """The same calls in time. These rows describe the emulator, so they have no limits."""
    times = Lookup({name.removeprefix("wall."): value for name, value in figures.items()
                    if name.startswith("wall.")})
    for row in (*mappings_rows(times), *malloc_rows(times), *attached_rows(times)):
        # The row's own value may have been rounded as a count of instructions.
        ratio = times[row.name]
        yield replace(row, table=Table.WALL, name=f"wall.{row.name}", value=ratio, unit="x",
                      limit=None, aim=None, noise=ratio / 4)


GROUPS = {
    "mappings": mappings_rows,
    "malloc": malloc_rows,
    "attached": attached_rows,
    "unhooked": unhooked_rows,
    "touches": touches_rows,
    "frames": frames_rows,
    "redis": lambda figures: program_rows(figures, "redis"),
    "postgres": lambda figures: program_rows(figures, "postgres"),
    "python": lambda figures: program_rows(figures, "python"),
    "objects": lambda figures: program_rows(figures, "objects", 6),
    "java": lambda figures: program_rows(figures, "java"),
    "snapshot": snapshot_rows,
    "cold": cold_rows,
    "growth": growth_rows,
    "processes": processes_rows,
    "services": services_rows,
    "recording": recording_rows,
    "history": history_rows,
    "wall": wall_rows,
}


def rows_of(results: Results) -> list[Row]:
    """Every row of the groups that were run, whether or not its figures came."""
    figures = Lookup(results.figures())
    return [row for group, rows in GROUPS.items() if group in results.groups
            for row in rows(figures)]


def profilable_rows() -> dict[str, str]:
    """The group of each row that is one call, one job or one command, by the row's name."""
    return {row.name: group for group, rows in GROUPS.items() for row in rows(Lookup())
            if row.table == Table.CALLS and row.bare is not None or " job, " in row.label
            or group == "cold"}
