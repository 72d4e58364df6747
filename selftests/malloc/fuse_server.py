#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""usage: fuse_server.py FILE DIRECTORY

Mounts a FUSE file system in which every name is a copy of FILE, prints 0, and serves it.
"""
import ctypes
import errno
import os
import struct
import sys

LOOKUP, FORGET, GETATTR, OPEN, READ, INIT, INTERRUPT, BATCH_FORGET = 1, 2, 3, 14, 15, 26, 36, 42
ROOT, FILE = 1, 2
HEADER = struct.Struct("IIQQ16x")


def attributes(node, size):
    mode = 0o40755 if node == ROOT else 0o100755
    return struct.pack("QQ44xII20x", node, size, mode, 1)


def answer(operation, node, request, contents):
    """The reply's body, or None for an operation that this server does not have."""
    if operation == INIT:
        return struct.pack("II56x", 7, 31)
    if operation == LOOKUP:
        return struct.pack("QQQQ8x", FILE, 0, 3600, 3600) + attributes(FILE, len(contents))
    if operation == GETATTR:
        return struct.pack("Q8x", 3600) + attributes(node, len(contents))
    if operation == OPEN:
        return bytes(16)
    if operation == READ:
        offset, size = struct.unpack_from("8xQI", request)
        return contents[offset:offset + size]
    return None


def serve(device, contents):
    while True:
        request = os.read(device, 1 << 17)
        _, operation, unique, node = HEADER.unpack_from(request)
        if operation not in (FORGET, BATCH_FORGET, INTERRUPT):
            body = answer(operation, node, request[HEADER.size:], contents)
            error = -errno.ENOSYS if body is None else 0
            os.write(device, struct.pack("IiQ", 16 + len(body or b""), error, unique) + (body or b""))


def main():
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other"
    assert not ctypes.CDLL(None).mount(b"test", sys.argv[2].encode(), b"fuse", 0, options.encode())
    print(0, flush=True)
    with open(sys.argv[1], "rb") as file:
        serve(device, file.read())


main()
