"""Checks of the edits that no service has answered, before they are saved or moved."""

from typing import Any

from ._states import FLAG_MAP_SIDE, OBSTACLES, given, is_on_map, text_of
from .messages import Message

_MAX_ID, _MAX_EXTRA_COST, _TEAM_COUNT = 2**53 - 1, 65535, 64
_MAX_LINK_COST, _MAX_FOOTPRINT = 2**32 - 1, 16
_MIN_COORDINATE, _MAX_COORDINATE = -(2**31), 2**31 - 1
_PAINT_FIELDS = {"rect", "terrain", "obstacle", "reset"}
_AREA_FIELDS = _PAINT_FIELDS | {"extra_cost"}
_LINK_FIELDS, _FENCE_FIELDS = {"link", "cost", "one_way", "max_size"}, {"fence", "side", "stops"}


def are_valid(edits: object, kind: str, info: Message) -> bool:
    """`kind` is the world's, and `info` describes its map."""
    if not isinstance(edits, tuple) or not all(isinstance(edit, dict) for edit in edits):
        return False
    if kind == "flags":
        return all(_is_tile_edit(given(edit)) for edit in edits)
    return bool(info) and all(_is_grid_edit(given(edit), info) for edit in edits)


def _is_whole(value: Any, least: int, most: int) -> bool:
    return type(value) in (int, float) and least <= value <= most and value == int(value)


def _is_rect(rect: Any) -> bool:
    if not isinstance(rect, tuple) or len(rect) != 4:
        return False
    least = _MIN_COORDINATE, _MIN_COORDINATE, 1, 1
    return all(_is_whole(number, low, _MAX_COORDINATE) for number, low in zip(rect, least))


def _is_grid_edit(edit: Message, info: Message) -> bool:
    if "remove" in edit:
        return len(edit) == 1 and _is_whole(edit["remove"], 1, _MAX_ID)
    if "link" in edit:
        return _is_object(edit, _LINK_FIELDS) and _is_link(edit, info)
    if "fence" in edit:
        return _is_object(edit, _FENCE_FIELDS) and _is_fence(edit)
    reset = edit.get("reset", False)
    if not _is_rect(edit.get("rect")) or not isinstance(reset, bool) or reset and len(edit) > 2:
        return False
    if text_of(edit.get("terrain")) not in (None, *(each["name"] for each in info["terrains"])):
        return False
    if text_of(edit.get("obstacle")) not in (None, *OBSTACLES):
        return False
    if "put" in edit:
        extra_cost = edit.get("extra_cost", 0)
        return _is_object(edit, _AREA_FIELDS) and _is_whole(extra_cost, 0, _MAX_EXTRA_COST)
    (x, y, width, height), (left, top) = edit["rect"], info["origin"]
    fits = x + width <= left + info["width"] and y + height <= top + info["height"]
    return edit.keys() <= _PAINT_FIELDS and bool(fits and x >= left and y >= top)


def _is_object(edit: Message, fields: set[str]) -> bool:
    teams = edit.get("teams", ())
    return (
        edit.keys() <= fields | {"put", "teams"}
        and _is_whole(edit.get("put"), 1, _MAX_ID)
        and isinstance(teams, tuple)
        and len(teams) <= _TEAM_COUNT
        and all(_is_whole(team, 0, _TEAM_COUNT - 1) for team in teams)
    )


def _is_pair(pair: Any) -> bool:
    return isinstance(pair, tuple) and len(pair) == 2


def _is_link(edit: Message, info: Message) -> bool:
    ends = edit["link"]
    return (
        _is_pair(ends)
        and all(_is_pair(end) and _is_rect((*end, 1, 1)) and is_on_map(end, info) for end in ends)
        and _is_whole(edit.get("cost"), 1, _MAX_LINK_COST)
        and _is_whole(edit.get("max_size", 1), 1, _MAX_FOOTPRINT)
        and isinstance(edit.get("one_way", False), bool)
    )


def _is_fence(edit: Message) -> bool:
    return (
        _is_rect(edit["fence"])
        and text_of(edit.get("side")) in ("north", "east", "south", "west")
        and text_of(edit.get("stops")) in (None, "both", "entering", "leaving")
    )


def _is_tile_edit(edit: Message) -> bool:
    """Only as far as a FlagState relies on it. The service checks the rest at a move."""
    numbers = [edit.get("x"), edit.get("z")]
    numbers += [edit.get(field, 0) for field in ("level", "size", "width", "length")]
    return (
        isinstance(edit.get("kind"), str)
        and all(_is_whole(number, 0, FLAG_MAP_SIDE) for number in numbers)
        and not any(isinstance(value, dict) for value in edit.values())
    )
