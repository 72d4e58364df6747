#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The command line, and -o."""
import resource
import signal

from harness import *


@case
def version():
    same(nmtctl("--version"), "nmtctl " + Path(os.environ["NMT_TOP"], "VERSION").read_text())


@case
def every_command_has_help_that_fits():
    overview = nmtctl("--help")
    fits(overview)
    commands = [line.split()[0] for line in overview.split("Commands:\n")[1].split("\n\n")[0].splitlines()]
    assert "report" in commands, overview
    for command in commands:
        text = nmtctl(command, "--help")
        has(text, f"Usage: nmtctl {command}")
        fits(text)


@case
def wrong_usage_exits_2():
    refuses(2, "Usage:")
    refuses(2, "'snap' is not a command", "snap")
    refuses(2, "unknown option --bogus", "report", "--bogus", SAMPLE)
    refuses(2, "report does not take --follow", "report", "--follow", SAMPLE)
    refuses(2, "--format needs a value", "report", SAMPLE, "--format")
    refuses(2, "takes text, json, hotspot, pprof, folded, prometheus, html, not 'svg'", "report", "-f", "svg", "x")
    refuses(2, "--scale takes B|KB|MB|GB, not '0'", "report", "--scale", 0, SAMPLE)
    refuses(2, "--top takes a number above 0", "report", "--top", -1, SAMPLE)
    refuses(2, "--detail takes no value", "report", "--detail=yes", SAMPLE)
    refuses(2, "--sample-interval needs --malloc", "run", "--sample-interval", "4K", "true")
    refuses(2, "--malloc needs call stacks", "run", "--malloc", "--level", "summary", "true")
    refuses(2, "resident, swapped or malloc, not 'count'", "report", "--by", "count", SAMPLE)
    refuses(2, "too few arguments", "report")
    refuses(2, "unexpected argument 'b'", "report", "a", "b")
    refuses(2, "two files", "diff", SAMPLE)
    refuses(2, "give only one", "diff", "--pid", 1, "--id", 2)
    refuses(2, "--pid takes a process id, not '12x'", "diff", "--pid", "12x")
    refuses(2, "'spaec' is not used, free", "analyze", "spaec", SAMPLE)
    refuses(2, "a multiple of 4K", "analyze", "--granularity", 1000, SAMPLE)


@case
def sizes_as_people_type_them():
    for size in "2M", "2m", "2MB", "2MiB", "2 mb", "2048k", "2097152", "0x200000", "0.001953125G":
        same(as_json("analyze", "count", SAMPLE, "--granularity", size)["maps"][0]["granularity"], 2 * M)
    for size in "", "M", "-2M", "2X", "2MM", "2,048K", "99999999999T", "nan":
        refuses(2, "--granularity takes", "analyze", SAMPLE, "--granularity", size)


def old_file(name):
    Path(name).write_text("old")
    return Path(name)


@case
def output_replaces_a_file_whole_and_keeps_its_mode():
    out = old_file("out")
    out.chmod(0o640)
    os.link("out", "old")
    os.symlink("out", "link")
    nmtctl("report", SAMPLE, "--format", "json", "-o", "link")
    same(json.loads(out.read_text())["schema"], 1)
    same((os.path.islink("link"), Path("old").read_text(), out.stat().st_mode & 0o7777), (True, "old", 0o640))
    same(sorted(os.listdir()), ["link", "old", "out"])


def save_too_much(name, handler, status):
    def limit():
        signal.signal(signal.SIGXFSZ, handler)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (8 * K, 8 * K))

    return run("nmtctl", "report", SAMPLE, "-d", "-f", "json", "-o", name, status=status, preexec_fn=limit)


@case
def a_failure_leaves_the_old_file():
    nmtctl("report", SAMPLE, "--format", "json", "-o", "summary.json")
    out = old_file("out")
    refuses(1, "save it with --detail", "report", "summary.json", "--format", "folded", "-o", "out")
    has(save_too_much("out", signal.SIG_IGN, 1).stderr, "cannot write out: File too large")
    same((out.read_text(), sorted(os.listdir())), ("old", ["out", "summary.json"]))


@case
def a_kill_leaves_the_old_file_and_no_other():
    """SIGXFSZ ends nmtctl in the middle of a write, with no more warning than SIGKILL gives."""
    os.mkdir("dir")
    out = old_file("dir/out")
    for name in "dir/out", "dir/new":
        save_too_much(name, signal.SIG_DFL, -signal.SIGXFSZ)
        same((out.read_text(), os.listdir("dir")), ("old", ["out"]))


@case
def output_to_other_things():
    os.mkfifo("pipe")
    writer = subprocess.Popen(["nmtctl", "report", SAMPLE, "-o", "pipe"])
    has(Path("pipe").read_text(), "CATEGORY")
    same(writer.wait(), 0)
    with open("log", "a") as log:
        print("first", file=log, flush=True)
        subprocess.run(["nmtctl", "report", SAMPLE, "-o", "/dev/stdout"], stdout=log, check=True)
    has(Path("log").read_text(), "first ", "CATEGORY")
    refuses(1, "No space left", "report", SAMPLE, "-o", "/dev/full")
    refuses(1, "cannot write missing/out: No such file", "report", SAMPLE, "-o", "missing/out")


@case
def colour_only_on_a_terminal():
    def on_terminal(**env):
        return run("script", "-qec", f"nmtctl analyze {SAMPLE}", "/dev/null", stdin=subprocess.DEVNULL,
                   env={"TERM": "xterm", **env}).stdout

    has(on_terminal(NO_COLOR=""), "\033[")
    lacks(on_terminal(NO_COLOR="1"), "\033")
    lacks(nmtctl("analyze", SAMPLE, env={"TERM": "xterm", "NO_COLOR": ""}), "\033")


main()
