# SPDX-License-Identifier: GPL-2.0-only
"""Subjects: the processes that are measured, which work on request."""
import os
import select
import tempfile

from commands import BUILD, Background, Failure

WORKLOAD = BUILD / "workload"
STACKS = 256
# A measurement has five rounds, after one to warm up.
ROUNDS = 6


class Subject:
    """A program that takes two fifos as its last arguments, as workload/workload.c describes.

    They are fifos because tools that wrap a program have their own uses for its standard streams.
    """

    def __init__(self, *command: object) -> None:
        directory = tempfile.mkdtemp()
        self.fifos = (f"{directory}/requests", f"{directory}/replies")
        for fifo in self.fifos:
            os.mkfifo(fifo)
        self.requests, self.replies = (os.open(fifo, os.O_RDWR) for fifo in self.fifos)
        self.program = Background(*(command or [WORKLOAD]), *self.fifos)
        self.ended = os.pidfd_open(self.program.process.pid)
        self.pid = int(self.read_reply())

    def __enter__(self) -> "Subject":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            return
        os.write(self.requests, b"quit\n")
        self.program.wait()
        for descriptor in (self.requests, self.replies, self.ended):
            os.close(descriptor)

    def read_reply(self) -> str:
        reply = b""
        while not reply.endswith(b"\n"):
            ready, _, _ = select.select([self.replies, self.ended], [], [])
            if self.replies not in ready:
                raise Failure(f"{self.program.name} ended early: {self.program.output()}")
            reply += os.read(self.replies, 4096)
        return reply.decode()

    def ask(self, request: str) -> str:
        os.write(self.requests, f"{request}\n".encode())
        return self.read_reply()

    def client(self, request: str) -> list[str]:
        """A command that makes the request and waits for the reply, for a tool to wrap."""
        return ["sh", "-c", 'echo "$0" >"$1" && read -r _ <"$2"', request, *self.fifos]

    def run(self, work: str, count: int) -> None:
        self.ask(f"run {work} {count}")

    def measure(self, work: str, count: int) -> list[float]:
        """The cost of one operation in each round. The memory stays held until the next reset."""
        self.ask("reset")
        return [float(cost) for cost in self.ask(f"measure {work} {count}").split()]

    def held_bytes(self) -> int:
        return int(self.ask("held"))
