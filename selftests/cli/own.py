#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""nmtctl and its children are not tracked as the program."""
import shutil

from harness import *


@case
def whole_machine_is_attached():
    program = Program().attach()
    watch = Program("nmtctl", "watch", "--pid", program.pid, "--format", "json", greet=False)
    watch.process.stdout.readline()
    # A program that only has nmtctl's name and place is a program like any other.
    place = os.path.realpath(shutil.which("nmtctl"))
    impostor = Program("unshare", "--mount", "sh", "-c", f"mount --bind {LEAKS} {place}; exec {place}")
    nmtctl("attach", "--cgroup", "/")
    program("leak_small")
    # The shell passes its tracking on to the first, and becomes the second.
    shell = Program("sh", "-c", "read line; nmtctl snapshot --all >first; exec nmtctl snapshot --all >second",
                    greet=False).attach("--follow")
    same(shell.finish(), 0)
    shows(read("second"), "leak_small")
    same([p["pid"] for p in report("list") if p["comm"] == "nmtctl"], [impostor.pid])
    nmtctl("detach", "--all")


@case
def run_reports_none_of_nmts_as_children():
    done = run("run", "--format", "json", "--", "sh", "-c", "nmtctl snapshot --all; /bin/true; :")
    same([child["comm"] for child in json.loads(done.stderr)["children"]], ["true"])


@case
def nmtctl_can_be_the_command_of_run():
    same(json.loads(run("run", "--format", "json", "--", "nmtctl", "list").stderr)["comm"], "nmtctl")


@case
def standard_streams_may_be_closed_as_the_helpers_are():
    program = Program().attach()
    program("load", shutil.copy(PROGRAMS + "plugin.so", "./late.so"))
    program("call", 3)
    subprocess.run(f"nmtctl snapshot --pid {program.pid} --detail -f json -o saved <&- >&- 2>&-",
                   shell=True, check=True)
    same(charged(json.loads(read("saved")), "plugin_leak"), 3 * 2 * PAGE)
    done = subprocess.run("nmtctl run -o /dev/null -- test ! -e /proc/self/fd/0 <&-", shell=True)
    same(done.returncode, 0)


main()
