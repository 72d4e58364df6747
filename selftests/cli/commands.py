#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Each command, on a live process."""
from harness import *


def listed():
    return {p["pid"]: p for p in report("list")}


@case
def load_passes_parameters_and_changes_them():
    nmtctl("load", "--module", os.environ["NMT_KO"], "max_kept=33")
    same(read("/sys/module/nmt/parameters/max_kept"), "33\n")
    nmtctl("load", "max_kept=64")
    same(read("/sys/module/nmt/parameters/max_kept"), "64\n")
    nmtctl("unload")
    assert not os.path.exists("/sys/module/nmt")


@case
def snapshot_loads_by_name_and_attaches_once():
    program = Program()
    plain = {k: v for k, v in os.environ.items() if k != "NMT_KO"}
    done = run("snapshot", "--pid", program.pid, env=plain)
    shows(done.stderr, "now tracking leaks")
    shows(done.stdout, f"leaks {program.pid}", "Image", "Thread Stack", "Total")
    program("allocate_in_thread")
    thread = max(map(int, os.listdir(f"/proc/{program.pid}/task")))
    done = run("snapshot", "--pid", thread, "--format", "json")
    snapshot = json.loads(done.stdout)
    same((done.stderr, snapshot["pid"], snapshot["exe"]), ("", program.pid, LEAKS))
    same(report("snapshot", "--id", snapshot["id"])["pid"], program.pid)
    same([s["pid"] for s in report("snapshot", "--all")], [program.pid])
    stats = report("stats")
    same((stats["live_processes"], stats["hooks_armed"], stats["lost_events"]), (1, True, 0))
    shows(nmtctl("stats"), "Tracked processes 1")
    nmtctl("detach", "--id", snapshot["id"])
    same(report("snapshot", "--all"), [])


@case
def levels_following_and_last_states():
    program = Program().attach("--level", "summary", "--follow")
    program("keep")
    same([s["frames"] for s in program.snapshot()["sites"] if s["frames"]], [])
    program.attach("--level", "detail")
    child = program("spawn")
    same(charged(report("snapshot", "--pid", child, "--detail"), "leak_small"), 300 * PAGE)
    program.send("quit", 7)
    # Its parent has yet to reap it.
    os.waitid(os.P_PID, program.pid, os.WEXITED | os.WNOWAIT)
    same(program.snapshot()["exit"], {"code": 7, "signal": None})
    tracked = listed()
    same((tracked[program.pid]["state"], tracked[program.pid]["exit"]["code"]), ("exited", 7))
    same(tracked[child]["parent_id"], tracked[program.pid]["id"])
    nmtctl("detach", "--all")
    same(listed(), {})


@case
def cgroup_with_members_that_fork_meanwhile():
    top = cgroup("service")
    os.mkdir(top + "/inner")
    outsider, quiet, forker = Program(), Program(), Program()
    write(top + "/inner/cgroup.procs", quiet.pid)
    write(top + "/cgroup.procs", forker.pid)
    forker.send("spawn\n" * 59 + "spawn")
    nmtctl("attach", "--cgroup", os.path.basename(top), "--level", "summary")
    members = {int(forker.process.stdout.readline(), 16) for _ in range(60)}
    same(set(listed()), members | {quiet.pid, forker.pid})
    assert outsider.pid not in members
    nmtctl("detach", "--all")


@case
def diff_shows_growth_inside_old_mappings():
    program = Program()
    start = program("reserve")
    program("commit", hex(start))
    nmtctl("baseline", "--pid", program.pid)
    program("touch", hex(start))
    program("leak_small")
    diff = report("diff", "--pid", program.pid)
    same(diff["total"]["delta"]["committed"], 300 * PAGE)
    same((diff["sites"][0]["kind"], names(diff["sites"][1])[1]), ("before-attach", "leak_small"))
    grown = diff["grown_regions"][0]
    assert span(grown)[0] <= start < span(grown)[1] and grown["delta"]["resident"] == 5 * MIB, grown
    same((diff["answer"][0]["evidence"], diff["answer"][0]["text"].split()[0]), ("touched", "touch"))
    same(diff["findings"], [])
    assert "--malloc" not in nmtctl("diff", "--pid", program.pid)
    nmtctl("detach", "--pid", program.pid)
    program.attach()
    refused("has no baseline; .*nmtctl baseline", "diff", "--pid", program.pid)


