"""The client, and the maps and worlds that it can ask about.

A method that gives a future makes its request at once, so requests keep the order of the calls,
and those of one turn of the event loop leave as one frame. Cancel the future to cancel a query.
"""

from __future__ import annotations

import asyncio
import re
from asyncio import Future
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, Unpack

from . import _query_file, _world_file
from . import messages as m
from ._changes import ChangeWatch
from ._dispatcher import Dispatcher, Resource
from ._endpoints import default_endpoint
from ._rows import with_text_rows
from ._snapshots import snapshot
from ._states import FlagState, GridState, clipped
from ._resources import UploadResource, WorldResource

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Event:
    kind: Literal["map_reloaded", "map_removed", "rules_changed"]
    message: str
    world: World | FlagWorld | None = None


def _flat(edits: Iterable[Any]) -> list[object]:
    """Edits come one by one, or in lists. What is neither is left for the service to refuse."""
    flat: list[object] = []
    for each in edits:
        is_list = isinstance(each, Iterable) and not isinstance(each, Mapping | str | bytes)
        flat.extend(each if is_list else [each])
    return flat


class _Handle:
    def __init__(self, resource: Resource) -> None:
        self._resource = resource

    def request(self, op: str, fields: Mapping[str, object] = {}) -> Future[Any]:
        """Any query of the wire protocol, by its name. It must change nothing in the service."""
        return self._resource.request({**fields, "op": op}).future


class _Closable(_Handle):
    def close(self) -> None:
        """Frees it in the service, and ends its unanswered requests as cancelled."""
        if not self._resource.dispatcher.channel.is_inherited:
            self._close()

    def _close(self) -> None:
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
        return self._resource.request({"from": start, "to": to, **options, "op": "find"}).future

    def find_any(
        self, start: m.Point, targets: Sequence[m.Point | m.Rect], **options: Unpack[m.GoalOptions]
    ) -> Future[m.Route]:
        """The cheapest route to any of the targets. With none it is no_path."""
        return self._resource.request(
            {"from": start, "targets": targets, **options, "op": "find_any"}
        ).future

    def reachable(
        self, start: m.Point, to: m.Point, **options: Unpack[m.QueryOptions]
    ) -> Future[m.Reachable]:
        """Whether any route leads there."""
        return self._resource.request(
            {"from": start, "to": to, **options, "op": "reachable"}
        ).future

    def flee(
        self,
        start: m.Point,
        threats: Sequence[m.Point],
        range: int,
        **options: Unpack[m.RouteOptions],
    ) -> Future[m.Route]:
        """The cheapest route to beyond `range` of every threat."""
        return self._resource.request(
            {"from": start, "threats": threats, "range": range, **options, "op": "flee"}
        ).future

    def line(
        self, start: m.Point, to: m.Point, **options: Unpack[m.QueryOptions]
    ) -> Future[m.Line]:
        """Whether the unit can slide straight there."""
        return self._resource.request({"from": start, "to": to, **options, "op": "line"}).future

    def reach(
        self, start: m.Point, max_cost: int, **options: Unpack[m.QueryOptions]
    ) -> Future[m.Reach]:
        """Every position that costs no more than `max_cost`."""
        return self._resource.request(
            {"from": start, "max_cost": max_cost, **options, "op": "reach"}
        ).future

    def costs(
        self,
        sources: Sequence[m.Point],
        targets: Sequence[m.Point],
        **options: Unpack[m.QueryOptions],
    ) -> Future[m.Costs]:
        """The cost from each source to each target."""
        return self._resource.request(
            {"sources": sources, "targets": targets, **options, "op": "costs"}
        ).future

    def field(
        self, targets: Sequence[m.Point | m.Rect], **options: Unpack[m.FieldOptions]
    ) -> Future[m.Field]:
        """The next step toward the targets, from every position."""
        return self._resource.request({"targets": targets, **options, "op": "field"}).future


