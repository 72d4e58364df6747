# SPDX-License-Identifier: GPL-2.0-only
"""A cache on a method has `self` in its keys, and so keeps every quote. It answers as requests.h does."""
import collections
import functools
import itertools
import os
import sys

recent = collections.deque(maxlen=100)
numbers = itertools.count()


class Quote:
    def __init__(self, number):
        self.number = number
        self.sheet = self.load_sheet()

    def load_sheet(self):
        return f"{self.number:08};" * 4000  # grows

    @functools.lru_cache(maxsize=None)
    def total(self, currency):
        return len(self.sheet) + len(currency)


def render(number, total):
    return f"{number}: {total}".encode() + b" " * 20000


def handle(number):
    recent.append(render(number, Quote(number).total("EUR")))


for line in sys.stdin:
    for _ in range(int(line)):
        handle(next(numbers))
    print(f"{os.getpid():x}", flush=True)
