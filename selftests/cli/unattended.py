#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Code that is loaded while no nmtctl runs, and the helper that the kernel runs for it."""
import glob
import itertools
import select
import shutil

from harness import *

CACHE = "/var/cache/nmt"
PREFIX = os.path.dirname(os.path.dirname(shutil.which("nmtctl")))
OVERNIGHT = os.environ["NMT_BUILD"] + "/cli/overnight"
FAN_CLASS_CONTENT, FAN_CLOEXEC, FAN_MARK_ADD, FAN_OPEN_PERM = 4, 1, 1, 0x10000
numbers = itertools.count()


def install(parent="/run"):
    """The tools, in a directory that only root can write to, as the checkout may not be."""
    prefix = f"{parent}/installed-{os.getpid()}-{next(numbers)}"
    for name in "bin/nmtctl", "lib/libnmt.so.1":
        os.makedirs(os.path.dirname(f"{prefix}/{name}"), 0o755)
        shutil.copyfile(f"{PREFIX}/{name}", f"{prefix}/{name}")
        os.chmod(f"{prefix}/{name}", 0o755)
    return prefix


def attach_by(prefix, *words, command="attach", **variables):
    """Begin tracking with that nmtctl and the default settings. Returns its lines of stderr."""
    env = {name: value for name, value in os.environ.items() if name != "NMT_HELPER"}
    return run(command, *words, env={**env, "PATH": prefix + "/bin", **variables}).stderr.splitlines()


def afresh(*parameters):
    nmtctl("unload")
    shutil.rmtree(CACHE, ignore_errors=True)
    nmtctl("load", *parameters)


def is_saved(path):
    """Whether the helper's cache has the file. An entry's name has the inode number and the size."""
    status = os.stat(path)
    return glob.glob(f"{CACHE}/*-{status.st_ino:x}-{status.st_size:x}-*")


def helpers():
    """The kernel makes them children of kthreadd."""
    return subprocess.run(["pgrep", "-P", "2", "-f", "nmtctl supply$"], capture_output=True,
                          text=True).stdout.split()


def load_copy(program, name="plugin.so"):
    path = os.path.abspath(shutil.copy(PROGRAMS + name, f"{next(numbers)}-{name}"))
    program("load", path)
    program("call", 3)
    return path


@case
def library_is_saved_before_it_goes():
    for command in "attach", "baseline":
        afresh()
        program = Program()
        notes = attach_by(install(), "--pid", program.pid, command=command)
        same([line for line in notes if "now tracking" not in line], [])
        library = load_copy(program)
        until(lambda: is_saved(library) and not helpers())
        program("unload")
        os.unlink(library)
        snapshot = program.snapshot()
        same(charged(snapshot, "plugin_leak"), 3 * 2 * PAGE)
        shows(through(snapshot, "plugin_leak")[0]["frames"][1]["file"], "plugin.c")


@case
def child_that_outlives_run_gets_its_table():
    afresh()
    os.mkfifo("go")
    copy = os.path.abspath(shutil.copy(LEAKS, "outliving"))
    attach_by(install(), "-o", "/dev/null", "--", "/bin/sh", "-c",
              f"(read line <go; exec {copy} <>go) >/dev/null 2>&1 &", command="run")
    write("go", "\n")
    until(lambda: is_saved(copy))
    [child] = [p for p in report("list") if p["comm"] == "outliving"]
    os.kill(child["pid"], signal.SIGKILL)


