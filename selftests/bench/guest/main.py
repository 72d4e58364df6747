# SPDX-License-Identifier: GPL-2.0-only
"""usage: python3 main.py GROUP PEERS [PROFILE]

../run calls this in the guest. It measures one group, with the peers if PEERS is 1, and writes
$NMT_OUT/figures.json. With PROFILE it stops at the figure of that name, and writes profile.txt.
"""
import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import blocks
import cold
import frames
import mappings
import programs
import recording
import scale
import services
import tracker
import touches
import unhooked
from commands import OUT, Failure, output_of
from recorder import Profiled, Recorder


def measure_wall_clock(recorder: Recorder) -> None:
    os.environ["BENCH_WALL"] = "1"
    for measure in (mappings.measure_mappings, blocks.measure_malloc, blocks.measure_attached):
        tracker.unload()
        measure(recorder)


GROUPS: dict[str, Callable[[Recorder], None]] = {
    "mappings": mappings.measure_mappings,
    "malloc": blocks.measure_malloc,
    "attached": blocks.measure_attached,
    "unhooked": unhooked.measure_unhooked,
    "touches": touches.measure_touches,
    "frames": frames.measure_frames,
    "snapshot": scale.measure_snapshot,
    "cold": cold.measure_cold,
    "growth": scale.measure_growth,
    "processes": scale.measure_processes,
    "services": services.measure_services,
    "recording": recording.measure_recording,
    "history": recording.measure_history,
    "redis": partial(programs.measure_program, programs.redis),
    "postgres": partial(programs.measure_program, programs.postgres),
    "python": partial(programs.measure_program, programs.python),
    "objects": partial(programs.measure_program, programs.objects),
    "java": partial(programs.measure_program, programs.java),
    "wall": measure_wall_clock,
}


def prepare_machine() -> None:
    """Turns off what would make two runs differ."""
    os.chdir("/tmp")
    Path("/proc/sys/kernel/randomize_va_space").write_text("0")
    Path("/proc/sys/vm/max_map_count").write_text("1000000")
    Path("/proc/sys/vm/compaction_proactiveness").write_text("0")
    Path("/sys/kernel/mm/transparent_hugepage/enabled").write_text("never")
    # Timing decides when these caches give pages back, and that would move the bare cost.
    for cache in ("maple_node", "vm_area_struct"):
        Path(f"/sys/kernel/slab/{cache}/min_partial").write_text("100000")
    # Installed debug files would only slow the checks down.
    if Path("/usr/lib/debug").is_dir():
        output_of("mount", "-t", "tmpfs", "none", "/usr/lib/debug")


def main(group: str, peers: str, profile: str | None = None) -> None:
    recorder = Recorder(peers == "1", group == "wall", profile)
    try:
        prepare_machine()
        GROUPS[group](recorder)
    except Profiled:
        pass
    except Failure as failure:
        sys.exit(f"bench: {group}: {failure}")
    (OUT / "figures.json").write_text(json.dumps(recorder.figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
