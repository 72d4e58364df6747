#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Real servers. They are unpacked into the cache and never installed, so none starts on the host."""
import os
import socket
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/services")
from groups import *
from systemd import ROOT, Systemd

POSTGRES = ROOT + "/usr/lib/postgresql/15/bin/"
UNPRIVILEGED = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


class Session(Program):
    def __init__(self, name):
        super().__init__(POSTGRES + "psql", "-qAt", "-h", os.getcwd() + "/pg", "-U", name, "postgres",
                         greet=False)
        self.backend = self("select to_hex(pg_backend_pid());")

    def run(self, statement):
        same(self(statement, "select 1;"), 1)


@hunt_case
def postgresql_with_one_backend_that_grows_while_another_scans():
    os.mkdir("pg")
    os.chown("pg", NOBODY, NOBODY)
    subprocess.run([*UNPRIVILEGED, POSTGRES + "initdb", "-D", "pg", "-U", "admin", "--no-sync", "--no-locale",
                    "-A", "trust"], check=True, stdout=DEVNULL)
    group = Group()
    server = group.start(*UNPRIVILEGED, POSTGRES + "postgres", "-D", "pg", "-k", os.getcwd() + "/pg",
                         "-h", "", "-F", "-c", "shared_buffers=256MB", "-c", "jit=off", "-c", "autovacuum=off",
                         "-c", "log_min_messages=fatal", "-c", "max_parallel_workers_per_gather=0", greet=False)
    until(lambda: os.path.exists("pg/postmaster.pid") and "ready" in read("pg/postmaster.pid"))
    admin = Session("admin")
    admin.run("create user shop superuser; create user reports superuser;"
              "create unlogged table orders as select repeat('x', 1000) from generate_series(1, 50000);"
              "checkpoint;")
    shop, reports = Session("shop"), Session("reports")
    top = Program("nmtctl", "top", "--cgroup", group.path, "-i", 1, "-f", "json", greet=False)
    top.process.stdout.readline()
    group.baseline()
    before = kernel_figure(shop.backend, "status", "RssAnon")
    # A session keeps each statement that it has prepared until it ends.
    shop.run("do $$ begin for i in 1..1000 loop"
             " execute format('prepare s%s as select %L', i, repeat('y', 3000)); end loop; end $$;")
    reports.run("do $$ begin perform count(*) from orders; end $$;")
    grown = kernel_figure(shop.backend, "status", "RssAnon") - before
    assert grown > 20 * MIB and kernel_figure(reports.backend, "status", "RssShmem") > 40 * MIB

    diff = group.report("diff")
    blames(group.screen("diff"), rf"\+\d+M postgres: shop postgres .local. idle .pid {shop.backend}")
    near(diff["charged"]["total"], group.charge(), 0.02)
    first_row(diff, "process", grown, f"^postgres: shop postgres .local. idle .pid {shop.backend}")
    same((diff["processes"][0]["pid"], diff["processes"][0]["title"]),
         (shop.backend, "postgres: shop postgres [local] idle"))
    same(diff["answer"][0]["pids"], [shop.backend])
    # The scan fills the shared buffers, which is no leak.
    shows(diff["answer"][1]["text"], "shared mapping.*filling up")
    near(diff["answer"][1]["bytes"], diff["charged"]["delta"]["shared_memory"], 0.02)
    assert sum(row["bytes"] for row in diff["answer"][2:]) < 4 * MIB, diff["answer"]
    snapshot = group.report("snapshot")
    comment(nmtctl("snapshot", "--cgroup", group.path))
    near(sum(row["bytes"] for row in snapshot["answer"]), snapshot["charged"]["total"], 0.05)

    def leads():
        found = json.loads(top.process.stdout.readline())
        return found["processes"][0]["growth"] > 0.9 * grown and found
    found = until(leads)
    same(found["processes"][0]["pid"], shop.backend)
    assert all(p["growth"] < 4 * MIB for p in found["processes"][1:]), found
    server.process.send_signal(signal.SIGQUIT)
    server.process.wait()


NGINX = """
daemon off; worker_processes 4; pid nginx.pid; error_log stderr error;
events { worker_connections %d; }
http {
    access_log off; client_body_temp_path body; proxy_temp_path body; fastcgi_temp_path body;
    uwsgi_temp_path body; scgi_temp_path body;
    server { listen unix:%s/nginx.sock; return 200; }
}
"""


