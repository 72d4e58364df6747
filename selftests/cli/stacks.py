#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Call stacks, their names, and the categories that follow from them."""
import shutil

from harness import *

PLUGIN = PROGRAMS + "plugin.so"
CHAIN = ["plugin_leak", "cache::Store<int>::grow", "pool::Arena::refill", "pool::borrow",
         "plugin_entry"]


def exercise(path):
    program = Program(path).attach()
    for command in "leak_small", "churn", "in_signal", "on_altstack", "realigned", "too_deep", \
            "fault_in_leaf":
        program(command)
    program("commit", hex(program("reserve")))
    snapshot = program.snapshot()
    same(charged(snapshot, "leak_small"), 100 * 3 * PAGE)
    same((charged(snapshot, "churn"), charged(snapshot, "churn", "peak_committed")), (0, MIB))
    same((charged(snapshot, "reserve", "reserved"), charged(snapshot, "reserve")), (32 * MIB, 0))
    same((charged(snapshot, "commit", "reserved"), charged(snapshot, "commit")), (0, 5 * MIB))
    same(charged(snapshot, "in_signal"), 7 * PAGE)
    same(charged(snapshot, "on_altstack"), 7 * PAGE)
    same(charged(snapshot, "handler"), 14 * PAGE)
    same(charged(snapshot, "realigned"), 9 * PAGE)
    same(charged(snapshot, "map_the_missing_page"), PAGE)
    for site in through(snapshot, "map_the_missing_page"):
        same(names(site)[names(site).index("write_in_leaf") + 1], "fault_in_leaf")
    for function in "leak_small", "handler", "realigned", "map_the_missing_page":
        for site in through(snapshot, function):
            assert "main" in names(site) and names(site)[-1] == "_start", names(site)
            assert not site["frame_pointer"], site
    [deep] = through(snapshot, "descend")
    same((deep["complete"], len(deep["frames"])), (False, 128))
    return snapshot


@case
def leaks_are_charged_to_the_byte():
    site = through(exercise(LEAKS), "commit")[0]
    same(names(site)[:2], ["mprotect", "commit"])
    frame = site["frames"][1]
    source = read(os.environ["NMT_TOP"] + "/selftests/programs/leaks.c").splitlines()
    same((frame["object"], os.path.basename(frame["file"])), (LEAKS, "leaks.c"))
    shows(source[frame["line"] - 1], "return mprotect")


