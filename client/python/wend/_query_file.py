"""What a query file has beyond a world file, as docs/world-files.md lays it out."""

import re
from collections.abc import Awaitable, Callable, Mapping

from ._packing import pack
from .messages import Message, WendError

_SCHEDULING = ("deadline_ms", "priority", "key", "version")
_PIECE_TILES = 1 << 16
_RUN = re.compile(rb"(.)\1{0,254}", re.DOTALL)


def query_fields(op: str, fields: Mapping[str, object], greeting: Message) -> Message:
    query = {name: value for name, value in fields.items() if name not in _SCHEDULING}
    body: Message = {"routes": greeting["routes"]}
    if isinstance(name := query.get("profile") or "walker", str):
        if name not in greeting["profiles"]:
            raise WendError("error", f"profile: there is no profile named {name!r}", "invalid")
        query["profile"], body["profile_name"] = greeting["profiles"][name], name
    return body | {"query": pack(query | {"op": op})}


async def fetch_runs(request: Callable[[str, Message], Awaitable[Message]], info: Message) -> bytes:
    """The map's tiles, in small pieces so that the event loop gets its turns."""
    height, runs = info["height"], bytearray()
    step = _PIECE_TILES // info["width"]
    for row in range(0, height, step):
        piece = await request("map.tiles", {"first_row": row, "row_count": min(step, height - row)})
        if piece["hash"] != info["hash"]:
            raise WendError("error", "the world has moved meanwhile", "map_changed")
        for run in _RUN.finditer(piece["tiles"]):
            runs += bytes((len(run[0]), run[1][0]))
    return bytes(runs)
