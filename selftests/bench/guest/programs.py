# SPDX-License-Identifier: GPL-2.0-only
"""What real programs lose. A round counts all that the machine does for a job, but its client."""
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import hotspots
import tracker
from commands import BUILD, Background, meter, output_of
from recorder import Profiled, Recorder
from subject import Subject

WARM_UP_JOBS = 3
JOBS = 3

# A running program: its pid, and a client that has it do one job.
Running = tuple[int, list[str]]
# Starts a program under the given words, and stops it afterwards.
Program = Callable[[list[str]], AbstractContextManager[Running]]


@contextmanager
def python(wrapper: list[str], script: str = "job.py") -> Iterator[Running]:
    job = Path(__file__).parent.parent / "workload" / script
    with Subject("env", "PYTHONHASHSEED=0", *wrapper, "python3", "-S", job) as subject:
        yield subject.pid, subject.client("job")


def objects(wrapper: list[str]) -> AbstractContextManager[Running]:
    return python(wrapper, "objects.py")


@contextmanager
def java(wrapper: list[str]) -> Iterator[Running]:
    """The options take timing out of when the JVM compiles and collects."""
    with Subject(*wrapper, "java", "-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
                 "-XX:-UsePerfData", "-Xmx64m", "-cp", BUILD, "Job") as subject:
        yield subject.pid, subject.client("job")


@contextmanager
def redis(wrapper: list[str]) -> Iterator[Running]:
    socket, pid_file = "/tmp/redis.socket", Path("/tmp/redis.pid")
    server = Background(*wrapper, "redis-server", "--port", 0, "--unixsocket", socket,
                        "--save", "", "--pidfile", pid_file)
    server.await_output("ready to accept")
    yield int(pid_file.read_text()), [
        "redis-benchmark", "-s", socket, "-c", "10", "-P", "16", "-n", "8000", "-r", "5000",
        "-d", "200", "-q", "-t", "set,get,lpush,lpop"]
    output_of("redis-cli", "-s", socket, "shutdown")
    server.wait()


@contextmanager
def postgres(wrapper: list[str]) -> Iterator[Running]:
    """Each job is a new connection, so the fork of its backend counts too."""
    root, data = Path(os.environ["NMT_CACHE"], "servers/root/usr/lib"), Path("/tmp/postgres")
    tools = root / "postgresql/15/bin"
    os.environ["LD_LIBRARY_PATH"] = str(root / "x86_64-linux-gnu")
    nobody = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    pgbench = [str(tools / "pgbench"), "-h", "/tmp", "-U", "admin", "-n", "postgres"]
    is_new = not data.exists()
    if is_new:
        output_of(*nobody, tools / "initdb", "-D", data, "-U", "admin", "-N", "--no-locale")
    server = Background(*wrapper, *nobody, tools / "postgres", "-D", data, "-k", "/tmp", "-h", "",
                        "-F", "-c", "autovacuum=off", "-c", "jit=off")
    server.await_output("ready to accept")
    if is_new:
        output_of(*pgbench, "-i", "-I", "dtGp")
    pid = int((data / "postmaster.pid").read_text().split()[0])
    yield pid, [*pgbench, "-t", "500", "--random-seed=1"]
    output_of(*nobody, tools / "pg_ctl", "-D", data, "stop")
    server.wait()


def measure_jobs(recorder: Recorder, name: str, client: list[str]) -> None:
    costs = [meter(*client) for _ in range(WARM_UP_JOBS + JOBS)]
    recorder.record_rounds(name, [cost.machine - cost.own for cost in costs[WARM_UP_JOBS:]])
    if name == recorder.profile:
        hotspots.profile_job(client)
        raise Profiled


def measure_mode(recorder: Recorder, name: str, running: Running, *options: str) -> None:
    pid, client = running
    output_of("nmtctl", "attach", "--pid", pid, "--follow", *options)
    measure_jobs(recorder, name, client)
    snapshot = tracker.Snapshot(pid)
    snapshot.expect(snapshot.json["level"] == "detail", "stacks")
    snapshot.expect(not options or snapshot.json["malloc_via"] == "redirect", "with the sampler")


def measure_program(program: Program, recorder: Recorder) -> None:
    """Two runs of redis-server differ by more than nmt adds, so one process serves all three rows.

    The JVM's jobs get cheaper as it ages, and PostgreSQL's dearer, so those start afresh for each.
    """
    name, ages = program.__name__, program in (java, postgres)
    with ExitStack() as stack:
        running = stack.enter_context(program([]))
        measure_jobs(recorder, f"{name}.bare", running[1])
        tracker.load()
        for mode, options in (("detail", []), ("malloc", ["--malloc"])):
            if ages:
                stack.close()
                running = stack.enter_context(program([]))
            measure_mode(recorder, f"{name}.{mode}", running, *options)
