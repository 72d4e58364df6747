# SPDX-License-Identifier: GPL-2.0-only
# usage: deep.py REQUESTS REPLIES
# For each request, "DEPTH COUNT": maps and unmaps a page COUNT times, below DEPTH Python frames.
import mmap
import os
import sys


def descend(depth, count):
    if depth:
        return descend(depth - 1, count)
    for _ in range(count):
        mmap.mmap(-1, 4096, mmap.MAP_PRIVATE).close()


with open(sys.argv[1]) as requests, open(sys.argv[2], "w", buffering=1) as replies:
    print(os.getpid(), file=replies)
    while (request := requests.readline()) != "quit\n":
        print(descend(*map(int, request.split())), file=replies)
