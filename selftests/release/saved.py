#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Today's nmtctl opens whole what the release saved.

The release's nmtctl and module wrote the files in saved/, which must never be made again. They are
of one program under `run --malloc=exact`, with tags, an arena, a live thread and an ended one. Each
round of it keeps 100 blocks of 20,000 bytes in keep_session() and maps 4 MiB in load_index(). It made
one round between the baseline and the snapshot, another under `watch`, and was then OOM-killed.
"""
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from xml.etree import ElementTree

SNAPSHOTS = ["baseline.json", "snapshot.json", "oom-kill.json"]
# The key that tells the members of each list apart. Their order is a ranking, which may improve.
IDENTITIES = {"sites": "id", "categories": "name", "threads": "tid", "regions": "start"}


def nmtctl(*words, **options):
    done = subprocess.run(["nmtctl", *words], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{done.args} gave {done.returncode}: {done.stderr}"
    return done.stdout


def saved(name):
    return json.loads(Path(name).read_text())


def same(got, wanted, where=""):
    assert got == wanted, f"{where}: got {got!r}, wanted {wanted!r}"


def includes(new, old, where="", ignored=()):
    """Every key of old is in new, with the same value. Returns how many values that is."""
    if isinstance(old, dict):
        keys = [key for key in old if key not in ignored]
        same([key for key in keys if key not in new], [], where + " lacks keys")
        return sum(includes(new[key], old[key], f"{where}.{key}", ignored) for key in keys)
    if isinstance(old, list):
        if identity := IDENTITIES.get(where.rpartition(".")[2]):
            new, old = (sorted(members, key=lambda m: m[identity]) for members in (new, old))
        same(len(new), len(old), where + " has another length")
        return sum(includes(n, o, f"{where}[{i}]", ignored) for i, (n, o) in enumerate(zip(new, old)))
    same(new, old, where)
    return 1


def as_json(name):
    assert includes(json.loads(nmtctl("report", name, "--detail", "-f", "json")), saved(name)) > 1000


def as_text(name):
    text, old = nmtctl("report", name, "--detail", "--scale", "B", "--top", "all"), saved(name)
    for row in old["categories"] + [{**old["total"], "name": "Total"}]:
        if row["reserved"]:
            assert re.search(rf"(?m)^{row['name']} +{row['reserved']} +{row['committed']} ", text), text
    assert "keep_session" in text and "load_index" in text, text


def as_hotspot(name):
    text, total = nmtctl("report", name, "--detail", "-f", "hotspot", "--scale", "B"), saved(name)["total"]
    assert re.search(f"Total: reserved={total['reserved']}B?, committed={total['committed']}", text), text


def as_folded(name):
    for figure in "committed", "malloc":
        lines = nmtctl("report", name, "-f", "folded", "--by", figure).splitlines()
        same(sum(int(line.split()[-1]) for line in lines), saved(name)["total"][figure])


def as_pprof(name):
    nmtctl("report", name, "-f", "pprof", "--by", "committed", "-o", "out.pb.gz")
    top = subprocess.check_output(["go", "tool", "pprof", "-top", "-unit=B", "out.pb.gz"], text=True,
                                  stderr=subprocess.DEVNULL)
    assert f"of {saved(name)['total']['committed']}B total" in top and "load_index" in top, top


def as_prometheus(name):
    text = nmtctl("report", name, "-f", "prometheus")
    for figure in "reserved", "committed", "malloc":
        got = re.findall(rf'(?m)^nmt_{figure}_bytes{{.*category="(.*?)".*}} (\d+)$', text)
        same(dict(got), {c["name"]: str(c[figure]) for c in saved(name)["categories"]})


def as_a_map(name):
    largest = max(int(r["end"], 16) - int(r["start"], 16) for r in saved(name)["regions"])
    first = json.loads(nmtctl("analyze", name, "-f", "json"))["largest"][0]
    same(int(first["end"], 16) - int(first["start"], 16), largest)
    assert ElementTree.fromstring(nmtctl("analyze", name, "-f", "svg")).tag.endswith("svg")


def the_same_two_snapshots_give_the_same_diff():
    new = json.loads(nmtctl("diff", "baseline.json", "snapshot.json", "--detail", "-f", "json"))
    assert includes(new, saved("diff.json")) > 1000


def a_diff_in_each_other_format():
    def diff(form, *words):
        return nmtctl("diff", "baseline.json", "snapshot.json", "-f", form, *words)

    text = diff("text")
    assert "load_index" in text and "keep_session" in text, text
    assert f" +{saved('diff.json')['total']['delta']['committed'] >> 10}KB" in diff("hotspot")
    weights = [line.split()[-2:] for line in diff("folded", "--by", "malloc").splitlines()]
    same(sum(int(after) - int(before) for before, after in weights), 100 * 20000)


def a_diff_opens_as_its_later_snapshot():
    includes(json.loads(nmtctl("report", "diff.json", "--detail", "-f", "json")), saved("snapshot.json"))


def each_line_of_watch_opens():
    lines = Path("watch.jsonl").read_text().splitlines()
    same(len(lines), 3)
    for line in lines:
        new = json.loads(nmtctl("report", "-", "-f", "json", input=line))
        # Those belong to the comparison, or to the detail that a line has only in part.
        ignored = "delta", "baseline", "grown_regions", "sites", "omitted_sites"
        assert includes(new, json.loads(line), ignored=ignored) > 100


def main():
    forms = as_json, as_text, as_hotspot, as_folded, as_pprof, as_prometheus, as_a_map
    cases = [(form, name) for name in SNAPSHOTS for form in forms]
    cases += [(the_same_two_snapshots_give_the_same_diff,), (a_diff_in_each_other_format,),
              (a_diff_opens_as_its_later_snapshot,), (each_line_of_watch_opens,)]
    failed = False
    print(f"TAP version 13\n1..{len(cases)}")
    for number, (function, *arguments) in enumerate(cases, 1):
        try:
            function(*arguments)
            print("ok", number, *arguments, function.__name__)
        except Exception:
            print(re.sub("(?m)^", "# ", traceback.format_exc()[-3000:]))
            print("not ok", number, *arguments, function.__name__)
            failed = True
    return failed


samples = list(Path(__file__).resolve().with_name("saved").glob("*.gz"))
with tempfile.TemporaryDirectory() as directory:
    os.chdir(directory)
    os.environ["COLUMNS"] = "200"
    for sample in samples:
        Path(sample.stem).write_bytes(gzip.decompress(sample.read_bytes()))
    sys.exit(main())
