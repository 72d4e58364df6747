#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Real programs give their usual results under both modes of run, and their blocks are seen."""
import zlib

from subjects import *

HELD = 20_000_000


def tracked(mode):
    return ["run", f"--malloc={mode}", "--format", "json", "-o", "report.json", "--"]


def check_report(mode):
    snapshot = json.loads(read("report.json"))
    same((snapshot["malloc_mode"], snapshot["exit"]["code"]), (mode, 0))
    same((snapshot["health"]["lost_events"], reasons(snapshot)), (0, ""))
    assert HELD * 0.7 < snapshot["total"]["peak_malloc"] < HELD * 4, snapshot["total"]


@for_each(MODES)
def python(mode):
    script = f"import zlib; b = [bytes(20000) for _ in range({HELD // 20000})]; print(zlib.crc32(b[9]))"
    same(nmtctl(*tracked(mode), "python3", "-S", "-c", script), f"{zlib.crc32(bytes(20000))}\n")
    check_report(mode)


@for_each(MODES)
def node(mode):
    script = f"""const b = Array.from({{length: {HELD // 200000}}}, () => Buffer.alloc(200000));
        console.log(b.reduce((sum, one) => sum + one.length, 0))"""
    same(nmtctl(*tracked(mode), "node", "-e", script), f"{HELD}\n")
    check_report(mode)


@for_each(MODES)
def java(mode):
    jvm = Program("nmtctl", *tracked(mode), "java", "-Xmx64m", "-XX:+UseSerialGC",
                  "-XX:TieredStopAtLevel=1", "-cp", BUILT, "Buffers", HELD, greet=False)
    same(jvm.process.stdout.readline(), f"{HELD}\n")
    # A JVM's tables can be read only while it runs.
    nmtctl("snapshot", "--id", report("list")[-1]["id"])
    same(jvm.finish(), 0)
    check_report(mode)


@for_each(MODES)
def redis(mode):
    def ask(*words):
        return subprocess.run(["redis-cli", "-s", "socket", *words], capture_output=True,
                              text=True).stdout

    server = Program("nmtctl", *tracked(mode), "redis-server", "--port", 0, "--unixsocket", "socket",
                     "--save", "", "--logfile", "log", "--enable-debug-command", "yes", greet=False)
    until(lambda: os.path.exists("socket"))
    same(ask("debug", "populate", "1000", "key", str(HELD // 1000)), "OK\n")
    same(ask("strlen", "key:999"), f"{HELD // 1000}\n")
    shows(ask("info", "memory"), "mem_allocator:jemalloc")
    ask("shutdown")
    same(server.finish(), 0)
    check_report(mode)


main()
