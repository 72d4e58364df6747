#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""`nmtctl check`, and the proof before the first attach, on a kernel that works."""
import fcntl
import glob
import shutil

from harness import *

RELEASE = os.uname().release
HOOKS = ["attach", "mmap", "munmap", "mremap-grow", "mremap-move", "madvise", "child", "fork", "exit",
         "touch", "collapse", "exec", "whole-map", "failed-fork"]
FEATURES = ["stacks", "pages", "last-state", "tags", "redirect", "run-malloc", "probes"]


def is_loaded():
    return os.path.isdir("/sys/module/nmt")


def marks():
    return glob.glob("/run/nmt/proved-*")


def start_afresh(*parameters):
    nmtctl("unload")
    for mark in marks():
        os.remove(mark)
    if parameters:
        nmtctl("load", *parameters)


def by_name(result):
    return {check["name"]: check for check in result["checks"]}


def checked_after(setup, status=1):
    """What `check` says in a mount namespace in which the shell has run this."""
    done = subprocess.run(["unshare", "-m", "sh", "-ec", f"{setup}\nnmtctl check -f json"], stdout=PIPE)
    same(done.returncode, status)
    return by_name(json.loads(done.stdout))


def failures(checks):
    return {name: f"{c['text']}; {c['cure']}" for name, c in checks.items() if c["outcome"] == "failed"}


def can_collapse():
    """Whether the kernel knows MADV_COLLAPSE, for which an empty range is no error."""
    return ctypes.CDLL(None).madvise(None, ctypes.c_size_t(0), 25) == 0


@case
def everything_is_proved_and_nothing_is_left():
    start_afresh()
    result = report("check")
    same(result["ok"], True)
    same([(c["name"], c["outcome"]) for c in result["checks"] if c["part"] != "machine"],
         [(name, "ok" if name != "collapse" or can_collapse() else "skipped") for name in HOOKS + FEATURES])
    same((is_loaded(), marks(), os.listdir()), (False, [], []))
    assert "nmtctl" not in subprocess.check_output(["ps", "-eo", "comm"], text=True)


@case
def tracking_and_a_full_store_are_not_disturbed():
    start_afresh("max_kept=1")
    program = Program().attach("--level", "summary")
    nmtctl("run", "--level", "summary", "true")
    counters = "live_processes", "kept_processes", "evicted_processes", "missed_children", "events"
    state = lambda: ([p["id"] for p in report("list")], [report("stats")[c] for c in counters])
    before = state()
    shows(nmtctl("check"), "skipped failed-fork", "ok stacks", "skipped last-state one more would push", "nmt works on this machine\\.")
    same(state(), before)
    program.snapshot()


@case
def the_first_attach_proves_once_and_unseen():
    start_afresh("max_kept=64")
    programs = [Program() for _ in range(3)]
    attaches = [subprocess.Popen(["nmtctl", "attach", "--level", "summary", "--pid", str(p.pid)],
                                 stdout=DEVNULL, stderr=PIPE) for p in programs]
    while any(attach.poll() is None for attach in attaches):
        same({p["comm"] for p in report("list")} - {"leaks"}, set())
    same([(attach.returncode, attach.stderr.read()) for attach in attaches], [(0, b"")] * 3)
    stats = report("stats")
    same([stats[c] for c in ("live_processes", "kept_processes", "evicted_processes", "objects")], [3, 0, 0, 0])
    # One proof takes four ids: its child's, and those of three children of that.
    same((len(marks()), sorted(p["id"] for p in report("list"))), (1, [5, 6, 7]))
    nmtctl("unload")
    same([p["id"] for p in report("attach", "--level", "summary", "--pid", programs[0].pid)], [1])


@case
def a_subject_is_hidden_and_cleaned_up_after_a_kill():
    """The proof waits for the lock, and its subject then waits in its exec for a library that is a FIFO."""
    start_afresh("max_kept=64")
    with open("/dev/nmt") as device:
        fcntl.flock(device, fcntl.LOCK_EX)
        first = Program("nmtctl", "run", "true", greet=False, stderr=DEVNULL,
                        env={**os.environ, "LD_PRELOAD": "./late.so"})
        until(lambda: "-> FLOCK" in read("/proc/locks"))
        os.mkfifo("late.so")
    with open("late.so", "w"):
        first.kill()
        same((report("list"), report("snapshot", "--all")), ([], []))
        nmtctl("detach", "--all")
        same(report("stats")["live_processes"], 1)
    until(marks)
    stats = report("stats")
    same([stats[c] for c in ("live_processes", "kept_processes", "allocations")], [0, 0, 0])


