"""The client, and the maps and worlds that it can ask about.

A method that gives a future makes its request at once, so requests keep the order of the calls,
and those of one turn of the event loop leave as one frame. Cancel the future to cancel a query.
"""

from __future__ import annotations

from asyncio import Future
from collections.abc import Mapping, Sequence
from typing import Any, Self, Unpack

from . import messages as m
from ._dispatcher import Dispatcher, Resource
from ._channel import default_endpoint
from ._states import FlagState, GridState
from ._resources import UploadResource, WorldResource


class _Handle:
    def __init__(self, resource: Resource) -> None:
        self._resource = resource

    def request(self, op: str, fields: Mapping[str, object] = {}) -> Future[Any]:
        """Any query of the wire protocol, by its name. It must change nothing in the service."""
        return self._resource.request({**fields, "op": op}).future


class _Closable(_Handle):
    def close(self) -> None:
        """Frees it in the service, and ends its unanswered requests as cancelled."""
        self._resource.close(m.WendError("cancelled", f"the {type(self).__name__} is closed"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def _confirm(self, op: str, fields: m.Message = {}) -> m.Message:
        """Asks a first question, which has the service make it or say why not."""
        try:
            return dict(await self.request(op, fields))
        except BaseException:
            self.close()
            raise


class Place(_Handle):
    """A map or a world: something to ask for routes."""

    def find(
        self, start: m.Point, to: m.Point | None = None, **options: Unpack[m.FindOptions]
    ) -> Future[m.Route]:
        """The cheapest route to `to`, or to one of `targets`."""
        return self.request("find", {"from": start, "to": to, **options})

    def find_any(
        self, start: m.Point, targets: Sequence[m.Point | m.Rect], **options: Unpack[m.GoalOptions]
    ) -> Future[m.Route]:
        """The cheapest route to any of the targets. With none it is no_path."""
        return self.request("find_any", {"from": start, "targets": targets, **options})

    def reachable(
        self, start: m.Point, to: m.Point, **options: Unpack[m.QueryOptions]
    ) -> Future[m.Reachable]:
        """Whether any route leads there."""
        return self.request("reachable", {"from": start, "to": to, **options})

    def flee(
        self,
        start: m.Point,
        threats: Sequence[m.Point],
        range: int,
        **options: Unpack[m.RouteOptions],
    ) -> Future[m.Route]:
        """The cheapest route to beyond `range` of every threat."""
        return self.request("flee", {"from": start, "threats": threats, "range": range, **options})

    def line(
        self, start: m.Point, to: m.Point, **options: Unpack[m.QueryOptions]
    ) -> Future[m.Line]:
        """Whether the unit can slide straight there."""
        return self.request("line", {"from": start, "to": to, **options})

    def reach(
        self, start: m.Point, max_cost: int, **options: Unpack[m.QueryOptions]
    ) -> Future[m.Reach]:
        """Every position that costs no more than `max_cost`."""
        return self.request("reach", {"from": start, "max_cost": max_cost, **options})

    def costs(
        self,
        sources: Sequence[m.Point],
        targets: Sequence[m.Point],
        **options: Unpack[m.QueryOptions],
    ) -> Future[m.Costs]:
        """The cost from each source to each target."""
        return self.request("costs", {"sources": sources, "targets": targets, **options})

    def field(
        self, targets: Sequence[m.Point | m.Rect], **options: Unpack[m.FieldOptions]
    ) -> Future[m.Field]:
        """The next step toward the targets, from every position."""
        return self.request("field", {"targets": targets, **options})


class Map(Place):
    async def create_world(self) -> World:
        """A world of its own for one game instance, to edit."""
        if self._resource.failure:
            raise self._resource.failure
        resource = WorldResource(self._resource.dispatcher, GridState(), self._resource)
        world = World(resource)
        resource.origin["hash"] = (await world._confirm("map.info"))["hash"]
        return world


class Upload(Map, _Closable):
    """A map that only this client can name. Worlds over it outlive its close."""


class _World(_Closable):
    _resource: WorldResource

    @property
    def version(self) -> int:
        """0 at first, and one more for each call of edit() that stands."""
        return self._resource.version


class World(Place, _World):
    def edit(self, *edits: m.Edit) -> Future[m.Answer]:
        """Applies all of the edits or none. Later requests see them, with no need to wait."""
        return self._resource.request({"op": "world.edit", "edits": edits}, is_edit=True).future


class FlagWorld(_World):
    """A tile-flag world. Ask it with request("tile.find", {...}) and the like."""

    def edit(self, *edits: Mapping[str, object]) -> Future[m.Answer]:
        """As World.edit(), with the edits of the op tile.edit."""
        return self._resource.request({"op": "tile.edit", "edits": edits}, is_edit=True).future


class Client(_Closable):
    """One connection, which mends itself. Make and use it within one running event loop."""

    def __init__(
        self,
        endpoint: str | None = None,
        *,
        server_key: str | None = None,
        secret_key: str | None = None,
        timeout: float = 30,
        silence: float = 10,
        max_in_flight: int = 1024,
        max_pending: int = 65536,
    ) -> None:
        """Starts to connect, and doesn't need the service to be up. Times are in seconds."""
        keys = (server_key.strip(), secret_key.strip()) if server_key and secret_key else None
        if not keys and (server_key or secret_key):
            raise ValueError("server_key and secret_key go together")
        if min(timeout, silence, max_in_flight, max_pending) <= 0:
            raise ValueError("timeout, silence, max_in_flight and max_pending must be above 0")
        self._dispatcher = Dispatcher(
            endpoint or default_endpoint(), keys, timeout, silence, max_in_flight, max_pending
        )
        super().__init__(Resource(self._dispatcher, {}))

    @property
    def state(self) -> m.State:
        return self._dispatcher.channel.state

    @property
    def cause(self) -> str:
        """Why the state is not "connected"."""
        return self._dispatcher.channel.cause

    def map(self, name: str) -> Map:
        """One of the service's own maps."""
        return Map(Resource(self._dispatcher, {"map": name}))

    async def upload(self, rows: Sequence[str], **options: Unpack[m.UploadOptions]) -> Upload:
        """Sends a map, a letter a tile, and waits until it is compiled."""
        upload = Upload(UploadResource(self._dispatcher, {"rows": rows, **options}))
        await upload._confirm("map.info")
        return upload

    async def create_flag_world(self, map: str | None = None) -> FlagWorld:
        """A tile-flag world: over one of the service's flag files, or else empty."""
        resource = WorldResource(
            self._dispatcher, FlagState(), self.map(map)._resource if map else None
        )
        world = FlagWorld(resource)
        if map:
            resource.origin["hash"] = (await world._confirm("tile.file"))["hash"]
        else:
            await world._confirm("tile.flags_at", {"x": 0, "z": 0, "level": 0})
        return world

    def close(self) -> None:
        """Disconnects, which frees its uploads and worlds, and ends all requests as cancelled."""
        self._dispatcher.close()
