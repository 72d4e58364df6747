# SPDX-License-Identifier: GPL-2.0-only
"""What the tests here share: running nmtctl, and talking to the workloads."""
import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import time
from subprocess import DEVNULL, PIPE

sys.path.append(os.environ["NMT_TOP"] + "/selftests/lib")
from tap import case, cases, comment, hunt_case, run_cases, same

PAGE, MIB = os.sysconf("SC_PAGE_SIZE"), 1 << 20
MACHINE = os.uname().machine
ARM64 = MACHINE == "aarch64"
LIBRARIES = f"/usr/lib/{MACHINE}-linux-gnu/"
LOADER = "/lib/ld-linux-aarch64.so.1" if ARM64 else "/lib64/ld-linux-x86-64.so.2"
NOBODY = 65534
ADDR_NO_RANDOMIZE, CLONE_NEWNS = 0x40000, 0x20000
PROGRAMS = os.environ["NMT_BUILD"] + "/programs/"
LEAKS = PROGRAMS + "leaks"
JIT_SIZE = 20 if ARM64 else 8  # of the code that its command "jit" writes
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
SCREEN_LINES = 24
RANKING = "Grew most|Holds most|LARGEST SITES|LIVE BLOCKS BY SITE|WHO FIRST WROTE|SITES AT THE"

started = []


def isolate():
    """A directory and a symbol cache of our own, and none of the machine's debug files."""
    libc = ctypes.CDLL(None)
    os.makedirs(f"/tmp/cli-{os.getpid()}")
    os.chdir(f"/tmp/cli-{os.getpid()}")
    os.environ["NMT_SYMBOL_CACHE"] = os.path.abspath("symbols")
    os.environ["NMT_STATE_DIR"] = os.path.abspath("state")
    # A case decides when nmtctl first sees a binary, so the kernel's helper must not come first.
    os.environ["NMT_HELPER"] = "off"
    same(libc.unshare(CLONE_NEWNS), 0)
    if os.path.isdir("/usr/lib/debug"):
        same(libc.mount(b"none", b"/usr/lib/debug", b"tmpfs", 0, None), 0)
    # QEMU translates code again for each new address, which slows every short command.
    libc.personality(ADDR_NO_RANDOMIZE)


def kill_started():
    while started:
        started.pop().kill()


def main():
    isolate()
    run_cases(after=kill_started)


def shows(text, *patterns):
    """Each pattern is in the text, wherever its lines were wrapped."""
    for pattern in patterns:
        assert re.search(pattern.replace(" ", r"\s+"), text), f"no /{pattern}/ in:\n{text}"


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def read(path):
    with open(path, errors="replace") as file:
        return file.read()


def write(path, text):
    with open(path, "w") as file:
        file.write(str(text))


def run(*words, status=0, **options):
    done = subprocess.run(["nmtctl", *map(str, words)], stdin=DEVNULL, capture_output=True,
                          text=True, **options)
    assert done.returncode == status, f"{done.args} gave {done.returncode}: {done.stderr}"
    return done


def nmtctl(*words, **options):
    return run(*words, **options).stdout


def report(command, *words, **options):
    return json.loads(nmtctl(command, "--format", "json", *words, **options))


def first_screen(*words, **options):
    """What a user sees of a report without scrolling. It goes to the log too."""
    screen = "\n".join(nmtctl(*words, **options).splitlines()[:SCREEN_LINES])
    comment(screen)
    return screen


def ranked_rows(screen):
    """The rows of the first ranking on a screen, each on one line."""
    ranking = re.search(rf"(?:{RANKING}).*((?:\n.+)+)", screen)
    assert ranking, f"nothing is ranked in:\n{screen}"
    return [" ".join(row.split()) for row in re.split(r"\n(?= {0,8}\S)", ranking[1])[1:]]


