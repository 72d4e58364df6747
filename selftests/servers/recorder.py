#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The recorder under real systemd, and under kills. It leaves its store in $NMT_OUT/leaky.service.db."""
import os
import random
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/services")
from recorders import *
from systemd import Systemd

UNIT = """
[Unit]
StartLimitIntervalSec=0
[Service]
ExecStart=%(service)s
StandardInput=file:%(here)s/input
StandardOutput=null
Restart=always
RestartSec=0
MemoryMax=64M
MemorySwapMax=0
"""


@case
def a_unit_is_oom_killed_three_times_and_its_recorder_once():
    os.mkfifo("input")
    requests = os.open("input", os.O_RDWR)
    store = "/var/lib/nmt/leaky.service.db"
    write("/etc/default/nmt-record@leaky", f'NMT_RECORD_OPTIONS="--interval 1"\nNMT_KO={os.environ["NMT_KO"]}\n')
    with Systemd({"leaky.service": UNIT % {"here": os.getcwd(), "service": SERVICE}}) as systemd:
        def main_pid(unit):
            return int(systemd.control("show", "--value", "-p", "MainPID", unit))

        same(systemd.control("is-enabled", "nmt-record@leaky", status=1), "disabled\n")
        systemd.control("enable", "--now", "nmt-record@leaky")
        until(lambda: count_rows(store, "samples"))
        systemd.control("start", "leaky")
        first_recorder, pids = main_pid("nmt-record@leaky"), []
        for run_number in range(4):
            pids.append(until(lambda: (pid := main_pid("leaky")) not in pids and pid))
            for _ in range(14 if run_number < 3 else 9):
                seen = count_rows(store, "samples")
                os.write(requests, b"keep_session 4\n")
                until(lambda: count_rows(store, "samples") > seen)
            if run_number == 1:
                systemd.control("kill", "--signal=KILL", "nmt-record@leaky")
            if run_number < 3:
                os.write(requests, b"keep_session 40\n")
        until(lambda: count_rows(store, "incidents WHERE is_kill") == 3)
        assert main_pid("nmt-record@leaky") not in (0, first_recorder)
        shutil.copy(store, os.environ["NMT_OUT"])
    run("unload")

    copy = os.environ["NMT_OUT"] + "/leaky.service.db"
    comment(nmtctl("history", "--store", copy, env={**os.environ, **WIDE}))
    kills = incidents(report("history", "--store", copy, "--unit", "leaky"), "oom-kill")
    same([kill["pid"] for kill in kills], pids[:3])
    for kill in kills:
        shows(kill["answer"][0]["text"], "^keep_session")
    assert not os.path.exists("/sys/module/nmt")


@case
def two_hundred_kills_of_the_recorder_lose_no_sample():
    service, store, earlier = Program(SERVICE), "spool/killed.db", []
    for _ in range(200):
        recorder = Recorder(service.pid, "--interval", "0.001", store=store)
        if not earlier or random.random() < 0.9:
            recorder.await_rows("samples", len(earlier) + 1)
        time.sleep(random.random() / 10)
        recorder.kill()
        found = recorder.history()
        same(found["samples"][:len(earlier)], earlier)
        assert "damaged" not in [f["code"] for f in found["findings"]], found["findings"]
        earlier = found["samples"]
    comment(f"{len(earlier)} samples")


main()
