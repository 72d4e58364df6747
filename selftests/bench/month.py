# SPDX-License-Identifier: GPL-2.0-only
"""The stores that the group `history` reads. They are made on the host, which takes some minutes."""
import shutil
import subprocess
import tempfile
from pathlib import Path

import build

START = 1772323200
DAY = 24 * 60
MIB = 1 << 20


def requests(minutes: range) -> str:
    """A sample each minute, and new figures each hour. It leaks, and is killed and deployed each fifth day."""
    lines = []
    for minute in minutes:
        time, size = START + 60 * minute, (100 + minute % (5 * DAY) // 4) * MIB
        lines.append(f"{'repeat' if minute % 60 else 'sample'} {time} {size}\n")
        if minute % (5 * DAY) == 5 * DAY - 1:
            lines.append(f"kill {time + 1} {size}\ndeploy {time + 2}\nstart {time + 3}\n")
    return "".join(lines)


def make_stores(out: Path) -> None:
    """tenth.db is the store after three days, and month.db after thirty."""
    subprocess.run([build.TOP / "selftests/vm/build", "userspace", "selftests/store"], check=True)
    simulate = build.where(build.TOP, "build") / "selftests/store/simulate"
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        store = Path(directory) / "app.db"
        for name, minutes in (("tenth", range(3 * DAY)), ("month", range(3 * DAY, 30 * DAY))):
            subprocess.run([simulate, "-c", "/app.service", "-p", "20", "-s", "60", "-l", "2G", store],
                           input=requests(minutes), text=True, stdout=subprocess.DEVNULL, check=True)
            shutil.copy(store, out / f"{name}.db")
