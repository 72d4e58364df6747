# SPDX-License-Identifier: GPL-2.0-only
"""The figures of a run, and the JSON that they are saved as."""
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

PEERS = ("bpftrace", "perf", "heaptrack", "jemalloc", "smaps", "release")

Figures = dict[str, float]


class BadResults(Exception):
    pass


@dataclass
class Results:
    source: str
    kernel: str
    # The figures of each group that was run. A group that failed has none.
    groups: dict[str, Figures] = field(default_factory=dict)

    def figures(self) -> Figures:
        return {name: value for group in self.groups.values() for name, value in group.items()}

    def borrow_peers(self, other: "Results") -> None:
        """Takes the peers' figures that this run lacks from another run."""
        for group, figures in self.groups.items():
            for name, value in other.groups.get(group, {}).items():
                if name.endswith(PEERS):
                    figures.setdefault(name, value)

    def same_build(self, other: "Results") -> bool:
        """Whether both certainly measured the same code on the same kernel."""
        return ((self.source, self.kernel) == (other.source, other.kernel) and
                not self.source.endswith(("-dirty", "unknown")))

    def save(self, path: Path) -> None:
        """Writes the figures. The file keeps its other groups if they are of the same build."""
        earlier = load(path) if path.exists() else self
        groups = earlier.groups | self.groups if self.same_build(earlier) else self.groups
        path.write_text(json.dumps(asdict(self) | {"groups": groups}, indent=1) + "\n")


def load(path: Path) -> Results:
    try:
        saved = json.loads(path.read_bytes())
        groups = {group: {name: float(value) for name, value in figures.items()}
                  for group, figures in saved["groups"].items()}
        return Results(str(saved["source"]), str(saved["kernel"]), groups)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise BadResults(f"{path} is not a run that --save wrote: name another file") from error
