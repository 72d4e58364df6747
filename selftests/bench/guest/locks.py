# SPDX-License-Identifier: GPL-2.0-only
"""Finding the locks that the module takes in more than one process."""
import os
import re
from pathlib import Path

import tracker
from commands import require
from subject import Subject

TRACING = Path("/sys/kernel/tracing")
LOCK_FUNCTIONS = (
    "_raw_spin_lock", "_raw_spin_lock_irq", "_raw_spin_lock_irqsave", "_raw_spin_lock_bh",
    "_raw_spin_trylock", "_raw_read_lock", "_raw_read_lock_irqsave", "_raw_write_lock",
    "_raw_write_lock_irqsave", "mutex_lock", "down_read", "down_write",
)


def set_tracing(name: str, value: object) -> None:
    (TRACING / name).write_text(f"{value}\n")


def add_probes() -> None:
    """Traces the locks that are taken from the module's addresses, whatever its functions are."""
    modules = (line.split() for line in Path("/proc/modules").read_text().splitlines())
    size, start = next((int(words[1]), int(words[5], 16)) for words in modules if words[0] == "nmt")
    set_tracing("buffer_size_kb", 16384)
    probes = (f"p:bench/{name} {name} lock=$arg1 caller=$stack0" for name in LOCK_FUNCTIONS)
    set_tracing("kprobe_events", "\n".join(probes))
    set_tracing("events/bench/filter", f"caller >= {start:#x} && caller < {start + size:#x}")


def locks_while_growing(subject: Subject) -> set[int]:
    """Makes the module allocate and free, by growing, shrinking and calling through a new library.

    The process runs ahead of the module's workers, as it would on a busy machine.
    """
    subject.run("library", 1)
    os.sched_setscheduler(subject.pid, os.SCHED_FIFO, os.sched_param(1))
    set_tracing("set_event_pid", subject.pid)
    set_tracing("trace", "")
    set_tracing("events/bench/enable", 1)
    for _ in range(2):
        subject.ask("reset")
        subject.run("leak", 512)
        subject.run("cycles", 384)
        subject.run("library", 64)
    set_tracing("events/bench/enable", 0)
    require("\noverrun: 0\n" in (TRACING / "per_cpu/cpu0/stats").read_text(),
            "the trace of the locks overflowed")
    locks = set(re.findall(r"lock=(0x[0-9a-f]+)", (TRACING / "trace").read_text()))
    require(locks, "no lock was seen, so the probes do not work")
    return {int(lock, 16) for lock in locks}


def count_locks(subject: Subject, work: str, count: int) -> int:
    """How often the module takes a lock in any of the subject's threads."""
    add_probes()
    set_tracing("options/event-fork", 1)
    set_tracing("set_event_pid", subject.pid)
    set_tracing("trace", "")
    set_tracing("events/bench/enable", 1)
    subject.run(work, count)
    set_tracing("events/bench/enable", 0)
    taken = (TRACING / "trace").read_text().count("lock=")
    require(taken, "no lock was seen, so the probes do not work")
    set_tracing("set_event_pid", "")
    set_tracing("kprobe_events", "")
    return taken


def lock_name(address: int) -> str:
    found = re.search(rf"^{address:x} . (\S+)", Path("/proc/kallsyms").read_text(), re.MULTILINE)
    return found[1] if found else hex(address)


def shared_locks(first: Subject, second: Subject) -> list[str]:
    add_probes()
    with tracker.without_helper():
        shared = locks_while_growing(first) & locks_while_growing(second)
    set_tracing("set_event_pid", "")
    set_tracing("kprobe_events", "")
    return sorted(map(lock_name, shared))
