#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Each failure names its cause and its cure."""
from harness import *

PARAMETERS = "/sys/module/nmt/parameters/"


@case
def module_missing_or_unfit():
    refused("cannot read the module /none.ko.*; name", "list", env={**os.environ, "NMT_KO": "/none.ko"})
    write("text.ko", "not a module")
    refused("not a kernel module; ", "load", "--module", "text.ko")
    refused("'max_nothing=1' sets no parameter.*; `modinfo", "load", "max_nothing=1")
    refused("parameter's value; ", "load", "max_kept=many")
    refused("PARAMETER=VALUE", "load", "max_kept", status=2)
    hidden = subprocess.run(["unshare", "-m", "sh", "-c", "mount -t tmpfs none /lib/modules && "
                             "env -u NMT_KO nmtctl list"], stderr=PIPE, text=True)
    same(hidden.returncode, 1)
    shows(hidden.stderr, "not installed for this kernel.*; run `make install`")


@case
def module_of_another_kernel():
    release = os.uname().release
    data = open(os.environ["NMT_KO"], "rb").read()
    magic = re.search(rb"vermagic=[^\0]*", data)[0]
    other = b"vermagic=5.0.0-other ".ljust(len(magic), b"x")
    open("other.ko", "wb").write(data.replace(magic, other))
    refused(rf"built for another kernel \(5.0.0-other; this is {re.escape(release)}\); install",
            "load", "--module", "other.ko")


@case
def no_permission():
    program = Program()
    refused("for root alone; .*sudo", "snapshot", "--pid", program.pid, **AS_NOBODY)
    nmtctl("load")
    refused("for root alone; .*sudo", "snapshot", "--pid", program.pid, **AS_NOBODY)
    refused("for root alone; .*sudo", "unload", **AS_NOBODY)
    nested = subprocess.run(["unshare", "-r", "nmtctl", "list"], stderr=PIPE, text=True)
    shows(nested.stderr, "CAP_SYS_ADMIN.*; run nmtctl as root on the host")


@case
def device_of_another_version_or_none():
    for setup, message in [("mount --bind /dev/null /dev/nmt", "different versions; install both"),
                           ("mount -t tmpfs none /dev", "/dev/nmt is missing.*; run")]:
        done = subprocess.run(["unshare", "-m", "sh", "-c", setup + " && nmtctl list"], stderr=PIPE,
                              text=True)
        same(done.returncode, 1)
        shows(done.stderr, message)


@case
def wrong_target():
    program = Program()
    for command in "snapshot", "attach", "detach":
        refused("no such process: 4000000 .*; check", command, "--pid", 4000000)
    refused("2 is a kernel thread.*; choose", "snapshot", "--pid", 2)
    refused("no tracked process has the id 999999; `nmtctl list`", "snapshot", "--id", 999999)
    refused("not tracked; begin with `nmtctl baseline", "diff", "--pid", program.pid)
    refused("/tmp is not a cgroup; name", "attach", "--cgroup", "/tmp")
    refused("is not attached; `nmtctl list`", "detach", "--cgroup", cgroup("empty"))
    refused("'xyz' is not a hexadecimal", "whois", "--pid", program.pid, "xyz", status=2)
    refused("at most 63 bytes", "tag", "--pid", program.pid, 1000, "4k", "n" * 64, status=2)
    same(report("list"), [])


@case
def run_that_cannot_start():
    refused("cannot run no-such-program", "run", "no-such-program", status=127)
    refused("cannot run /etc/passwd: Permission denied", "run", "/etc/passwd", status=126)
    refused("no user 'no-such-user'; ", "run", "--user", "no-such-user", "true")
    refused("cannot write /none/report", "run", "-o", "/none/report", "echo", "ran")
    same(report("list"), [])


@case
def limits_name_their_parameters():
    program, other = Program().attach(), Program()
    saved = [f"{n}={read(PARAMETERS + n).strip()}" for n in ("max_processes", "max_sites", "max_tags")]
    nmtctl("load", "max_processes=1", "max_tags=1")
    try:
        refused("a limit is reached; .*max_processes", "attach", "--pid", other.pid)
        start = hex(program("reserve"))
        nmtctl("tag", "--pid", program.pid, start, "4k", "One")
        refused("too many tags; .*max_tags", "tag", "--pid", program.pid, start, "8k", "Two")
        nmtctl("load", "max_sites=1")
        program("keep")
        shows(nmtctl("snapshot", "--pid", program.pid), "max_sites")
    finally:
        nmtctl("load", *saved)


@case
def unload_names_the_holders():
    script = "echo $(printf %x $$); read go; exec 3<>/dev/nmt-self 4<>/dev/nmt; echo 0; read end"
    holder = Program("sh", "-c", script, greet=False)
    holder.process.stdout.readline()
    holder.attach()("go")
    done = run("unload", status=1)
    shows(done.stderr, rf"sh \(pid {holder.pid}\) holds /dev/nmt\n",
          rf"sh \(pid {holder.pid}\) holds /dev/nmt-self", "in use; end")
    holder.finish()
    nmtctl("unload")


@case
def a_stream_ends_when_its_output_fails():
    program = Program()
    for command in ["watch", "-i", "0.05"], ["watch", "-i", "0.05", "-f", "json"], ["events"]:
        with open("/dev/full", "w") as full:
            done = subprocess.run(["stdbuf", "-oL", "nmtctl", *command, "--pid", str(program.pid)],
                                  stdout=full, stderr=PIPE, text=True, timeout=30)
        same(done.returncode, 1)
        shows(done.stderr, "cannot write to standard output: No space left")


@case
def a_baseline_that_cannot_be_saved_advises_only_what_works():
    program = Program()
    script = f"mount -t tmpfs -o size=4k none /run && nmtctl baseline --pid {program.pid}"
    done = subprocess.run(["unshare", "-m", "sh", "-c", script], stderr=PIPE, text=True)
    same(done.returncode, 1)
    shows(done.stderr, "No space left", "save `nmtctl snapshot --detail --format json` elsewhere")
    assert " -o" not in done.stderr, done.stderr


@case
def a_snapshot_of_nothing_says_so():
    nmtctl("detach", "--all")
    shows(run("snapshot", "--all").stderr, "nothing is tracked; begin")
    same(report("snapshot", "--all"), [])


main()
