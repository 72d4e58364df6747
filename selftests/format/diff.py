#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Comparing two snapshots."""
from harness import *


def another_run(example):
    example.update(id=8, pid=5000)
    for each in example.sites:
        each["id"] = 5 - each["id"]
    for each in example.regions:
        each.update({key: 5 - each[key] for key in ("reserve_site", "commit_site") if each[key]})
    return example


def changes(data):
    return [s["delta"]["committed"] for s in data["sites"]]


@case
def no_change():
    text, data = compare(Example())
    has(text, "No site has grown")
    same((data["total"]["delta"]["committed"], data["total"]["delta"]["malloc"]), (0, None))
    same((data["answer"], data["findings"]), ([], []))


@case
def growth_is_ranked():
    after = Example().grow_heap(20 * M).add(regions=[region(5 * G, M, 0, 3)])
    text, data = compare(after.set("total", page_tables=100 * K + M))
    has(text, "Heap 64M 32M +20M 30M +20M", "Page tables 1.1M +1M",
        "Grew most +20M committed Heap, only extended by inflate ← main +1M committed 3 mappings of /data/blob")
    same([(s["id"], s["delta"]["committed"]) for s in data["sites"][:2]], [(2, 20 * M), (3, M)])
    same([(row["bytes"], row["evidence"], row["sites"]) for row in data["answer"]],
         [(20 * M, "committed", [2]), (M, "committed", [3])])
    same((data["categories"][0]["name"], data["grown_regions"]), ("Heap", []))
    same(data["total"]["delta"]["page_tables"], M)
    same([s["id"] for s in as_json("diff", "before", "after", "--by", "reserved")["sites"]], [3, 2])


@case
def sites_that_read_the_same_share_a_row():
    after = Example().grow_heap(5 * M)
    for n in 5, 6, 7:
        after.add([site(n, libc("mmap64"), app("leak", offset=hex(n)))], [region(n * G, 2 * M, M, n)])
    text, data = compare(after)
    has(text, "Grew most +6M committed leak (3 sites) ← main +5M committed Heap, only extended by inflate")
    same((data["answer"][0]["sites"], data["answer"][0]["text"]), ([5, 6, 7], "leak (3 sites) ← main"))
    has(nmtctl("report", "after"), "6M 3M leak (3 sites) ← main")


@case
def vanished_sites_and_categories():
    text, data = compare(Example().drop("regions", 4, 5, 6).drop("sites", 2))
    has(text, "Shrank most -3M committed open_blob ← main")
    last, files = data["sites"][-1], category(data, "Mapped File")
    same((last["vanished"], last["committed"], last["delta"]["committed"]), (True, 0, -3 * M))
    same((files["resident"], files["delta"]["resident"]), (0, -3 * M))


@case
def growth_inside_memory_from_before_the_attach():
    after = Example().grow_heap(M)
    after.regions[1:2] = [region(2 * G, 16 * M, 16 * M, 1, before_attach=True),
                          region(2 * G + 16 * M, 16 * M, 8 * M, 1, before_attach=True)]
    text, data = compare(after)
    has(text, "Grew most +20M resident (before the attach) +20M in 32M at 80000000, Anonymous",
        "so no new call explains it")
    same(codes(data)[0], "grew-inside")
    same([(r["start"], r["end"], r["delta"]["resident"]) for r in data["grown_regions"]],
         [("0x80000000", "0x82000000", 20 * M)])


@case
def growth_inside_a_known_site():
    before = Example().add([site(5, libc("mmap64"), app("make_arena"))], [region(8 * G, G, 0, 5)])
    after = Example().add([site(5, libc("mmap64"), app("make_arena"))], [region(8 * G, G, 2 * M, 5)])
    text, data = compare(after, before)
    has(text, "+2M resident make_arena ← main +2M in 1G at 200000000", "other code may be filling it")
    same(codes(data), ["grew-inside"])


@case
def sites_match_across_runs():
    after = another_run(Example().grow_heap(M))
    for each in after.frames():
        each["object"] = "/moved" + each["object"]
    text, data = compare(after)
    has(text, "app 5000 compared with app 4242")
    same(changes(data), [M, 0, 0, 0])


@case
def sites_match_without_build_ids_and_through_jit_code():
    def plain(address):
        example = Example()
        for each in example.frames():
            del each["build_id"]
        example.sites[1]["frames"][5] = {"offset": address}
        return example

    same(changes(compare(another_run(plain("0x7000")), plain("0x9000"))[1]), [0, 0, 0, 0])


@case
def another_offset_is_another_site():
    sites = compare(another_run(Example().set("sites", 1, "frames", 4, offset="0x1")))[1]["sites"]
    same([(s["delta"]["committed"], s["vanished"]) for s in (sites[0], sites[-1])],
         [(12 * M, False), (-12 * M, True)])


@case
def malloc_tracking_that_began_after_the_baseline():
    text, data = compare(Example().track_malloc("sampled", "attach", 30 * M).grow_heap(M))
    has(text, "Grew most +30M ~malloc keep_tiny")
    same(data["total"]["delta"]["malloc"], 30 * M)


@case
def fragmentation_shows_in_growth():
    before = Example().track_malloc("exact", "attach", M)
    text, _ = compare(Example().track_malloc("exact", "attach", 2 * M).grow_heap(40 * M), before)
    has(text, "Heap resident changed by +40M and live blocks by +1M", "fragmentation, not a leak")
    text, _ = compare(Example().track_malloc("exact", "attach", 38 * M).grow_heap(40 * M), before)
    lacks(text, "not a leak")


@case
def after_an_exit_resident_changes_are_unknown():
    after = Example(state="exited").grow_heap(M).set_regions(resident=None).set("total", resident=20 * M)
    data = as_json("diff", Example().save("before"), after.save())
    same(data["total"]["delta"]["resident"], 2 * M)
    same([data["sites"][0]["delta"][figure] for figure in ("committed", "resident")], [M, None])


def reattached(**more):
    """The same process after a new attach, which found all that it had and 4M more."""
    after = Example(started_at="2026-01-01T08:20:00Z", taken_at="2026-01-01T08:30:00Z", **more)
    after.add(regions=[region(6 * G, 4 * M, 4 * M, 1)]).drop("sites", 1, 2, 3)
    after.set_regions(reserve_site=1, commit_site=1, before_attach=True)
    return after.add([site(2, libc("mmap64"), app("late"))], [region(7 * G, 6 * M, M, 2)])


@case
def a_reload_or_a_new_attach_invents_no_growth():
    for after in reattached(), reattached(id=9):
        text, data = compare(after)
        same([(row["bytes"], row["sites"]) for row in data["answer"]], [(6 * M, [2]), (4 * M, [1])])
        same(codes(data)[0], "reattached")
        lacks(text, "Shrank", "exec")


@case
def the_monotonic_clock_says_which_attach_it_is():
    def is_one_attach(before, after):
        return "reattached" not in codes(compare(Example(**after), Example(**before))[1])

    assert is_one_attach({}, {"started_at": "2026-01-01T08:00:01Z"})
    assert is_one_attach({"started_uptime_ms": 5}, {"started_uptime_ms": 5, "started_at": "2026-01-01T09:00:00Z"})
    assert not is_one_attach({"started_uptime_ms": 5}, {"started_uptime_ms": 900})


@case
def a_snapshot_without_inlined_frames_still_matches():
    for after in with_inlined(Example().grow_heap(M)), another_run(with_inlined(Example().grow_heap(M))):
        same(changes(compare(after)[1]), [M, 0, 0, 0])


main()