def blames(screen, *patterns):
    """The first row on the screen begins with the first pattern, the second with the second, and so on."""
    rows = ranked_rows(screen)
    assert len(rows) >= len(patterns), f"too few rows in:\n{screen}"
    for row, pattern in zip(rows, patterns):
        assert re.match(pattern, row), f"/{pattern}/ is not how this row begins: {row}\n{screen}"


def refused(pattern, *words, status=1, **options):
    done = run(*words, status=status, **options)
    same(done.stdout, "")
    shows(done.stderr, pattern)


class Program:
    """A workload that answers each line with a hexadecimal number."""

    def __init__(self, *words, greet=True, **options):
        self.process = subprocess.Popen(list(map(str, words)) or [LEAKS], stdin=PIPE, stdout=PIPE,
                                        text=True, start_new_session=True, **options)
        self.pid = self.process.pid
        started.append(self)
        if greet:
            self.pid = self("pid")

    def send(self, *words):
        print(*words, file=self.process.stdin, flush=True)

    def __call__(self, *words):
        self.send(*words)
        return int(self.process.stdout.readline(), 16)

    def attach(self, *words):
        nmtctl("attach", "--pid", self.pid, *words)
        return self

    def snapshot(self, *words, **options):
        return consistent(report("snapshot", "--pid", self.pid, "--detail", *words, **options))

    def stop(self):
        os.kill(self.pid, signal.SIGSTOP)
        tasks = f"/proc/{self.pid}/task/"
        until(lambda: all("T (stopped)" in read(f"{tasks}{t}/status") for t in os.listdir(tasks)))

    def finish(self):
        self.process.stdin.close()
        return self.process.wait()

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def consistent(snapshot):
    """Categories and sites each split the totals, and nothing was lost on the way."""
    live = snapshot["state"] == "live"
    for figure in ["reserved", "committed"] + ["resident"] * live:
        for part in "categories", "sites":
            same(sum(p[figure] for p in snapshot[part]), snapshot["total"][figure])
    same((snapshot["health"]["lost_events"], snapshot["health"]["repaired_bytes"]), (0, 0))
    return snapshot


def names(site):
    return [frame["function"] for frame in site["frames"]]


def through(snapshot, function):
    return [site for site in snapshot["sites"] if function in names(site)]


def charged(snapshot, function, figure="committed"):
    """The bytes of the stacks through a function, which must be whole."""
    sites = through(snapshot, function)
    assert sites, f"no {function} in {[names(s) for s in snapshot['sites']]}"
    for site in sites:
        assert site["complete"], f"cut: {site}"
    return sum(site[figure] for site in sites)


def category(snapshot, name):
    found = [c for c in snapshot["categories"] if c["name"] == name]
    assert found, f"no {name} in {[c['name'] for c in snapshot['categories']]}"
    return found[0]


def span(item):
    return int(item["start"], 16), int(item["end"], 16)


def region_at(snapshot, address):
    return next(r for r in snapshot["regions"] if span(r)[0] <= address < span(r)[1])


def kernel_map(pid):
    """(start, end, protection) for each of the process's own mappings.

    Linux 5.10 can make one mapping of the bss and the heap, which nmt tells apart.
    """
    lines = [l.split() for l in read(f"/proc/{pid}/maps").splitlines() if "[vsyscall]" not in l]
    start_brk = int(read(f"/proc/{pid}/stat").rsplit(")", 1)[1].split()[44])
    heap = start_brk + -start_brk % PAGE
    mappings = []
    for line in lines:
        start, end = (int(n, 16) for n in line[0].split("-"))
        edges = [start, heap, end] if start < heap < end else [start, end]
        mappings += [(*edge, line[1][:3]) for edge in zip(edges, edges[1:])]
    return mappings


def kernel_figure(pid, file, label):
    return int(re.search(rf"^{label}:\s*(\d+) kB", read(f"/proc/{pid}/{file}"), re.M)[1]) * 1024


def cgroup(name):
    path = f"/sys/fs/cgroup/{name}-{os.getpid()}"
    os.mkdir(path)
    return path
