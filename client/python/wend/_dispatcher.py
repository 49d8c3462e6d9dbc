"""Requests on their way: batched, bounded, timed, cancelled, and sent again when lost or busy."""

from __future__ import annotations

import asyncio
import copy
import heapq
import itertools
import random
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from ._link import Link, pack
from .messages import Message, WendError

Outcome = Message | WendError
Handler = Callable[[Outcome], None]

_ANSWERS = ("ok", "partial", "no_path")
_MOST_PREPARATIONS = 4  # commands that a subject usually sends for one request


@dataclass(eq=False)
class Request:
    id: int
    data: bytes
    subject: Subject
    future: asyncio.Future[Any]
    version: int = 0  # of its world, when it was made
    is_edit: bool = False
    key: Hashable = None
    settled: bool = False  # it needs nothing more of this connection

    def tell(self, outcome: Outcome) -> None:
        if self.future.done():
            return
        if isinstance(outcome, WendError):
            self.future.set_exception(copy.copy(outcome))
        else:
            self.future.set_result(outcome)


class Subject:
    """What a request is about. This kind needs no preparing: the service, or one of its maps."""

    def __init__(self, dispatcher: Dispatcher, fields: Message) -> None:
        self.dispatcher = dispatcher
        self.fields = fields  # that name it in a request
        self.failure: WendError | None = None  # how every request ends from now on

    def request(self, fields: Message) -> Request:
        return self.dispatcher.submit(self, fields | self.fields)

    def send(self, request: Request) -> None:
        """Posts the request, after whatever the service needs in order to answer it."""
        self.dispatcher.post_request(request, request.data)

    def settle(self, request: Request, outcome: Outcome) -> None:
        """Called once the request needs nothing more of this connection."""
        self.dispatcher.end(request, outcome)

    def close(self, error: WendError) -> None:
        self.failure = error
        self.dispatcher.end_all(error, lambda request: request.subject is self)


