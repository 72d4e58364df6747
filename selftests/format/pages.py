#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The answer where touches, sharing and peaks bear on it, from saved snapshots."""
from harness import *
from models import *


def rows(data):
    return [(row["bytes"] / M, row["evidence"], row["text"].removesuffix(" ← main"))
            for row in data["answer"]]


@case
def touches_divide_the_growth_and_never_exceed_it():
    after = touched(("fill", OLD, 18 * M), ("note", OLD, 6 * M)).set("regions", 1, resident=24 * M)
    _, data = compare(after, touched())
    same((rows(data), codes(data)), ([(15, "touched", "fill"), (5, "touched", "note")], []))
    _, data = compare(after.set("regions", 1, resident=8 * M), touched())
    same((rows(data), codes(data)), ([(3, "touched", "fill"), (1, "touched", "note")], ["touched-again"]))
    same(compare(after.set("regions", 1, resident=4 * M), touched())[1]["answer"], [])


@case
def what_touches_do_not_explain_stays_with_the_mapping():
    _, data = compare(touched(("fill", OLD, 4 * M)).set("regions", 1, resident=28 * M), Example())
    same(rows(data), [(20, "committed", "(before the attach)"), (4, "touched", "fill")])


@case
def a_new_mapping_is_its_mappers_unless_others_fill_it_thinly():
    def first(toucher, size):
        after = touched((toucher, NEW, size)).add([site(20, libc("mmap64"), app("make_pool"))],
                                                  [region(NEW, 64 * M, size, 20)])
        return rows(compare(after, touched())[1])

    same(first("store", 8 * M), [(8, "touched", "store")])
    same(first("store", 64 * M), [(64, "committed", "make_pool")])
    same(first("make_pool", 8 * M), [(64, "committed", "make_pool")])


@case
def in_glibcs_heap_a_toucher_only_extends():
    _, data = compare(touched(("parse", HEAP, 2 * M)).set("regions", 2, resident=12 * M), touched())
    same((rows(data), codes(data)), ([(2, "touched", "Heap, only extended by parse")], ["track-malloc"]))


@case
def unused_huge_pages_are_one_row_and_name_their_setting():
    setting = "/sys/kernel/mm/transparent_hugepage/khugepaged/max_ptes_none=511"
    after = touched(("poke", OLD, 16 * M, 15 * M), ("fill", OLD, 4 * M), huge_setting=setting)
    text, data = compare(after.set("regions", 1, resident=24 * M), touched())
    same(rows(data), [(16, "touched", "Transparent huge pages, barely used by poke"), (4, "touched", "fill")])
    has(text, "about 15M of the 20M gained", "khugepaged fills", "max_ptes_none is 511",
        "it writes the zeros itself")


@case
def pages_that_became_private_need_touches_to_be_blamed():
    def change(make, *touches):
        before = with_private(make().set("regions", 2, private=0))
        return compare(with_private(make(*touches)), before)[1]

    same(rows(change(touched, ("count", HEAP, 10 * M))), [(10, "touched", "copy-on-write by count")])
    same(rows(change(touched)), [])
    unknown = change(Example)
    same([(row["bytes"], row["figure"]) for row in unknown["answer"]], [(10 * M, "private")])
    has(unknown["findings"][0]["text"], "unless the other process has ended")


@case
def a_spike_is_told_only_if_it_is_later_than_the_baseline():
    def spiked():
        example = Example().set("total", at_peak={"committed": 249 * M},
                                peak_at={"committed": "2026-01-01T08:05:00Z"})
        return example.add([site(20, libc("mmap64"), app("export"), at_peak={"committed": 200 * M})])

    has(compare(spiked())[0], "A spike of 200M", "at 2026-01-01T08:05:00Z, 5m ago", "200M of it was held by export")
    same(codes(compare(spiked(), spiked())[1]), [])


@case
def an_older_count_gives_its_age():
    has(report(Example(state="oom-killed", count_age_ms=4200)), "are from 5s before it")
    lacks(report(Example(state="oom-killed", count_age_ms=0)), "before it")


@case
def touches_and_peaks_are_saved_and_checked():
    example = touched(("fill", OLD, 4 * M, M)).set("total", at_peak={"resident": 50 * M})
    again = as_json("report", Example(**as_json("report", example.save(), "--detail")).save(), "--detail")
    same((again["touches"], again["total"]["at_peak"]["resident"]), (example.touches, 50 * M))
    same((category(again, "Anonymous")["touched"], again["total"]["huge_unused"]), (4 * M, M))
    refuses(1, "impossible sizes", "report", touched(("fill", OLD, M, 2 * M)).save())
    refuses(1, "is not an object", "report", Example().set("total", at_peak=7).save())


main()
