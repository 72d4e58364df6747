# SPDX-License-Identifier: GPL-2.0-only
"""The workload under each way of tracking malloc, and the checks that hold for both ways."""
import atexit
import functools
import os
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/cli")
from harness import *

BUILT = os.environ["NMT_BUILD"] + "/malloc/"
BLOCKS = BUILT + "blocks"
ALLOCATORS = {"glibc": "", "jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4",
              "mimalloc": "libmimalloc.so.2"}
MODES = ["sampled", "exact"]
WAYS = ["malloc", "calloc", "realloc_null", "realloc_grow", "realloc_shrink", "reallocarray",
        "memalign", "aligned_alloc", "posix_memalign", "valloc"]
FORMS = ["plain", "array", "nothrow", "array_nothrow", "aligned", "array_aligned",
         "aligned_nothrow", "array_aligned_nothrow"]
# Without caches for each thread, an address that one thread frees goes to another at once.
SHARED_HEAP = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1"}

# Where libc's debug files are installed, reading them would take most of each case's time.
os.environ["NMT_SYMBOL_CACHE"] = "/tmp/malloc-symbols"
if os.path.isdir("/usr/lib/debug"):
    subprocess.run(["mount", "-t", "tmpfs", "none", "/usr/lib/debug"], check=True)
    atexit.register(subprocess.run, ["umount", "/usr/lib/debug"])


def for_each(variants):
    """Makes a case of a function for each variant, which is its argument."""
    def add_cases(check):
        for variant in variants:
            one = functools.partial(check, variant)
            one.__name__ = f"{check.__name__}_{variant}"
            case(one)
    return add_cases


def environment(preload="", **more):
    return {**os.environ, "OBJECTS": BUILT + "objects.so", "LD_PRELOAD": preload,
            "TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD": str(1 << 62), **more}


def plain(preload="", program=BLOCKS, **more):
    return Program(program, env=environment(preload, **more))


def preloaded(mode="exact", preload="", *options, program=BLOCKS, **more):
    return Program("nmtctl", "run", f"--malloc={mode}", "-o", "/dev/null", *options, "--", program,
                   env=environment(preload, **more))


def held(snapshot, function):
    return charged(snapshot, function, "malloc")


def blocks(program):
    """A snapshot, in which sites and categories each split the live bytes."""
    snapshot = program.snapshot()
    for part in "sites", "categories":
        same(sum(p["malloc"] or 0 for p in snapshot[part]), snapshot["total"]["malloc"])
    return snapshot


def reasons(snapshot):
    return " ".join(snapshot["health"]["degraded"])


def near(got, wanted, tolerance=0.15):
    assert abs(got / wanted - 1) <= tolerance, f"got {got}, wanted about {wanted}"


def holds_device(pid):
    links = [os.readlink(f"/proc/{pid}/fd/{fd}") for fd in os.listdir(f"/proc/{pid}/fd")]
    return "nmt-self" in " ".join(links) + read(f"/proc/{pid}/maps")


def sampler_of(pid):
    """Where each sampler of a process starts."""
    return [int(start, 16) for start in re.findall(r"^(\w+)-\w+ r-xp .*/nmt-sampler",
                                                   read(f"/proc/{pid}/maps"), re.M)]


def check_family(snapshot, count, size):
    for way in WAYS:
        same((way, held(snapshot, "by_" + way)), (way, count * size))
        same(charged(snapshot, "by_" + way, "malloc_blocks"), count)


def check_every_function(program, allocator):
    """For a program whose every block is recorded. Returns its snapshot."""
    program("family", 5, 1000)
    program("pvalloc", 5000)
    # mimalloc's operator new, being C, cannot throw.
    if allocator != "mimalloc":
        same(program("objects", 6, 0, "exceptions"), 6)
    program("objects", 3, 640, "forms")
    program("failures", 0, 777)
    same(program("extended", 1, 3000), allocator == "jemalloc")
    snapshot = blocks(program)
    check_family(snapshot, 5, 1000)
    same(held(snapshot, "by_pvalloc"), 5000)
    for form in FORMS:
        same((form, held(snapshot, "new_" + form)), (form, 3 * 640))
    same((held(snapshot, "survivor"), held(snapshot, "failures")), (777, 777))
    if allocator == "jemalloc":
        same([held(snapshot, f) for f in ("by_mallocx", "by_rallocx", "by_xallocx", "extended")],
             [3000, 3000, 3000, 9000])
    return snapshot


def check_race(program):
    program("race", 100000)
    snapshot = blocks(program)
    for number, site in enumerate(["race_malloc", "race_calloc", "race_realloc"]):
        same(held(snapshot, site), program("race-holds", number))
    same(held(snapshot, "racer"), sum(program("race-holds", n) for n in range(3)))


def check_estimate(program, size):
    """A site of 300 MB is estimated within 15%, and at nothing once it has freed them."""
    count = 300_000_000 // size
    program("hold", count, size)
    snapshot = blocks(program)
    near(held(snapshot, "hold"), count * size)
    near(charged(snapshot, "hold", "malloc_blocks"), count)
    same(held(snapshot, "passing_block"), 0)
    same(snapshot["malloc_mode"], "sampled")
    program("let-go")
    same(held(blocks(program), "hold"), 0)
