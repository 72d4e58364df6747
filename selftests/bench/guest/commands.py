# SPDX-License-Identifier: GPL-2.0-only
"""Running other programs in the guest, and failing the benchmark."""
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

BUILD = Path(os.environ["NMT_BUILD"]) / "bench"
OUT = Path(os.environ["NMT_OUT"])


class Failure(Exception):
    """A tool failed or did not do its job, so its figure would mean nothing."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Failure(problem)


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    require(done.returncode == 0, f"`{' '.join(words)}` failed: {done.stderr}")
    return done.stdout


class Metered(NamedTuple):
    """What a command cost."""

    machine: int  # the instructions of the whole machine meanwhile
    own: int  # those of the command alone
    peak_bytes: int


def meter(*command: object) -> Metered:
    return Metered(*map(int, output_of(BUILD / "meter", *command).split()))


class Background:
    """A program that runs beside the driver, with its output in a log."""

    count = 0

    def __init__(self, *command: object) -> None:
        Background.count += 1
        self.name = str(command[0])
        self.log = Path(f"/tmp/{Background.count}.log")
        with self.log.open("w") as log:
            self.process = subprocess.Popen([str(word) for word in command], stdout=log, stderr=log)

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def await_output(self, text: str) -> None:
        while text not in self.output():
            require(self.process.poll() is None, f"{self.name} ended early: {self.output()}")
            time.sleep(1)

    def wait(self) -> str:
        """Waits for the program to succeed, and returns its output."""
        require(self.process.wait() == 0, f"{self.name} failed: {self.output()}")
        return self.output()
