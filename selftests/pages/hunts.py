# SPDX-License-Identifier: GPL-2.0-only
"""The workloads that grow by their pages, and the checks on their first screens."""
import contextlib
import os
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/cli")
from harness import *

GROWER = os.environ["NMT_BUILD"] + "/pages/grower"
JEMALLOC = {**os.environ, "LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF": "narenas:64"}
THP = "/sys/kernel/mm/transparent_hugepage/enabled"
FORKED_PYTHON = """
import os, sys
def total_length(): return sum(map(len, rows))
rows = [bytes([i % 256]) * 1000 for i in range(16000)]
if os.fork(): os.wait(); os._exit(0)
for line in sys.stdin:
    if "read" in line: total_length()
    print(f"{os.getpid():x}", flush=True)
"""


def grower(*commands, **options):
    program = Program(GROWER, **options)
    for command in commands:
        program(command)
    return program


def hunt(program, *commands):
    nmtctl("baseline", "--pid", program.pid)
    for command in commands:
        program(command)
    return report("diff", "--pid", program.pid)


def about(amount, mib):
    assert abs(amount - mib * MIB) <= mib * MIB * 0.15, f"{amount} is not about {mib} MiB"


def is_touched_by(row, function, mib):
    same(row["evidence"], "touched")
    shows(row["text"], function)
    about(row["bytes"], mib)


def findings(data):
    return {finding["code"]: finding["text"] for finding in data["findings"]}


@contextlib.contextmanager
def huge_pages_always():
    before = re.search(r"\[(\w+)\]", read(THP))[1]
    write(THP, "always")
    try:
        yield
    finally:
        write(THP, before)
