# SPDX-License-Identifier: GPL-2.0-only
"""A workload for Python 3.7 and later. Each line of input names a function, which it calls.

Beside each mapping, whose size no other has, it writes down its own traceback.
"""
import _thread
import json
import mmap
import os
import sys

FIRST_PAGES = 300
kept, tracebacks, streams, arrays, profiles = [], {}, [], [], {}


def note(size):
    frame, stack = sys._getframe(1), []
    while frame:
        code = frame.f_code
        stack.append([getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno])
        frame = frame.f_back
    tracebacks[size] = stack
    return size


def leave():
    kept.append(mmap.mmap(-1, note((FIRST_PAGES + len(kept)) * mmap.PAGESIZE)))
    return 0


class Session:
    def __init__(self):
        leave()

    @property
    def size(self):
        return leave()

    def __lt__(self, other):
        return leave()


def numbers():
    yield leave()
    yield from (leave() for _ in range(2))


async def inner():
    leave()


async def outer():
    await inner()


def descend(depth):
    return descend(depth - 1) if depth else leave()


def through_c(depth):
    return sum(map(through_c, [depth - 1])) if depth else leave()


def größe():
    return 大小()


def 大小():
    return 𠀀()


def 𠀀():
    return leave()


def malloc():
    try:
        raise KeyError
    except KeyError:
        leave()
    finally:
        leave()


def in_thread():
    done = _thread.allocate_lock()
    done.acquire()
    _thread.start_new_thread(lambda: (leave(), done.release()), ())
    done.acquire()


def variety():
    sorted([Session(), Session()])[0].size
    list(numbers())
    next(outer().__await__(), None)
    descend(200)
    through_c(20)
    größe()
    malloc()
    in_thread()
    # Often enough for the interpreter to specialise the calls.
    for _ in range(70):
        Session()
    exec(compile("x = 1\n" * 3000 + "\n" * 500 + "leave()\n", "/srv/é/long.py", "exec"))


def short_lived():
    """Code objects that take one another's addresses, and differ in one thing each."""
    for i in range(30):
        for name, file, gap in (f"f{i:02}", "made", 0), ("f", f"made{i:02}", 0), ("f", "made", i):
            scope = {"leave": leave}
            source = f"def {name}():\n" + "\n" * gap + f"    leave()\n{name}()"
            exec(compile(source, file, "exec"), scope)
            scope.clear()


def too_deep():
    descend(600)


def awkward():
    """Names that mean something to a terminal or to a format, and one that is too long."""
    for name in "a\x1b[2J\n;\"b", "n" * 5000:
        code = leave.__code__.replace(co_name=name, co_filename=name + "\0.py")
        if hasattr(code, "co_qualname"):
            code = code.replace(co_qualname=name)
        type(leave)(code, globals())()


def new_library():
    """The first calls through this module's library come before its unwind table."""
    import _sqlite3

    connection = _sqlite3.connect(":memory:")
    connection.create_function("leave", 0, leave)
    connection.execute("select leave()").fetchall()


def forked():
    child = os.fork()
    if not child:
        return leave() + os.getpid()
    os.waitpid(child, 0)


def compress():
    import zlib

    for _ in range(100):
        streams.append(zlib.compressobj())


def search():
    return len([str(n) * 4 for n in range(5)])


def remember(number):
    profiles[f"user:{number}"] = {"id": number, "bio": "x" * 200 + str(number)}


def serve():
    """Most of the small objects that it makes are search()'s, and are freed at once."""
    for number in range(len(profiles), len(profiles) + 30000):
        search()
        remember(number)


def lengthen():
    """Each list's items lie in a small block that only realloc has made."""
    items = []
    for _ in range(40):
        items.append(None)
    return items


def hold():
    """Returns the bytes of the items of the lists that it keeps."""
    kept[:] = [lengthen() for _ in range(8000)]
    return sum(sys.getsizeof(items) - sys.getsizeof([]) for items in kept)


def release():
    kept.clear()


def embed():
    import numpy

    for _ in range(20):
        numpy.ones(30000).sum()
        arrays.append(numpy.ones(100000))


def hoard():
    while True:
        kept.append(mmap.mmap(-1, 1 << 20, mmap.MAP_PRIVATE))
        kept[-1].write(bytes(1 << 20))


def pid():
    return os.getpid()


def dump():
    with open("tracebacks.json", "w") as file:
        json.dump(tracebacks, file)


for line in sys.stdin:
    print(f"{globals()[line.strip()]() or 0:x}", flush=True)