class Map(Place):
    def __init__(self, resource: Resource, client: Client) -> None:
        super().__init__(resource)
        self._client = client

    async def create_world(self) -> World:
        """A world of its own for one game instance, to edit."""
        if self._resource.failure:
            raise self._resource.failure
        resource = WorldResource(self._resource.dispatcher, GridState(), self._resource)
        return await World(resource, self._client)._open()

    async def save_query(self, op: str, fields: Mapping[str, object]) -> bytes:
        """As World.save_query()."""
        with await self.create_world() as world:
            return await world.save_query(op, fields)

    async def load_world(self, data: bytes, *, allow_changed_map: bool = False) -> World:
        """A world from the bytes of a world file, with its edits, objects and version."""
        saved = _world_file.decode(data)
        info = await self.request("map.info")
        if (then := saved["hash"]) != (now := info["hash"]) and not allow_changed_map:
            message = f"the world was saved on a map with the hash {then}, and this map has {now}"
            raise m.WendError("error", message, "map_changed")
        resource = WorldResource(
            self._resource.dispatcher, GridState(), self._resource, saved["version"]
        )
        resource.info = info
        resource.state.apply(clipped(saved["edits"], info))
        return await World(resource, self._client)._open()


class Upload(Map, _Closable):
    """A map that only this client can name. Worlds over it outlive its close."""


class _World(_Closable):
    _resource: WorldResource
    _INFO_OP: str  # which describes its map

    def __init__(self, resource: WorldResource, client: Client) -> None:
        super().__init__(resource)
        self._client = client
        self._reported_hash: str | None = ""
        self._is_moving = self._is_closed = False

    @property
    def version(self) -> int:
        """0 at first, and one more for each edit() that stands and each move() to another map."""
        return self._resource.version

    async def move(self, map: Map | None = None) -> None:
        """Moves it, with its edits and objects, onto the content that its map, or another, has now.

        Later requests wait for that, and fail with it. A lost world can be moved too.
        """
        old = self._resource
        old.dispatcher.channel.refuse_if_inherited()
        target = map._resource if map else old.map
        if not target or self._is_moving or self._is_closed:
            raise m.WendError("error", "it has no map, is moving already, or is closed", "invalid")
        taken, count = snapshot(old), self._client._change_count
        self._resource = new = WorldResource(old.dispatcher, old.state.bare(), target, old.version)
        new.begin_move(old, self._INFO_OP)
        self._is_moving = True
        try:
            version, edits = await taken
            new.info = await target.request({"op": self._INFO_OP}).future
            new.state.apply(clipped(edits, new.info) if isinstance(self, World) else edits)
            await new.finish_move(version if old.is_live_on(target, new.info) else version + 1)
        except BaseException as error:
            new.fail_move(error)
            self._resource = old
            self._watch_map()
            if self._is_closed:
                self.close()
            raise
        finally:
            self._is_moving = False
        self._reported_hash = ""
        self._watch_map(count)
        drained = asyncio.gather(*(request.future for request in old.log), return_exceptions=True)
        drained.add_done_callback(lambda _: old.close(m.WendError("cancelled", "it has moved")))

    def _close(self) -> None:
        self._is_closed = True
        if changes := self._client._changes:
            changes.listeners.pop(self._take_hash, None)
        super()._close()

    @property
    def _map_name(self) -> str | None:
        """Of one of the service's own maps."""
        map = self._resource.map
        return map.fields["map"] if map and not isinstance(map, UploadResource) else None

    async def _open(self) -> Self:
        count = self._client._change_count
        self._resource.info = await self._confirm(self._INFO_OP)
        self._watch_map(count)
        return self

    def _watch_map(self, count: int | None = None) -> None:
        """It may have missed a reload, unless `count` is still that of the client's changes."""
        changes = self._client._changes
        if not changes or self._is_closed:
            return
        changes.listeners.pop(self._take_hash, None)
        if name := self._map_name:
            changes.listeners[self._take_hash] = (self._INFO_OP, name)
            if changes.count != count:
                changes.check((self._INFO_OP, name))

    def _take_hash(self, hash: str | None) -> None:
        assert isinstance(self, World | FlagWorld)
        if self._is_moving:
            return  # it checks again when that is over
        if hash is None and self._reported_hash is not None:
            self._client._report(Event("map_removed", f"the map '{self._map_name}' is gone", self))
        elif hash not in (self._reported_hash, self._resource.info["hash"]):
            message = f"the map '{self._map_name}' has new content"
            self._client._report(Event("map_reloaded", message, self))
        self._reported_hash = hash


