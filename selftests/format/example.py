# SPDX-License-Identifier: GPL-2.0-only
"""A made-up process. It has no categories, so nmtctl derives every split from its regions."""
import json

K, M, G = 1 << 10, 1 << 20, 1 << 30


def frame(function, binary, offset):
    return {"function": function, "object": "/usr/lib/" + binary, "offset": hex(offset),
            "build_id": binary.encode().hex()}


def libc(function):
    return frame(function, "libc.so.6", 4096 + len(function or ""))


def app(function, **more):
    return {**frame(function, "app", sum(map(ord, function))), **more}


def site(number, *frames, **more):
    start = [app("main"), libc(None), libc("__libc_start_main"), app("_start")]
    return {"id": number, "kind": "stack", "complete": True, "frames": [*frames, *start], **more}


def with_inlined(example):
    """open_blob() reaches mmap through two calls that were inlined into it."""
    frames = example.sites[2]["frames"]
    frames[1].update(file="/src/blob.c", line=30)
    frames[1:1] = [{**frames[1], "kind": "inlined", "function": name, "file": "/src/blob.h", "line": line}
                   for name, line in (("map_range", 10), ("map_file", 20))]
    return example


def region(start, size, resident, owner, **more):
    return {"start": hex(start), "end": hex(start + size), "prot": "rw-", "resident": resident,
            "swapped": 0, "reserve_site": owner, "commit_site": owner, "tid": 4242,
            "thread_name": "app", "age_ms": 5000, **more}


class Example(dict):
    """Its keys are attributes too. The methods that change it return it, so that they chain."""

    __getattr__ = dict.__getitem__

    def __init__(self, **more):
        arena = {"category": "Heap", "reservation_start": hex(3 * G),
                 "reservation_end": hex(3 * G + 64 * M)}
        blob = {"category": "Mapped File", "path": "/data/blob", "tid": 4250, "thread_name": "reader"}
        self.update(
            schema=1, id=7, pid=4242, comm="app", exe="/usr/lib/app", state="live", sequence=18234,
            started_at="2026-01-01T08:00:00Z", taken_at="2026-01-01T08:10:00Z",
            total={"mappings": 10, "page_tables": 100 * K},
            limits={"max_map_count": 65530, "committed_as": G, "commit_limit": 4 * G,
                    "overcommit_mode": 0},
            health={"lost_events": 0, "repaired_bytes": 0, "degraded": []},
            sites=[
                {"id": 1, "kind": "before-attach"},
                site(2, libc("mprotect"), libc(None), libc("malloc"), frame(None, "libz.so.1", 100),
                     frame("inflate", "libz.so.1", 200)),
                site(3, libc("mmap64"), app("open_blob")),
                site(4, libc("mmap64"), app("reserve_arena"))],
            regions=[
                region(G, 2 * M, M, 1, category="Image", path="/usr/lib/app", before_attach=True),
                region(2 * G, 32 * M, 4 * M, 1, before_attach=True),
                region(3 * G, 12 * M, 10 * M, 4, commit_site=2, **arena),
                region(3 * G + 12 * M, 52 * M, 0, 4, prot="---", commit_site=None, **arena),
                *(region(4 * G + i * M, M, M, 3, **blob) for i in range(3))])
        self.update(more)

    def set(self, *path, **values):
        """Changes the object at a path: set("sites", 1, complete=False)."""
        target = self
        for step in path:
            target = target[step]
        target.update(values)
        return self

    def set_regions(self, **values):
        for each in self.regions:
            each.update(values)
        return self

    def add(self, sites=(), regions=()):
        self.sites.extend(sites)
        self.regions.extend(regions)
        return self

    def drop(self, key, *indexes):
        self[key] = [item for i, item in enumerate(self[key]) if i not in indexes]
        return self

    def frames(self):
        return [each for stack in self.sites for each in stack.get("frames", [])]

    def grow_heap(self, size):
        """The heap's site has committed, and touched, this much more."""
        edge = hex(3 * G + 12 * M + size)
        return self.set("regions", 2, end=edge, resident=10 * M + size).set("regions", 3, start=edge)

    def track_malloc(self, mode, source, size):
        """As version 1.0.0 saved it, with a reason that has no code."""
        self.update(malloc_mode=mode, malloc_source=source)
        if source == "attach":
            self.health["degraded"] = ["malloc leaves out blocks from before the attach or fork; use run"]
        blocks = {"malloc": size, "malloc_blocks": 100}
        return self.set("total", **blocks).add([site(9, libc("malloc"), app("keep_tiny"), **blocks)])

    def save(self, name="in"):
        with open(name, "w") as file:
            json.dump(self, file, indent=2, ensure_ascii=False)
        return name
