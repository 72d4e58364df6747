#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Output made from several profiles: that of `snapshot --all`, and of `watch`."""
from harness import *
from models import *


def render(*words):
    return run(os.environ["NMT_BUILD"] + "/format/render", *words).stdout


def interval(n):
    return Example(taken_at=f"2026-01-01T08:10:{n}0Z").grow_heap(n * 10 * M)


@case
def all_as_json_and_text():
    files = Example().save("a"), Example(id=8, pid=5000).save("b")
    same([each["pid"] for each in json.loads(render("all", "json", *files))], [4242, 5000])
    same(json.loads(render("all", "json")), [])
    same(len(re.findall("^Total", render("all", "text", *files), re.M)), 2)


@case
def all_as_one_exposition():
    text = render("all", "prometheus", Example(id=6, state="exited").save("ended"),
                  Example().grow_heap(M).save("reused"), Example(id=8, pid=5000).save("other"))
    check_metrics(text)
    same(re.findall(r"^nmt_committed_bytes.*Heap.* (\d+)$", text, re.M), ["13631488", "12582912"])


@case
def watch_in_a_pipe():
    files = [interval(n).save(str(n)) for n in range(3)]
    text = render("watch", "text", *files)
    same(text.count("\n"), 3)
    has(text, "08:10:20Z committed 69M (+20M) resident 38M (+20M) top +20M Heap, only extended by inflate")
    records = list(map(json.loads, render("watch", "json", *files).splitlines()))
    same(len(records), 3)
    same((records[-1]["total"]["delta"]["committed"], records[-1]["sites"][0]["id"]), (20 * M, 2))


@case
def a_line_of_watch_reaches_the_programs_own_code_and_marks_estimates():
    after = Process().maps(8 * M, *MMAP, frame("deflateInit2_", "libz.so.1", 9), app("open_stream"))
    has(render("watch", "text", Process().save("0"), after.save("1")), "top +8M deflateInit2_ ← open_stream")
    after = Process().tracks_malloc("sampled").holds(8 * M, 1000, "keep")
    has(render("watch", "text", Process().tracks_malloc("sampled").save("0"), after.save("1")), "top ~+8M keep")


@case
def watch_fits_the_screen():
    sites = [site(n, app(f"leak{n}")) for n in range(10, 50)]
    regions = [region(n * G, M, 0, n, category=str(n)) for n in range(10, 50)]
    interval(0).add(sites).save("first")
    for n in 1, 2:
        interval(n).add(sites, regions).save(str(n))
    last = render("screen", "text", "first", *["1"] * 70, "2").split("\x1b[H")[-1]
    screen = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", last)
    fits(screen)
    same(screen.count("\n"), 23)
    has_line(screen, r"resident +38M +\+1M/s +▁+█")
    has(screen, "Grew most +20M committed Heap, only extended by inflate")


@case
def report_opens_the_last_record_of_watch():
    lines = render("watch", "json", *(interval(n).save(str(n)) for n in range(3)))
    for content in lines, lines + lines[:300]:
        Path("log").write_text(content)
        done = run("nmtctl", "report", "log")
        has(done.stdout, "Total 101M 69M 38M")
        has(done.stderr, "log has 3 records from `nmtctl watch`; this is the last")
    Path("log").write_text(lines + "rubbish")
    refuses(1, "damaged at line 4", "report", "log")
    Path("log").write_text('{"sequence": 1, "elapsed_ms": 5}\n' * 2)
    refuses(1, "is the output of events", "report", "log")


@case
def report_warns_of_a_file_that_has_only_the_changed_sites():
    first, second = (interval(n).save(str(n)) for n in range(2))
    for content in (nmtctl("diff", first, second, "--format", "json"),
                    render("watch", "json", first, second),
                    render("watch", "json", first, second).splitlines()[-1]):
        Path("part").write_text(content)
        has(run("nmtctl", "report", "part").stderr, "part lists only sites that had changed")
    Path("whole").write_text(nmtctl("diff", first, second, "--format", "json", "--detail"))
    same(run("nmtctl", "report", "whole").stderr, "")


@case
def an_attach_that_lacks_only_older_blocks_is_not_degraded():
    good = Example().track_malloc("exact", "attach", M).save("good")
    has(nmtctl("report", good), "leave out the blocks from before the attach")
    lacks((nmtctl("report", good) + render("watch", "text", good)).lower(), "degraded")
    has_line(render("all", "prometheus", good), "nmt_degraded.* 0")
    bad = Example().set("health", degraded=["some stacks were not recorded"]).save("bad")
    has(render("watch", "text", bad), "degraded")
    has_line(render("all", "prometheus", bad), "nmt_degraded.* 1")


main()
