#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""nmtctl top."""
from groups import *


class Top(Program):
    def __init__(self, *words):
        super().__init__("nmtctl", "top", "-i", 0.2, "-f", "json", *words, greet=False)
        self.round()

    def round(self):
        return json.loads(self.process.stdout.readline())

    def after(self, *requests):
        """The first round that began after the requests were served."""
        os.kill(self.pid, signal.SIGSTOP)
        for program, request in requests:
            program(request)
        marker = Program(SERVICE, "keep_session 1")
        os.kill(self.pid, signal.SIGCONT)
        until(lambda: marker.pid in [p["pid"] for p in self.round()["processes"]])
        return self.round()


@case
def services_go_by_charge_and_processes_by_anonymous_memory():
    large, leaky, spooling = Group(), Group(), Group()
    idle, leaker, spooler = large.start(), leaky.start(SERVICE, "pid two words"), spooling.start()
    leaker.process.stdout.readline()
    idle("keep_session", 64)
    top = Top()
    found = top.after((leaker, "keep_session 16"), (leaker, "mapping 8"))
    service, process = found["services"][0], found["processes"][0]
    same((service["cgroup"], process["pid"], process["cgroup"], process["title"]),
         (leaky.path, leaker.pid, leaky.path, "service pid two words"))
    near(service["growth"], 24 * MIB)
    near(service["charged"], leaky.charge(), 0.02)
    near(process["growth"], 16 * MIB, 0.05)
    near(process["anonymous"], kernel_figure(leaker.pid, "status", "RssAnon"), 0.05)
    same(found["next"], f"nmtctl baseline --pid {leaker.pid}")

    # A worker has not grown by what it shares with its parent.
    found = top.after((spooler, "memfd 48"), (idle, "workers 1"))
    same((found["services"][0]["cgroup"], found["processes"][0]["pid"]), (spooling.path, leaker.pid))
    same(found["next"], f"nmtctl baseline --cgroup {spooling.path}")
    assert not os.path.exists("/sys/module/nmt")

    leaker.attach()
    until(lambda: top.round()["processes"][0]["tracked"])
    shows(top.after((leaker, "keep_session 8"))["processes"][0]["answer"], r"^\+8M keep_session")
    top.kill()
    text = nmtctl("top", "--count", 1, "--cgroup", leaky.path)
    comment(text)
    shows(text, "1 service, 1 process\n", "8M keep_session", "Next: nmtctl snapshot")
    refused(r"\d+ processes are called",
            "snapshot", "--name", "service")


@case
def swap_counts_and_a_terminal_is_redrawn():
    group = Group()
    service = group.start()
    service("keep_session", 16)
    subprocess.run(["swapon", os.environ["NMT_SWAP"]], check=True)
    try:
        with open(group.directory + "/memory.current") as current:
            write(group.directory + "/memory.high", int(current.read()) - 8 * MIB)
        write(group.directory + "/memory.high", "max")
        assert kernel_figure(service.pid, "status", "VmSwap") > 4 * MIB
        near(report("top", "-n", 1, "--cgroup", group.path)["processes"][0]["anonymous"], 16 * MIB)
    finally:
        subprocess.run(["swapoff", os.environ["NMT_SWAP"]], check=True)
    drawn = subprocess.run(["script", "-qec", "nmtctl top -n 2 -i 0.1", "/dev/null"], stdin=DEVNULL,
                           stdout=PIPE, text=True, check=True, env={**os.environ, "TERM": "xterm"}).stdout
    same((drawn.count("\033[H"), drawn.count("Next: nmtctl")), (2, 2))


main()
