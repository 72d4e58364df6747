#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The line of progress. A report takes as long as its FIFO stays empty."""
import pty
import select
import time

from harness import *

ERASE = "\r\033[K"


class Slow:
    """`nmtctl report` on a terminal, which waits for its input until finish()."""

    def __init__(self, name="in", term="xterm", **streams):
        os.mkfifo(name)
        self.screen, terminal = pty.openpty()
        self.process = subprocess.Popen(["nmtctl", "report", name], env={**os.environ, "TERM": term},
                                        **{"stdout": terminal, "stderr": terminal, **streams})
        os.close(terminal)
        self.input = open(name, "wb")
        self.shown = b""

    def read(self, seconds):
        """Returns False if nothing came in that time, or nothing more can."""
        try:
            more = select.select([self.screen], [], [], seconds)[0] and os.read(self.screen, 65536)
        except OSError:
            return False
        self.shown += more or b""
        return bool(more)

    def wait_for(self, pattern):
        while not re.search(pattern, self.shown.decode()):
            assert self.read(60), f"no /{pattern}/ in {self.shown}"

    def finish(self, data=SAMPLE.read_bytes()):
        with self.input:
            self.input.write(data)
        while self.read(60):
            pass
        self.process.wait()
        return self.shown.decode()


@case
def it_comes_after_a_second_counts_and_is_erased_before_the_report():
    began = time.monotonic()
    slow = Slow()
    slow.wait_for(r"nmtctl: \d+ s, reading in")
    assert time.monotonic() - began >= 1
    slow.wait_for(r"(?s)(nmtctl: \d+ s, ).*(?!\1)nmtctl: \d+ s, reading in")
    before, _, after = slow.finish().rpartition(ERASE)
    assert "\n" not in before and "CATEGORY" in after and "reading in" not in after, (before, after)


@case
def a_message_gets_a_line_of_its_own():
    slow = Slow()
    slow.wait_for("reading in")
    shown = slow.finish(b"junk")
    assert re.search(re.escape(ERASE) + r"nmtctl: in [^\033]*\r\n", shown), repr(shown)


@case
def names_are_made_safe_and_stdout_is_left_alone():
    with open("out", "w") as out:
        slow = Slow("\033[5m", stdout=out)
    slow.wait_for(r"reading \\x1b\[5m")
    assert slow.finish().endswith(ERASE)
    same(Path("out").read_text(), nmtctl("report", SAMPLE))


@case
def a_file_and_a_dumb_terminal_get_none():
    with open("log", "w") as log:
        quiet = [Slow("a", stderr=log), Slow("b", term="dumb")]
    control = Slow("c")
    control.wait_for(r"nmtctl: ([2-9]|\d\d+) s")
    for slow in quiet:
        assert "nmtctl:" not in slow.finish()
    control.finish()
    same(Path("log").read_text(), "")


main()
