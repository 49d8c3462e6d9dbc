"""What a world's edits add up to, in a form that does not grow with their history."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

from .messages import Message

_Tile = tuple[str | None, str | None]  # terrain and obstacle; None where the map's own shows
_UNEDITED: _Tile = (None, None)
OBSTACLES = ("none", "breakable", "solid")

LEAST_MAP_ID = 2**53 - 2**18  # of the links and fences that a map may bring

_Zone = tuple[int, int, int]  # the x and z of its first tile, and its level
_ZONE_SIDE, FLAG_MAP_SIDE = 8, 16384
_KINDS_WITH_OWN_BITS = ("floor", "roof", "npc", "player", "loc")
_LEAST_SWEEP = 256  # edits


class WorldState(Protocol):
    kind: str  # as in world.create

    def apply(self, edits: Iterable[Message]) -> None:
        """Takes in edits that are known to be valid."""

    def bare(self) -> WorldState:
        """Another of its kind, with no edits, for a world over a map."""

    def edits(self) -> list[Message]:
        """Those that make the state out of the bare map."""


def given(edit: Message) -> Message:
    """To the service, a field that is None is absent."""
    return {name: value for name, value in edit.items() if value is not None}


def text_of(name: Any) -> Any:
    """The service takes bytes as a name too."""
    return name.decode(errors="replace") if isinstance(name, bytes) else name


def is_paint(edit: Message) -> bool:
    return edit.get("put") is None and edit.get("remove") is None


def is_on_map(point: Sequence[int], info: Message) -> bool:
    (x, y), (left, top) = point, info["origin"]
    return bool(0 <= x - left < info["width"] and 0 <= y - top < info["height"])


def clipped(edits: Iterable[Message], info: Message) -> Iterator[Message]:
    """Without what they paint off the map that map.info describes, or link to a place off it."""
    map_left, map_top = info["origin"]
    for edit in edits:
        if not is_paint(edit):
            fits = all(is_on_map(end, info) for end in edit.get("link", ()))
            yield edit if fits else {"remove": edit["put"]}
            continue
        x, y, width, height = edit["rect"]
        left, right = max(x, map_left), min(x + width, map_left + info["width"])
        top, bottom = max(y, map_top), min(y + height, map_top + info["height"])
        if left < right and top < bottom:
            yield edit | {"rect": (left, top, right - left, bottom - top)}


class _Row:
    """Runs of equal tiles, each lasting until the next one starts."""

    def __init__(self) -> None:
        self._starts: list[float] = [-math.inf]
        self._tiles = [_UNEDITED]

    def paint(self, x: int, width: int, brush: Callable[[_Tile], _Tile]) -> None:
        first, end = self._split(x), self._split(x + width)
        for i in range(first, end):
            self._tiles[i] = brush(self._tiles[i])
        for i in range(end, first - 1, -1):
            if self._tiles[i] == self._tiles[i - 1]:
                del self._starts[i], self._tiles[i]

    def runs(self) -> Iterator[tuple[int, int, _Tile]]:
        for start, end, tile in zip(self._starts, self._starts[1:], self._tiles):
            if tile != _UNEDITED:
                yield int(start), int(end - start), tile

    def _split(self, x: int) -> int:
        """The index of a run that starts at x."""
        i = bisect_right(self._starts, x)
        if self._starts[i - 1] == x:
            return i - 1
        self._starts.insert(i, x)
        self._tiles.insert(i, self._tiles[i - 1])
        return i


def _brush_of(edit: Message) -> Callable[[_Tile], _Tile]:
    if edit.get("reset"):
        return lambda _: _UNEDITED
    terrain, obstacle = text_of(edit.get("terrain")), text_of(edit.get("obstacle"))
    return lambda tile: (terrain or tile[0], obstacle or tile[1])


class GridState:
    kind = "grid"

    def __init__(self) -> None:
        self._rows: defaultdict[int, _Row] = defaultdict(_Row)
        self._objects: dict[int, Message] = {}  # by id, with removals of what a map may bring

    def bare(self) -> GridState:
        return GridState()

    def apply(self, edits: Iterable[Message]) -> None:
        for edit in edits:
            if is_paint(edit):
                x, top, width, height = map(int, edit["rect"])
                brush = _brush_of(edit)
                for y in range(top, top + height):
                    self._rows[y].paint(x, width, brush)
            elif edit.get("put"):
                id = int(edit["put"])  # the service takes a whole float too
                self._objects[id] = given(edit) | {"put": id}
            elif edit["remove"] >= LEAST_MAP_ID:
                self._objects[int(edit["remove"])] = {"remove": int(edit["remove"])}
            else:
                self._objects.pop(edit["remove"], None)

    def edits(self) -> list[Message]:
        edits = []
        latest: dict[tuple[int, int, _Tile], list[int]] = {}  # rectangles that a run may extend
        for y in self.painted_rows():
            for run in self._rows[y].runs():
                x, width, (terrain, obstacle) = run
                rect = latest.get(run)
                if rect and rect[1] + rect[3] == y:
                    rect[3] += 1
                else:
                    latest[run] = rect = [x, y, width, 1]
                    edits.append(given({"rect": rect, "terrain": terrain, "obstacle": obstacle}))
        return edits + [self._objects[id] for id in sorted(self._objects)]

    def painted_rows(self) -> list[int]:
        return sorted(self._rows)

    def forget_undone(self, y: int, left: int, own: bytes, terrains: Sequence[Message]) -> None:
        """Drops the paint of a row that is like the map's own tiles, as map.tiles gives them."""
        row = self._rows[y]
        for x, width, (terrain, obstacle) in list(row.runs()):
            start, end = x - left, x - left + width
            for tile, alike in itertools.groupby(own[start:end]):
                count = len(bytes(alike))
                differing = (
                    None if terrain == terrains[tile & 63]["name"] else terrain,
                    None if obstacle == OBSTACLES[tile >> 6] else obstacle,
                )
                if differing != (terrain, obstacle):
                    row.paint(x, count, lambda _: differing)
                x += count


