# SPDX-License-Identifier: GPL-2.0-only
"""A resident of the soak. Two threads renew mappings and objects, from code that comes and goes."""
import _thread
import mmap
import os
import time

SOURCE = "def renew():\n    return mmap.mmap(-1, 1 << 18), [str(n) * 90 for n in range(30)], bytes(20000)"


def work():
    try:
        for step in range(1 << 60):
            scope = {"mmap": mmap}
            exec(compile("\n" * (step % 50) + SOURCE, "made", "exec"), scope)
            area, texts, _ = scope["renew"]()
            area[:90] = texts[7].encode()
            time.sleep(3)
            assert area[:91] == b"7" * 90 + b"\0"
    finally:
        os._exit(1)


_thread.start_new_thread(work, ())
print(flush=True)
work()
