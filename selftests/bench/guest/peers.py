# SPDX-License-Identifier: GPL-2.0-only
"""The tools that nmt is compared with. Each must show afterwards that it recorded the work."""
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from commands import Background, output_of, require
from subject import STACKS, WORKLOAD, Subject

JEMALLOC = "LD_PRELOAD=libjemalloc.so.2"


@contextmanager
def bpftrace(script: str, subject: Subject) -> Iterator[None]:
    """Traces the subject, which must end up holding one piece of memory for each stack."""
    tracer = Background("env", "BPFTRACE_MAP_KEYS_MAX=16384", "BPFTRACE_CACHE_USER_SYMBOLS=1",
                        "bpftrace", "-B", "none", "-p", subject.pid,
                        Path(__file__).with_name(script), subject.pid)
    tracer.await_output("ready\n")
    yield
    held = subject.held_bytes()
    tracer.process.terminate()
    sizes = [int(size) for size in re.findall(r"^@size\[.*: (\d+)$", tracer.wait(), re.MULTILINE)]
    require(len(sizes) >= STACKS and sum(sizes) >= held > 0,
            f"bpftrace has {sum(sizes)} bytes in {len(sizes)} pieces, and the workload {held}")


@contextmanager
def perf(calls: int) -> Iterator[Subject]:
    """A workload whose mmap and munmap calls perf records, of which there must be `calls`."""
    with Subject() as subject:
        tracer = Background("perf", "record", "-v", "-m", "8M", "--no-buildid", "--no-bpf-event",
                            "--call-graph", "dwarf", "-o", "/tmp/perf.data", "-p", subject.pid,
                            "-e", "syscalls:sys_enter_mmap,syscalls:sys_enter_munmap")
        tracer.await_output("\nmmap size")
        time.sleep(2)
        yield subject
    tracer.wait()
    found = re.search(r"SAMPLE events: *(\d+)",
                      output_of("perf", "report", "-i", "/tmp/perf.data", "--stats"))
    require(found and int(found[1]) >= 0.9 * calls, f"perf has under 90% of {calls} calls")
    Path("/tmp/perf.data").unlink()


@contextmanager
def heaptrack(calls: int) -> Iterator[Subject]:
    """A workload under heaptrack, which must count `calls` allocations."""
    with Subject("heaptrack", "-o", "/tmp/heaptrack", WORKLOAD) as subject:
        yield subject
    found = re.search(r"^\s*allocations:\s*(\d+)", subject.program.output(), re.MULTILINE)
    require(found and int(found[1]) >= calls, f"heaptrack has fewer than {calls} calls")


def plain_jemalloc() -> Subject:
    return Subject("env", JEMALLOC, WORKLOAD)


@contextmanager
def profiling_jemalloc() -> Iterator[Subject]:
    """A workload under jemalloc's sampling profiler."""
    with Subject("env", JEMALLOC, "MALLOC_CONF=prof:true,prof_final:true,prof_prefix:/tmp/jeprof",
                 WORKLOAD) as subject:
        yield subject
        subject.run("keep-blocks", 10000)
    profile = "".join(path.read_text() for path in Path("/tmp").glob(f"jeprof.{subject.pid}.*"))
    found = re.search(r"t\*: (\d+)", profile)
    require(found and int(found[1]) > 50, "jemalloc took no samples")
