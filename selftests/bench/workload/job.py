# SPDX-License-Identifier: GPL-2.0-only
# usage: job.py REQUESTS REPLIES
# For each request: builds records, writes them as JSON, compresses them, reads them back, indexes.
import json
import os
import sys
import zlib


def job():
    records = [{"id": i, "name": f"user{i * 7919 % 10007}", "tags": list(range(i % 40)),
                "text": "lorem ipsum " * (i % 90)} for i in range(2000)]
    packed = zlib.compress(json.dumps(records).encode(), 1)
    index = {}
    for record in sorted(json.loads(zlib.decompress(packed)), key=lambda r: r["name"]):
        index.setdefault(len(record["text"].split()), []).append(record["id"])
    return len(index)


with open(sys.argv[1]) as requests, open(sys.argv[2], "w", buffering=1) as replies:
    print(os.getpid(), file=replies)
    while requests.readline() == "job\n":
        print(job(), file=replies)