@case
def whois_and_tag():
    program = Program().attach()
    start = program("reserve")
    program("commit", hex(start))
    answer = report("whois", "--pid", program.pid, f"{start + 100:x}")
    same((span(answer["region"]), answer["region"]["tid"]), ((start, start + 5 * MIB), program.pid))
    same([names(answer[s])[1] for s in ("reserve_site", "commit_site")], ["reserve", "commit"])
    shows(nmtctl("whois", "--pid", program.pid, hex(start + 100)), "100 bytes into", r"\(leaks\)",
          r"(?s)Reserved by.*reserve.*leaks\.[ch]:\d+.*Committed by.*commit")
    refused("not mapped", "whois", "--pid", program.pid, "0x10")
    nmtctl("tag", "--pid", program.pid, hex(start + MIB), "8m", "Pool")
    pool = category(program.snapshot(), "Pool")
    same((pool["reserved"], pool["committed"]), (8 * MIB, 4 * MIB))
    nmtctl("tag", "--pid", program.pid, hex(start), "32MiB", "")
    assert "Pool" not in nmtctl("snapshot", "--pid", program.pid)


@case
def events_in_order_until_the_end():
    program = Program().attach()
    as_json = Program("nmtctl", "events", "--pid", program.pid, "--format", "json", greet=False)
    as_text = Program("nmtctl", "events", "--pid", program.pid, "--detail", "-n", 1, greet=False)
    shows(as_text.process.stdout.readline(), "SEQUENCE")
    until(lambda: "nmt" in read(f"/proc/{as_json.pid}/stack"))
    start = program("reserve")
    shows(as_text.process.stdout.read(), f"reserve {start:012x}-.* 32(.0)?M", r"(?s)mmap.*reserve.*main")
    program("commit", hex(start))
    program("release", hex(start))
    program.finish()
    events = [json.loads(line) for line in as_json.process.stdout]
    same([(e["type"], span(e)) for e in events[:2]],
         [("reserve", (start, start + 32 * MIB)), ("commit", (start, start + 5 * MIB))])
    same(sum(e["size"] for e in events if e["type"] == "release"), 32 * MIB)
    same([e["sequence"] for e in events], sorted(e["sequence"] for e in events))
    same(as_json.process.wait(), 0)


@case
def watch_saves_a_snapshot_at_the_limit():
    program = Program()
    same(len(nmtctl("watch", "--pid", program.pid, "-i", "0.05", "-n", 2, "-f", "json").splitlines()), 2)
    watcher = Program("nmtctl", "watch", "--pid", program.pid, "--interval", "0.1", "--format", "json",
                      "--above", "anonymous:resident=9M", "-o", "high.json", greet=False, stderr=PIPE)
    json.loads(watcher.process.stdout.readline())
    assert not os.path.exists("high.json")
    program("keep")
    last = json.loads(watcher.process.stdout.readlines()[-1])
    same((watcher.process.wait(), names(last["sites"][0])[1]), (3, "keep"))
    shows(watcher.process.stderr.read(), "above 9(.0)?M; see `nmtctl report high.json`")
    same(charged(report("report", "high.json", "--detail"), "keep"), 10 * MIB)


@case
def watch_writes_through_no_link_that_has_the_name_it_made_up():
    program = Program()
    write("other", "kept")
    for second in range(int(time.time()) - 1, int(time.time()) + 300):
        os.symlink("other", f"nmt-{program.pid}-{second}.json")
    done = run("watch", "--pid", program.pid, "-i", "0.05", "--above", "resident=1K", status=1)
    shows(done.stderr, "is not a regular file")
    same(read("other").strip(), "kept")


def histogram(sizes):
    """By the power of two at or below each size: (count, bytes)."""
    buckets = {}
    for size in sizes:
        count, total = buckets.get(1 << size.bit_length() - 1, (0, 0))
        buckets[1 << size.bit_length() - 1] = (count + 1, total + size)
    return buckets


