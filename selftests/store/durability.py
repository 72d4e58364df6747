#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""The store under kills, copies, damage and its limit."""
import contextlib
import random
import resource
import sqlite3
import time

from stores import *


class Writer:
    """A simulated recorder that takes one request at a time."""

    def __init__(self, *words):
        self.process = subprocess.Popen([SIMULATE, *map(str, words), "s.db"], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.answers, self.messages = (text.decode() for text in self.process.communicate())

    def send(self, requests):
        self.process.stdin.write(script(requests))
        self.process.stdin.flush()

    def sample(self, number):
        self.send(samples([(number + 1) * M], START + number * MINUTE))
        return self.process.stdout.readline() == b"ok\n"


def sql(statement, store="s.db"):
    db = sqlite3.connect(store, isolation_level=None)
    try:
        return db.execute(statement).fetchall()
    finally:
        db.close()


def disk_use():
    return sum(path.stat().st_size for path in Path().glob("s.db*"))


def whole(store="s.db"):
    """The count of its samples, which must be the first ones and have their snapshots."""
    found = history(store=store)
    same(times(found), [START + i * MINUTE for i in range(len(found["samples"]))])
    same(codes(found), [])
    return len(found["samples"])


@case
def two_hundred_kills_lose_no_sample_that_was_written():
    count, in_mid_write = 0, 0
    for _ in range(200):
        with Writer("-c", UNIT) as writer:
            if not count or random.random() < 0.9:
                assert writer.sample(count)
                count += 1
            writer.send(samples([M] * 10, START + count * MINUTE))
            time.sleep(random.random() / 200)
        count += writer.answers.count("ok")
        in_mid_write += os.path.exists("s.db-wal") and os.path.getsize("s.db-wal") > 0
        stored = whole()
        assert count <= stored <= count + 1, (count, stored)
        count = stored
    same(sql("PRAGMA integrity_check"), [("ok",)])
    assert in_mid_write, "no kill came during a write"


@case
def a_kill_while_the_store_is_made_does_not_spoil_it():
    for number in range(40):
        with Writer():
            time.sleep(number / 8000)
        record(samples([M]))
        same(whole(), 1)
        os.remove("s.db")


@case
def a_slow_copy_of_the_file_alone_is_whole():
    """The writer thins as it goes, and so uses old pages again."""
    with Writer("-c", UNIT, "-k", "4M", "-s", 20) as writer:
        count = next(n for n in range(2000) if not writer.sample(n) or n == 1500) + 1
        for _ in range(10):
            before = count
            with open("s.db", "rb", buffering=0) as source, open("copy.db", "wb") as copy:
                while piece := source.read(1 << 20):
                    copy.write(piece)
                    assert writer.sample(count)
                    count += 1
            assert writer.sample(count)
            count += 1
            same(sql("PRAGMA integrity_check", "copy.db"), [("ok",)])
            same(whole("copy.db"), before)
    same(whole(), count)


@case
def copies_and_readers_at_random_moments_see_a_whole_store():
    with Writer("-c", UNIT) as writer:
        assert writer.sample(0)
        writer.send(samples([M] * 2000, START + MINUTE))
        for _ in range(30):
            shutil.copy("s.db", "copy.db")
            assert whole("copy.db") <= whole()


@case
def a_file_that_is_held_open_does_not_make_the_log_grow():
    with Writer("-k", "1M") as writer:
        assert writer.sample(0)
        with open("s.db", "rb"):
            for number in range(1, 900):
                assert writer.sample(number)
                assert disk_use() <= M, disk_use()


@case
def a_reader_that_never_finishes_does_not_fill_the_disk():
    with Writer("-k", "256K") as writer:
        assert writer.sample(0)
        reader = sqlite3.connect("s.db", isolation_level=None)
        reader.executescript("BEGIN; SELECT * FROM samples")
        count = next(n for n in range(1, 200) if not writer.sample(n))
        reader.close()
        assert writer.sample(count)
    has(writer.messages, "locked by another program")
    same(whole(), count + 1)


@case
def a_second_recorder_is_refused():
    with Writer() as writer:
        assert writer.sample(0)
        has(run(SIMULATE, "s.db", input=b"", status=1).stderr, "another recorder is already writing to s.db")
        assert writer.sample(1)
    same(whole(), 2)
    same(os.stat("s.db").st_mode & 0o777, 0o600)


@case
def a_full_disk_costs_only_the_samples_that_do_not_fit():
    """A limit on the size of files stands for the disk. ../services/recorder.py fills a real one."""
    with Writer("-c", UNIT) as writer:
        assert writer.sample(0)
        resource.prlimit(writer.process.pid, resource.RLIMIT_FSIZE, (200 * K, resource.RLIM_INFINITY))
        count = next(n for n in range(1, 1000) if not writer.sample(n))
        assert not writer.sample(count)
        same(whole(), count)
        resource.prlimit(writer.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert writer.sample(count)
    same(whole(), count + 1)
    same(writer.messages.count("the disk is full"), 1)
    has(writer.messages, "can be written again")


def is_refused_and_left(message):
    before = Path("s.db").read_bytes()
    has(run(SIMULATE, "s.db", input=script(samples([M])), status=1).stderr, message, "left as it is")
    same(Path("s.db").read_bytes(), before)


@case
def a_newer_store_and_other_files_are_left_alone():
    def newer():
        record(samples([M]))
        sql("PRAGMA user_version = 2")

    for make, message in ((newer, "version 2, newer than"), (lambda: sql("CREATE TABLE t (a)"), "another program"),
                          (lambda: Example().save("s.db"), "not a store of nmt")):
        make()
        is_refused_and_left(message)
        refuses(1, message, "history", "--store", "s.db")
        for path in Path().glob("s.db*"):
            path.unlink()
    refuses(1, "cannot open s.db: No such file", "history", "--store", "s.db")
    Path("s.db").touch()
    refuses(1, "no samples yet", "history", "--store", "s.db")
    os.mkfifo("fifo")
    refuses(1, "not a regular file", "history", "--store", "fifo")


@case
def a_store_that_was_cut_short_shows_what_is_left():
    record(night(), "-c", UNIT)
    os.truncate("s.db", os.path.getsize("s.db") * 2 // 3)
    is_refused_and_left("is damaged")
    done = run("nmtctl", "history", "--store", "s.db", "--format", "json")
    has(done.stderr, "is damaged")
    found = json.loads(done.stdout)
    assert "damaged" in codes(found) and len(found["samples"]) > 100, found
    has(found["answer"][0]["text"], "keep_session")
    assert [each for each in found["incidents"] if each["kind"] == "oom-kill"]


@case
def damage_anywhere_gives_a_report_or_a_message():
    record(night()[:70], "-c", UNIT)
    good, chance = Path("s.db").read_bytes(), random.Random(1)
    for number in range(150):
        bad = bytearray(good)
        for _ in range(20):
            bad[chance.randrange(100, len(bad))] = chance.randrange(256)
        Path("s.db").write_bytes(bad)
        words = [[], ["--detail", "--format", "json"], ["--at", "now"]][number % 3]
        done = subprocess.run(["nmtctl", "history", "--store", "s.db", *words], capture_output=True, timeout=60)
        assert done.returncode == 0 or (done.returncode == 1 and done.stderr), (number, done)


def crowded(count):
    """Samples, with a kill and a new build after every 500."""
    for number in range(count):
        now = START + number * MINUTE
        yield "sample", now, (number % 500 + 1) * M
        if number % 500 == 499:
            yield from (("kill", now + 1, 501 * M), ("deploy", now + 2))


@case
def thinning_keeps_the_size_the_ends_the_recent_samples_and_the_kills():
    record(list(crowded(5000)), "-c", UNIT, "-k", "1M")
    assert 0.8 * M < disk_use() <= M, disk_use()
    found = history()
    kept = times(found)
    same((kept[0], kept[-100:]), (START, [START + n * MINUTE for n in range(4900, 5000)]))
    assert len(kept) < 2500 and max(b - a for a, b in zip(kept, kept[1:])) < HOUR, kept
    same([each["answer"][0]["bytes"] for each in found["incidents"]], [501 * M] * 10)
    for number in 0, 1250, 3250, 4999:
        moment = START + number * MINUTE
        snapshot = history("--at", f"@{moment}")
        assert abs(seconds(snapshot["taken_at"]) - moment) <= (4999 - number) * MINUTE / 10, snapshot["taken_at"]
        has(snapshot["answer"][0]["text"], "keep_session")

    record(samples([M], START + 5000 * MINUTE), "-c", UNIT, "-k", "256K")
    assert disk_use() <= 256 * K, disk_use()
    found = history()
    same((len(found["incidents"]), times(found)[0], times(found)[-1]), (10, START, START + 5000 * MINUTE))
    assert "damaged" not in codes(found)


@case
def a_flood_of_exits_pushes_out_neither_the_kills_nor_the_samples():
    requests = [("kill", START, 100 * M)]
    for number in range(1, 1500):
        requests += [("sample", START + number * MINUTE, M), ("exit", START + number * MINUTE + 1, M)]
    record(requests, "-c", UNIT, "-k", "256K")
    assert disk_use() <= 256 * K, disk_use()
    found = history()
    same(found["incidents"][0]["kind"], "oom-kill")
    assert 50 < len(found["incidents"]) < 1500 and len(found["samples"]) > 30, found


@case
def a_flood_of_plain_kills_does_not_push_out_an_oom_kill():
    record([("kill", START, 100 * M), *(("exit", START + n, M) for n in range(1, 1000))], "-c", UNIT)
    sql("UPDATE incidents SET is_kill = 1, exit_code = NULL, exit_signal = 9")
    record(samples([M], START + HOUR), "-c", UNIT, "-k", "256K")
    found = history()["incidents"]
    assert len(found) < 1000
    same(found[0]["kind"], "oom-kill")


@case
def a_store_that_cannot_give_back_pages_is_still_written():
    """Another program may have rebuilt it."""
    record(samples([M] * 300), "-s", 40)
    with contextlib.closing(sqlite3.connect("s.db", isolation_level=None)) as db:
        db.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
    assert disk_use() > 256 * K, disk_use()
    run(SIMULATE, "-k", "256K", "s.db", input=script(samples([M], START + DAY)), timeout=30)
    same(times(history())[-1], START + DAY)


@case
def stacks_are_stored_once_and_go_when_nothing_needs_them():
    record(samples([M] * 50), "-c", UNIT, "-p", 5, "-s", 9, "-k", "512K")
    same(sql("SELECT count(*) FROM stacks"), [(10,)])
    requests = [each for n in range(50, 800) for each in (("deploy", 0), ("sample", START + n * MINUTE, M))]
    record(requests, "-c", UNIT, "-s", 9, "-k", "512K")
    assert disk_use() <= 512 * K, disk_use()
    assert sql("SELECT count(*) FROM snapshots")[0][0] > 20
    for moment in START, START + 400 * MINUTE, START + 799 * MINUTE:
        has(run("nmtctl", "history", "--store", "s.db", "--at", f"@{moment}").stdout, "keep_session")


@case
def a_snapshot_that_cannot_fit_leaves_the_totals_and_the_incidents():
    record([("kill", START - 1, 9 * M)], "-k", "256K")
    done = record(samples(n * M for n in range(1, 9)), "-s", 3000, "-k", "256K")
    same(done.stderr.count("raise --keep"), 1)
    found = history()
    same((len(found["samples"]), len(found["incidents"])), (9, 1))
    assert disk_use() <= 256 * K, disk_use()


main()
