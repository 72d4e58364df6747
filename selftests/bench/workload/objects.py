# SPDX-License-Identifier: GPL-2.0-only
# usage: objects.py REQUESTS REPLIES
# For each request: a loop that does little but make small objects, of which the last 1,000 stay alive.
import os
import sys


def job():
    recent = [None] * 1000
    for i in range(50000):
        recent[i % 1000] = {"id": i + 1000, "name": str(i), "parts": [i * 3.0, (i, i)]}
    return len(recent)


with open(sys.argv[1]) as requests, open(sys.argv[2], "w", buffering=1) as replies:
    print(os.getpid(), file=replies)
    while requests.readline() == "job\n":
        print(job(), file=replies)
