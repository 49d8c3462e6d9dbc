"""A client for scripts, whose calls wait for their answers.

Its classes have the methods of those in `wend`, which they run on a thread in the background. So
any thread may use them, also one with an event loop of its own, such as a notebook's.
"""

from __future__ import annotations

import asyncio
import functools
import inspect
import itertools
import os
import threading
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from . import client as aio
from . import messages as m

_P = ParamSpec("_P")
_T = TypeVar("_T")
_TRIPS_AT_ONCE = 1024


@functools.cache
def _loop_of(pid: int) -> asyncio.AbstractEventLoop:
    """A child of fork() has none of its parent's threads, so it gets a loop of its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="wend", daemon=True).start()
    return loop


def _run(loop: asyncio.AbstractEventLoop, call: Callable[[], Any]) -> Any:
    async def complete() -> Any:
        result = call()
        return await result if inspect.isawaitable(result) else result

    future = asyncio.run_coroutine_threadsafe(complete(), loop)
    try:
        return future.result()
    finally:
        future.cancel()  # if the wait was interrupted


def _blocking(
    method: Callable[Concatenate[Any, _P], Awaitable[_T]]
) -> Callable[Concatenate[Any, _P], _T]:
    @functools.wraps(method, assigned=("__name__", "__doc__"))
    def wait(self: Any, /, *arguments: _P.args, **options: _P.kwargs) -> _T:
        return self._wait(lambda: method(self._inner, *arguments, **options))  # type: ignore

    return wait


class _Handle:
    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def _wait(self, call: Callable[[], Awaitable[_T]]) -> _T:
        dispatcher = self._inner._resource.dispatcher
        dispatcher.channel.refuse_if_inherited()
        result: _T = _run(dispatcher.loop, call)
        return result

    request = _blocking(aio.Place.request)


class _Closable(_Handle):
    def close(self) -> None:
        dispatcher = self._inner._resource.dispatcher
        if not dispatcher.channel.is_inherited:
            _run(dispatcher.loop, self._inner.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Place(_Handle):
    _inner: aio.Place

    find = _blocking(aio.Place.find)
    find_any = _blocking(aio.Place.find_any)
    reachable = _blocking(aio.Place.reachable)
    flee = _blocking(aio.Place.flee)
    line = _blocking(aio.Place.line)
    reach = _blocking(aio.Place.reach)
    costs = _blocking(aio.Place.costs)
    field = _blocking(aio.Place.field)

    def find_many(
        self, trips: Iterable[tuple[m.Point, m.Point]], **options: Unpack[m.GoalOptions]
    ) -> list[m.Route]:
        """The route for each start and goal, asked in batches. It raises the first failure."""
        routes: list[m.Route] = []
        left = iter(trips)
        while batch := list(itertools.islice(left, _TRIPS_AT_ONCE)):
            routes += self._wait(
                lambda: asyncio.gather(*(self._inner.find(*trip, **options) for trip in batch))
            )
        return routes


class Map(Place):
    _inner: aio.Map

    save_query = _blocking(aio.Map.save_query)

    def create_world(self) -> World:
        return World(self._wait(self._inner.create_world))

    def load_world(self, data: bytes, *, allow_changed_map: bool = False) -> World:
        load = self._inner.load_world
        return World(self._wait(lambda: load(data, allow_changed_map=allow_changed_map)))


class Upload(Map, _Closable):
    pass


class _World(_Closable):
    @property
    def version(self) -> int:
        return int(self._inner.version)

    def move(self, map: Map | None = None) -> None:
        self._wait(functools.partial(self._inner.move, map and map._inner))


class World(Place, _World):
    edit = _blocking(aio.World.edit)
    save = _blocking(aio.World.save)
    save_query = _blocking(aio.World.save_query)


class FlagWorld(_World):
    edit = _blocking(aio.FlagWorld.edit)


class Client(_Closable):
    _inner: aio.Client

    def __init__(
        self,
        endpoint: str | None = None,
        *,
        name: str | None = None,
        server_key: str | None = None,
        secret_key: str | None = None,
        timeout: float = 30,
        silence: float = 10,
    ) -> None:
        """Starts to connect, and doesn't need the service to be up. Times are in seconds."""
        client = functools.partial(
            aio.Client, endpoint, name=name, timeout=timeout, silence=silence
        )
        loop = _loop_of(os.getpid())
        super().__init__(_run(loop, lambda: client(server_key=server_key, secret_key=secret_key)))

    @property
    def state(self) -> m.State:
        return self._inner.state

    @property
    def cause(self) -> str:
        return self._inner.cause

    def map(self, name: str) -> Map:
        return Map(self._inner.map(name))

    def upload(self, rows: m.Rows, **options: Unpack[m.UploadOptions]) -> Upload:
        return Upload(self._wait(lambda: self._inner.upload(rows, **options)))

    def create_flag_world(self, map: str | None = None) -> FlagWorld:
        return FlagWorld(self._wait(lambda: self._inner.create_flag_world(map)))
