#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Each inlined call is a frame, with its own function, file and line."""
import functools
import shutil

from harness import *

BUILT = os.environ["NMT_BUILD"] + "/cli/inlined-"
SOURCE = read(os.environ["NMT_TOP"] + "/selftests/cli/inlined.cc").splitlines()
PUT = [("inlined", "map_pages", "map"), ("inlined", "shop::Cache<int>::put", "put")]
REMEMBER = PUT + [("inlined", "shop::Server::remember", "remember")]


def stack(snapshot, pages):
    """The program's frames up to main, each as its kind, its function and the comment on its line."""
    [site] = [s for s in through(snapshot, "main") if s["committed"] == pages * PAGE]
    frames = [f for f in site["frames"][:names(site).index("main") + 1] if f["object"] == snapshot["exe"]]
    same({os.path.basename(f["file"]) for f in frames}, {"inlined.cc"})
    for inner, outer in zip(frames, frames[1:]):
        if inner["kind"] == "inlined":
            same(*([f[key] for key in ("object", "build_id", "offset")] for f in (inner, outer)))
    return [(f["kind"], f["function"], SOURCE[f["line"] - 1].partition("// ")[2]) for f in frames]


def check(snapshot):
    same(stack(snapshot, 3),
         REMEMBER + [("native", "shop::Server::handle", "handle"), ("native", "main", "main")])
    local = stack(snapshot, 5)
    same([(kind, line) for kind, _, line in local[:4]],
         [("inlined", "map"), ("inlined", "append"), ("inlined", "note"), ("native", "audit")])
    shows(local[1][1], r"^shop::\(anonymous namespace\)::Audit::note.*lambda.*::operator\(\)")
    same(local[2][1], "shop::(anonymous namespace)::Audit::note")
    callback = stack(snapshot, 7)
    same((callback[:3], callback[3][::2]), (REMEMBER, ("native", "callback")))
    # Of the 83 inlined calls, the outermost 63 are kept.
    same(stack(snapshot, 11)[:-1],
         [("inlined", f"shop::descend<{depth}>", "descend") for depth in range(18, 81)] +
         [("native", "deep", "deep")])


def leak(path):
    program = Program(path).attach()
    program("leak")
    return program


def build_by(flavour):
    check(leak(BUILT + flavour).snapshot())


for flavour in "gcc", "dwarf4", "lto", "clang", *["32"] * (not ARM64):
    one = functools.partial(build_by, flavour)
    one.__name__ = "build_" + flavour
    case(one)


def split(directory, *names):
    """Copies of the program, without their debug information, which goes to NAME.debug."""
    for name in names:
        subprocess.run(["objcopy", "--only-keep-debug", BUILT + "gcc", name + ".debug"],
                       cwd=directory, check=True)
    if len(names) > 1:
        subprocess.run(["dwz", "-m", "common.debug", *(name + ".debug" for name in names)],
                       cwd=directory, check=True)
    for name in names:
        subprocess.run(["objcopy", "--compress-debug-sections", name + ".debug"], cwd=directory,
                       check=True)
        subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={name}.debug",
                        BUILT + "gcc", name], cwd=directory, check=True)


@case
def files_are_gone_and_only_the_cache_is_left():
    os.mkdir("gone")
    shutil.copy(BUILT + "gcc", "gone/whole")
    split("gone", "alone")
    split("gone", "first", "second")
    programs = [leak("gone/" + name) for name in ("whole", "alone", "first")]
    for program in programs:
        program.finish()
    shutil.rmtree("gone")
    for program in programs:
        check(program.snapshot())


@case
def shared_debug_file_is_missing():
    os.mkdir("partial")
    split("partial", "first", "second")
    os.unlink("partial/common.debug")
    same([frame[:2] for frame in stack(leak("partial/first").snapshot(), 3)],
         [("native", "shop::Server::handle"), ("native", "main")])


@hunt_case
def diff_shows_them_without_detail():
    program = Program(BUILT + "gcc")
    nmtctl("baseline", "--pid", program.pid)
    for _ in range(100):
        program("leak")
    blames(first_screen("diff", "--pid", program.pid), r".*::descend\b", r".*::put\b.*::remember\b",
           r".*::note\b.*::handle\b", r".*::put\b.*::remember\b.*::handle\b")


main()