@case
def the_subjects_name_hides_nothing_unless_a_proof_runs():
    start_afresh()
    program = Program(shutil.copy(LEAKS, "./nmtctl-subject")).attach("--level", "summary")
    same([p["pid"] for p in report("list")], [program.pid])
    with open("/dev/nmt") as device:
        fcntl.flock(device, fcntl.LOCK_EX)
        same(report("list"), [])


@case
def a_limit_is_not_blamed_on_the_kernel():
    start_afresh("max_processes=1")
    refused("since one of the module's limits left no room for the test; detach", "run", "true")
    same((report("list"), marks()), ([], []))


@case
def what_the_kernel_cannot_do_is_off_and_the_rest_works():
    start_afresh("hide_function=pmdp_collapse_flush")
    result = report("check")
    same([(c["name"], c["outcome"]) for c in result["checks"] if c["part"] != "machine" and c["outcome"] != "ok"],
         [("touch", "off"), ("collapse", "off")])
    nmtctl("run", "--level", "summary", "true")


@case
def a_user_is_told_what_can_be_told():
    start_afresh()
    result = report("check", status=1, **AS_NOBODY)
    same((result["ok"], is_loaded()), (False, False))
    same(failures(by_name(result)), {"privileges": "nmt is for root alone; run nmtctl with sudo"})
    nested = subprocess.run(["unshare", "-r", "nmtctl", "check"], stdout=PIPE, text=True)
    shows(nested.stdout, "FAILED privileges .*user namespace Run nmtctl as root on the host\\.",
          "cannot run here as things are: 1 check failed")


@case
def each_distribution_gets_its_own_words():
    for ids, headers, package, key in [
            ("ID=debian", "apt-get install linux-headers-", "_*.deb", "/var/lib/dkms/mok.pub"),
            ("ID=ubuntu\nID_LIKE=debian", "apt-get install linux-headers-", "_*.deb", "/mok/MOK.der"),
            ('ID="rocky"\nID_LIKE="rhel centos fedora"', "dnf install kernel-devel-", "-*.rpm", "/dkms/mok.pub"),
            ("ID=other", "install the headers of kernel ", ",", "/var/lib/dkms/mok.pub")]:
        write("os-release", ids + "\n")
        found = failures(checked_after("""mount --bind os-release /etc/os-release
            mount -t tmpfs none /lib/modules && mount -t tmpfs none /usr/src && unset NMT_KO
            mount -t tmpfs none /sys/kernel/security
            echo 'none [integrity] confidentiality' >/sys/kernel/security/lockdown"""))
        same(sorted(found), ["headers", "lockdown", "module"])
        assert headers.replace("kernel-devel-", "kernel-") in found["headers"], found
        assert "+" in RELEASE or headers + RELEASE in found["headers"], found
        assert "package nmt-dkms" + package in found["module"], found
        assert key + "` and reboot" in found["lockdown"], found


@case
def red_hats_headers_and_a_wrong_configuration_are_found():
    headers = f"/usr/src/kernels/{RELEASE}"
    write("config", re.sub("CONFIG_KPROBES=y", "CONFIG_LTO=y",
                           read(os.environ["NMT_KDIR"] + "/include/config/auto.conf")))
    checks = checked_after(f"""mount -t tmpfs none /usr/src && mkdir -p {headers}
        touch {headers}/Makefile && cp config {headers}/.config
        [ ! -e /proc/config.gz ] || mount --bind config /proc/config.gz""")
    same((checks["headers"]["text"], list(failures(checks))), (headers, ["configuration"]))
    shows(failures(checks)["configuration"], "lacks CONFIG_KPROBES, has CONFIG_LTO; boot Debian's own")


@case
def the_tracer_must_be_on_and_the_module_must_load():
    # The newest kernels do not let it be turned off, so its setting is covered instead.
    write("off", "0\n")
    same(failures(checked_after("mount --bind off /proc/sys/kernel/ftrace_enabled")),
         {"ftrace": "function tracing is off; run `sysctl kernel.ftrace_enabled=1`"})
    write("text.ko", "not a module")
    shows(failures(by_name(report("check", "--module", "text.ko", status=1)))["load"], "not a kernel module; name")


main()