@case
def callers_that_take_turns_are_told_apart():
    # The module remembers a few walks: first it has room for all of these, and then it has not.
    program = Program().attach()
    program("take_turns", 3)
    program("take_turns", 6)
    snapshot = program.snapshot()
    same([charged(snapshot, f"turn{pages}", "reserved") // (pages * PAGE) for pages in range(1, 7)],
         [1000, 1000, 1000, 500, 500, 500])


@case
def static_program():
    exercise(LEAKS + "-static")


@case
def program_of_32_bits():
    if not ARM64:
        return exercise(LEAKS + "-32")
    # 32-bit Arm code is counted, but its stacks are not walked.
    program = Program(LEAKS + "-32").attach()
    before = program.snapshot()["total"]["committed"]
    address = program("leak_small")
    snapshot = program.snapshot()
    same(snapshot["total"]["committed"] - before, 100 * 3 * PAGE)
    [site] = [s for s in snapshot["sites"] if s["id"] == region_at(snapshot, address)["commit_site"]]
    same((site["committed"], site["complete"], len(site["frames"])), (100 * 3 * PAGE, False, 1))


def signed_return_addresses():
    for path in LEAKS + "-signed", LEAKS + "-signed-b":
        # One signature in 128 is zero, and each process has keys of its own.
        assert any(Program(path)("saved_return") >> 48 for _ in range(5))
        exercise(path)


if ARM64:
    case(signed_return_addresses)


@case
def jit_frames_are_named_by_the_perf_map_even_after_exit():
    program = Program().attach()
    code, size = program("jit"), JIT_SIZE
    perf_map = f"/tmp/perf-{program.pid}.map"
    write(perf_map, f"{code:x} {size:x} stale\n0x{code:x} 0x{size:x} JS:*grow app.js:7\r\n"
                    f"{code + size:x} 8 next")
    snapshot = program.snapshot()
    same(charged(snapshot, "from_jit"), 11 * PAGE)
    [site] = through(snapshot, "from_jit")
    same((names(site)[1:3], site["frame_pointer"]), (["from_jit", "JS:*grow app.js:7"], True))
    same(region_at(snapshot, code)["category"], "JIT Code")
    program.finish()
    os.unlink(perf_map)
    same(charged(program.snapshot(), "JS:*grow app.js:7"), 11 * PAGE)


@case
def library_loaded_later_leaks_at_once():
    program = Program().attach()
    program("load_and_call", shutil.copy(PLUGIN, "./late.so"))
    snapshot = program.snapshot()
    sites = [s for s in through(snapshot, "plugin_leak") if s["complete"]]
    same(sum(s["committed"] for s in sites), 10000 * 2 * PAGE)
    same(names(sites[0])[1:6], CHAIN)
    same({r["category"] for r in snapshot["regions"] if "late.so" in (r["path"] or "")}, {"Image"})


@case
def program_run_later():
    program = Program().attach()
    program("exec", shutil.copy(LEAKS + "-static", "./later"))
    program("leak_small")
    same(charged(program.snapshot(), "leak_small"), 100 * 3 * PAGE)


@case
def library_that_was_replaced_or_deleted():
    for replace in True, False:
        program = Program()
        program("load", shutil.copy(PLUGIN, f"./old-{replace}.so"))
        os.unlink(f"old-{replace}.so")
        if replace:
            shutil.copy(PROGRAMS + "plugin-other.so", f"old-{replace}.so")
        program.attach()("call", 3)
        same(charged(program.snapshot(), "plugin_leak"), 6 * PAGE)


@case
def names_outlive_dlclose_and_the_file():
    program = Program()
    program("load", shutil.copy(PLUGIN, "./first.so"))
    program.attach()("call", 3)
    program("unload")
    os.unlink("first.so")
    # This one takes the same addresses, and has the same build id.
    program("load", PROGRAMS + "plugin-other.so")
    program("call", 5)
    snapshot = program.snapshot()
    same((charged(snapshot, "plugin_leak"), charged(snapshot, "impost_leak")), (6 * PAGE, 10 * PAGE))


@case
def library_closed_before_nmtctl_saw_it():
    program = Program().attach()
    program("load", shutil.copy(PLUGIN, "./brief.so"))
    program("call", 3)
    program("unload")
    same(charged(program.snapshot(), "plugin_leak"), 6 * PAGE)


def stripped_frame(directory, *words, **options):
    program = Program()
    program("load", shutil.copy(PROGRAMS + "plugin-stripped.so", os.path.abspath(directory)))
    program.attach()("call", 1)
    return through(program.snapshot(*words, **options), "plugin_entry")[0]["frames"][1]


@case
def debug_files():
    for directory in "linked/.debug", "bare", "served/buildid/0123456789abcdef":
        os.makedirs(directory)
    shutil.copy(PROGRAMS + "plugin.debug", "linked/.debug")
    shutil.copy(PROGRAMS + "plugin.debug", "served/buildid/0123456789abcdef/debuginfo")
    server = {**os.environ, "DEBUGINFOD_URLS": f"file://{os.getcwd()}/served/",
              "DEBUGINFOD_CACHE_PATH": os.path.abspath("downloads")}
    frame = stripped_frame("linked")
    same((frame["function"], os.path.basename(frame["file"])), ("plugin_leak", "plugin.c"))
    bare = stripped_frame("bare", env=server)
    same((bare["function"], bare["offset"], bare["build_id"]),
         (None, frame["offset"], "0123456789abcdef"))
    same(stripped_frame("served", "--debuginfod", env=server)["function"], "plugin_leak")


CONTAINER = f"""
mount -t tmpfs files box && cd box && mkdir -p lower upper work root && cd lower
mkdir -p tmp usr/lib/debug/.build-id/01
cp --parents {LOADER} {LIBRARIES}libc.so.6 .
cp {LEAKS} {PROGRAMS}plugin-stripped.so .
cp {PROGRAMS}plugin.debug usr/lib/debug/.build-id/01/23456789abcdef.debug
cd .. && mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work image root
exec chroot root /leaks
"""


@case
def container_while_it_runs_and_once_its_files_are_gone():
    os.mkdir("box")
    program = Program("unshare", "--mount", "--pid", "--fork", "sh", "-ec", CONTAINER)
    same(program.pid, 1)
    outer = program.process.pid
    program.pid = int(read(f"/proc/{outer}/task/{outer}/children"))
    program.attach()("load", "/plugin-stripped.so")
    program("call", 4)
    write(f"/proc/{program.pid}/root/tmp/perf-1.map", f"{program('jit'):x} {JIT_SIZE:x} inside\n")
    live = program.snapshot()
    program.finish()
    same(os.listdir("box"), [])
    for snapshot in live, program.snapshot():
        same((charged(snapshot, "plugin_leak"), charged(snapshot, "inside")), (8 * PAGE, 11 * PAGE))
        shows(through(snapshot, "plugin_leak")[0]["frames"][1]["file"], "plugin.c")


@case
def categories_before_and_after_the_attach():
    program = Program()
    old_block = program("allocate_in_thread")
    program.attach()
    write("data", "x")
    wanted = {old_block: "Heap", program("allocate_in_thread"): "Heap",
              program("map_file", "data"): "Mapped File", program("map_shared"): "Shared Memory",
              program("leak_small"): "Anonymous", program("keep"): "Kept"}
    snapshot = program.snapshot("--tag", "Kept=ke?p")
    same({a: region_at(snapshot, a)["category"] for a in wanted}, wanted)
    same(region_at(snapshot, old_block + 32 * MIB)["category"], "Heap")
    same(category(snapshot, "Kept")["resident"], 10 * MIB)
    same({r["category"] for r in snapshot["regions"] if r["path"] == LEAKS}, {"Image"})
    bss = span([r for r in snapshot["regions"] if r["path"] == LEAKS][-1])[1]
    same(region_at(snapshot, bss)["category"], "Image")
    same(region_at(snapshot, bss)["path"], None)
    for tid in map(int, os.listdir(f"/proc/{program.pid}/task")):
        stack = [r for r in snapshot["regions"] if r["stack_tid"] == tid]
        pointer = int(read(f"/proc/{program.pid}/task/{tid}/syscall").split()[-2], 16)
        assert region_at(snapshot, pointer) in stack, (tid, stack)
        same({r["category"] for r in stack}, {"Thread Stack"})
        if tid != program.pid:
            same([(r["prot"], r["stack_name"]) for r in stack], [("---", "worker"), ("rw-", "worker")])


@case
def each_allocator_is_heap():
    for library in "", "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2":
        program = Program(env={"LD_PRELOAD": library}).attach()
        blocks = [program("allocate", "plain"), program("allocate", "aligned")]
        snapshot = program.snapshot()
        same([(library, region_at(snapshot, b)["category"]) for b in blocks], [(library, "Heap")] * 2)
        assert charged(snapshot, "allocate") >= 150 * MIB


main()
