#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Opening saved snapshots. schema-1.json was saved by version 1.0.0, and must always open whole."""
import gzip

from harness import *


def resave(name, **options):
    return nmtctl("report", name, "--detail", "--format", "json", **options)


def save(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def leaves(value, path=()):
    if not value or not isinstance(value, (dict, list)):
        return {path: (type(value), value)}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {where: leaf for key, part in parts for where, leaf in leaves(part, (*path, key)).items()}


@case
def the_first_schema_opens_whole():
    old, new = leaves(sample()), leaves(json.loads(resave(SAMPLE)))
    assert len(old) > 1000
    for path, leaf in old.items():
        same((path, new.get(path)), (path, leaf))


@case
def saving_again_changes_nothing():
    example = Example(state="exited", exit={"code": 3}, children=[
        {"id": 8, "pid": 4243, "comm": "sh", "state": "oom-killed", "peak_committed": G}])
    once = resave(example.track_malloc("exact", "preload", M).set("health", degraded=["a reason"]).save())
    same(resave(save("once", once)), once)
    data = json.loads(once)
    same(data["exit"], {"code": 3, "signal": None})
    same((data["children"][0]["peak_committed"], data["health"]["degraded"]), (G, ["a reason"]))


@case
def files_as_users_save_them():
    text, turned, added = SAMPLE.read_text(), sample(), sample()
    turned["regions"].reverse()
    turned["sites"].reverse()
    added["later"], added["total"]["later"], added["regions"][0]["later"] = [{"a": 1}], "x", {}
    expected = resave(SAMPLE)
    for variant in (text.replace("\n", "\r\n"), "\ufeff" + text,
                    json.dumps(sample(), separators=(",", ":")),
                    json.dumps(sample(), indent="\t", sort_keys=True), json.dumps(turned), json.dumps(added),
                    re.sub(r'("reserved": \d+)', r"\1.0", text).replace('Z"', '+00:00"')):
        assert resave(save("variant", variant)) == expected, variant[:200]
    assert resave("-", input=text.encode()) == expected


@case
def the_sentences_of_the_first_schema_get_their_codes():
    reasons = {
        "sites": "some stacks were not recorded; raise the module parameter max_sites",
        "blocks-dropped": "some malloc blocks were not recorded; sample them, or raise the module "
                          "parameter max_process_kb",
        "other": "a reason that only a newer nmtctl knows"}
    example = Example().set("health", degraded=list(reasons.values()))
    example.set("sites", 1, complete=False, cut="deeper than 128 frames")
    example.sites[1]["frames"][5] = {"offset": "0x7000"}
    data = json.loads(resave(example.save()))
    same(dict(zip(data["health"]["degraded_codes"], data["health"]["degraded"])), reasons)
    same([the_site(data, n)["cut_code"] for n in (2, 3)], ["too-deep", None])
    same([f["kind"] for f in the_site(data, 2)["frames"][4:7]], ["native", "jit", "native"])


@case
def a_code_decides_whatever_its_sentence_says():
    def diagnosis(code):
        health = {"degraded": ["reworded"], "degraded_codes": [code]}
        Example().track_malloc("exact", "attach", M).set("health", **health).save("before")
        Example().track_malloc("exact", "attach", M).set("health", **health).grow_heap(40 * M).save()
        return codes(as_json("diff", "before", "in"))

    assert "fragmentation" in diagnosis("older-blocks")
    assert "fragmentation" not in diagnosis("blocks-dropped") + diagnosis("from-the-future")


@case
def splits_add_up_to_the_total():
    example = Example().track_malloc("exact", "preload", 3 * M).set("total", malloc=4 * M)
    data = json.loads(resave(example.add([site(10, app("cache"), tag="Cache", malloc=M)]).save()))
    sizes = "reserved", "committed", "resident"
    same([data["total"][f] for f in ("count", *sizes)], [7, 101 * M, 49 * M, 18 * M])
    for figure in "count", *sizes, "malloc":
        for part in "categories", "sites":
            same(sum(each[figure] for each in data[part]), data["total"][figure])
    same([category(data, name)["malloc"] for name in ("Heap", "Cache")], [3 * M, M])
    same([the_site(data, n)[f] for n in (4, 2) for f in sizes], [64 * M, 0, 0, 0, 12 * M, 10 * M])
    same([the_site(data, 3)[key] for key in ("category", "path", "path_count")],
         ["Mapped File", "/data/blob", 3])
    same([(t["tid"], t["committed"]) for t in data["threads"]], [(4242, 46 * M), (4250, 3 * M)])


@case
def unknown_is_null_not_zero():
    data = json.loads(resave(Example().set_regions(resident=None).set("total", resident=5 * M).save()))
    same((data["total"]["resident"], data["total"]["malloc"]), (5 * M, None))
    same({(part["resident"], part["malloc"]) for part in data["categories"] + data["sites"]}, {(None, None)})
    refuses(1, "use --by committed", "report", "in", "--by", "resident")
    refuses(1, "track with --malloc", "report", "in", "--by", "malloc")


@case
def a_summary_lacks_detail_and_says_so():
    summary = nmtctl("report", SAMPLE, "--format", "json")
    same(json.loads(summary).keys() & {"regions", "sites"}, set())
    has_line(nmtctl("report", save("summary", summary)), "Total.*")
    refuses(1, "save it with --detail", "report", "summary", "--detail")
    refuses(1, "save it with --detail", "report", "summary", "--format", "pprof")
    refuses(1, "save it with --detail", "analyze", "summary")
    has(nmtctl("diff", "summary", SAMPLE), "save both snapshots with --detail")


@case
def sites_cut_by_top_are_not_taken_for_growth():
    Example().save("whole")
    nmtctl("report", "whole", "--detail", "--format", "json", "--top", 2, "-o", "part")
    again = resave("part")
    same(json.loads(again)["omitted_sites"], len(Example().sites) - 2)
    refuses(1, "save it without --top", "diff", "part", "whole")
    refuses(1, "save it without --top", "diff", "whole", save("again", again))
    every = nmtctl("report", "whole", "--detail", "--format", "json", "--top", 1000)
    same(json.loads(every)["omitted_sites"], 0)
    nmtctl("diff", save("all", every), "whole")


@case
def other_files_are_named_for_what_they_are():
    refuses(1, "cannot open missing: No such file", "report", "missing")
    refuses(1, "Is a directory", "report", ".")
    refuses(1, "empty is empty", "report", save("empty", ""))
    for content, message in [
            (nmtctl("report", SAMPLE), "not a snapshot in JSON"),
            (gzip.compress(SAMPLE.read_bytes()), "is compressed"),
            (SAMPLE.read_text().encode("utf-16"), "is in UTF-16"),
            (json.dumps([sample()]), "pick one snapshot"),
            (nmtctl("analyze", SAMPLE, "--format", "json"), "is the output of analyze, not a snapshot"),
            ('{"name": "x"}', '"schema" is not the number 1')]:
        refuses(1, message, "report", save("other", content))


@case
def a_newer_file_asks_for_an_upgrade():
    newer = {**sample(), "schema": 2}
    newer["regions"][0]["start"] = 5
    refuses(1, "has schema 2, newer than this nmtctl's 1; upgrade", "report",
            save("newer", json.dumps(newer, sort_keys=True)))


@case
def a_file_cut_anywhere_is_refused():
    whole = SAMPLE.read_bytes()
    for length in 1, 2, 14, *range(100, len(whole) - 2, len(whole) // 40), len(whole) - 2:
        refuses(1, "ends too soon", "report", save("part", whole[:length]))


def damaged(example, message):
    refuses(1, message, "report", example.save())


@case
def damage_is_located():
    no_prot, no_total = Example(), Example()
    del no_prot.regions[2]["prot"], no_total["total"]
    damaged(Example().set("regions", 1, start="zz"), '"start" in regions[1] is "zz", not an address')
    damaged(no_prot, 'regions[2] lacks "prot"')
    damaged(Example().set("regions", 0, end="0x1"), "regions[0] is not a range")
    damaged(Example().set("regions", 0, end=hex(3 * G)), "two regions overlap at 0x80000000")
    damaged(Example().set("sites", 1, id=1), "two sites have the id 1")
    damaged(Example().set("sites", 1, frames=3), '"frames" in sites[1] is not a list')
    damaged(Example().set("total", reserved=-1), '"reserved" in "total" is -1, not a whole number')
    damaged(Example().set("total", reserved=1.5), "not a whole number")
    damaged(Example(regions={}), '"regions" is not a list')
    damaged(no_total, 'lacks "total"')
    refuses(1, "damaged at line 3", "report", save("bad", SAMPLE.read_text().replace('"id":', '"id";', 1)))
    refuses(1, "more follows the end", "report", save("bad", SAMPLE.read_text() * 2))


@case
def limits():
    damaged(Example().set("sites", 1, frames=[{}] * 1025), "limit of 1024 frames")
    damaged(Example(comm="x" * 5 * M), "limit of 4 MiB")
    damaged(Example(total=json.loads("[" * 50 + "0" + "]" * 50)), "nesting too deep")
    os.truncate(save("huge", ""), 5 * G)
    refuses(1, "limit of 4 GiB", "report", "huge")


main()
