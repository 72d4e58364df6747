# SPDX-License-Identifier: GPL-2.0-only
"""Cgroups with the workload in them, and the checks that hold for every cgroup's report."""
import itertools
import os
import shutil
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/cli")
from harness import *

SERVICE = os.environ["NMT_BUILD"] + "/services/service"
PARTS = ["anonymous", "shared_memory", "page_cache", "slab", "page_tables", "sockets", "other"]
WIDE = {"COLUMNS": "100", "LC_ALL": "C.UTF-8"}

numbers = itertools.count()
made = []


class Group:
    mount = "/sys/fs/cgroup"

    def __init__(self, name=None, limit=None, make=True):
        self.path = name or f"/app-{os.getpid()}-{next(numbers)}"
        self.directory = self.mount + self.path
        self.limit = limit
        made.append(self)
        if make:
            self.make()

    def make(self):
        os.makedirs(self.directory)
        if self.limit:
            write(self.directory + "/memory.max", self.limit)
            write(self.directory + "/memory.swap.max", 0)

    def start(self, *words, greet=True):
        """The program is in the cgroup before its exec, as a service is."""
        return Program(*(words or [SERVICE]), greet=greet,
                       preexec_fn=lambda: write(self.directory + "/cgroup.procs", 0))

    def remove(self):
        def gone():
            try:
                os.rmdir(self.directory)
            except OSError as error:
                return isinstance(error, FileNotFoundError)
            return True
        until(gone)

    def charge(self):
        return int(read(self.directory + "/memory.current"))

    def baseline(self):
        nmtctl("baseline", "--cgroup", self.path)

    def report(self, command, *words):
        found = report(command, "--cgroup", self.path, *words)
        same((found["scope"], found["cgroup"]), ("cgroup", self.path))
        charged = found["charged"]
        if charged["total"] is not None:
            same(sum(charged[part] or 0 for part in PARTS), charged["total"])
        return found

    def screen(self, command, *words, **options):
        return first_screen(command, "--cgroup", self.path, *words, **options)


def near(got, wanted, fraction=0.1):
    assert abs(got - wanted) <= wanted * fraction, f"got {got}, wanted about {wanted}"


def first_row(found, kind, size, pattern):
    row = found["answer"][0]
    assert row["kind"] == kind, found["answer"]
    near(row["bytes"], size)
    shows(row["text"], pattern)
    return row


def finding(found, code):
    texts = [f["text"] for f in found["findings"] if f["code"] == code]
    assert texts, f"no {code} in {found['findings']}"
    return texts[0]


def clean_up():
    if os.path.exists("/sys/module/nmt"):
        run("detach", "--all")
    while started:
        program = started.pop()
        try:
            os.killpg(program.process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        program.process.wait()
    shutil.rmtree("spool", ignore_errors=True)
    while made:
        made.pop().remove()


def main():
    isolate()
    run_cases(before=lambda: os.mkdir("spool"), after=clean_up)
