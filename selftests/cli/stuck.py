#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""A file that never answers, as on a dead FUSE mount, delays a report but does not stop it."""
from harness import *

FAN_CLASS_CONTENT, FAN_CLOEXEC, FAN_MARK_ADD, FAN_OPEN_PERM = 4, 1, 1, 0x10000


@case
def perf_map_that_cannot_be_opened():
    program = Program().attach()
    path = f"/tmp/perf-{program.pid}.map"
    write(path, f"{program('jit'):x} {JIT_SIZE:x} late\n")
    libc = ctypes.CDLL(None)
    gate = libc.fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC, os.O_RDONLY)
    same(libc.fanotify_mark(gate, FAN_MARK_ADD, ctypes.c_uint64(FAN_OPEN_PERM), -1, path.encode()), 0)
    done = run("snapshot", "--pid", program.pid, timeout=60)
    shows(done.stderr, "does not answer")
    shows(done.stdout, "from_jit")
    os.close(gate)
    same(charged(program.snapshot(), "late"), 11 * PAGE)


main()
