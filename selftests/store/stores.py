# SPDX-License-Identifier: GPL-2.0-only
"""Making stores of made-up services, and reading them with nmtctl."""
import os
import sys
from datetime import datetime

sys.path.append(os.environ["NMT_TOP"] + "/selftests/format")
import harness
from harness import *

SIMULATE = os.environ["NMT_BUILD"] + "/store/simulate"
UNIT = "/system.slice/app.service"
START = 1772323200  # 2026-03-01T00:00:00Z
MINUTE, HOUR, DAY = 60, 3600, 86400
os.environ["TZ"] = "UTC"


def samples(sizes, start=START, step=MINUTE):
    return [("sample", start + i * step, int(size)) for i, size in enumerate(sizes)]


def script(requests):
    return "".join(" ".join(map(str, request)) + "\n" for request in requests).encode()


def record(requests, *words, store="s.db"):
    done = run(SIMULATE, *words, store, input=script(requests))
    same(done.stdout, "ok\n" * len(requests))
    return done


def history(*words, store="s.db"):
    return as_json("history", "--store", store, *words)


def screen(*words, store="s.db", **options):
    return nmtctl("history", "--store", store, *words, **options)


def seconds(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def times(found):
    return [s["time_ms"] // 1000 for s in found["samples"]]


def near(got, wanted, fraction=0.05):
    assert abs(got - wanted) <= abs(wanted) * fraction, f"got {got}, wanted about {wanted}"


def night():
    """Three runs of two hours that end in an OOM kill, and half of a fourth."""
    requests = []
    for number in range(4):
        start = START + number * 2 * HOUR
        sizes = [(16 + 4 * i) * M for i in range(60 if number < 3 else 30)]
        requests += [("start", start), *samples(sizes, start + 1, 2 * MINUTE)]
        requests += [("kill", start + 2 * HOUR - 5, 255 * M)] * (number < 3)
    return requests


def main():
    """A disk would make each sample wait for three flushes."""
    tempfile.tempdir = "/dev/shm"
    harness.main()
