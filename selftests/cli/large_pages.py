#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""node moves its text only where there are transparent huge pages, which PREEMPT_RT lacks."""
from harness import *


@hunt_case
def node_with_its_text_on_large_pages():
    script = """
const kept = [];
process.stdin.on("data", line => {
    for (let i = 0; i < 16 && line.includes("grow"); i++) kept.push(Buffer.alloc(1 << 20, 1));
    console.log(process.pid.toString(16));
});"""
    # With a fixed threshold each buffer is a mapping, and takes nothing from what the heap has spare.
    program = Program("node", "--use-largepages=on", "-e", script,
                      env={**os.environ, "MALLOC_MMAP_THRESHOLD_": str(128 << 10)})
    exe = os.readlink(f"/proc/{program.pid}/exe")
    maps = [line.split() for line in read(f"/proc/{program.pid}/maps").splitlines()]
    moved = [m[0] for before, m in zip(maps, maps[1:]) if before[-1] == exe and m[1] == "r-xp" and len(m) == 5]
    # A node that is built as a shared library, as Debian's is, accepts the flag and moves nothing.
    comment(f"{exe} has moved {moved}")
    assert moved or any("libnode" in m[-1] for m in maps), maps
    nmtctl("baseline", "--pid", program.pid)
    program("grow")
    data = report("diff", "--pid", program.pid)
    assert 16 * MIB <= data["answer"][0]["bytes"] < 17 * MIB, data["answer"]
    shows(data["answer"][0]["text"], "ArrayBuffer|BackingStore")
    blames(first_screen("diff", "--pid", program.pid), r"\+1[67]M committed .*(ArrayBuffer|BackingStore)")
    snapshot = program.snapshot()
    for addresses in moved:
        same(region_at(snapshot, int(addresses.split("-")[0], 16))["category"], "Image")


main()
