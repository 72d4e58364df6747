#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""What a cgroup's report makes of its members' profiles, and what a last state makes of its cgroup."""
from harness import *
from models import *

JEMALLOC, MUSL = "/usr/lib/libjemalloc.so.2", "/lib/ld-musl-x86_64.so.1"


def group(name, *processes, **more):
    members = []
    for pid, each in enumerate(processes, 1):
        each.update(id=pid, pid=pid)
        pages = sum(r["resident"] for r in each.regions if "path" not in r)
        members.append(member(pid, pages, id=pid, killed=each.state != "live"))
    anonymous = sum(m["anonymous"] for m in members if not m["killed"])
    return save(name, members=members, processes=processes, anonymous=anonymous, **more)


def diff(before, after):
    """Each is a process or a list of them. Gives the rows, the findings and the screen."""
    files = [group(name, *(each if isinstance(each, list) else [each]))
             for name, each in (("before", before), ("after", after))]
    text, data = nmtctl("diff", *files), as_json("diff", *files)
    fits(text)
    rows = [(round(row["bytes"] / M), row["evidence"], row["text"].split("): ")[-1].removesuffix(" ← main"))
            for row in data["answer"]]
    return rows, {finding["code"]: finding["text"] for finding in data["findings"]}, text


def loading(library, example):
    return example.add(regions=[region(G // 2, M, M, 1, category="Image", path=library, before_attach=True)])


@case
def the_allocator_is_known_as_in_the_processs_own_diff():
    after = touched(("keep", HEAP, 2 * M)).set("regions", 2, resident=12 * M)
    same(diff(loading(JEMALLOC, touched()), loading(JEMALLOC, after))[0], [(2, "touched", "keep")])
    after = Example().set("regions", 1, resident=24 * M)
    same(diff(loading(MUSL, Example()), loading(MUSL, after))[0],
         [(20, "committed", "Heap (before the attach)")])


@case
def blocks_in_another_allocators_heap_are_listed_once():
    def process():
        return loading(JEMALLOC, Process().tracks_malloc())

    after = process().holds(10 * M, 100, "keep").set("regions", 1, resident=14 * M)
    same(diff(process(), after)[0], [(10, "malloc", "keep")])


@case
def blocks_count_by_their_pages():
    def rows(after):
        return diff(Process().tracks_malloc(), after.holds(200 * M, 200, "reserve"))[0]

    def leaking(count):
        return Process().tracks_malloc().holds(32 * M, count, "leak").extends(32 * M, "leak")

    leak = (32, "malloc", "leak")
    same(rows(leaking(8000).maps(200 * M, *LARGE_BLOCK, app("reserve"), resident=0, category="Heap")), [leak])
    same(rows(leaking(1).maps(200 * M, *LARGE_BLOCK, app("reserve"), resident=120 * M, category="Heap")),
         [(120, "malloc", "reserve"), leak])
    same(rows(leaking(1).extends(200 * M, "reserve", resident=0)), [leak])
    # The allocator had the room already.
    same(rows(leaking(8000)), [leak])
    same(rows(Process().tracks_malloc().maps(32 * M, *MMAP, app("leak"))), [(32, "committed", "leak")])


@case
def blocks_lose_nothing_to_memory_that_was_freed_elsewhere():
    before = Process().tracks_malloc().maps(50 * M, *MMAP, app("warm_up"))
    after = Process().tracks_malloc().holds(32 * M, 32, "leak").extends(32 * M, "leak")
    same(diff(before, after)[0], [(32, "malloc", "leak")])


@case
def estimates_are_marked():
    def screen(mode):
        after = Process().tracks_malloc(mode).holds(32 * M, 8000, "leak").extends(32 * M, "leak")
        return diff(Process().tracks_malloc(mode), after)[2]

    has(screen("sampled"), "Grew most ~+32M app")
    has(screen("exact"), "Grew most +32M app")
    after = touched(("fill", OLD, 20 * M)).set("regions", 1, resident=24 * M)
    has(diff(touched(), after)[2], "Grew most ~+20M app")
    same(as_json("diff", "before", "after")["answer"][0]["estimate"], True)


def spiked(size):
    example = Example().set("total", at_peak={"resident": 18 * M + size}, peak_resident=18 * M + size,
                            peak_at={"resident": "2026-01-01T08:05:00Z"})
    return example.add([site(20, libc("mmap64"), app("export"), at_peak={"resident": size})])


@case
def the_largest_spike_of_any_member_is_told():
    _, found, _ = diff([Example(), Example(), Example()], [Example(), spiked(50 * M), spiked(200 * M)])
    has(found["spike"], "(pid 3), and 1 more like it: A spike of 200M", "was held by export")
    same(diff(spiked(200 * M), spiked(200 * M))[1], {})
    has(nmtctl("report", "after"), "A spike of 200M")


@case
def the_pages_of_files_make_no_spike():
    def process(**total):
        return Process().maps(300 * M, *MMAP, app("load"), path="/data/index").set("total", **total)

    same(diff(process(), process(at_peak={"resident": 318 * M}, peak_resident=318 * M))[1], {})


@case
def the_cause_of_a_row_is_told():
    after = touched(("poke", OLD, 20 * M, 19 * M), huge_setting="/sys/kernel/mm/transparent_hugepage/enabled=always")
    has(diff(touched(), after.set("regions", 1, resident=24 * M))[1]["huge-pages"], "(pid 1)", "enabled is always")
    after = Process().maps(20 * M, *MMAP, frame("deflateInit2_", "libz.so.1", 9), app("_PyEval_EvalFrameDefault"))
    has(diff(Process(), after)[1]["native-only"], "names no Python function")
    has(diff(Process(), Process().extends(20 * M, "parse"))[1]["track-malloc"], "baseline --cgroup /app --malloc")


@case
def a_heap_gets_its_next_step_below_the_first_row_too():
    def found(heap):
        return list(diff(Process(), Process().maps(20 * M, *MMAP, app("load")).extends(heap, "parse"))[1])

    same((found(10 * M), found(2 * M)), (["track-malloc"], []))


@case
def stripped_code_gets_the_place_for_its_debug_file():
    after = Process().maps(20 * M, *MMAP, frame(None, "libz.so.1", 9), app("load"))
    same(diff(Process(), after)[1], {})
    for each in after.frames():
        if each["object"] == after.exe:
            each["function"] = None
    has(diff(Process(), after)[1]["no-symbols"], "app is stripped", "/usr/lib/debug/.build-id/61/7070.debug")


@case
def a_long_title_does_not_cut_what_the_row_says():
    def titled(name, process):
        process.update(id=1, pid=1)
        return save(name, members=[member(1, 0, id=1, title="java " + "-Xflag " * 9)], processes=[process])

    text = nmtctl("diff", titled("before", Process()), titled("after", Process().extends(20 * M, "parse")))
    fits(text)
    has(text, "(pid 1): Heap, only extended by parse")


@case
def a_long_title_keeps_what_tells_the_process_apart():
    options = " ".join(f"-Doption{n}=value" for n in range(9))
    for title, label in [
            ("python3 -u /srv/shop/app.py", "python3 -u /srv/shop/app.py"),
            ("python3 -u /srv/releases/2026-12-31/shop/web/app.py", "python3 -u .../app.py"),
            (f"java -Xmx2g {options} -jar /srv/shop/shop.jar", "java -Xmx2g -Doption0=value ... .../shop.jar"),
            (f"java {options} -cp /a:/b shop.Main -v", "java -Doption0=value ... /a:/b shop.Main ..."),
            ("postgres: " + "x" * 50, "postgres: " + "x" * 38 + "...")]:
        files = [save(name, members=[member(1, size, title=title)], anonymous=size)
                 for name, size in (("before", 0), ("after", 20 * M))]
        text = nmtctl("diff", *files)
        fits(text)
        has(text, f"{label} (pid 1)")
        if "shop" in title:
            has_line(text, r" +1 .*(app\.py|shop\.jar|shop\.Main \.\.\.)")


@case
def minor_rows_give_way_to_the_next_step():
    functions = [letter * 56 for letter in "abcde"]
    parts = dict.fromkeys(["page_cache", "slab", "page_tables", "sockets", "other"], M)

    def shown(size, *options):
        process = Process().extends(50 * M, "parse")
        for function in functions:
            process.maps(size, *MMAP, app(function))
        return nmtctl("diff", group("before", Process(), **parts), group("after", process, **parts), *options)

    screen = "\n".join(shown(2 * M).splitlines()[:24])
    has(screen, "only extended by parse", functions[2], "2 more rows (--top all)", "let it grow, and diff.")
    for text in shown(2 * M, "--top", "all"), shown(2 * M, "--detail"), shown(6 * M):
        has(text, *functions)


@case
def detail_gives_the_lines_of_a_row():
    text = diff(Process(), Process().maps(20 * M, *MMAP, app("load", file="/src/load.c", line=31)))[2]
    lacks(text, "load.c")
    has(nmtctl("diff", "before", "after", "--detail"), "load load.c:31 main")


@case
def snapshots_without_detail_say_that_they_lack_the_stacks():
    diff(Process(), Process().maps(20 * M, *MMAP, app("load")))
    for name in "before", "after":
        nmtctl("report", name, "--format", "json", "-o", "brief-" + name)
    for files in ("brief-before", "after"), ("before", "brief-after"):
        has(nmtctl("diff", *files), "+20M app: worker 1 (pid 1): its stacks are not in", "without --detail")


@case
def growing_shared_memory_gets_a_way_to_its_code():
    def found(kind, pid):
        after = group("after", Process(), holders=[holder(kind, "frame", 20 * M, pid=pid)],
                      **{"other" if kind == "pipe" else "shared_memory": 20 * M})
        return [finding["text"] for finding in as_json("diff", group("before", Process()), after)["findings"]]

    for kind in "memfd", "deleted", "mapping":
        has(*found(kind, 1), "is not known", "nmtctl events --pid 1 --detail")
    same((found("memfd", 9), found("pipe", 1)), ([], []))


@case
def a_degraded_member_and_one_at_a_limit_are_told():
    def lossy():
        return Example().set("health", degraded=["events were lost"], degraded_codes=["lost-events"])

    _, found, text = diff([Example(), Example(), Example()],
                          [Example().set("total", mappings=65000), lossy(), lossy()])
    same(sorted(found), ["degraded-process", "mapping-limit"])
    has(text, "(pid 2), and 1 more like it: Degraded: events were lost")


@case
def a_figure_that_no_member_has_is_refused():
    for figure, reason in ("touched", "touches were not recorded"), ("malloc", "malloc was not tracked"):
        for form in "folded", "pprof", "json":
            refuses(1, reason, "report", group("in", Example()), "--by", figure, "--format", form)
    done = run("nmtctl", "report", group("in", Example(), touched(("fill", OLD, M))), "--by", "touched",
               "--format", "folded")
    has(done.stdout, f"fill;__memset_avx2_unaligned {M}")
    has(done.stderr, "1 of 2 processes")
    refuses(1, "no process of /app is tracked", "report", save("in"), "--format", "folded")


def killed(own, limit=None, state="oom-killed", **parts):
    victim = Process(state=state, ended_at="2026-01-01T08:09:00Z", exit={"signal": 9}, count_age_ms=0,
                     charged={"cgroup": "/app", "total": sum(parts.values()), **parts})
    victim.set("limits", cgroup_max=limit)
    return victim.maps(own, *MMAP, app("leak")) if own else victim


def verdict(victim):
    first = as_json("report", victim.save())["findings"][0]
    return first["code"], first["text"]


@case
def a_victim_is_cleared_without_a_limit_too():
    for state, opening in ("oom-killed", "This process's own memory was not"), ("exited", "If it was killed for memory"):
        for limit in None, 8 * G:
            code, text = verdict(killed(0, limit, state, anonymous=14 * M, shared_memory=900 * M))
            same(code, "not-the-cause")
            has(text, opening, "900M was shared memory", "not near a limit")
    same(verdict(killed(0, anonymous=14 * M, page_cache=900 * M))[0], "cgroup-at-kill")
    same(verdict(killed(900 * M, anonymous=914 * M, shared_memory=100 * M))[0], "cgroup-at-kill")


@case
def one_of_several_workers_that_leak_is_not_cleared():
    for workers in 3, 40:
        total = workers * 114 * M
        victim = killed(100 * M, total, anonymous=total)
        same(verdict(victim)[0], "one-of-several")
        text = nmtctl("report", group("cgroup", victim))
        has(text, "It had 100M in leak ← main. Other processes may have grown")
        lacks(text, "not the cause")
    same(verdict(killed(0, G, anonymous=G).set("regions", 2, resident=M))[0], "not-the-cause")


main()
