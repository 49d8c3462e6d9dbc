"""Runs the built wend, and reads what it prints and draws."""

import json
import os
import re
import struct
import subprocess
import tempfile
import zlib

from harness import PATIENCE, ROOT, WEND

VALLEY = ROOT / "deploy/samples/valley.map"


def wend(*arguments, status=0, **variables):
    """Its default socket and its cache are in an empty folder, unless `variables` say otherwise."""
    with tempfile.TemporaryDirectory() as folder:
        own = dict(XDG_RUNTIME_DIR=folder, XDG_CACHE_HOME=folder, WEND_ENDPOINT="")
        done = subprocess.run(
            [WEND, *map(str, arguments)],
            env={**os.environ, **own, "COLUMNS": "120", "LINES": "60", **variables},
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
    assert done.returncode == status and "Sanitizer" not in done.stderr, done.stderr
    return done


def answer(*arguments, **options):
    return json.loads(wend(*arguments, "--json", **options).stdout)


def refusal(*arguments):
    """The one line with which it refuses."""
    done = wend(*arguments, status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def picture_of(text):
    """A drawing's rows, with a letter for each cell."""
    rows = [line[7:] for line in text.splitlines() if re.fullmatch(r" *-?\d+ ", line[:7])]
    return [row.replace(" ", "") for row in rows]


def png_size(path):
    return struct.unpack(">II", path.read_bytes()[16:24])


def png_pixels(path):
    """The rows of an RGB file, each pixel as 0xRRGGBB."""
    data, packed, at = path.read_bytes(), b"", 8
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8 :][:size] if kind == b"IDAT" else b""
        at += size + 12
    width, height = png_size(path)
    stream, above, rows = iter(zlib.decompress(packed)), [0] * (3 * width + 3), []
    for _ in range(height):
        method, row = next(stream), [0, 0, 0]
        for corner, up in zip(above, above[3:]):
            left = row[-3]
            paeth = min(left, up, corner, key=lambda value: abs(left + up - corner - value))
            row.append((next(stream) + (0, left, up, (left + up) // 2, paeth)[method]) % 256)
        rows.append([r << 16 | g << 8 | b for r, g, b in zip(row[3::3], row[4::3], row[5::3])])
        above = row
    return rows
