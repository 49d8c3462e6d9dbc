"""World files, as docs/world-files.md lays them out."""

import re
import struct
import zlib
from typing import Any

from ._packing import pack, unpack
from ._states import LEAST_MAP_ID, is_paint
from .messages import Message, WendError

_MAGIC, _VERSION = b"WENDWRLD", 1
_HEADER = struct.Struct("<8sIII")  # the magic, the version, the body's size and its CRC-32
_MAX_BYTES = 1 << 28
_MAX_MAP_SIDE = 16384
_MAX_NESTING = 8  # in an object
_MAP_FIELDS = ("hash", "width", "height", "origin", "terrains")


def _refusal(message: str, code: str = "invalid") -> WendError:
    return WendError("error", message, code)


def _check_size(size: int) -> None:
    if size > _MAX_BYTES:
        raise _refusal(f"a world file may have {_MAX_BYTES} bytes, and this has more", "too_large")


def encode(
    name: str | None, info: Message, version: int, edits: list[Message], more: Message = {}
) -> bytes:
    """`info` is the reply to map.info, and `more` has further fields of the body."""
    fields = {field: info[field] for field in _MAP_FIELDS} | {"version": version, "edits": edits}
    body = pack(({"map": name} if name else {}) | fields | more)
    _check_size(_HEADER.size + len(body))
    return _HEADER.pack(_MAGIC, _VERSION, len(body), zlib.crc32(body)) + body


def decode(data: bytes) -> Message:
    """Gives the body. It leaves the objects, and the names of terrains, to the service to check."""
    if not data or not _MAGIC.startswith(data[: len(_MAGIC)]):
        raise _refusal("not a world file: it doesn't begin with WENDWRLD")
    if len(data) < _HEADER.size:
        raise _refusal("the world file is cut off in its header")
    _, version, size, checksum = _HEADER.unpack_from(data)
    if version != _VERSION:
        message = f"a world file of version {version}, but this release reads version {_VERSION}"
        raise _refusal(message, "unsupported")
    _check_size(stated := _HEADER.size + size)
    if len(data) != stated:
        fault = "is cut off" if len(data) < stated else "goes on past its end"
        raise _refusal(f"the world file {fault}: it has {len(data)} bytes, not {stated}")
    packed = data.removeprefix(data[: _HEADER.size])
    if zlib.crc32(packed) != checksum:
        raise _refusal("the world file is damaged: its checksum is wrong")
    try:
        body: Message = unpack(packed)
    except (ValueError, TypeError):
        raise _refusal("the world file is malformed: its body is not MessagePack") from None
    _check_body(body)
    return body


def _require(condition: object, place: str, code: str = "invalid") -> None:
    if not condition:
        raise _refusal(f"the world file is malformed: {place}", code)


def _is_integer(value: object) -> bool:
    """A float with a whole value counts, as it does for the service."""
    return type(value) is int or type(value) is float and value.is_integer()


def _are_integers(values: Any, count: int) -> bool:
    return isinstance(values, tuple) and len(values) == count and all(map(_is_integer, values))


def _is_shallow(value: object, depth: int) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list | tuple):
        return True
    return depth > 0 and all(_is_shallow(item, depth - 1) for item in value)


def _check_body(body: Any) -> None:
    _require(isinstance(body, dict), "its body is not a MessagePack map")
    hash, version = body.get("hash"), body.get("version")
    sides = body.get("width"), body.get("height")
    _require(isinstance(hash, str) and re.fullmatch("[0-9a-f]{32}", hash), "hash")
    _require(type(version) is int and 0 <= version < 2**53, "version")
    _require(_are_integers(sides, 2) and 1 <= min(sides) <= max(sides) <= _MAX_MAP_SIDE, "its size")
    _require(_are_integers(body.get("origin"), 2), "origin")
    _require(isinstance(body.get("edits"), tuple), "edits")
    tiles_left = sides[0] * sides[1]
    for index, edit in enumerate(body["edits"]):
        place = f"edits[{index}]"
        _require(isinstance(edit, dict), place)
        if "remove" in edit:
            id = edit["remove"]
            _require(len(edit) == 1 and type(id) is int and LEAST_MAP_ID <= id < 2**53, place)
        elif is_paint(edit):
            tiles_left -= _area_of_paint(edit, body, place)
            _require(tiles_left >= 0, f"{place}: the paints add up to more than the map")
        else:
            _require(type(edit["put"]) is int and edit["put"] > 0, f"{place}: put")
            ends = edit.get("link", ())
            are_points = isinstance(ends, tuple) and all(_are_integers(end, 2) for end in ends)
            _require(are_points, f"{place}: link")
            _require(_is_shallow(list(edit.values()), _MAX_NESTING), f"{place}: it nests too deep")


def _area_of_paint(paint: Message, body: Message, place: str) -> int:
    for field in paint:
        known = field in ("rect", "terrain", "obstacle")
        _require(known, f"{place}: unknown field {field!r}", "unsupported")
        is_name = isinstance(paint[field], str) and paint[field]
        _require(field == "rect" or is_name, f"{place}: {field}")
    _require(_are_integers(paint.get("rect"), 4), f"{place}: rect")
    (x, y, width, height), (left, top) = paint["rect"], body["origin"]
    fits = 0 < width <= left + body["width"] - x and 0 < height <= top + body["height"] - y
    _require(fits and x >= left and y >= top, f"{place}: rect is outside the map")
    return int(width * height)
