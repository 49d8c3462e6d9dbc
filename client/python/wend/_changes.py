"""Notices that the service has reloaded a map, or has other rules than the last one."""

import asyncio
import functools
from collections.abc import Callable
from typing import Any

from ._dispatcher import Busy, Dispatcher, Outcome, Resource
from .messages import Message, WendError

MapKey = tuple[str, str]  # the op that describes it, and its name
MapListener = Callable[[str | None], None]  # gets the map's hash, or None if it is gone


class ChangeWatch:
    def __init__(self, dispatcher: Dispatcher, on_rules: Callable[[str], None]) -> None:
        self.count = 0  # of the times that maps may have changed
        self.listeners: dict[MapListener, MapKey] = {}
        self._dispatcher = dispatcher
        self._on_rules = on_rules
        self._greeting: Message | None = None
        dispatcher.on_connected = self._meet_service

    def check(self, map: MapKey) -> None:
        request = Resource(self._dispatcher, {"map": map[1]}).request({"op": map[0]})
        request.future.add_done_callback(functools.partial(self._tell, map))

    def _tell(self, map: MapKey, reply: asyncio.Future[Any]) -> None:
        error = reply.exception()
        if isinstance(error, WendError) and error.status != "error":
            if error.status != "cancelled":
                self._dispatcher.later(1, lambda: self.check(map))
            return
        for listener in [listener for listener, key in self.listeners.items() if key == map]:
            listener(None if error else reply.result()["hash"])

    def _check_all(self) -> None:
        self.count += 1
        for map in set(self.listeners.values()):
            self.check(map)

    def _meet_service(self) -> None:
        last, greeting = self._greeting, self._dispatcher.channel.greeting
        self._greeting = greeting
        self._watch()
        if not last:
            return
        if (now := greeting.get("routes")) != (then := last.get("routes")):
            self._on_rules(
                f"the service has the routes revision {now}, and the last one had {then}"
            )
        if greeting.get("profiles") != last.get("profiles"):
            self._on_rules("the service has other profile definitions")
        self._check_all()

    def _watch(self) -> None:
        self._dispatcher.post_long_poll({"op": "map.watch"}, self._take_reply)

    def _take_reply(self, outcome: Outcome | Busy) -> None:
        """A service that is too old for the op refuses it, and is not asked again."""
        if isinstance(outcome, Busy):
            self._dispatcher.later(outcome.retry_after, self._watch)
        elif not isinstance(outcome, WendError):
            self._watch()
            self._check_all()
