#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""A kernel on which a hook does not fire is refused, whichever hook and command it is."""
import glob

from harness import *

SYMBOLS = read("/proc/kallsyms")
NEW_PAGE = "folio_add_new_anon_rmap" if " folio_add_new_anon_rmap\n" in SYMBOLS else "page_add_new_anon_rmap"


def load_without(hook):
    nmtctl("unload")
    nmtctl("load", f"skip_hook={hook}")


def is_refused(hook, *command):
    done = run(*command, status=1)
    same((done.stdout, done.stderr.count("\n")), ("", 1))
    shows(done.stderr, f"not proved on kernel {re.escape(os.uname().release)}, since .* by the hook on "
                       rf".*{hook.removeprefix('folio').removeprefix('page')}\(\); use a kernel")
    stats = report("stats")
    same((stats["live_processes"], stats["kept_processes"]), (0, 0))


@case
def a_success_is_remembered_only_for_that_module():
    nmtctl("run", "--level", "summary", "true")
    same(len(glob.glob("/run/nmt/proved-*")), 1)
    load_without("unmap_vmas")
    program = Program()
    for command in [("attach", "--pid", program.pid), ("snapshot", "--pid", program.pid), ("run", "echo"),
                    ("attach", "--cgroup", cgroup("a")), ("baseline", "--cgroup", cgroup("b"))]:
        is_refused("unmap_vmas", *command)
    same(nmtctl("list"), "")


@case
def each_hook_is_missed_by_name():
    for hook in ["perf_event_mmap", "vm_stat_account", "copy_vma", "do_madvise", "uprobe_copy_process",
                 "uprobe_dup_mmap", "perf_event_exit_task", "exit_mmap", NEW_PAGE, "pmdp_collapse_flush",
                 "setup_new_exec"]:
        load_without(hook)
        is_refused(hook, "run", "true")


@case
def check_goes_on_to_the_other_hooks():
    load_without("do_madvise")
    result = report("check", status=1)
    same([c["name"] for c in result["checks"] if c["outcome"] == "failed"], ["madvise"])
    same((result["ok"], result["checks"][-1]["name"]), (False, "failed-fork"))


main()
