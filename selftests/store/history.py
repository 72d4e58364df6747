#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""What `nmtctl history` shows, and how it is told what to show."""
import gzip
import time

from stores import *

SAVED = Path(__file__).resolve().with_name("version-1.db.gz")


def record_night(**more):
    record(night(), "-c", UNIT, "-l", "256M", "-p", 3, **more)


def kills(found):
    return [each for each in found["incidents"] if each["kind"] == "oom-kill"]


def functions(found, row):
    return [frame["function"] for frame in the_site(found, row["sites"][0])["frames"]]


@case
def the_first_screen_has_the_kills_the_trend_and_the_answer():
    record_night()
    text = screen()
    fits(text)
    first = "\n".join(screen(env={"COLUMNS": "100"}).splitlines()[:40])
    has(first, "app.service", "210 samples", "Steady growth", "3 kills", "Grew most", "256M ┤", " limit")
    same(squeezed(first).count("oom-killed with 255M in use 255M committed keep_session ←"), 3)
    has_line(first, " +0 └s─+K─+K─+K─+")
    assert screen(env={"LC_ALL": "C"}).isascii()
    has(screen("--detail"), "keep_session /src/app/server.c:")


@case
def json_has_every_sample_and_each_incidents_answer():
    record_night()
    found = history()
    same(times(found), [request[1] for request in night() if request[0] == "sample"])
    same([(each["pid"], seconds(each["time"])) for each in kills(found)],
         [(1000 * n, START + 2 * n * HOUR - 5) for n in (1, 2, 3)])
    for answer in *(each["answer"] for each in kills(found)), found["answer"]:
        near(answer[0]["bytes"], 250 * M)
        same(functions(found, answer[0])[:2], ["mmap64", "keep_session"])
    last = found["samples"][-1]
    same((last["limit"], last["processes"], last["room"]), (256 * M, 3, 256 * M - last["used"]))
    same(last["used"], last["charged"]["total"] - last["charged"]["page_cache"])


@case
def detail_splits_each_sample_into_bands_that_outlast_restarts():
    record_night()
    found = history("--detail")
    has(found["bands"]["sites"][0]["name"], "keep_session")
    same([s["sites"][0] for s in found["samples"]], [r[2] for r in night() if r[0] == "sample"])
    for each in found["samples"]:
        same(sum(each["categories"]), each["charged"]["total"])


@case
def a_long_span_keeps_its_peaks_when_it_is_cut_down():
    record(samples(900 * M if i == 1234 else 100 * M for i in range(3000)), "-s", 0)
    found = history("--detail")
    assert len(found["samples"]) <= 1000
    same(len(found["samples"]) + found["omitted_samples"], 3000)
    same(max(s["used"] for s in found["samples"]), 900 * M)
    same([times(found)[0], times(found)[-1]], [START, START + 2999 * MINUTE])


@case
def a_span_has_its_own_answer():
    record(samples([10 * M, 20 * M, 50 * M]), "-f", "early")
    record(samples([10 * M, 20 * M, 90 * M], START + HOUR), "-f", "late")
    for words, function, size in (("--until", "2026-03-01 00:02"), "early", 40), (("--since", "2026-03-01 01:00"), "late", 80):
        found = history(*words)
        same((len(found["samples"]), found["answer"][0]["bytes"]), (3, size * M))
        has(found["answer"][0]["text"], function)
        has(screen(*words, "--format", "folded"), function)
    has(screen(), "1 gap. It lasted 58m")
    has(screen("--since", "2026-03-02"), "No sample is from this span", "samples from 2026-03-01 00:00:00 to")
    refuses(2, "before --since", "history", "--store", "s.db", "--since", "2026-03-02", "--until", "2026-03-01")


@case
def at_gives_the_nearest_snapshot_in_any_format():
    record_night()
    found = history("--at", "2026-03-01 03:00:50", "--detail")
    same((found["scope"], found["taken_at"], found["answer"][0]["bytes"]), ("cgroup", "2026-03-01T03:00:01Z", 136 * M))
    Path("saved.json").write_text(json.dumps(found))
    for format in "text", "folded":
        same(screen("--at", "03:00", "--format", format), nmtctl("report", "saved.json", "--format", format))
    check_metrics(screen("--at", "03:00", "--format", "prometheus"))
    screen("--at", "03:00", "--format", "pprof", "-o", "out.pb.gz")
    assert b"keep_session" in gzip.decompress(Path("out.pb.gz").read_bytes())
    has(screen("--at", "03:00", "--pid", 2000, "--format", "hotspot"), "Native Memory Tracking")
    same(history("--at", "03:59:55", "--pid", 2000)["state"], "oom-killed")
    has(run("nmtctl", "history", "--store", "s.db", "--at", "2026-02-20").stderr, "9d after that")
    refuses(2, "add --at", "history", "--format", "prometheus")
    refuses(2, "no --since", "history", "--at", "1h", "--since", "2h")


