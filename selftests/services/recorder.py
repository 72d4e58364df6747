#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""`nmtctl record` on live services. ../store has the store and `history`."""
from recorders import *

KILLS = "incidents WHERE kind = 'oom-kill'"
SPIKES = "incidents WHERE kind = 'spike'"


def overflow(service, route="keep_session"):
    service.send(route, 200, "spool/job")
    same(service.process.wait(), -signal.SIGKILL)
    return service.pid


@case
def without_the_module_a_cgroup_has_its_charges_holders_and_kills():
    assert not os.path.exists("/sys/module/nmt")
    group = Group(limit=48 * MIB)
    service = group.start()
    recorder = Recorder("--cgroup", group.path, env={**os.environ, "NMT_KO": "/none.ko"}).await_rows("samples")
    service("memfd 24 frame")
    recorder.await_rows("samples WHERE used > 24 << 20")
    overflow(service)
    recorder.await_rows(KILLS).end()
    shows(recorder.messages(), "going on without the module")
    [kill] = incidents(recorder.history(), "oom-kill")
    assert any("memfd:frame" in row["text"] for row in kill["answer"]), kill


@case
def each_kill_is_stored_once_though_the_recorder_was_away():
    group = Group(limit=48 * MIB, make=False)
    words = "--cgroup", group.path, "--textfile", "spool/app.prom"
    recorder = Recorder(*words).await_rows("samples")
    shows(recorder.messages(), "does not exist yet")
    refused("another recorder is already writing", "record", *words, "--store", recorder.store)
    group.make()
    pids = [overflow(group.start())]
    recorder.await_rows(KILLS).kill()
    pids.append(overflow(group.start()))
    service = group.start(SERVICE, "keep_session 8")
    service.process.stdout.readline()
    run("record", *words, "--store", recorder.store, "--count", 1)
    found = recorder.history()
    same([kill["pid"] for kill in incidents(found, "oom-kill")], pids)
    same([start["pid"] for start in incidents(found, "start")], [*pids, service.pid])
    for kill in incidents(found, "oom-kill"):
        shows(kill["answer"][0]["text"], "^keep_session")
        assert kill["answer"][0]["bytes"] > 40 * MIB, kill
    shows(read("spool/app.prom"), f'nmt_service_limit_bytes{{cgroup="{group.path}"}} {48 * MIB}')
    same(os.stat(recorder.store).st_mode & 0o777, 0o600)

    live, stored = service.snapshot(), recorder.history("--at", "now", "--pid", service.pid, "--detail")
    # Which pages of a library are private depends on what else runs just then, so those are not compared.
    # Nor are the sites that map nothing, since a later fault or count can add one.
    mappers = ([site for site in snapshot["sites"] if site["reserved"]] for snapshot in (stored, live))
    for got, wanted in zip(*(sorted(sites, key=lambda site: site["id"]) for sites in mappers), strict=True):
        for key in "id", "frames", "complete", "category", "reserved", "committed":
            same((key, got[key]), (key, wanted[key]))
    same(stored["answer"][0], live["answer"][0])


@case
def a_unit_is_followed_to_its_slice_and_not_to_a_namesake():
    recorder = Recorder("--unit", "till", "--interval", 0.5).await_rows("samples")
    Group("/till.scope")
    Group("/till.scope/till.service")
    recorder.await_rows("samples", count_rows(recorder.store, "samples") + 2)
    assert "has started" not in recorder.messages(), recorder.messages()
    Group("/till.slice")
    Group("/till.slice/till-east.slice")
    unit = Group("/till.slice/till-east.slice/till.service")
    recorder.await_rows(f"subjects WHERE cgroup = '{unit.path}'").end()
    same(recorder.history("--cgroup", unit.path)["name"], "till.service")


@case
def a_process_is_followed_to_its_successor_and_to_no_other():
    words = SERVICE, "keep_session 2"
    first, older = Program(*words, greet=False), Program(*words, greet=False)
    for each in first, older:
        each.process.stdout.readline()
    recorder = Recorder(first.pid).await_rows("samples")
    first("keep_session 8")
    first.finish()
    Program(SERVICE, "keep_session 1", greet=False)
    second = Program(*words, greet=False)
    recorder.await_rows(f"samples WHERE pid = {second.pid}").end()
    found = recorder.history()
    same({sample["pid"] for sample in found["samples"]}, {first.pid, second.pid})
    [end] = incidents(found, "exit")
    same((end["pid"], end["exit_code"], end["answer"][0]["bytes"]), (first.pid, 0, 8 * MIB))
    shows(found["answer"][0]["text"], "^keep_session")


@case
def a_spike_and_the_nearing_limit_do_not_wait_for_the_interval():
    group = Group(limit=160 * MIB)
    service = group.start()
    recorder = Recorder("--cgroup", group.path, "--interval", "1h").await_rows("samples")
    recorder.stop()
    service("burst 1")
    os.kill(recorder.pid, signal.SIGCONT)
    recorder.await_rows(SPIKES).await_rows("samples", 2).stop()
    service("keep_session 120")
    os.kill(recorder.pid, signal.SIGCONT)
    recorder.await_rows(SPIKES, 2).await_rows("samples", 3)
    service("keep_session 10")
    recorder.await_rows(f"samples WHERE room < {32 * MIB}").end()
    brief, lasting = incidents(recorder.history(), "spike")
    for spike, function, size in (brief, "burst", 64 * MIB), (lasting, "keep_session", 120 * MIB):
        shows(spike["answer"][0]["text"], function)
        near(spike["bytes"], size)
        same(spike["pid"], service.pid)


@case
def a_kill_for_files_in_memory_names_the_files():
    group = Group(limit=48 * MIB)
    service = group.start()
    recorder = Recorder("--cgroup", group.path).await_rows("samples")
    overflow(service, "tmpfs")
    recorder.await_rows(KILLS).await_rows("samples", 2)
    # The search for those files must not have cost the recorder its locks on the store, which lies among them.
    shows(read("/proc/locks"), f"POSIX .* {recorder.pid} .*:{os.stat(recorder.store + '-shm').st_ino} ")
    recorder.end()
    [kill] = incidents(recorder.history(), "oom-kill")
    shows(kill["finding"], "not the cause")
    shows(kill["answer"][0]["text"], "spool/job-")


@case
def a_kill_during_a_full_disk_is_stored_afterwards():
    os.mkdir("disk")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "none", "disk"], check=True)
    group = Group(limit=48 * MIB)
    service = group.start()
    recorder = Recorder("--cgroup", group.path, store="disk/s.db").await_rows("samples")
    subprocess.run("cat /dev/zero >disk/filler", shell=True, stderr=DEVNULL)
    overflow(service)
    until(lambda: "the disk is full" in recorder.messages())
    assert recorder.history()["samples"]
    os.remove("disk/filler")
    recorder.await_rows(KILLS).end()
    same(recorder.messages().count("the disk is full"), 1)
    shows(recorder.messages(), "can be written again")


main()
