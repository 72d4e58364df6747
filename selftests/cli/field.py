#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Kinds of trouble that people report. The first screen must give the answer."""
import errno

from harness import *


def screen(command, program):
    text = nmtctl(command, "--pid", program.pid)
    assert len(text.splitlines()) <= 30, text
    return text


def hunt(*command):
    program = Program()
    nmtctl("baseline", "--pid", program.pid)
    return program, program(*command)


@case
def churn_is_not_blamed():
    program, _ = hunt("churn")
    program("keep")
    text = screen("diff", program)
    shows(text, r"\+10(\.0)?M.* keep")
    assert "churn" not in text, text


@case
def threads_that_nobody_joins():
    program, _ = hunt("forget_threads")
    until(lambda: len(os.listdir(f"/proc/{program.pid}/task")) == 1)
    snapshot = program.snapshot()
    same(snapshot["total"]["ended_stacks"], 500)
    same(charged(snapshot, "forget_threads", "ended_stacks"), 500)
    shows(screen("snapshot", program), "500 (stacks|threads).*ended", "forget_threads")


@case
def too_many_mappings():
    limit = int(read("/proc/sys/vm/max_map_count"))
    write("/proc/sys/vm/max_map_count", 65530)
    try:
        program, answer = hunt("split", 70000)
        same(answer, errno.ENOMEM)
        count = sum("[vsyscall]" not in line for line in read(f"/proc/{program.pid}/maps").splitlines())
        shows(screen("snapshot", program), f"mappings {count:,} of 65,530", "max_map_count", "split")
    finally:
        write("/proc/sys/vm/max_map_count", limit)


@case
def committed_but_untouched():
    program, answer = hunt("overcommit", 512)
    same(answer, errno.ENOMEM)
    snapshot = program.snapshot()
    same((charged(snapshot, "overcommit"), charged(snapshot, "overcommit", "resident")), (8 << 30, 0))
    assert snapshot["limits"]["committed_as"] > max(8 << 30, snapshot["limits"]["commit_limit"])
    shows(screen("snapshot", program), r"8(\.0)?G.* overcommit", r"commit [\d,]{3,}%")


@case
def lazily_freed():
    program, _ = hunt("free_lazily")
    # The kernel marks the last pages only when it drains a CPU's batch, which may be at any time.
    before, after = None, kernel_figure(program.pid, "smaps_rollup", "LazyFree")
    while before != after:
        freed = program.snapshot()["total"]["lazily_freed"]
        before, after = after, kernel_figure(program.pid, "smaps_rollup", "LazyFree")
    same(freed, after)
    assert freed > 63 * MIB
    shows(screen("snapshot", program), "(?i)lazily freed", "6[34](\.\d)?M")


@case
def page_tables():
    program, _ = hunt("grow_page_tables")
    tables = program.snapshot()["total"]["page_tables"]
    same(tables, kernel_figure(program.pid, "status", "VmPTE"))
    assert tables > 39 * MIB
    shows(screen("snapshot", program), r"(?m)^Page tables +39(\.\d)?M")


def killed_for_hogging():
    parent = cgroup("night")
    write(parent + "/memory.max", 48 * MIB)
    write(parent + "/memory.swap.max", 0)
    os.mkdir(parent + "/app")
    program = Program()
    write(parent + "/app/cgroup.procs", program.pid)
    nmtctl("attach", "--cgroup", parent)
    same(program.snapshot()["limits"]["cgroup_max"], 48 * MIB)
    program.send("hog")
    same(program.process.wait(), -signal.SIGKILL)
    os.rmdir(parent + "/app")
    os.rmdir(parent)
    return program


@case
def killed_at_night():
    program = killed_for_hogging()
    snapshot = program.snapshot()
    same((snapshot["state"], snapshot["exit"]["signal"]), ("oom-killed", 9))
    same(names(snapshot["sites"][0])[1], "hog")
    assert snapshot["total"]["resident"] > 40 * MIB
    same(sum(c["resident"] for c in snapshot["categories"]), snapshot["total"]["resident"])
    assert snapshot["sites"][0]["resident"] > 40 * MIB
    shows(screen("snapshot", program), "(?i)oom-killed", "hog")
    shows(nmtctl("list"), f"{program.pid} leaks .* oom-killed")


@case
def an_oom_kill_is_saved_before_it_is_dropped():
    nmtctl("detach", "--all")
    for command, directory, wanted in [(["detach", "--all"], "kills", "kills"), (["unload"], "kills", "kills"),
                                       (["unload"], "/proc/unwritable", "/run/nmt")]:
        program = killed_for_hogging()
        nmtctl("run", "true")
        done = run(*command, env={**os.environ, "NMT_STATE_DIR": directory})
        [path] = re.findall(r"saved the OOM kill of leaks .*`nmtctl report (.*)`", done.stderr)
        same(os.path.dirname(path), wanted)
        saved = report("report", path, "--detail")
        same((saved["pid"], saved["state"]), (program.pid, "oom-killed"))
        assert charged(saved, "hog") >= 40 * MIB
        same(report("list"), [])


@case
def an_upgrade_saves_an_oom_kill_and_succeeds():
    killed_for_hogging()
    for script, action in ("nmt-dkms.prerm", "upgrade"), ("nmtctl.prerm", "remove"), ("nmtctl.postinst", "configure"):
        done = subprocess.run(["sh", f"{os.environ['NMT_TOP']}/userspace/dist/debian/{script}", action],
                              stderr=PIPE, text=True, check=True, env={**os.environ, "NMT_STATE_DIR": "upgrade"})
        [name] = os.listdir("upgrade")
        shows(done.stderr, f"saved the OOM kill of leaks .*upgrade/{name}")
        os.remove("upgrade/" + name)


main()
