#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""A cgroup's reports name what it is charged for."""
import gzip

from groups import *


@case
def each_route_alone_is_the_first_row():
    group = Group()
    service = group.start()
    held = f"held by service .pid {service.pid}"
    for route, path, kind, pattern in [
            ("keep_session", "", "process", rf"^service \(pid {service.pid}\): keep_session ← "),
            ("tmpfs", "spool/job", "tmpfs", rf"^{os.getcwd()}/spool/job-\*: 32 files on a tmpfs$"),
            ("deleted", "/dev/shm/upload", "deleted", r"^/dev/shm/upload-\*: 32 deleted files, " + held),
            ("memfd", "", "memfd", "^memfd:frame: 32 memfds, " + held),
            ("mapped_memfd", "", "memfd", "^memfd:ring: 32 memfds, " + held),
            ("mapping", "", "mapping", "^32 shared mappings, " + held),
            ("sysv", "", "sysv", "32 System V segments, " + held),
            ("pipes", "", "pipe", "^32 pipes .*" + held),
            ("unix_sockets", "", "unix-socket", "^32 Unix sockets .*" + held),
            ("tcp", "", "socket", "network sockets .*" + held),
            ("slab", "", "slab", "cannot be reclaimed"),
            ("page_cache", os.environ["NMT_SWAP"], "page_cache", "page cache, reclaimable")]:
        group.baseline()
        service(route, 32, path)
        diff = group.report("diff")
        first_row(diff, kind, 32 * MIB, pattern)
        assert sum(row["bytes"] for row in diff["answer"][1:]) < 4 * MIB, diff["answer"]
        near(diff["charged"]["total"], group.charge(), 0.02)
    near(diff["reclaimable"], 32 * MIB)
    comment(nmtctl("snapshot", "--cgroup", group.path, "--top", 12))


@hunt_case
def files_and_memfds_fill_a_cgroup_until_its_small_process_is_killed():
    group = Group(limit=160 * MIB)
    service = group.start()
    nmtctl("baseline", service.pid)
    group.baseline()
    for route in "tmpfs 32 spool/job", "deleted 32 spool/upload", "memfd 32":
        service(route)
    diff = group.report("diff")
    same(diff["limit"], 160 * MIB)
    same({(h["kind"], os.path.basename(h["name"]), h["pid"], h["count"], h["delta"]["bytes"])
          for h in diff["holders"][:3]},
         {("tmpfs", "job-*", None, 32, 32 * MIB), ("deleted", "upload-*", service.pid, 32, 32 * MIB),
          ("memfd", "frame", service.pid, 32, 32 * MIB)})
    screen = group.screen("diff")
    blames(screen, *[r"\+32M "] * 3)
    shows(" ".join(ranked_rows(screen)[:3]), r"spool/job-\*: 32 files", r"spool/upload-\*: 32 deleted files",
          "memfd:frame: 32 memfds")
    shows(nmtctl("diff", "--name", "service").split("CATEGORY")[0], "The memory went elsewhere",
          "9.M of that is shared memory", f"baseline --cgroup {group.path}")

    service.send("memfd 200")
    same(service.process.wait(), -signal.SIGKILL)
    group.remove()
    last = report("snapshot", service.pid)
    same((last["state"], last["charged"]["cgroup"]), ("oom-killed", group.path))
    near(last["charged"]["total"], 160 * MIB, 0.02)
    near(last["charged"]["shared_memory"], 159 * MIB, 0.02)
    shows(finding(last, "not-the-cause"), "15.M was shared memory")
    gone = group.report("diff")
    same(gone["health"]["degraded_codes"], ["vanished"])
    shows(finding(gone, "oom-kills"), f"pid {service.pid}", "not the cause")
    shows(first_screen("snapshot", service.pid), "15.M was shared memory")
    shows(group.screen("diff"), "not the cause")


