#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The first screen for processes that grow by their pages, and not by their mappings."""
import gzip

from hunts import *


def wait_for_the_count(program, mib):
    """The module's own count, which debugfs shows. A report would take itself for the peak."""
    summary = f"/sys/kernel/debug/nmt/{program.pid}/summary"
    until(lambda: int(re.search(r"counted_peak +(\d+)", read(summary))[1]) >= mib * MIB * 0.92)


@hunt_case
def an_arena_from_before_the_attach_in_every_output():
    program = grower("use_small_pages")
    arena = program("open_arena")
    data = hunt(program, "serve")
    is_touched_by(data["answer"][0], "^store_order", 32)
    same(findings(data), {})
    about(category(data, "Anonymous")["delta"]["touched"], 32)
    shows(first_screen("diff", "--pid", program.pid), r"Grew most \+3\dM ~touched store_order")
    shows(nmtctl("snapshot", "--pid", program.pid, "--by", "touched", "--format", "folded"),
          r";serve;store_order;\S+ \d{7,}\n")
    shows(nmtctl("snapshot", "--pid", program.pid, "--format", "prometheus"),
          r'nmt_touched_bytes{.*"Anonymous"} 3\d{7}\n', "nmt_pss_bytes{", "nmt_private_bytes{")
    nmtctl("snapshot", "--pid", program.pid, "--format", "pprof", "-o", "profile")
    assert b"at_peak_touched" in gzip.open("profile").read()
    shows(nmtctl("whois", "--pid", program.pid, hex(arena)), r"(?s)of the region touched.*store_order")
    about(report("analyze", "used", "--pid", program.pid)["largest"][0]["touched"], 32)
    touches = read(f"/sys/kernel/debug/nmt/{program.pid}/touches").splitlines()[1:]
    same(len(touches) * 256 * 1024, data["total"]["touched"])

    wait_for_the_count(program, 32)
    program("empty_arena")
    data = report("diff", "--pid", program.pid)
    same((data["answer"], category(data, "Anonymous")["touched"] < MIB), ([], True))
    shows(findings(data)["spike"], "resident reached", "was touched by store_order")


@hunt_case
def jemallocs_heap_is_its_touchers_and_not_its_extenders():
    program = grower("use_small_pages", env=JEMALLOC)
    data = hunt(program, "warm_up", "keep_sessions")
    is_touched_by(data["answer"][0], "^keep_sessions", 24)
    blames(first_screen("diff", "--pid", program.pid), r"\+2\dM ~touched keep_sessions")
    assert "track-malloc" not in findings(data)


@case
def glibcs_heap_is_still_only_extended():
    data = hunt(grower("use_small_pages"), "keep_sessions")
    shows(data["answer"][0]["text"], "^Heap, only extended by")
    same(list(findings(data)), ["track-malloc"])


@hunt_case
def a_spike_that_has_gone_is_on_the_first_screen():
    program = grower()
    hunt(program, "build_report")
    wait_for_the_count(program, 100)
    program("drop_report")
    program("fill_cache")
    for command in "diff", "snapshot":
        shows(first_screen(command, "--pid", program.pid),
              r"A spike of (99|100)M has come and gone: .* at 2\d{3}-",
              "of it was held by build_report", "fill_cache")
    shows(first_screen("snapshot", "--pid", program.pid, "--by", "peak"),
          r"SITES AT THE PEAK \d+M 0 build_report")
    snapshot = program.snapshot()
    for figure in "committed", "resident":
        for part in "sites", "categories":
            same(sum(each["at_peak"][figure] for each in snapshot[part]),
                 snapshot["total"]["at_peak"][figure])
    same(snapshot["total"]["at_peak"]["committed"], snapshot["total"]["peak_committed"])
    about(category(snapshot, "Heap")["at_peak"]["resident"], 100)
    same(findings(hunt(program, "fill_cache")), {})


@hunt_case
def copy_on_write_is_growth_and_reading_shared_buffers_is_not():
    program = grower("load_table")
    program.pid = program("start_worker")
    data = hunt(program, "scan_buffers")
    same((data["answer"], list(findings(data))), ([], ["shared-pages"]))
    data = hunt(program, "count_references")
    is_touched_by(data["answer"][0], "^copy-on-write by count_references", 32)
    about(data["total"]["delta"]["private"], 32)
    screen = first_screen("diff", "--pid", program.pid)
    blames(screen, r"\+\d\dM ~touched copy-on-write by count_references")
    shows(screen, "PRIVATE", r"Private changed by \+32M")


@hunt_case
def a_python_worker_copies_what_it_only_reads():
    program = Program(sys.executable, "-S", "-c", FORKED_PYTHON)
    data = hunt(program, "read")
    is_touched_by(data["answer"][0], "^copy-on-write by .*total_length", 16)
    blames(first_screen("diff", "--pid", program.pid), r"\+1\dM ~touched copy-on-write by .*total_length")


@hunt_case
def an_oom_kill_is_ranked_by_its_pages():
    path = cgroup("pages")
    write(path + "/memory.max", "96M")
    write(path + "/memory.swap.max", 0)
    program = grower()
    write(path + "/cgroup.procs", program.pid)
    program.attach()("open_arena")
    program.send("serve_for_ever")
    same(program.process.wait(), -signal.SIGKILL)
    state = report("snapshot", "--pid", program.pid, "--detail")
    same((state["state"], state["count_age_ms"]), ("oom-killed", 0))
    about(charged(state, "open_arena", "resident"), 96)
    about(category(state, "Anonymous")["touched"], 96)
    is_touched_by(state["answer"][0], "^store_order", 92)
    shows(first_screen("snapshot", "--pid", program.pid), r"\(ESTIMATES\) \d\dM store_order",
          r"LARGEST SITES \d\dM 1G map \S+ open_arena")
    os.rmdir(path)


@case
def without_touches_the_mapping_is_all_that_is_known():
    program = grower("open_arena").attach("--no-touch")
    data = hunt(program, "serve")
    same((data["total"]["touched"], data["answer"][0]["text"]), (None, "(before the attach)"))
    same(list(findings(data)), ["grew-inside"])
    refused("touches were not recorded", "snapshot", "--pid", program.pid, "--by", "touched")


main()
