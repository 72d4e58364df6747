#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""The answer for live processes whose culprit is easily mistaken."""
from harness import *

PARAMETERS = "/sys/module/nmt/parameters/"


def baseline(program):
    nmtctl("baseline", "--pid", program.pid)
    return program


def diff(program, *words):
    return report("diff", "--pid", program.pid, *words)


def screen(command, program):
    return first_screen(command, "--pid", program.pid)


def codes(data):
    return [finding["code"] for finding in data["findings"]]


@hunt_case
def stacks_that_read_alike_outrank_one_larger_mapping():
    program = baseline(Program())
    program("grab_by_recursion")
    program("keep")
    first, second = diff(program)["answer"]
    same((first["bytes"], len(first["sites"]), second["bytes"]), (50 * MIB, 100, 10 * MIB))
    shows(first["text"], r"\(100 sites\).* grab_by_recursion")
    blames(screen("diff", program), r"\+50M committed grab_from_depth \(100 sites\)", r"\+10M committed keep\b")


@hunt_case
def the_heaps_extender_is_not_its_holder():
    program = baseline(Program())
    program("serve_pages")
    data = diff(program)
    shows(data["answer"][0]["text"], "^Heap, only extended by render_page")
    same(codes(data), ["track-malloc"])
    shows(screen("diff", program), "Heap, only extended by render_page", "To see who holds the blocks.*--malloc")
    program = baseline(Program("nmtctl", "run", "--malloc=exact", "-o", "/dev/null", LEAKS))
    program("serve_pages")
    blames(screen("diff", program), r"\+3\.8M malloc remember_key")
    program("allocate")
    same([(row["bytes"], row["evidence"], row["text"].split()[0]) for row in diff(program)["answer"]],
         [(80 * MIB, "malloc", "allocate"), (4_000_000, "malloc", "remember_key")])


@case
def growth_in_a_child_is_said_first():
    parent = Program("sh", "-c", f"echo 0; read go; {LEAKS}; exit", greet=False)
    parent.process.stdout.readline()
    baseline(parent).send("go")
    child = parent("pid")
    for _ in range(3):
        parent("keep")
    first = diff(parent)["findings"][0]
    same(first["code"], "grew-in-child")
    shows(first["text"], rf"leaks \(pid {child}\) gained most, 30M")


@hunt_case
def stacks_whose_guards_do_not_split_the_mapping():
    program = Program()
    size = program("start_unsplit_stacks")
    main_stack = kernel_figure(program.pid, "status", "VmStk")
    same(category(program.snapshot(), "Thread Stack")["reserved"], size + main_stack)
    shows(screen("snapshot", program), r"CATEGORY.*\nThread Stack 128M")


@hunt_case
def the_pages_of_the_probes_and_the_sampler_are_nmts_own():
    for way, path in ("probes", "[uprobes]"), ("redirect", "nmt-sampler"):
        program = Program().attach()
        assert "degraded" not in nmtctl("attach", "--pid", program.pid, "--malloc=exact", "--malloc-via", way)
        program("allocate")
        snapshot = program.snapshot()
        kinds = {site["id"]: site["kind"] for site in snapshot["sites"]}
        same({(r["category"], kinds[r["reserve_site"]]) for r in snapshot["regions"] if path in (r["path"] or "")},
             {("Tracker", "tracker")})
        same({site["category"] for site in through(snapshot, "allocate")}, {"Heap"})
        blames(screen("snapshot", program), r"80M 1 allocate\b")


@case
def a_diff_across_a_reload_invents_no_growth():
    nmtctl("unload")
    program = Program().attach()
    program("grab_by_recursion")
    before = program.snapshot()
    write("before.json", json.dumps(before))
    nmtctl("unload")
    program.attach()("keep")
    data = diff(program, "before.json")
    same((data["id"], codes(data)), (before["id"], ["reattached"]))
    same([(row["bytes"], "keep" in row["text"]) for row in data["answer"]], [(10 * MIB, True)])


@hunt_case
def a_split_goes_to_whoever_uncommitted():
    program = Program()
    extent = program("map_extent")
    same(baseline(program)("decommit", hex(extent)), 0)
    limit = read("/proc/sys/vm/max_map_count")
    write("/proc/sys/vm/max_map_count", 2200)
    try:
        shows(screen("diff", program), "1,000 made or split by decommit")
    finally:
        write("/proc/sys/vm/max_map_count", limit)
    shows(nmtctl("whois", "--pid", program.pid, hex(extent + PAGE)), r"(?s)Uncommitted by.*decommit")


@hunt_case
def a_leak_after_many_passing_stacks_has_its_own():
    limit = read(PARAMETERS + "max_sites")
    write(PARAMETERS + "max_sites", 256)
    try:
        program = baseline(Program())
        program("use_many_stacks")
        program("keep")
        [row] = diff(program)["answer"]
        blames(screen("diff", program), r"\+10M committed keep\b")
    finally:
        write(PARAMETERS + "max_sites", limit)
    same(row["bytes"], 10 * MIB)
    shows(row["text"], r"\bkeep\b")


@case
def sites_that_hold_nothing_do_not_swell_a_report():
    program = Program().attach()
    program("use_many_stacks")
    program("churn")
    program("keep")
    snapshot = program.snapshot()
    same(sum(not site["reserved"] + site["touched"] for site in snapshot["sites"] if site["frames"]), 1024)
    same((charged(snapshot, "churn", "peak_committed"), charged(snapshot, "keep")), (MIB, 10 * MIB))
    same(len(through(program.snapshot("--top", "all"), "wander")), 2048)


@case
def a_last_state_that_was_cut_down_still_adds_up():
    program = Program().attach()
    program("drip", 40000)
    program("grab_by_recursion")
    program("allocate")
    whole = program.snapshot()
    limit = read(PARAMETERS + "max_kept_kb")
    write(PARAMETERS + "max_kept_kb", 2048)
    try:
        program.kill()
        until(lambda: "folded" in report("snapshot", "--id", whole["id"])["health"]["degraded_codes"])
        folded = consistent(report("snapshot", "--id", whole["id"], "--detail"))
    finally:
        write(PARAMETERS + "max_kept_kb", limit)

    def splits(snapshot):
        return {c["name"]: (c["reserved"], c["committed"]) for c in snapshot["categories"]}

    same(splits(folded), splits(whole))
    same((charged(folded, "drip"), charged(folded, "drip", "count")), (40000 * PAGE, 40000))
    shows(folded["answer"][0]["text"], r"\bdrip\b")
    assert len(folded["regions"]) < 20000 and max(span(r)[1] for r in folded["regions"]) < 1 << 57
    write("folded.json", json.dumps(folded))
    shows(nmtctl("report", "folded.json", "--detail"), "too large to keep whole", "smaller regions")


main()