def zones_of(edit: Message) -> list[_Zone]:
    """That a tile edit writes to. Of a wall's, only that of its own tile."""
    x, z, level = int(edit["x"]), int(edit["z"]), int(edit.get("level", 0))
    width, length = (int(edit.get("size", edit.get(side, 1))) for side in ("width", "length"))
    across = range(x - x % _ZONE_SIDE, min(x + width, FLAG_MAP_SIDE), _ZONE_SIDE)
    along = range(z - z % _ZONE_SIDE, min(z + length, FLAG_MAP_SIDE), _ZONE_SIDE)
    return [(left, near, level) for left in across for near in along]


class FlagState:
    """An edit only sets or clears bits, so of those on the same bits the last alone matters."""

    kind = "flags"

    def __init__(self, has_map: bool = True) -> None:
        self._has_map = has_map
        self._edits: dict[frozenset[tuple[str, object]], Message] = {}
        self._swept_count = _LEAST_SWEEP

    def bare(self) -> FlagState:
        return FlagState()

    def apply(self, edits: Iterable[Message]) -> None:
        for edit in map(given, edits):
            self._add(edit)
        if not self._has_map and len(self._edits) > 2 * self._swept_count:
            self._sweep()

    def edits(self) -> list[Message]:
        if not self._has_map:
            self._sweep()
        return list(self._edits.values())

    def _add(self, edit: Message) -> None:
        # Allocating a zone doesn't undo freeing it, which cleared its flags.
        outcome = {"zone": "", "set": "mask"}.get(edit["kind"], "add")
        bits = frozenset(field for field in edit.items() if field[0] != outcome)
        self._edits.pop(bits, None)
        self._edits[bits] = edit

    def _sweep(self) -> None:
        """With no map, a removal of bits that no earlier edit sets only allocates its zones."""
        edits, self._edits = self._edits.values(), {}
        may_be_set: set[tuple[_Zone, str]] = set()  # by that kind, or by "any"
        for edit in edits:
            kind, zones, adds = edit["kind"], zones_of(edit), edit.get("add", True)
            if adds and (kind in ("flags", "set") or "planes" in edit):
                kind = "any"
            if adds:
                may_be_set.update((zone, kind) for zone in zones)
            overlaps = ((zone, setter) in may_be_set for zone in zones for setter in (kind, "any"))
            if kind not in _KINDS_WITH_OWN_BITS or any(overlaps):
                self._add(edit)
                continue
            for x, z, level in zones:
                self._add({"kind": "zone", "x": x, "z": z, "level": level})
        self._swept_count = max(len(self._edits), _LEAST_SWEEP)