@hunt_case
def nginx_through_a_reload():
    def workers():
        return set(map(int, read(group.directory + "/cgroup.procs").split())) - {master.pid}

    def all_wait():
        return len(workers()) == 4 and all(read(f"/proc/{pid}/wchan") in ("do_epoll_wait", "ep_poll")
                                           for pid in workers())

    def anonymous(pids):
        return sum(kernel_figure(pid, "status", "RssAnon") for pid in pids)

    group = Group()
    nmtctl("attach", "--cgroup", group.path)
    write("nginx.conf", NGINX % (64, os.getcwd()))
    master = group.start(ROOT + "/usr/sbin/nginx", "-p", os.getcwd(), "-c", "nginx.conf", "-e", "stderr",
                         greet=False)
    until(all_wait)
    old = workers()
    before = anonymous(old)
    group.baseline()
    write("nginx.conf", NGINX % (20000, os.getcwd()))
    master.process.send_signal(signal.SIGHUP)
    until(lambda: not old & workers() and all_wait())
    with socket.socket(socket.AF_UNIX) as client:
        client.connect("nginx.sock")
        client.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert b"200 OK" in client.recv(100)

    diff = group.report("diff")
    blames(group.screen("diff"), r"\+\S+ nginx: worker process")
    rows = [row for row in diff["answer"] if row["kind"] == "process"]
    same(diff["answer"][0], rows[0])
    near(sum(row["bytes"] for row in rows), anonymous(workers()) - before)
    assert sum(row["bytes"] for row in rows) > 24 * MIB
    same(set(rows[0]["pids"]), workers())
    shows(rows[0]["text"], "^nginx: worker process .* and 3 more: ngx_alloc")
    same({m["pid"] for m in diff["members"] if m["new"]}, workers())


UNIT = """
[Unit]
DefaultDependencies=no
StartLimitIntervalSec=0
[Service]
ExecStart=/bin/sh -c 'echo >>%(here)s/starts; [ $$(wc -l <%(here)s/starts) -gt 3 ] && n=4 || n=200; \\
    exec %(service)s "keep_session $$n" 0<>%(here)s/input >>%(here)s/served'
Restart=always
RestartSec=0
MemoryMax=48M
MemorySwapMax=0
"""


@hunt_case
def systemd_restarts_a_unit_that_is_oom_killed_three_times():
    os.mkfifo("input")
    systemd = Systemd({"leaky.service": UNIT % {"here": os.getcwd(), "service": SERVICE}}, "leaky.service")
    unit = Group(systemd.machine.path + "/system.slice/leaky.service", make=False)
    shows(run("attach", "--cgroup", unit.path).stderr, "does not exist yet")
    with systemd:
        until(lambda: os.path.exists("served") and read("served"))
        snapshot = report("snapshot", "--unit", "leaky", "--detail")
        screen = unit.screen("snapshot")
        shows(screen.split("PART")[0], r"(?s)3 processes were oom-killed.*keep_session")
        blames(screen, r"4(\.0)?M .*: keep_session")
        same((snapshot["cgroup"], snapshot["limit"]), (unit.path, 48 * MIB))
        live, *killed = snapshot["processes"]
        same((live["state"], charged(live, "keep_session")), ("live", 4 * MIB))
        same([p["state"] for p in killed], ["oom-killed"] * 3)
        for last in killed:
            assert charged(last, "keep_session") > 40 * MIB
            same(last["charged"]["cgroup"], unit.path)
            near(last["charged"]["total"], 48 * MIB, 0.02)


SANDBOXED = """
[Service]
ExecStart=/run/session
StandardInput=file:%(here)s/requests
StandardOutput=append:%(here)s/replies
BindReadOnlyPaths=%(program)s:/run/session
User=nobody
PrivateDevices=yes
PrivateTmp=yes
ProtectSystem=strict
ProtectHome=yes
NoNewPrivileges=yes
MemoryDenyWriteExecute=yes
SystemCallFilter=@system-service
SystemCallFilter=~@privileged @resources ioctl
"""


@case
def malloc_is_tracked_in_systemds_sandbox_and_through_a_restart():
    os.mkfifo("requests")
    requests = os.open("requests", os.O_RDWR)
    write("replies", "")

    def keep(count):
        before = read("replies")
        os.write(requests, b"%d\n" % count)
        until(lambda: read("replies") != before)

    program = os.environ["NMT_BUILD"] + "/malloc/session"
    with Systemd({"shut.service": SANDBOXED % {"here": os.getcwd(), "program": program}}) as systemd:
        systemd.control("start", "shut")
        keep(0)
        nmtctl("baseline", "--unit", "shut", "--malloc=exact")
        for count in 1000, 2000:
            keep(count)
            [live] = report("snapshot", "--unit", "shut", "--detail")["processes"]
            same((charged(live, "keep_session", "malloc"), live["malloc_via"]), (count * 4000, "redirect"))
            shows(read(f"/proc/{live['pid']}/status"), "Seccomp: 2")
            assert not os.path.exists(f"/proc/{live['pid']}/root/dev/nmt-self")
            systemd.control("restart", "shut")


main()
