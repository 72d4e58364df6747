# SPDX-License-Identifier: GPL-2.0-only
"""Running `nmtctl record`, and waiting for what it stores."""
import sqlite3

from groups import *


class Recorder(Program):
    count = itertools.count()

    def __init__(self, *words, store=None, **options):
        self.store = store or f"spool/{next(self.count)}.db"
        self.log = open(f"spool/{next(self.count)}.log", "w")
        super().__init__("nmtctl", "record", "--store", self.store, *words, greet=False, stderr=self.log,
                         **options)

    def messages(self):
        return read(self.log.name)

    def history(self, *words):
        return report("history", "--store", self.store, *words)

    def await_rows(self, table, count=1):
        """@table may have a condition. This costs far less than running nmtctl does."""
        def enough():
            assert self.process.poll() is None, self.messages()
            return count_rows(self.store, table) >= count
        until(enough)
        return self

    def end(self):
        self.process.terminate()
        same(self.process.wait(), 0)


def count_rows(store, table):
    if not os.path.exists(store + "-wal"):
        return 0
    db = sqlite3.connect(f"file:{store}?mode=ro", uri=True)
    try:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
    except sqlite3.OperationalError:
        return 0
    finally:
        db.close()


def incidents(found, kind):
    return [each for each in found["incidents"] if each["kind"] == kind]
