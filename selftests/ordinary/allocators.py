#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Allocators that are newer than Debian's, and have C23's free_sized()."""
import os
import sys

sys.path.append(os.environ["NMT_TOP"] + "/selftests/malloc")
from subjects import *

NEWER = {"jemalloc": "conda-libjemalloc-5.3.1/root/lib/libjemalloc.so.2",
         "tcmalloc": "conda-gperftools-2.18/root/lib/libtcmalloc_minimal.so.4"}


@for_each(NEWER)
def free_sized_is_seen(allocator):
    library = f"{os.environ['NMT_CACHE']}/{NEWER[allocator]}"
    for program in plain(library).attach("--malloc=exact"), preloaded("exact", library):
        program("symbol", program("keep", 2, 10_000), 10_000, "free_sized")
        same(held(blocks(program), "keep_blocks"), 10_000)


main()