class World(Place, _World):
    _INFO_OP = "map.info"

    async def save(self) -> bytes:
        """The world file of the world as it is now. It works with the service away too."""
        return _world_file.encode(*await self._take())

    async def save_query(self, op: str, fields: Mapping[str, object]) -> bytes:
        """The query file of such a request() on the world as it is now, which wend find replays."""
        more = _query_file.query_fields(op, fields, self._resource.dispatcher.channel.greeting)
        name, info, version, edits = await self._take()
        more |= await _query_file.map_fields(self.request, info)
        return _world_file.encode(name, info, version, edits, more)

    async def _take(self) -> tuple[str | None, m.Message, int, list[m.Message]]:
        if self._is_moving:
            raise m.WendError("error", "the world is moving", "invalid")
        return self._map_name, self._resource.info, *await snapshot(self._resource)

    def edit(self, *edits: m.Change | Iterable[m.Change]) -> Future[m.Answer]:
        """Applies all of the edits or none. Later requests see them, with no need to wait."""
        fields = {"op": "world.edit", "edits": _flat(edits)}
        return self._resource.request(fields, is_edit=True).future


class FlagWorld(_World):
    """A tile-flag world. Ask it with request("tile.find", {...}) and the like."""

    _INFO_OP = "tile.file"

    def edit(self, *edits: m.TileEdit | Iterable[m.TileEdit]) -> Future[m.Answer]:
        """As World.edit(), with the edits of the op tile.edit."""
        fields = {"op": "tile.edit", "edits": _flat(edits)}
        return self._resource.request(fields, is_edit=True).future


class Client(_Closable):
    """One connection, which mends itself. Make and use it within one running event loop."""

    def __init__(
        self,
        endpoint: str | None = None,
        *,
        name: str | None = None,
        server_key: str | None = None,
        secret_key: str | None = None,
        timeout: float = 30,
        silence: float = 10,
        max_in_flight: int = 1024,
        max_pending: int = 65536,
        on_event: Callable[[Event], object] | None = None,
    ) -> None:
        """Starts to connect, and doesn't need the service to be up. Times are in seconds."""
        keys = (server_key.strip(), secret_key.strip()) if server_key and secret_key else None
        if not keys and (server_key or secret_key):
            raise ValueError("server_key and secret_key go together")
        if min(timeout, silence, max_in_flight, max_pending) <= 0:
            raise ValueError("timeout, silence, max_in_flight and max_pending must be above 0")
        if name is not None and (not 0 < len(name.encode()) <= 255 or _CONTROL.search(name)):
            raise ValueError("a name is 1 to 255 bytes of UTF-8 without control characters")
        self._dispatcher = Dispatcher(
            endpoint or default_endpoint(), keys, timeout, silence, max_in_flight, max_pending, name
        )
        super().__init__(Resource(self._dispatcher, {}))
        self._on_event = on_event
        self._changes = ChangeWatch(self._dispatcher, self._report_rules) if on_event else None

    @property
    def state(self) -> m.State:
        return self._dispatcher.channel.state

    @property
    def cause(self) -> str:
        """Why the state is not "connected"."""
        return self._dispatcher.channel.cause

    def map(self, name: str) -> Map:
        """One of the service's own maps."""
        return Map(Resource(self._dispatcher, {"map": name}), self)

    async def upload(self, rows: m.Rows, **options: Unpack[m.UploadOptions]) -> Upload:
        """Sends a map, a letter a tile, and waits until it is compiled."""
        upload = Upload(UploadResource(self._dispatcher, with_text_rows(rows, options)), self)
        await upload._confirm("map.info")
        return upload

    async def create_flag_world(self, map: str | None = None) -> FlagWorld:
        """A tile-flag world: over one of the service's flag files, or else empty."""
        resource = WorldResource(
            self._dispatcher, FlagState(has_map=bool(map)), self.map(map)._resource if map else None
        )
        world = FlagWorld(resource, self)
        if map:
            return await world._open()
        await world._confirm("tile.flags_at", {"x": 0, "z": 0, "level": 0})
        return world

    def _close(self) -> None:
        """Disconnects, which frees its uploads and worlds, and ends all requests as cancelled."""
        self._dispatcher.close()

    @property
    def _change_count(self) -> int:
        return self._changes.count if self._changes else 0

    def _report(self, event: Event) -> None:
        """In a turn of its own, so that nothing which the game does there disturbs the client."""
        assert self._on_event
        asyncio.get_running_loop().call_soon(self._on_event, event)

    def _report_rules(self, message: str) -> None:
        self._report(Event("rules_changed", message))
