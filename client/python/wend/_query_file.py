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


async def map_fields(
    request: Callable[[str, Message], Awaitable[Message]], info: Message
) -> Message:
    """The map's tiles and passages, in small pieces so that the event loop gets its turns."""

    async def fetch(op: str, fields: Message) -> Message:
        piece = await request(op, fields)
        if piece["hash"] != info["hash"]:
            raise WendError("error", "the world has moved meanwhile", "map_changed")
        return piece

    height, runs = info["height"], bytearray()
    step = _PIECE_TILES // info["width"]
    for row in range(0, height, step):
        piece = await fetch("map.tiles", {"first_row": row, "row_count": min(step, height - row)})
        for run in _RUN.finditer(piece["tiles"]):
            runs += bytes((len(run[0]), run[1][0]))
    passages: list[Message] = []
    while len(passages) < info.get("passage_count", 0):
        passages += (await fetch("map.passages", {"first": len(passages)}))["passages"]
    return {"tiles": bytes(runs)} | ({"passages": passages} if passages else {})
