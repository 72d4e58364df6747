#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Binaries on btrfs snapshots, on FUSE, and on file systems that are about to be unmounted."""
import shutil

from subjects import *

OWN = BUILT + "blocks-own"


def sh(script):
    subprocess.run(["sh", "-ec", script], stdout=DEVNULL, check=True)


def two_snapshots(name, path):
    """NAME/first and NAME/second, in which a copy of the file has one inode number and one time."""
    sh(f"""modprobe -a loop btrfs; truncate -s 32M {name}.img; mkfs.btrfs -q --mixed {name}.img
           mkdir {name}; mount -o loop {name}.img {name}; cd {name}
           btrfs subvolume create first; cp {path} first; btrfs subvolume snapshot first second""")
    return [os.path.abspath(f"{name}/{side}/{os.path.basename(path)}") for side in ("first", "second")]


@hunt_case
def probes_go_to_the_second_snapshots_own_file():
    paths = two_snapshots("programs", OWN)
    first, second = plain(program=paths[0]).attach(), plain(program=paths[1])
    second.attach("--malloc=exact")
    for program in first, second:
        program("keep", 10, 100)
    snapshot = blocks(second)
    same(held(snapshot, "keep_blocks"), 1000)
    same({f["object"] for s in snapshot["sites"] for f in s["frames"] if f["function"] == "keep_blocks"},
         {paths[1]})
    blames(first_screen("snapshot", "--pid", second.pid), r"\S+ 10 keep_blocks\b")
    same(first.snapshot()["total"]["malloc"], None)


@case
def twins_keep_their_own_names_once_they_are_gone():
    """The two differ in nothing but their bytes: two containers have them at one path."""
    paths = two_snapshots("libraries", PROGRAMS + "plugin.so")
    sh(f"cat {PROGRAMS}plugin-other.so >{paths[1]}; touch -r {paths[0]} {paths[1]}; mkdir place")
    same(*((s.st_ino, s.st_size, s.st_mtime_ns) for s in map(os.stat, paths)))
    programs = [Program("unshare", "--mount", "sh", "-c",
                        f"mount --bind {os.path.dirname(path)} place; exec {LEAKS}") for path in paths]
    for program in programs:
        program("load", "place/plugin.so")
        program.attach()("call", 3)
    for program in programs:
        program.finish()
    sh("umount libraries")
    for program, function in zip(programs, ["plugin_leak", "impost_leak"]):
        same(charged(program.snapshot(), function), 3 * 2 * PAGE)


@case
def file_with_the_same_size_and_time_is_not_taken_for_the_one_that_went():
    program = Program().attach()
    program("load", shutil.copy(PROGRAMS + "plugin.so", "./replaced.so"))
    program("call", 3)
    program("unload")
    sh(f"cp {PROGRAMS}plugin-other.so new.so; touch -r replaced.so new.so; mv new.so replaced.so")
    same({f["function"] for s in program.snapshot()["sites"] for f in s["frames"]
          if (f["object"] or "").endswith("replaced.so")}, {None})


@case
def file_of_an_ended_process_is_found_in_its_parents_container():
    os.mkdir("inside")
    shell = Program("unshare", "--mount", "sh", greet=False)
    shell(f"mount -t tmpfs none inside; cp {LEAKS} inside; echo 0")
    shell.attach("--follow")
    pid = shell("printf 'leak_small\\npid\\n' | inside/leaks | tail -n 1")
    same(charged(report("snapshot", "--pid", pid, "--detail"), "leak_small"), 100 * 3 * PAGE)


@case
def probes_on_fuse_are_refused():
    sh("modprobe fuse; mkdir served")
    server = Program(os.environ["NMT_TOP"] + "/selftests/malloc/fuse_server.py", OWN, "served", greet=False)
    server.process.stdout.readline()
    program = plain(program="served/blocks")
    shows(run("attach", "--pid", program.pid, "--malloc=exact", status=1).stderr, "on FUSE")
    program("keep", 1, 100)
    snapshot = program.snapshot()
    same((snapshot["total"]["malloc"], snapshot["health"]["degraded"]), (None, []))
    same(program.finish(), 0)
    server.kill()
    sh("umount served")


@case
def command_of_run_can_unmount_what_it_ran_from():
    os.mkdir("brief")
    script = f"""for i in 1 2 3 4 5; do
        mount -t tmpfs none brief; cp {LEAKS} brief; echo leak_small | brief/leaks; umount brief
    done"""
    for wrapper in [], ["unshare", "--mount"]:
        run("run", "--", *wrapper, "sh", "-ec", script)


@case
def file_that_nmtctl_is_parsing_does_not_block_umount():
    os.mkdir("busy")
    trap = {**os.environ, "LD_PRELOAD": os.environ["NMT_BUILD"] + "/cli/trap.so",
            "TRAP": f"elf_begin dawdle {os.path.getsize(PROGRAMS + 'plugin.debug')}"}
    for wrapper in [], ["unshare", "--mount"]:
        program = Program(*wrapper, LEAKS)
        inside = f"nsenter --mount --wd --target {program.pid}"
        sh(f"{inside} sh -ec 'mount -t tmpfs none busy; cp {PROGRAMS}plugin-stripped.so {PROGRAMS}plugin.debug busy'")
        program("load", "busy/plugin-stripped.so")
        baseline = Program("nmtctl", "baseline", "--pid", program.pid, greet=False, env=trap)
        until(lambda: not subprocess.run(["pgrep", "-r", "RS", "-x", "trapped"], stdout=DEVNULL).returncode)
        program("unload")
        sh(f"{inside} umount {os.getcwd()}/busy")
        baseline.kill()


main()