@case
def analyze_agrees_with_the_kernels_map():
    program = Program()
    program("scatter")
    analysis = report("analyze", "--pid", program.pid)
    mapped = [m[:2] for m in kernel_map(program.pid)]
    holes = [(a[1], b[0]) for a, b in zip(mapped, mapped[1:]) if a[1] != b[0]]
    sizes = sorted((end - start for start, end in mapped), reverse=True)
    same(sorted(map(span, analysis["holes"])), holes)
    largest = list(map(span, analysis["largest"]))
    assert len(largest) >= 10 and set(largest) <= set(mapped)
    same([end - start for start, end in largest], sizes[:len(largest)])
    for key, wanted in ("region_sizes", sizes), ("hole_sizes", [e - s for s, e in holes]):
        same({b["from"]: (b["count"], b["bytes"]) for b in analysis[key] if b["count"]},
             histogram(wanted))


@case
def run_reports_and_exits_as_its_command_did():
    done = run("run", "--", LEAKS, "keep", "quit 5", status=5)
    same(len(done.stdout.splitlines()), 1)
    shows(done.stderr, "Exited with status 5", "10(.0)?M.* keep")
    script = f"id -u; {LEAKS} keep >/dev/null; kill -SEGV $$"
    done = run("run", "--user", "nobody", "-f", "json", "-o", "run.json", "sh", "-c", script,
               status=-signal.SIGSEGV)
    same((done.stdout, done.stderr), (f"{NOBODY}\n", ""))
    [child] = [c for c in json.loads(read("run.json"))["children"] if c["comm"] == "leaks"]
    assert min(child["peak_committed"], child["peak_resident"]) > 9 * MIB, child


@case
def run_passes_signals_on():
    program = Program("nmtctl", "run", "--detail", "-f", "json", "-o", "ended.json", LEAKS)
    program.process.terminate()
    same(program.process.wait(), -signal.SIGTERM)
    ended = consistent(json.loads(read("ended.json")))
    same(ended["exit"]["signal"], signal.SIGTERM)
    # From the first instruction: the loader's own mappings have whole stacks.
    same({(s["kind"], s["complete"]) for s in ended["sites"] if s["reserved"]},
         {("exec", False), ("stack", True)})


@case
def runs_match_under_aslr():
    for name, times in ("a", 1), ("b", 3):
        nmtctl("run", "-d", "-f", "json", "-o", name, "setarch", MACHINE, LEAKS, "leak_small",
               *["keep"] * times)
    assert len({json.loads(read(name))["regions"][0]["start"] for name in "ab"}) == 2
    changed = report("diff", "a", "b", "--by", "committed")["sites"]
    same([(names(s)[1], s["delta"]["committed"]) for s in changed if s["delta"]["committed"]],
         [("keep", 20 * MIB)])


@case
def run_says_when_malloc_was_not_tracked():
    shows(run("run", "--malloc", LEAKS + "-static").stderr, "malloc was not tracked")
    done = run("run", "--malloc=exact", "-d", "-f", "json", LEAKS, "allocate")
    [site] = [s for s in through(json.loads(done.stderr), "allocate") if s["malloc"]]
    same((site["malloc"], names(site)[:2]), (80 * MIB, ["malloc", "allocate"]))


@case
def run_sees_calls_by_an_allocators_own_names():
    direct = os.environ["NMT_BUILD"] + "/cli/direct"
    for library in "libtcmalloc_minimal.so.4", "libmimalloc.so.2":
        done = run("run", "--malloc=exact", "-d", "-f", "json", "env", f"LD_PRELOAD={library}", direct)
        snapshot = json.loads(done.stderr)
        same((library, charged(snapshot, "main", "malloc"), snapshot["health"]["degraded"]),
             (library, 100, []))


@case
def an_arena_counts_in_one_category():
    done = run("run", "-d", "-f", "json", os.environ["NMT_BUILD"] + "/malloc/tags")
    snapshot = json.loads(done.stderr)
    same([(c["name"], c["arena"], c["arena_count"]) for c in snapshot["categories"] if c["arena"]],
         [("Parser", 4 * MIB, 1)])
    same(snapshot["total"]["arena"], 4 * MIB)
    same({site["arena"] for site in snapshot["sites"]}, {None})


main()