@case
def times_are_read_as_people_type_them():
    record(samples([M] * 48, step=HOUR // 2))

    def taken(text, zone="UTC"):
        return json.loads(screen("--at", text, "--format", "json", env={"TZ": zone}))["taken_at"][11:16]

    for text in ("15:30", " 15:30:00\r\n", "3:30pm", "3:30 PM", "2026-03-01 15:30", "2026-3-1 15:30", "2026/03/01 15:30",
                 "2026-03-01T15:30:00Z", "2026-03-01t15:30z", "2026-03-01T15:30:00.250Z", "2026-03-01T17:30:00+02:00",
                 "2026-03-01 10:30 -0500", "2026-03-01 15:30 UTC", "20260301T153000Z", "16:30+01",
                 f"@{START + 55800}", str(START + 55800)):
        same((text, taken(text)), (text, "15:30"))
    for text, wanted in ("15:30", "14:30"), ("2026-03-01 15:30 CET", "14:30"), ("15:30Z", "15:30"), ("3pm", "14:00"):
        same((text, taken(text, "CET-1")), (text, wanted))
    same(len(history("--since", "22:00", "--until", "23:00")["samples"]), 3)
    for text in "25:00", "2026-02-30", "2026-13-01", "3", "soon", "2h later", "1e99x", "03:00 XYZ", "12/24", "-":
        refuses(2, "a time such as 03:00", "history", "--store", "s.db", "--at", text)


@case
def a_length_of_time_counts_back_from_now():
    now = int(time.time())
    record(samples([M] * 96, now - 96 * HOUR // 2 + 15 * MINUTE, HOUR // 2))
    for text, count in (("2h", 4), ("2H", 4), ("-2h", 4), ("2 hours ago", 4), ("now-2h", 4), ("90m", 3), ("1h30m", 3),
                        ("1.5h", 3), ("3600s", 2), ("1d", 48), ("1 week", 96), ("now", 0)):
        same((text, len(history("--since", text)["samples"])), (text, count))
    same(len(history("--since", "yesterday", "--until", "today")["samples"]), 48)


@case
def a_store_is_found_by_its_subject():
    os.mkdir("state")
    os.environ["NMT_STATE_DIR"] = os.path.abspath("state")
    refuses(1, "begin with `nmtctl record`", "history")
    record_night(store="state/a.db")
    same(as_json("history")["name"], "app.service")
    record(samples([M] * 2), "-c", "/jobs/batch", store="state/b.db")
    refuses(1, "has 2 stores", "history")
    for words in ("--unit", "app"), ("--unit", "app.service"), ("--cgroup", UNIT), ("--cgroup", f"/sys/fs/cgroup{UNIT}/"):
        same(as_json("history", *words)["cgroup"], UNIT)
    same(as_json("history", "--cgroup", "jobs/batch")["name"], "batch")
    refuses(1, "no record of ap;", "history", "--unit", "ap")
    refuses(1, "no record of process 7;", "history", 7)

    member = as_json("history", 2000)
    same(({s["pid"] for s in member["samples"]}, [each["kind"] for each in member["incidents"]]),
         ({2000}, ["start", "oom-kill"]))
    has(member["answer"][0]["text"], "keep_session")

    record(samples([M] * 2, START + DAY), store="state/a.db")
    same(codes(history(store="state/a.db")), ["other-subjects"])
    same(history("--unit", "app", store="state/a.db")["name"], "app.service")


@case
def names_stay_text():
    name = os.fsdecode(b'evil\x1b[2J\xff"\n</script>')
    record(night()[:63], "-c", "/a\x1b[31m", "-f", name, "-t", "app.prom", store="odd ?#%41.db")
    for words in [], ["--detail"], ["--at", "now"], ["--format", "json"]:
        text = screen(*words, store="odd ?#%41.db")
        assert "evil" in text and "\x1b" not in text, text
    check_metrics(Path("app.prom").read_text())
    same(sorted(os.listdir()), ["app.prom", "odd ?#%41.db"])


@case
def the_textfile_is_never_written_through_a_link():
    """Its directory often belongs to the collector's user."""
    Path("other").write_text("kept")
    os.symlink("other", "app.prom")
    has(record(samples([M]), "-t", "app.prom").stderr, "app.prom is not a regular file")
    same(Path("other").read_text(), "kept")


@case
def a_store_of_version_1_still_opens():
    """../servers/recorder.py made it in a guest, where systemd restarted a unit after each of three OOM kills."""
    Path("s.db").write_bytes(gzip.decompress(SAVED.read_bytes()))
    found = history("--unit", "leaky", "--detail")
    same(len(kills(found)), 3)
    for kill in kills(found):
        has(kill["answer"][0]["text"], "keep_session")
        assert "keep_session" in functions(found, kill["answer"][0])
        last = history("--at", kill["time"], "--pid", kill["pid"], "--detail")
        has(last["answer"][0]["text"], "keep_session")
    has(found["answer"][0]["text"], "keep_session")
    has(found["bands"]["sites"][0]["name"], "keep_session")
    # A sample just after the third kill still has the memory of the run before.
    same(history("--until", "2026-12-30T06:14:11Z")["trend"]["kind"], "steady")
    record(samples([M], time.time()))
    same(history("--unit", "leaky")["samples"][-1]["time"], found["samples"][-1]["time"])


main()
