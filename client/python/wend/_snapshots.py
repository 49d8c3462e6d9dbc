"""What a world holds at one version, for saving it or for moving it to another map."""

from collections.abc import Awaitable

from ._packing import unpack
from ._resources import WorldResource
from ._states import GridState
from .messages import Message, WendError

_TILES_PER_FETCH = 1 << 19


def snapshot(world: WorldResource) -> Awaitable[tuple[int, list[Message]]]:
    """The version of the world as it is now, and the edits that make it. It needs no service."""
    settled = world.state.edits()
    pending = [request for request in world.log if request.is_edit]
    settled_version = world.version - len(pending)

    async def complete() -> tuple[int, list[Message]]:
        if pending:
            await world.dispatcher.wait_while_connected(pending[-1])
        if any(request.is_refused for request in pending):
            raise WendError("error", "an earlier edit was refused", "version_mismatch")
        standing = [request for request in pending if world.stands(request)]
        state = world.state.bare()
        state.apply(settled)
        for request in standing:
            state.apply(unpack(request.data)["edits"])
        if isinstance(state, GridState):
            await _forget_undone(state, world)
        return settled_version + len(standing), state.edits()

    return complete()


async def _forget_undone(state: GridState, world: WorldResource) -> None:
    """Only the service has the map. Without it the undone edits stay, and change no tile."""
    (left, top), width = world.info["origin"], world.info["width"]
    rows = state.painted_rows()
    tiles, first_row, row_count = b"", 0, 0
    for y in rows:
        if y - top >= first_row + row_count:
            if world.dispatcher.channel.state != "connected":
                return
            first_row, row_count = y - top, min(_TILES_PER_FETCH // width, rows[-1] - y + 1)
            fetch = {"op": "map.tiles", "first_row": first_row, "row_count": row_count}
            request = world.request(fetch)
            await world.dispatcher.wait_while_connected(request)
            if request.future.cancel() or request.future.exception():
                return
            tiles = request.future.result()["tiles"]
        start = (y - top - first_row) * width
        end = start + width
        state.forget_undone(y, left, tiles[start:end], world.info["terrains"])