def leak_overnight(pages, remove_files, **variables):
    """Checks the last state of a program that a tracked shell starts, once 1,000 more have ended. Returns its id."""
    directory = f"app-{next(numbers)}"
    os.mkdir(directory)
    path = shutil.copy(OVERNIGHT, directory)
    # These are the limits of a machine with 1 GB.
    afresh("max_total_kb=245760")
    if remove_files and variables:
        nmtctl("run", path, "at-once")
        nmtctl("unload")
    group = cgroup(directory)
    write(group + "/memory.max", pages * PAGE * 21 // 20 + 4 * MIB)
    write(group + "/memory.swap.max", 0)
    shell = Program("sh", greet=False)
    write(group + "/cgroup.procs", shell.pid)
    same(attach_by(install(), "--cgroup", group, **variables), [])
    same(shell(f"{path} 2>/dev/null; printf '%x\\n' $?"), 128 + signal.SIGKILL)
    until(lambda: not helpers())
    if remove_files:
        shutil.rmtree(directory)
    shell("i=0; while [ $i -lt 1000 ]; do (:); i=$((i + 1)); done; echo 0")
    [killed] = [p for p in report("list") if p["state"] == "oom-killed"]
    snapshot = report("snapshot", "--id", killed["id"], "--detail")
    leaked = charged(snapshot, "the_leak")
    # The program and its libraries take 3 MiB.
    assert leaked >= 0.99 * max(pages * PAGE, snapshot["total"]["committed"] - 3 * MIB), leaked
    same(names(through(snapshot, "the_leak")[0]).count("descend"), 60)
    assert snapshot["health"]["tracker_bytes"] < 200 * pages + MIB, snapshot["health"]
    shows(nmtctl("snapshot", "--id", killed["id"]), "the_leak")
    return killed["id"]


@hunt_case
def oom_kill_is_explained_after_its_files_are_gone():
    blames(first_screen("snapshot", "--id", leak_overnight(100_000, True)), r"\d+M \d+M the_leak\b")


@case
def oom_kill_is_explained_without_the_helper():
    leak_overnight(100_000, False, NMT_HELPER="off")
    same(glob.glob(CACHE + "/*"), [])


@case
def oom_kill_is_explained_without_the_helper_or_the_files_if_the_cache_has_them():
    leak_overnight(10_000, True, NMT_HELPER="off")


def check_no_helper(program):
    """A helper would have begun within a second. By hand, the same command does its work."""
    library = load_copy(program)
    time.sleep(3)
    same((helpers(), is_saved(library)), ([], []))
    same(run("supply", env={"PATH": os.environ["PATH"]}).stderr, "")
    assert is_saved(library)


@case
def path_that_another_user_can_change_is_refused():
    def link_to_tmp(path):
        os.symlink(shutil.move(path, os.getcwd()), path)

    afresh()
    program = Program()
    for part, spoil, blamed in [
            ("", lambda path: os.chown(path, NOBODY, -1), None),
            ("/bin", lambda path: os.chmod(path, 0o775), None),
            ("/bin/nmtctl", lambda path: os.chmod(path, 0o757), None),
            ("/lib", lambda path: os.chmod(path, 0o1777), "/bin/../lib"),
            ("/lib/libnmt.so.1", lambda path: os.chown(path, NOBODY, -1), "/bin/../lib/libnmt.so.1"),
            ("/lib/libnmt.so.1", link_to_tmp, "/tmp")]:
        prefix = install()
        spoil(prefix + part)
        [line] = attach_by(prefix, "--pid", program.pid)
        blamed = blamed if blamed == "/tmp" else prefix + (blamed or part)
        shows(line, f"while no nmtctl runs.*: {re.escape(blamed)} is not root's alone")
    check_no_helper(program)


@case
def nmtctl_that_the_kernel_cannot_run_says_so():
    afresh()
    program = Program()
    # The host has a file of the same name, which is not this one.
    prefix = install()
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["mount", "--bind", install(), prefix], check=True)
    [line] = attach_by(prefix, "--pid", program.pid)
    shows(line, "not in the host's file system")
    prefix = install()
    shutil.rmtree(prefix + "/lib")
    [line] = attach_by(prefix, "--pid", program.pid, LD_LIBRARY_PATH=PREFIX + "/lib")
    shows(line, f"kernel could not run {prefix}/bin/nmtctl")
    nmtctl("load", "helper=N")
    [line] = attach_by(install(), "--pid", program.pid)
    shows(line, "helpers are turned off")
    check_no_helper(program)


def stopped_helper(prefix):
    """A helper that was caught as it opened a debug file."""
    program = Program()
    attach_by(prefix, "--pid", program.pid)
    libc = ctypes.CDLL(None)
    gate = libc.fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC, os.O_RDONLY)
    debug = shutil.copy(PROGRAMS + "plugin.debug", ".").encode()
    same(libc.fanotify_mark(gate, FAN_MARK_ADD, ctypes.c_uint64(FAN_OPEN_PERM), -100, debug), 0)
    try:
        load_copy(program, "plugin-stripped.so")
        until(lambda: select.select([gate], [], [], 0)[0])
        [helper] = helpers()
        os.kill(int(helper), signal.SIGSTOP)
    finally:
        os.close(gate)
    return helper


@case
def helper_has_limits_and_does_not_hold_up_unload():
    afresh()
    helper = stopped_helper(install())
    shows(read(f"/proc/{helper}/limits"), r"data size 268435456")
    same(read(f"/proc/{helper}/oom_score_adj"), "250\n")
    same(os.readlink(f"/proc/{helper}/fd/2"), "/dev/kmsg")
    nmtctl("unload")
    same((os.path.exists("/sys/module/nmt"), helpers()), (False, []))


@case
def helper_is_not_tracked():
    afresh()
    prefix = install()
    helper = stopped_helper(prefix)
    attach_by(prefix, "--cgroup", "/")
    tracked = [p["pid"] for p in report("list")]
    same((os.getpid() in tracked, int(helper) in tracked), (True, False))
    nmtctl("unload")


main()
