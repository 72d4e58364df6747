# SPDX-License-Identifier: GPL-2.0-only
"""Made-up processes with heaps, blocks and touches, and made-up cgroups."""
from pathlib import Path

from example import *

MMAP = [libc("mmap64")]
BRK = [libc("brk"), libc("sbrk"), libc(None), libc("malloc")]
LARGE_BLOCK = [libc("mmap64"), libc(None), libc("malloc")]


class Process(Example):
    """An example to which sites are added, each with one region of its own."""

    def maps(self, size, *frames, resident=None, **more):
        number = len(self.sites) + 10
        resident = size if resident is None else resident
        return self.add([site(number, *frames)], [region(number * 16 * G, size, resident, number, **more)])

    def extends(self, size, function, **more):
        return self.maps(size, *BRK, app(function), category="Heap", **more)

    def tracks_malloc(self, mode="exact"):
        self.update(malloc_mode=mode, malloc_source="preload")
        self.update(sample_interval=512 * K if mode == "sampled" else None)
        return self.set("total", malloc=0, malloc_blocks=0)

    def holds(self, size, count, function, **more):
        self.total["malloc"] += size
        self.total["malloc_blocks"] += count
        blocks = {"malloc": size, "malloc_blocks": count, **more}
        return self.add([site(len(self.sites) + 10, libc("malloc"), app(function), **blocks)])


OLD, HEAP, NEW = 2 * G, 3 * G, 8 * G


def touched(*touches, **more):
    """Each touch is (function, address, bytes) or has the unused bytes too."""
    example = Example(touch_interval=256 * K, touches=[], **more)
    for function, address, size, *unused in touches:
        number = sum(map(ord, function))
        example.add([site(number, libc("__memset_avx2_unaligned"), app(function))])
        example.touches.append({"address": hex(address), "site": number, "bytes": size,
                                "unused": sum(unused)})
    return example


def with_private(example):
    for each in example.regions:
        each.setdefault("private", each["resident"])
    return example


PARTS = "anonymous", "shared_memory", "page_cache", "slab", "page_tables", "sockets", "other"


def holder(kind, name, size, **more):
    return {"kind": kind, "name": name, "count": 1, "bytes": size, "size": size, **more}


def member(pid, anonymous, **more):
    return {"pid": pid, "start_ticks": pid, "comm": "app", "title": f"app: worker {pid}",
            "anonymous": anonymous, "descriptors": 4, **more}


def save(name, holders=(), members=(), limit=None, processes=(), **parts):
    charged = {part: parts.get(part, 0) for part in PARTS}
    Path(name).write_text(json.dumps({
        "schema": 1, "scope": "cgroup", "cgroup": "/app", "limit": limit, "reclaimable_slab": 0,
        "charged": {"total": sum(charged.values()), "swap": 0, **charged},
        "holders": holders, "members": members, "processes": processes}, sort_keys=True))
    return name
