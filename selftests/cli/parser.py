#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""A binary that crashes or hangs the parser costs its own names and table, and nothing else."""
import itertools
import shutil

from harness import *

TRAP = os.environ["NMT_BUILD"] + "/cli/trap.so"
sizes = itertools.count(1 << 20)


def trap(function, action, path):
    return {**os.environ, "LD_PRELOAD": TRAP, "TRAP": f"{function} {action} {os.path.getsize(path)}"}


def copy_to_trap(name, directory="."):
    """A copy whose size no other file has."""
    size = next(sizes)
    path = os.path.abspath(shutil.copy(PROGRAMS + name, f"{directory}/{size}-{name}"))
    os.truncate(path, size)
    return path


def with_library(library):
    program = Program()
    program("load", library)
    return program


def attach_and_leak(program, *words, **options):
    notes = run("attach", "--pid", program.pid, *words, **options).stderr
    program("call", 3)
    program("leak_small")
    return notes


def check(program, library, loss, **options):
    """The rest of the report is whole, and it tells of the loss. Returns the leak's frame."""
    snapshot = program.snapshot(**options)
    same(charged(snapshot, "leak_small"), 100 * 3 * PAGE)
    shows(through(snapshot, "leak_small")[0]["frames"][1]["file"], r"\.[ch]$")
    same(snapshot["health"]["degraded_codes"], ["parser-failed"] if loss else [])
    if loss:
        shows(snapshot["health"]["degraded"][0], f"{library}, so {loss}$")
    sites = [s for s in snapshot["sites"] if [f["object"] for f in s["frames"][1:2]] == [library]]
    same(sum(s["committed"] for s in sites), 3 * 2 * PAGE)
    return sites[0]["frames"][1]


def trapped_parsers():
    return subprocess.run(["pgrep", "-x", "trapped"], capture_output=True, text=True).stdout.split()


@case
def failure_on_a_whole_file_costs_only_that_file():
    for function, action in [("elf_begin", "crash"), ("elf_begin", "garbage"), ("elf_memory", "crash"),
                             ("elf_memory", "garbage"), ("elf_memory", "allocate")]:
        comment(f"{function} {action}")
        library = copy_to_trap("plugin.so")
        env = trap(function, action, library)
        program = with_library(library)
        shows(attach_and_leak(program, env=env), f"parser crashed or hung on {library}")
        frame = check(program, library, "its frames have no names and stacks through it may be cut",
                      env=env)
        same((frame["function"], frame["file"]), (None, None))
    shows(nmtctl("snapshot", "--pid", program.pid, env=env), "parser crashed or hung")
    other = Program().attach()
    other("leak_small")
    snapshot = other.snapshot(env=env)
    same((charged(snapshot, "leak_small"), snapshot["health"]["degraded"]), (100 * 3 * PAGE, []))


@case
def crash_in_the_lines_keeps_the_functions_and_is_not_held_against_the_file():
    library = copy_to_trap("plugin.so")
    program = with_library(library)
    attach_and_leak(program)
    frame = check(program, library, "its frames have no lines and may lack names",
                  env=trap("dwarf_begin_elf", "crash", library))
    same((frame["function"], frame["file"]), ("plugin_leak", None))
    shows(check(program, library, None)["file"], r"\.[ch]$")


@case
def crash_on_a_debug_file_keeps_the_table():
    library = copy_to_trap("plugin-stripped.so")
    debug = copy_to_trap("plugin.debug")
    os.rename(debug, "plugin.debug")
    env = trap("elf_begin", "crash", "plugin.debug")
    program = with_library(library)
    attach_and_leak(program, env=env)
    same(check(program, library, "its frames have no lines and may lack names", env=env)["function"],
         None)
    same(charged(program.snapshot(env=env), "plugin_entry"), 3 * 2 * PAGE)


@case
def parser_has_no_privileges_and_may_be_killed():
    library = copy_to_trap("plugin.so")
    program = with_library(library)
    attach = subprocess.Popen(["nmtctl", "attach", "--pid", str(program.pid)], stdout=DEVNULL,
                              stderr=PIPE, text=True, env=trap("elf_memory", "dawdle", library),
                              preexec_fn=lambda: write("/proc/self/oom_score_adj", -900))
    [parser] = until(trapped_parsers)
    same(int(read(f"/proc/{parser}/oom_score_adj")), 0)
    status = dict(line.split(":\t", 1) for line in read(f"/proc/{parser}/status").splitlines())
    ids = set(status["Uid"].split() + status["Gid"].split() + status["Groups"].split())
    assert not ids & {"0", str(NOBODY)}, ids
    same([int(status[key], 16) for key in ("CapInh", "CapPrm", "CapEff", "CapAmb", "NoNewPrivs")],
         [0, 0, 0, 0, 1])
    same([os.readlink(fd) for fd in os.scandir(f"/proc/{parser}/fd")], ["/memfd:nmt (deleted)"])
    shows(read(f"/proc/{parser}/limits"), r"open files 0 0", r"processes 0 0", r"cpu time \d+ \d+",
          r"address space \d+ \d+")
    os.kill(int(parser), signal.SIGKILL)
    shows(attach.communicate()[1], f"parser crashed or hung on {library}")
    same(attach.returncode, 0)
    attach_and_leak(program)
    same(check(program, library, "stacks through it may be cut")["function"], "plugin_leak")


@case
def parser_ends_with_nmtctl():
    library = copy_to_trap("plugin.so")
    program = with_library(library)
    attach = subprocess.Popen(["nmtctl", "attach", "--pid", str(program.pid)],
                              env=trap("elf_begin", "dawdle", library))
    until(trapped_parsers)
    attach.kill()
    attach.wait()
    until(lambda: subprocess.run(["pgrep", "-r", "RSD", "-x", "trapped|nmtctl"], stdout=DEVNULL).returncode)


@case
def parser_that_hangs_is_waited_for_only_once():
    for action in "sleep", "dawdle":
        library = copy_to_trap("plugin.so")
        program = with_library(library)
        attach_and_leak(program)
        # The second time nothing would hang, so the loss shows that the parser was not run again.
        for env in trap("dwarf_begin_elf", action, library), os.environ:
            frame = check(program, library, "its frames have no lines and may lack names", env=env)
            same((frame["function"], frame["file"]), ("plugin_leak", None))
        same(trapped_parsers(), [])


@case
def run_and_probes_parse_nothing_as_root():
    library = copy_to_trap("plugin.so")
    env = trap("elf_memory", "crash", library)
    done = run("run", "--detail", "--format", "json", "--", "sleep", "0", env=env)
    same(json.loads(done.stderr)["health"]["degraded"], [])
    program = with_library(library)
    shows(attach_and_leak(program, "--malloc=exact", "--malloc-via=probes", env=env), f"{library}, so an allocator in it")
    program("allocate", "plain")
    assert charged(program.snapshot(env=env), "allocate", "malloc") >= 50 * MIB


main()
