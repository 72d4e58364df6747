#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""A tracked process chooses its files and names, and nmtctl reads them as root."""
import shutil

from harness import *


def nobody():
    return Program(**AS_NOBODY)


@case
def perf_map_is_read_with_the_processs_rights():
    program = nobody().attach()
    code = program("jit")
    path = f"/tmp/perf-{program.pid}.map"
    write("secret", f"{code:x} {JIT_SIZE:x} SECRET\n")
    os.chmod("secret", 0o640)

    def planted(owner):
        os.chown(shutil.copy("secret", path), owner, owner)
        os.chmod(path, 0o644)

    for make in (lambda: os.symlink(os.path.abspath("secret"), path), lambda: os.link("secret", path),
                 lambda: os.mkfifo(path, 0o666), lambda: os.symlink("/dev/zero", path),
                 lambda: os.symlink(path, path), lambda: planted(1234)):
        make()
        os.lchown(path, NOBODY if os.path.islink(path) else -1, -1)
        same(names(through(program.snapshot(), "from_jit")[0])[2], None)
        os.unlink(path)
    planted(NOBODY)
    same(charged(program.snapshot(), "SECRET"), 11 * PAGE)


@case
def huge_perf_map_and_names_that_are_not_text():
    program = nobody().attach()
    code = program("jit")
    with open(f"/tmp/perf-{program.pid}.map", "wb") as file:
        file.seek(1 << 40)
        file.write(b"\n%x %x \x1b[2Jwiped\xff\n" % (code, JIT_SIZE))
    program("name", "\x1b[2Jname")
    for text in (nmtctl("snapshot", "--pid", program.pid, "--detail"), nmtctl("list"),
                 nmtctl("baseline", "--pid", program.pid),
                 nmtctl("whois", "--pid", program.pid, hex(code))):
        assert "\x1b" not in text
        shows(text, r"\\x1b\[2Jname")
    shows(nmtctl("snapshot", "--pid", program.pid, "--detail"), r"\\x1b\[2Jwiped\\xff")


@case
def debug_link_to_a_secret_or_a_fifo():
    os.makedirs("lib/.debug")
    os.chmod(shutil.copy(PROGRAMS + "plugin.debug", "lib/.debug"), 0o600)
    os.mkfifo("lib/plugin.debug", 0o666)
    program = nobody()
    program("load", shutil.copy(PROGRAMS + "plugin-stripped.so", "lib"))
    program.attach()("call", 1)
    same(names(through(program.snapshot(), "plugin_entry")[0])[1], None)
    os.chmod("lib/.debug/plugin.debug", 0o644)
    same(charged(program.snapshot(), "plugin_leak"), 2 * PAGE)


@case
def debug_file_of_one_user_does_not_name_anothers_frames():
    os.mkdir("shared")
    library = shutil.copy(PROGRAMS + "plugin-stripped.so", "shared")
    shutil.copy(PROGRAMS + "plugin.debug", "shared")
    for program, wanted in (nobody(), "plugin_leak"), (Program(), None):
        program("load", library)
        program.attach()("call", 1)
        same(names(through(program.snapshot(), "plugin_entry")[0])[1], wanted)


@case
def unmapped_library_is_not_taken_from_another_file():
    program = nobody().attach()
    for name in "./swapped.so", "./closed.so", "./fifo.so":
        program("load", shutil.copy(PROGRAMS + "plugin.so", name))
        program("call", 1)
        program("unload")
    os.rename(shutil.copy(PROGRAMS + "plugin-other.so", "new.so"), "swapped.so")
    os.chmod("closed.so", 0o600)
    os.unlink("fifo.so")
    os.mkfifo("fifo.so", 0o666)
    frames = [f for s in program.snapshot()["sites"] for f in s["frames"]
              if (f["object"] or "").startswith(os.getcwd())]
    same(({f["function"] for f in frames}, len({f["object"] for f in frames})), ({None}, 3))


@case
def forged_build_id_does_not_rename_another_process():
    victim, forger = Program(), nobody()
    victim("load", shutil.copy(PROGRAMS + "plugin.so", "./real.so"))
    forger("load", shutil.copy2(PROGRAMS + "plugin-other.so", "./fake.so"))
    for program in forger, victim:
        program.attach()("call", 1)
        program.finish()
    os.unlink("real.so")
    os.unlink("fake.so")
    real = through(victim.snapshot(), "plugin_leak")[0]["frames"][1]
    fake = through(forger.snapshot(), "impost_leak")[0]["frames"][1]
    same(real["build_id"], fake["build_id"])


@case
def cache_keeps_to_its_limit():
    small = {**os.environ, "NMT_SYMBOL_CACHE": os.path.abspath("cache"), "NMT_SYMBOL_CACHE_SIZE": "200k"}
    program = Program().attach()
    program("keep")
    same(charged(program.snapshot(env=small), "keep"), 10 * MIB)
    assert 0 < sum(f.stat().st_blocks for f in os.scandir("cache")) * 512 <= 200 * 1024


main()
