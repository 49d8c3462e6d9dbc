"""World files, made without any of Wend's own writers."""

import zlib

import msgpack
from harness import ROOT

VERSION_1 = ROOT / "tests/fuzz/seeds/world_file/version-1.wendworld"
SAVED_QUERY = ROOT / "tests/fuzz/seeds/query_file/version-1.wendquery"
BODY = msgpack.unpackb(VERSION_1.read_bytes()[20:])


def sealed(body):
    packed = msgpack.packb(body)
    words = (1, len(packed), zlib.crc32(packed))
    return b"WENDWRLD" + b"".join(word.to_bytes(4, "little") for word in words) + packed
