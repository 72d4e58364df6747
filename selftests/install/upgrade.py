#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The packages in dist/ upgrade those of the last release, while its module is tracking a process.

dpkg and DKMS are the real ones. Compiling is not the point here, so DKMS gets a stand-in for make, which
hands it the module that the host has built for that version. The cases are the steps of one story.
"""
import glob
import os
import shutil
import sys

if not os.path.isdir("/run/guest/changes"):
    sys.exit("This installs packages: use make test-install")

sys.path.append(os.environ["NMT_TOP"] + "/selftests/cli")
from harness import *

TOP, RELEASE, TEST_MODULE = (os.environ[name] for name in ("NMT_TOP", "NMT_RELEASE", "NMT_KO"))
OLD, NEW = (read(tree + "/VERSION").strip() for tree in (RELEASE + "/source", TOP))
KERNEL = os.uname().release
HEADERS = f"/lib/modules/{KERNEL}/build"
WORK = "/tmp/upgrade"
STAND_IN = f"""#!/bin/sh
for word; do
	case $word in M=*) tree=${{word#M=}} ;; esac
done
[ -z "$tree" ] || [ "$word" = clean ] || cp "{WORK}/$(cat "$tree/VERSION").ko" "$tree/nmt.ko"
"""

program = None


def command(*words):
    done = subprocess.run(words, stdin=DEVNULL, stdout=PIPE, stderr=subprocess.STDOUT, text=True)
    comment(done.stdout)
    same(done.returncode, 0)
    return done.stdout


def versions():
    """Of nmtctl, of the module on the disk, and of the one in the kernel."""
    return [nmtctl("--version").split()[1], command("modinfo", "-F", "version", "nmt").strip(),
            read("/sys/module/nmt/version").strip()]


def growth(*words):
    sites = report("diff", "--detail", *words)["sites"]
    return [("keep" in names(s), s["committed"], s["delta"]["committed"]) for s in sites
            if s["delta"]["committed"]]


def be_oom_killed():
    victim, group = Program(), cgroup("victim")
    victim.attach()
    victim("leak_small")
    write(group + "/cgroup.procs", victim.pid)
    write(group + "/memory.swap.max", 0)
    write(group + "/memory.max", 0)
    victim.send("keep")
    same(victim.process.wait(), -signal.SIGKILL)


@case
def set_up():
    os.makedirs(WORK + "/bin")
    os.chdir(WORK)
    write("bin/make", STAND_IN)
    os.chmod("bin/make", 0o755)
    shutil.copy(f"{RELEASE}/nmt-{KERNEL}.ko", OLD + ".ko")
    shutil.move(TEST_MODULE, NEW + ".ko")
    os.symlink(os.path.realpath(os.environ["NMT_KDIR"]), HEADERS)
    del os.environ["NMT_KO"]
    os.environ.update(PATH=WORK + "/bin:/usr/sbin:/usr/bin:/sbin:/bin", DEBIAN_FRONTEND="noninteractive")
    command("rm", "-f", "/var/lib/man-db/auto-update")
    command("depmod")
    command("dpkg", "-i", *glob.glob(os.environ["NMT_CACHE"] + "/dkms/*.deb"))
    write("/etc/dkms/framework.conf", "sign_file=/absent\n")


@case
def the_release_is_installed_and_used():
    global program
    command("dpkg", "-i", *glob.glob(RELEASE + "/packages/*.deb"))
    program = Program().attach()
    same(versions(), [OLD, OLD, OLD])
    program("leak_small")
    program("keep")
    nmtctl("baseline", "--pid", program.pid)
    nmtctl("snapshot", "--pid", program.pid, "--detail", "--format", "json", "-o", "before.json")
    be_oom_killed()
    same(sorted(p["state"] for p in report("list")), ["live", "oom-killed"])


@case
def the_upgrade_leaves_the_module_loaded_and_says_so():
    output = command("dpkg", "-i", *glob.glob(f"{TOP}/dist/*_{NEW}_a[lm]*.deb"))
    shows(output, f"nmt {OLD} is still loaded", "nmtctl unload")
    same(versions(), [NEW, NEW, OLD])
    shows(command("dkms", "status", "nmt"), rf"\Anmt/{NEW}, .*: installed\n\Z")
    same(glob.glob("/usr/src/nmt-*"), ["/usr/src/nmt-" + NEW])


@case
def the_oom_kill_was_saved():
    [path] = glob.glob("/var/lib/nmt/oom-*.json")
    saved = report("report", path, "--detail")
    same((saved["state"], charged(saved, "leak_small")), ("oom-killed", 100 * 3 * PAGE))


@case
def tracking_goes_on_and_the_baseline_holds():
    program("keep")
    program("keep")
    same(growth("--pid", program.pid), [(True, 30 * MIB, 20 * MIB)])
    same(charged(program.snapshot(), "leak_small"), 100 * 3 * PAGE)
    shows(nmtctl("diff", "--pid", program.pid), "keep")
    nmtctl("snapshot", "--pid", program.pid, "--detail", "--format", "json", "-o", "after.json")


@case
def what_needs_the_new_module_says_what_to_do():
    cure = f"loaded module is version {OLD} .*nmtctl unload"
    refused(cure, "attach", "--pid", Program().pid)
    refused(cure, "run", "--", "true")
    refused(cure, "record", "--cgroup", cgroup("service"), "--store", "store.db", "--count", 1)
    shows(run("check", status=1).stdout, f"loaded module is version {OLD}", "nmtctl unload")
    shows(nmtctl("top", "--count", 1), str(program.pid))
    same(charged(program.snapshot(), "keep"), 30 * MIB)


@case
def unload_brings_in_the_new_module():
    nmtctl("unload")
    program.attach()
    same(versions(), [NEW, NEW, NEW])
    program("keep")
    same(charged(program.snapshot(), "keep"), 10 * MIB)
    comment(nmtctl("check"))


@case
def the_saved_files_open():
    same(charged(report("report", "before.json", "--detail"), "leak_small"), 100 * 3 * PAGE)
    same(growth("before.json", "after.json"), [(True, 30 * MIB, 20 * MIB)])


@case
def tear_down():
    kill_started()
    command("dpkg", "--purge", "nmt-dkms", "nmtctl", "libnmt-dev", "libnmt1", "dkms")
    same(os.path.exists("/sys/module/nmt"), False)
    os.unlink(HEADERS)
    shutil.move(NEW + ".ko", TEST_MODULE)
    command("depmod")
    shutil.rmtree("/var/lib/nmt")


run_cases()
