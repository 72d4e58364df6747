#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""A cgroup that is attached stays so, for whatever runs there later."""
from groups import *


def listed():
    return {p["pid"]: p for p in report("list")}


@case
def a_path_is_followed_through_restarts():
    group = Group(limit=24 * MIB, make=False)
    sibling = Group(group.path + "0")
    shows(run("attach", "--cgroup", group.directory + "/").stderr, "does not exist yet")
    same(report("list"), [])
    shows(nmtctl("list"), f"Cgroup {group.path} stands")
    outsider = sibling.start()
    kills = []
    for _ in range(3):
        group.make()
        victim = group.start(SERVICE, "keep_session 100", greet=False)
        same(victim.process.wait(), -signal.SIGKILL)
        kills.append(victim.pid)
        group.remove()
    group.make()
    inner = Group(group.path + "/inner")
    live = inner.start(SERVICE, "keep_session 4")
    live.process.stdout.readline()
    same({pid: p["state"] for pid, p in listed().items()},
         {**dict.fromkeys(kills, "oom-killed"), live.pid: "live"})
    snapshot = group.report("snapshot", "--detail")
    same([charged(p, "keep_session") > 20 * MIB for p in snapshot["processes"]], [False] + [True] * 3)
    same(charged(snapshot["processes"][0], "keep_session"), 4 * MIB)
    assert not [site for p in snapshot["processes"] for site in p["sites"]
                if site["kind"] == "before-attach" and site["reserved"]]
    shows(finding(snapshot, "oom-kills"), "3 processes were oom-killed", f"pid {kills[-1]}", "keep_session")
    near(snapshot["processes"][1]["charged"]["anonymous"], 23 * MIB)
    same([f["code"] for f in snapshot["processes"][1]["findings"] if "cause" in f["code"]], [])

    # The module has seen this cgroup outside, and must now forget that.
    nmtctl("attach", "--cgroup", sibling.path, "--level", "summary")
    later = sibling.start()
    refused(f"only as a part of {group.path}", "detach", "--cgroup", inner.path)
    same(run("detach", "--cgroup", group.path).stderr.count("saved the OOM kill"), 3)
    inner.start()
    same({pid: p["level"] for pid, p in listed().items()},
         {outsider.pid: "summary", later.pid: "summary"})
    nmtctl("detach", "--all")
    sibling.start()
    same(nmtctl("list"), "")


@case
def malloc_is_tracked_in_present_members_and_after_a_restart():
    session = os.environ["NMT_BUILD"] + "/malloc/session"
    group = Group()
    first = group.start(session)
    nmtctl("baseline", "--cgroup", group.path, "--malloc=exact")
    refused("already, in another mode", "attach", "--cgroup", group.path, "--malloc")
    first(1000)
    first_row(group.report("diff"), "process", 4_000_000, "keep_session")
    same(charged(first.snapshot(), "keep_session", "malloc"), 4_000_000)
    first.kill()
    group.remove()
    group.make()
    second = group.start(session)
    second(2000)
    snapshot = second.snapshot()
    same((charged(snapshot, "keep_session", "malloc"), snapshot["malloc_source"],
          snapshot["health"]["degraded"]), (8_000_000, "preload", []))
    nmtctl("detach", "--cgroup", group.path)
    assert "nmt-sampler" not in read(f"/proc/{group.start(session).pid}/maps")


@case
def a_plain_kill_outlasts_other_exits():
    group = Group()
    nmtctl("unload")
    nmtctl("load", "max_kept=4")
    nmtctl("attach", "--cgroup", group.path)
    victim = group.start()
    victim("memfd", 8)
    victim.kill()
    for _ in range(8):
        same(group.start(SERVICE, "keep_session 4", greet=False).finish(), 0)
    until(lambda: len(listed()) <= 4)
    last = report("snapshot", victim.pid)
    same((last["state"], last["exit"]["signal"]), ("exited", signal.SIGKILL))
    near(last["charged"]["shared_memory"], 8 * MIB)
    shows(run("unload").stderr, f"saved the kill of service .pid {victim.pid}")


@case
def members_share_one_budget():
    """One budget's processes leave a quarter of the places to the others."""
    group = Group()
    nmtctl("load", "max_processes=8")
    nmtctl("attach", "--cgroup", group.path, "--level", "summary")
    for _ in range(8):
        group.start()
    same(len(listed()), 6)
    shows(nmtctl("list"), "2 missed")
    nmtctl("unload")


@case
def units_and_containers_are_found():
    id = "0123456789abcdef" * 4
    Group("/system.slice")
    write(Group.mount + "/system.slice/cgroup.subtree_control", "+memory")
    unit, container = Group("/system.slice/shop.service"), Group(f"/system.slice/docker-{id}.scope")
    os.makedirs(f"/var/lib/docker/containers/{id}", exist_ok=True)
    write(f"/var/lib/docker/containers/{id}/config.v2.json", '{"Name": "/basket"}')
    same(report("snapshot", "--unit", "shop")["cgroup"], unit.path)
    same(report("snapshot", "--container", "basket")["cgroup"], container.path)
    shows(run("attach", "--container", id[:12]).stderr, "attach to its pod or parent with --cgroup /system.slice\n")
    shows(run("attach", "--unit", "web-app@1").stderr,
          r"/system.slice/system-web\\x2dapp.slice/web-app@1.service does not exist")
    refused("no running container", "snapshot", "--container", "fedc")
    refused("does not exist; `nmtctl top`", "snapshot", "--unit", "shpo")
    refused("has no baseline", "diff", "--unit", "shop")
    nmtctl("detach", "--all")


@case
def the_whole_machine_leaves_no_last_states_of_nmts():
    nmtctl("attach", "--cgroup", "/", "--level", "summary")
    nmtctl("snapshot", "--all")
    assert report("snapshot", "--cgroup", "/")["charged"]["total"] > 0
    same([p["comm"] for p in report("list") if p["comm"].startswith("nmt")], [])
    nmtctl("unload")


main()
