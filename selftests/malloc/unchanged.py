#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Programs that an interposer would change run under `run --malloc` as they do bare."""
from subjects import *

LIBRARY = os.environ["NMT_PREFIX"] + "/lib/nmt/libnmt-malloc.so"


def tracked(*words, mode="exact", **options):
    """The output and the last state of a command."""
    done = subprocess.run(["nmtctl", "run", f"--malloc={mode}", "-d", "-f", "json", "-o", "last", "--",
                           *words], capture_output=True, text=True, timeout=200, **options)
    same((done.returncode, done.stderr), (0, ""))
    return done.stdout, json.loads(read("last"))


@case
def plugin_with_its_own_new():
    same(preloaded()("call", 100, 0, BUILT + "own_new.so", "spell"), 100)


@case
def other_preloaded_libraries():
    same(tracked("fakeroot", "id", "-u")[0], "0\n")
    same(tracked("env", f"LD_PRELOAD={LIBRARIES}faketime/libfaketime.so.1",
                 "FAKETIME=2001-02-03 04:05:06", "date", "+%F")[0], "2001-02-03\n")


@case
def environment_and_descriptors_are_the_programs_own():
    script = "exec 1000>f; echo x >&1000; cat f; ls /proc/$$/fd; env | sort; :"
    same(tracked("bash", "-c", script)[0],
         subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout)


@hunt_case
def musl_with_no_device_and_no_environment():
    script = f"mount -t tmpfs none /dev; exec env -i {BUILT}session-musl"
    _, last = tracked("unshare", "--mount", "sh", "-c", script, input="4096\n")
    same((held(last, "keep_session"), reasons(last)), (16_384_000, ""))
    blames(first_screen("report", "last"), r"16M 4,096 keep_session\b")


@case
def address_sanitizer():
    _, last = tracked(BUILT + "session-asan", input="10\n")
    shows(reasons(last), "blocks were not recorded")


@case
def constructors_and_a_loader_that_is_run_by_name():
    """libstdc++ sets a pool aside for exceptions before the program starts."""
    _, last = tracked(LOADER, "--preload", "libstdc++.so.6", "/bin/true")
    assert last["total"]["malloc"] > 70_000 and not reasons(last), last["total"]


@case
def the_released_library_and_its_variables():
    """On arm64 it may not change libc's symbols, so calls must be bound first, and the report warns."""
    for program, variables, interval in [
            ("session-musl", ["NMT_MALLOC=exact"], None), ("session", ["NMT_MALLOC=exact"], None),
            ("session", ["NMT_MALLOC=sampled", "NMT_SAMPLE_INTERVAL=1000"], 1000)]:
        subprocess.run(["nmtctl", "run", "-d", "-f", "json", "-o", "last", "--", "env", *variables,
                        *["LD_BIND_NOW=1"] * ARM64, "LD_PRELOAD=" + LIBRARY, BUILT + program],
                       input=b"10\n", stdout=DEVNULL, check=True)
        last = json.loads(read("last"))
        same((held(last, "keep_session"), last["sample_interval"], last["malloc_source"]),
             (40_000, interval, "preload"))
        shows(reasons(last), "blocks were not recorded" if ARM64 else "^$")


@case
def a_stopped_nmtctl_holds_nothing_up():
    """The library has no table, and nobody is there to supply it."""
    program = preloaded()
    os.kill(program.process.pid, signal.SIGSTOP)
    program("call", 3, 100, BUILT + "plugin.so", "plugin_keep")
    same(held(blocks(program), "plugin_keep"), 300)


@case
def run_with_probes():
    program = preloaded("exact", "", "--malloc-via", "probes", program=BUILT + "blocks-own")
    program("keep", 10, 100)
    snapshot = blocks(program)
    same((held(snapshot, "keep_blocks"), snapshot["malloc_via"]), (1000, "probes"))


main()
