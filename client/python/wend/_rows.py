"""The rows of an upload, out of an array or lists of tiles."""

from collections.abc import Mapping
from typing import Any

from .messages import Message

_LETTERS = [chr(code) for code in range(ord("!"), ord("~") + 1)]
_SPELLINGS = {form: each for each in _LETTERS for form in (each, each.encode(), ord(each))}


def with_text_rows(rows: Any, options: Mapping[str, Any]) -> Message:
    """The fields of map.put. A tile is a letter, a letter's code, or a number in the legend."""
    legend = options.get("legend") or {}
    if isinstance(rows, str | bytes):
        return {"rows": rows, **options}  # for the service to refuse
    if all(isinstance(key, str | bytes) for key in legend):
        rows = [
            row if isinstance(row, str | bytes) else _text_of(row, y, _SPELLINGS)
            for y, row in enumerate(rows)
        ]
        return {"rows": rows, **options}
    if len(legend) > len(_LETTERS):
        raise ValueError(f"a legend of numbers may have {len(_LETTERS)} entries")
    letters = dict(zip(legend, _LETTERS))
    rows = [_text_of(row, y, letters) for y, row in enumerate(rows)]
    return {"rows": rows, **options, "legend": dict(zip(_LETTERS, legend.values()))}


def _text_of(row: Any, y: int, letters: Mapping[object, str]) -> str:
    try:
        return "".join(map(letters.__getitem__, row.tolist() if hasattr(row, "tolist") else row))
    except KeyError as error:
        raise ValueError(f"row {y}: the legend doesn't say what the tile {error} is") from None
    except TypeError:
        raise ValueError(f"row {y} is not a row of tiles: a map has two dimensions") from None