@case
def workers_are_merged_and_count_from_their_start():
    group = Group()
    service = group.start()
    service("keep_session", 16)
    service("pool", 1)
    group.baseline()
    service("workers", 1)
    # Neither of these is a leak, though each is larger.
    service("reserve", 200)
    service("pool", 32)
    diff = group.report("diff")
    row = first_row(diff, "process", 8 * MIB, r"and 7 more: cache_reply ← workers")
    same(len(set(row["pids"])), 8)
    shows(diff["answer"][1]["text"], "shared mapping.*filling up to a fixed size of 64M")
    assert all(row["bytes"] < 2 * MIB for row in diff["answer"][2:]), diff["answer"]
    same([p["total"]["delta"]["committed"] for p in diff["processes"][:8]], [MIB] * 8)

    # The same from files, and in the other formats.
    nmtctl("snapshot", "--cgroup", group.path, "-d", "-f", "json", "-o", "now.json")
    saved = json.loads(read("now.json"))
    near(sum(row["bytes"] for row in saved["answer"] if row["kind"] == "process"), 24 * MIB)
    same(report("report", "now.json", "--detail"), saved)
    same(report("diff", "now.json", "now.json")["answer"], [])
    folded = nmtctl("report", "now.json", "--format", "folded").splitlines()
    same(sum(int(line.split()[-1]) for line in folded if "cache_reply" in line), 8 * MIB)
    nmtctl("diff", "--cgroup", group.path, "--format", "pprof", "-o", "diff.pb.gz")
    assert b"cache_reply" in gzip.open("diff.pb.gz").read()
    metrics = nmtctl("report", "now.json", "--format", "prometheus")
    same(sum(map(int, re.findall(r"(?m)^nmt_service_charged_bytes{.*} (\d+)", metrics))),
         saved["charged"]["total"])


@case
def a_shared_tmpfs_has_only_its_own_files_and_no_link_is_followed():
    group, other = Group(), Group()
    os.mkdir("spool/private")
    service = group.start("unshare", "--mount", "sh", "-c",
                          f"mount -t tmpfs none spool/private && exec {SERVICE}")
    neighbour = other.start()
    inside = f"/proc/{service.pid}/root{os.getcwd()}/spool/private"
    # The cgroup pays for these, but they lie where only a link leads.
    os.mkdir("spool/hidden")
    service("tmpfs", 4, "spool/hidden/secret")
    hidden = os.open("spool/hidden", os.O_PATH)
    os.set_inheritable(hidden, True)
    subprocess.run(["mount", "-t", "tmpfs", "none", "spool/hidden"], check=True)
    subprocess.run(["nsenter", "-t", str(service.pid), "-m", "mount", "-t", "tmpfs", "none",
                    os.path.abspath("spool/hidden")], check=True)
    os.symlink(f"/proc/{os.getpid()}/fd/{hidden}", inside + "/link")
    service("tmpfs", 8, "spool/private/\x1b[2Jfile")
    service("leased", 1, "spool/lease")
    neighbour("tmpfs", 16, "spool/neighbour")
    snapshot = group.report("snapshot")
    subprocess.run(["umount", "spool/hidden"], check=True)
    same([(os.path.basename(h["name"]), h["bytes"]) for h in snapshot["holders"]
          if h["kind"] == "tmpfs"], [("\x1b[*", 8 * MIB), ("lease-12", MIB)])
    near(next(row["bytes"] for row in snapshot["answer"] if row["kind"] == "shared_memory"), 4 * MIB)
    assert "\x1b" not in nmtctl("snapshot", "--cgroup", group.path, "--detail")
    # SIGIO for a broken lease would have ended it.
    same(service("pid"), service.pid)


@case
def a_crowded_tmpfs_gets_a_marked_answer():
    group = Group()
    service = group.start()
    service("memfd", 1)
    group.baseline()
    service("crowd", 33, "spool/empty")
    service("memfd", 64)
    diff = group.report("diff")
    same(diff["health"]["degraded_codes"], ["too-many-files"])
    first_row(diff, "memfd", 64 * MIB, "frame")


@case
def watch_saves_the_cgroup_at_its_limit():
    group = Group()
    service = group.start()
    watch = Program("nmtctl", "watch", "--cgroup", group.path, "-i", 0.2, "-f", "json",
                    "--above", "charged=24M", "-o", "alarm.json", greet=False)
    same(json.loads(watch.process.stdout.readline())["answer"], [])
    service("memfd", 32)
    last = json.loads(watch.process.stdout.readlines()[-1])
    same((watch.process.wait(), last["answer"][0]["kind"]), (3, "memfd"))
    assert report("report", "alarm.json")["charged"]["total"] > 24 * MIB
    refused("takes charged=SIZE", "watch", "--cgroup", group.path, "--above", "resident=1G", status=2)


main()