class Dispatcher:
    def __init__(
        self,
        endpoint: str,
        keys: tuple[str, str] | None,
        timeout: float,
        silence: float,
        max_in_flight: int,
        max_pending: int,
    ) -> None:
        self.connection = 0  # changes whenever the service loses what it held for us
        self.ids = itertools.count(1)
        self.live: dict[int, Request] = {}  # all that a new connection must be sent
        self._waiting: list[int] = []  # a heap, so that requests leave in their first order
        self._in_flight: dict[int, Handler] = {}
        self._batch: list[bytes] = []
        self._by_key: dict[Hashable, Request] = {}
        self._loop = asyncio.get_running_loop()
        self._flush_is_due = False
        self._paused = False
        self._timeout = timeout
        self._max_in_flight = max_in_flight
        self._max_pending = max_pending
        self.link = Link(self, endpoint, keys, silence)

    def submit(self, subject: Subject, fields: Message, is_edit: bool = False) -> Request:
        # Keys are matched here, since a query that is sent again would cancel its successor.
        key = fields.pop("key", None)
        seconds = (fields.get("deadline_ms") or 0) / 1000 or self._timeout
        id = next(self.ids)
        data = pack(fields | {"id": id})
        request = Request(id, data, subject, self._loop.create_future(), is_edit=is_edit)
        if refusal := subject.failure or self._refusal(request):
            request.settled = True
            request.tell(refusal)
            return request

        if key is not None:
            request.key = (*subject.fields.items(), fields["op"], key)
            if older := self._by_key.get(request.key):
                self._settle(older, WendError("cancelled", "a newer query has the same key"))
            self._by_key[request.key] = request
        timer = self._loop.call_later(seconds, self._expire, request)
        request.future.add_done_callback(lambda _: self._abandon(request, timer))
        self.live[id] = request
        self._enqueue(request)
        return request

    def end(self, request: Request, outcome: Outcome) -> None:
        """Gives the caller the outcome, and sends the request no more."""
        request.settled = True
        request.tell(outcome)
        if self.live.pop(request.id, None):
            self._by_key.pop(request.key, None)
            if request.id in self._in_flight and not request.is_edit:
                self.post({"op": "cancel", "request": request.id})

    def end_all(self, error: WendError, chosen: Callable[[Request], bool]) -> None:
        for request in [request for request in self.live.values() if chosen(request)]:
            self._settle(request, error)

    def close(self) -> None:
        self.link.close()
        self.disconnected()
        for request in list(self.live.values()):
            self.end(request, WendError("cancelled", self.link.cause))

    def post(self, fields: Message, refused: Callable[[WendError], None] | None = None) -> None:
        """Adds a command to the next batch. It is for the present connection alone."""

        def handle(outcome: Outcome) -> None:
            if isinstance(outcome, WendError) and refused:
                _require_not_busy(outcome)
                refused(outcome)

        id = next(self.ids)
        self._post(id, pack(fields | {"id": id}), handle)

    def post_request(self, request: Request, data: bytes) -> None:
        self._post(request.id, data, lambda outcome: self._answered(request, outcome))

    def connected(self) -> None:
        self._flush_soon()

    def received(self, reply: Message) -> None:
        handle = self._in_flight.pop(reply["id"], None)
        if not handle:
            return
        status = reply["status"]
        if status == "busy":
            self._pause(reply.get("retry_after_ms", 0) / 1000)
        if status in _ANSWERS:
            handle(reply)
        else:
            handle(WendError(status, reply.get("message", status), reply.get("code")))
        self._flush_soon()

    def disconnected(self) -> None:
        self.connection += 1
        self._in_flight.clear()
        self._batch.clear()
        self._waiting = sorted(self.live)
        for request in self.live.values():
            request.settled = False
        if self.link.state == "denied":
            self.end_all(WendError("error", self.link.cause, "denied"), lambda r: not r.is_edit)

    def _refusal(self, request: Request) -> WendError | None:
        if self.link.state == "closed":
            return WendError("cancelled", self.link.cause)
        if len(self.live) >= self._max_pending and not request.is_edit:
            return WendError("busy", f"{len(self.live)} requests are pending")
        return None

    def _settle(self, request: Request, outcome: Outcome) -> None:
        if request.id in self.live:
            request.subject.settle(request, outcome)

    def _answered(self, request: Request, outcome: Outcome) -> None:
        if request.is_edit:
            _require_not_busy(outcome)
        if isinstance(outcome, WendError) and outcome.status == "busy":
            self._enqueue(request)
        else:
            self._settle(request, outcome)

    def _expire(self, request: Request) -> None:
        request.tell(WendError("expired", self.link.cause or "no answer in time"))

    def _abandon(self, request: Request, timer: asyncio.TimerHandle) -> None:
        """Nobody waits for the request any longer. An edit takes effect all the same."""
        timer.cancel()
        if not request.is_edit:
            self._settle(request, WendError("cancelled", "by its caller"))

    def _enqueue(self, request: Request) -> None:
        heapq.heappush(self._waiting, request.id)
        self._flush_soon()

    def _post(self, id: int, data: bytes, handle: Handler) -> None:
        self._in_flight[id] = handle
        if len(data) <= self.link.largest_request:
            self._batch.append(data)
            self._flush_soon()
        else:
            message = f"a request of {len(data)} bytes is over the service's max_frame_bytes"
            reply = {"id": id, "status": "error", "code": "too_large", "message": message}
            self._loop.call_soon(self.received, reply)

    def _pause(self, seconds: float) -> None:
        if not self._paused:
            self._paused = True
            self._loop.call_later(seconds * random.uniform(1, 2), self._resume)

    def _resume(self) -> None:
        self._paused = False
        self._flush_soon()

    def _flush_soon(self) -> None:
        if not self._flush_is_due and (self._waiting or self._batch):
            self._flush_is_due = True
            self._loop.call_soon(self._flush)

    def _flush(self) -> None:
        if self.link.state == "connected":
            # Below this limit, the service takes every command.
            commands = self.link.limits["max_waiting_commands"] - _MOST_PREPARATIONS
            window = 0 if self._paused else max(1, min(self._max_in_flight, commands))
            while self._waiting and len(self._in_flight) < window:
                if request := self.live.get(heapq.heappop(self._waiting)):
                    request.subject.send(request)
            self.link.send(self._batch)
            self._batch.clear()
        self._flush_is_due = False


def _require_not_busy(outcome: Outcome) -> None:
    """What follows a command counts on it, so only a fresh start can put it back in order."""
    if isinstance(outcome, WendError) and outcome.status == "busy":
        raise ConnectionError("the service was too busy for a command")
