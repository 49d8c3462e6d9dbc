"""What a world's edits add up to, in a form that does not grow with their history."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import Protocol

from .messages import Message

_Tile = tuple[str | None, str | None]  # terrain and obstacle; None where the map's own shows
_UNEDITED: _Tile = (None, None)


class WorldState(Protocol):
    def apply(self, request: Message) -> None:
        """Takes in an edit request that the service has accepted."""

    def fields(self) -> Message:
        """The fields of world.create that restore the state."""


class _Row:
    """Runs of equal tiles, each lasting until the next one starts."""

    def __init__(self) -> None:
        self._starts: list[float] = [-math.inf]
        self._tiles = [_UNEDITED]

    def paint(self, x: int, width: int, terrain: str | None, obstacle: str | None) -> None:
        first, end = self._split(x), self._split(x + width)
        for i in range(first, end):
            self._tiles[i] = (terrain or self._tiles[i][0], obstacle or self._tiles[i][1])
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


class GridState:
    def __init__(self) -> None:
        self._rows: defaultdict[int, _Row] = defaultdict(_Row)

    def apply(self, request: Message) -> None:
        for edit in request["edits"]:
            x, top, width, height = map(int, edit["rect"])
            for y in range(top, top + height):
                self._rows[y].paint(x, width, edit.get("terrain"), edit.get("obstacle"))

    def fields(self) -> Message:
        edits = []
        latest: dict[tuple[int, int, _Tile], list[int]] = {}  # rectangles that a run may extend
        for y in sorted(self._rows):
            for run in self._rows[y].runs():
                x, width, (terrain, obstacle) = run
                rect = latest.get(run)
                if rect and rect[1] + rect[3] == y:
                    rect[3] += 1
                else:
                    latest[run] = rect = [x, y, width, 1]
                    edits.append({"rect": rect, "terrain": terrain, "obstacle": obstacle})
        return {"edits": edits}


class FlagState:
    """An edit only sets or clears bits, so of those that are alike the last alone matters."""

    def __init__(self) -> None:
        self._edits: dict[frozenset[tuple[str, object]], Message] = {}

    def apply(self, request: Message) -> None:
        for edit in request["edits"]:
            identity = frozenset(edit.items())
            self._edits.pop(identity, None)
            self._edits[identity] = edit

    def fields(self) -> Message:
        return {"kind": "flags", "edits": list(self._edits.values())}
