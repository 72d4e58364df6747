#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The formats for other tools, read by those tools where Debian has them."""
from harness import *


def top(*options):
    return run("go", "tool", "pprof", "-top", "-unit=B", "-nodefraction=0", *options, "out.gz").stdout


def has_lines(text, *lines):
    for line in lines:
        has_line(text, re.escape(line))


@case
def pprof_totals_equal_the_json():
    nmtctl("report", SAMPLE, "--format", "pprof", "-o", "out.gz")
    for figure in "reserved", "committed", "resident":
        has(top("-sample_index=" + figure), f"100% of {sample()['total'][figure]}B total")


@case
def pprof_names_the_top_site():
    example = Example().set("sites", 2, "frames", 1, file="blob.c", line=12)
    first = as_json("report", example.add(regions=[region(5 * G, G, 0, 3)]).save(), "--detail")["sites"][0]
    with open("out.gz", "wb") as out:
        subprocess.run(["nmtctl", "report", "in", "--format", "pprof"], stdout=out, check=True)
    table = top()
    has(table, "File: app Build ID: 617070 Type: committed")
    row = table.split("flat%")[1].splitlines()[1].split()
    same((row[0], row[5]), (f"{first['committed']}B", first["frames"][1]["function"]))
    has(top("-lines"), "open_blob blob.c:12", "[before the attach]")


@case
def pprof_of_malloc_and_of_a_diff():
    report(Example().grow_heap(5 * M).track_malloc("exact", "attach", 777),
           "--format", "pprof", "--by", "malloc", "-o", "out.gz")
    has(top(), "777B 100% 100% 777B 100% keep_tiny")
    nmtctl("diff", Example().save("before"), "in", "--format", "pprof", "-o", "out.gz")
    has(top(), "100% of 5242880B total")


@case
def inlined_frames_in_every_export():
    example = with_inlined(Example())
    report(example, "--format", "pprof", "-o", "out.gz")
    has(top("-lines"), "map_range /src/blob.h:10 (inline)", "map_file /src/blob.h:20 (inline)",
        "open_blob /src/blob.c:30")
    has(report(example, "--format", "folded"), "main;open_blob;map_file;map_range;mmap64 3145728")
    has(re.sub(r"\[0x\w+\]", "", report(example, "--format", "hotspot", "--detail")),
        "mmap64 map_range map_file open_blob main")
    same([f["kind"] for f in the_site(as_json("report", "in", "--detail"), 3)["frames"][:4]],
         ["native", "inlined", "inlined", "native"])


@case
def folded():
    example = Example().set("sites", 1, complete=False)
    del example.sites[1]["frames"][5:]
    same(report(example, "--format", "folded", "--by", "resident"),
         "app;[cut];inflate;libz.so.1+0x64;malloc;libc.so.6+0x1000;mprotect 10485760\n"
         "app;[before the attach] 5242880\n"
         "app;_start;__libc_start_main;libc.so.6+0x1000;main;open_blob;mmap64 3145728\n")
    has(nmtctl("diff", "in", example.drop("regions", 6).save("after"), "--format", "folded"),
        "open_blob;mmap64 3145728 2097152")
    lines = nmtctl("report", SAMPLE, "--format", "folded").splitlines()
    same(sum(int(line.split()[-1]) for line in lines), sample()["total"]["committed"])


@case
def prometheus():
    check_metrics(nmtctl("report", SAMPLE, "--format", "prometheus"))
    text = report(Example().track_malloc("exact", "preload", 777), "--format", "prometheus")
    check_metrics(text)
    has_lines(text, 'nmt_committed_bytes{pid="4242",comm="app",category="Heap"} 12582912',
              'nmt_malloc_bytes{pid="4242",comm="app",category="Heap"} 777',
              'nmt_lost_events_total{pid="4242",comm="app"} 0',
              'nmt_finding{pid="4242",comm="app",code="heap-use"} 1')
    lacks(text, "nmt_hugetlb_bytes")


@case
def hotspot_summary():
    example = Example().drop("regions", 0, 1, 4, 5, 6).track_malloc("exact", "preload", 1536)
    same(report(example, "--format", "hotspot"), """\
4242:

Native Memory Tracking:

Total: reserved=65536KB, committed=12288KB

-                      Heap (reserved=65536KB, committed=12288KB)
                            (malloc=2KB #100)
                            (mmap: reserved=65536KB, committed=12288KB)
                            (resident=10240KB)

""")
    has_lines(report(example, "--format", "hotspot", "--scale", "B"),
              "Total: reserved=67108864, committed=12582912")


@case
def hotspot_detail():
    has_lines(report(Example(), "--format", "hotspot", "--detail"),
              "[0x00000000c0000000 - 0x00000000c4000000] reserved 65536KB for Heap from",
              "\t[0x00000000c0000000 - 0x00000000c0c00000] committed 12288KB from",
              "[0x0000000040000000 - 0x0000000040200000] reserved and committed 2048KB for Image",
              " " * 29 + "(reserved=3072KB, committed=3072KB Type=Mapped File)")


@case
def hotspot_diffs():
    files = Example().save("before"), Example().grow_heap(256 * K).drop("regions", 6).save()
    has_lines(nmtctl("diff", *files, "--format", "hotspot", "--detail"),
              "Total: reserved=102400KB -1024KB, committed=49408KB -768KB",
              "-" + " " * 22 + "Heap (reserved=65536KB, committed=12544KB +256KB)",
              " " * 29 + "(mmap: reserved=0KB, committed=12544KB +256KB Type=Heap)")
    text = nmtctl("diff", *files, "--format", "hotspot", "--scale", "MB")
    has(text, "Heap (reserved=64MB, committed=12MB)")
    lacks(text, "[0x")


@case
def hotspot_names_are_letters_and_stay_apart():
    example = Example()
    for index, name in (4, "pool-1"), (5, "pool-2"), (6, "x" * 40), (0, "x" * 41):
        example.set("regions", index, category=name)
    text = report(example, "--format", "hotspot")
    same(len(set(re.findall(r"^-([A-Za-z ]{26}) \(reserved=\d+KB, committed=\d+KB\)$", text, re.M))), 6)


@case
def svg_is_well_formed_and_self_contained():
    picture = nmtctl("analyze", SAMPLE, "--format", "svg")
    run("xmllint", "--noout", "-", input=picture.encode())
    has(picture, "<title>0x", "Holes by size")
    lacks(picture, "href", "<script")


main()
