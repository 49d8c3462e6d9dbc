"""Requests on their way: batched, bounded, timed, cancelled, and sent again when lost or busy."""

from __future__ import annotations

import asyncio
import copy
import functools
import heapq
import itertools
import random
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from ._channel import Channel
from ._deadlines import Deadlines
from ._packing import pack, thread_packer
from .messages import Message, WendError


class Busy(NamedTuple):
    """A refusal under load, which had no effect."""

    retry_after: float  # seconds


Outcome = Message | WendError
Handler = Callable[[Outcome | Busy], None]

_ANSWERS = ("ok", "partial", "no_path")
_SPARE_COMMANDS = 4  # for drops and retries, which don't wait for room in the window
_LEAST_WINDOW = 16
_COMMAND_BYTES_PER_FLUSH = 1 << 16  # after so many, the event loop gets a turn


def resend_delay(size: int) -> float:
    """The seconds to wait before sending so many bytes a second time."""
    return min(size / 1e6, 5)


def _is_deadline(ms: Any) -> bool:
    """Anything else is left for the service to judge, and so must not expire first."""
    return isinstance(ms, Real) and not isinstance(ms, bool) and float(ms) > 0 and ms % 1 == 0


class _Reply(asyncio.Future[Any]):
    """It tells of its cancelling, since a done callback would cost each request a loop's turn."""

    __slots__ = ("dispatcher", "id")
    dispatcher: Dispatcher
    id: int

    def cancel(self, msg: Any = None) -> bool:
        if not super().cancel(msg):
            return False
        self.dispatcher.loop.call_soon(self.dispatcher.abandon, self.id)
        return True


@dataclass(eq=False, slots=True)
class Request:
    id: int
    data: bytes
    resource: Resource
    future: asyncio.Future[Any]
    is_edit: bool
    version: int = 0  # of its world, when it was made
    key: Hashable = None
    timed_among: dict[Request, float] | None = None
    settled: bool = False  # it needs nothing more of this connection
    is_accepted: bool = False  # an edit, by any service
    is_refused: bool = False  # an edit, or one before it
    refusals: int = 0  # how often an edit has been busy

    def tell(self, outcome: Outcome) -> None:
        if self.timed_among:
            self.timed_among.pop(self, None)
        if self.future.done():
            return
        if isinstance(outcome, WendError):
            self.future.set_exception(copy.copy(outcome))
        else:
            self.future.set_result(outcome)


class Resource:
    """What a request is about. This kind needs no preparing: the service, or one of its maps."""

    def __init__(self, dispatcher: Dispatcher, fields: Message) -> None:
        self.dispatcher = dispatcher
        self.fields = fields  # that name it in a request
        self.key_scope = tuple(fields.items())  # within which a query's key cancels another
        self.failure: WendError | None = None  # how every request ends from now on

    def request(self, fields: Message) -> Request:
        """It takes over `fields`, and adds to them."""
        return self.dispatcher.submit(self, fields)

    def send(self, request: Request) -> None:
        """Takes a turn of the request: posts it, or something that it needs, or holds it."""
        if self.prepare(request):
            self.dispatcher.post_request(request, request.data)

    def prepare(self, request: Request) -> bool:
        """Whether the service has it. If not, it holds the request until it does, or refuses."""
        return True

    def refuse(self, request: Request, error: WendError) -> None:
        """The service won't have what the request was held for."""
        self.dispatcher.settle(request, error)

    def settle(self, request: Request, outcome: Outcome) -> None:
        """Called once the request needs nothing more of this connection."""
        self.dispatcher.end(request, outcome)

    def close(self, error: WendError) -> None:
        self.failure = error
        self.dispatcher.end_all(error, lambda request: request.resource is self)


class Dispatcher:
    def __init__(
        self,
        endpoint: str,
        keys: tuple[str, str] | None,
        timeout: float,
        silence: float,
        max_in_flight: int,
        max_pending: int,
        name: str | None,
    ) -> None:
        self.connection = 0  # changes whenever the service loses what it held for us
        self.ids = itertools.count(1)
        self.live: dict[int, Request] = {}  # all that a new connection must be sent
        self.on_connected: Callable[[], None] = lambda: None
        self._waiting: list[int] = []  # a heap, so that requests leave in their first order
        self._in_flight: dict[int, Handler] = {}
        self._long_polls: dict[int, Handler] = {}  # which take no room in the window
        self._batch: list[bytes] = []
        self._by_key: dict[Hashable, Request] = {}
        self.loop = asyncio.get_running_loop()
        self._disconnection: asyncio.Future[None] = self.loop.create_future()
        self._deadlines = Deadlines(self._expire)
        self._flush_is_due = False
        self._paused = False
        self._window = max_in_flight  # as in TCP: grows with each answer, and halves when busy
        self._command_bytes = 0  # in this flush
        self._timeout = timeout
        self._max_in_flight = max_in_flight
        self._max_pending = max_pending
        self.channel = Channel(self, endpoint, keys, silence, name)

    def submit(self, resource: Resource, fields: Message, is_edit: bool = False) -> Request:
        # Keys are matched here, since a query that is sent again would cancel its successor.
        key = fields.pop("key", None)
        ms = fields.get("deadline_ms")
        seconds = ms / 1000 if ms and _is_deadline(ms) else self._timeout
        future = _Reply(loop=self.loop)
        future.dispatcher = self
        future.id = fields["id"] = id = next(self.ids)
        fields.update(resource.fields)
        request = Request(id, thread_packer.pack(fields), resource, future, is_edit)
        if refusal := self._refusal(request):
            request.settled = True
            request.tell(refusal)
            return request

        if key is not None:
            request.key = (resource.key_scope, fields["op"], key)
            if older := self._by_key.get(request.key):
                self.settle(older, WendError("cancelled", "a newer query has the same key"))
            self._by_key[request.key] = request
        request.timed_among = self._deadlines.add(request, seconds)
        self.live[id] = request
        heapq.heappush(self._waiting, id)
        if not self._flush_is_due:
            self._flush_soon()
        return request

    def abandon(self, id: int) -> None:
        """Nobody waits for the request any longer. An edit takes effect all the same."""
        if (request := self.live.get(id)) and not request.is_edit:
            self.settle(request, WendError("cancelled", "by its caller"))

    def end(self, request: Request, outcome: Outcome) -> None:
        """Gives the caller the outcome, and sends the request no more."""
        request.settled = True
        request.tell(outcome)
        if self.live.pop(request.id, None):
            if request.key:
                del self._by_key[request.key]
            if request.id in self._in_flight and not request.is_edit:
                self.post({"op": "cancel", "request": request.id})

    def end_all(self, error: WendError, chosen: Callable[[Request], bool]) -> None:
        for request in [request for request in self.live.values() if chosen(request)]:
            self.settle(request, error)

    def close(self) -> None:
        self.channel.close()
        self._deadlines.clear()
        self.disconnected()
        for request in list(self.live.values()):
            self.end(request, WendError("cancelled", self.channel.cause))

    def settle(self, request: Request, outcome: Outcome) -> None:
        if request.id in self.live:
            request.resource.settle(request, outcome)

    def enqueue(self, requests: Iterable[Request]) -> None:
        """Gives each another turn, in their first order."""
        for request in requests:
            heapq.heappush(self._waiting, request.id)
        self._flush_soon()

    def later(self, seconds: float, action: Callable[[], None]) -> None:
        """Acts then, unless the connection has ended."""
        connection = self.connection
        self.loop.call_later(seconds, lambda: action() if connection == self.connection else None)

    async def wait_while_connected(self, request: Request) -> None:
        """Until the request has an outcome, or there is no service to give one."""
        if self.channel.state == "connected":
            ends = request.future, self._disconnection
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)

    def back_off(self, busy: Busy, refusals: int, size: int, retry: Callable[[], None]) -> None:
        """For a command, which waits longer each time, and holds up no other resource."""
        seconds = max(busy.retry_after, 2 ** min(refusals, 9) / 1000, resend_delay(size))
        self.later(seconds * random.uniform(1, 2), retry)

    def post(self, fields: Message) -> int:
        """Adds a request to the next batch, and ignores its reply. Gives its size."""
        id = next(self.ids)
        data = pack(fields | {"id": id})
        self._post(id, data, lambda _: None)
        return len(data)

    def post_command(
        self,
        fields: Message,
        done: Callable[[Outcome], None] = lambda _: None,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> int:
        """Likewise, but tries again on this connection while it is busy and wanted."""
        id, refusals = next(self.ids), itertools.count(1)
        data = pack(fields | {"id": id})

        def handle(outcome: Outcome | Busy) -> None:
            if isinstance(outcome, Busy):
                self.back_off(outcome, next(refusals), len(data), retry)
            else:
                done(outcome)

        def retry() -> None:
            if is_wanted():
                self._post(id, data, handle)
            else:
                done(WendError("cancelled", "it is no longer wanted"))

        self._post(id, data, handle)
        self._command_bytes += len(data)
        return len(data)

    def post_long_poll(self, fields: Message, handle: Handler) -> None:
        """For a request that may wait as long as this connection lasts."""
        id = next(self.ids)
        self._post(id, pack(fields | {"id": id}), handle)
        self._long_polls[id] = self._in_flight.pop(id)

    def post_request(self, request: Request, data: bytes, handle: Handler | None = None) -> None:
        self._post(request.id, data, handle or functools.partial(self.answer, request))

    def answer(self, query: Request, outcome: Outcome | Busy) -> None:
        """Ends a query. If it was busy, nothing leaves for a while, and less after that."""
        if not isinstance(outcome, Busy):
            self.settle(query, outcome)
            return
        self.enqueue([query])
        window = self._window - 1 if self._paused else self._window // 2
        self._window = min(self._window, max(window, _LEAST_WINDOW))
        if not self._paused:
            self._paused = True
            self.later(outcome.retry_after * random.uniform(1, 2), self._resume)

    def recall(self, request: Request) -> None:
        """If it is in flight, it gets another turn when its reply comes, whatever that says."""
        if request.id in self._in_flight:
            self._in_flight[request.id] = lambda _: self.enqueue([request])

    def connected(self) -> None:
        self.on_connected()
        self._flush_soon()

    def received(self, reply: Message) -> None:
        handle = self._in_flight.pop(reply["id"], None) or self._long_polls.pop(reply["id"], None)
        if not handle:
            return
        status = reply["status"]
        if status in _ANSWERS:
            if self._window < self._max_in_flight and not self._paused:
                self._window += 1
            handle(reply)
        elif status == "busy":
            handle(Busy(reply.get("retry_after_ms", 0) / 1000))
        else:
            handle(WendError(status, reply.get("message", status), reply.get("code")))
        if self._waiting:
            self._flush_soon()

    def disconnected(self) -> None:
        self.connection += 1
        self._disconnection.set_result(None)
        self._disconnection = self.loop.create_future()
        self._in_flight.clear()
        self._long_polls.clear()
        self._batch.clear()
        self._paused, self._window = False, self._max_in_flight
        self._waiting = sorted(self.live)
        for request in self.live.values():
            request.settled = False
        if self.channel.state == "denied":
            self.end_all(WendError("error", self.channel.cause, "denied"), lambda r: not r.is_edit)

    def _refusal(self, request: Request) -> WendError | None:
        if self.channel.state != "connected":
            self.channel.refuse_if_inherited()
        if request.resource.failure:
            return request.resource.failure
        if self.channel.state == "closed":
            return WendError("cancelled", self.channel.cause)
        if len(self.live) >= self._max_pending and not request.is_edit:
            return WendError("busy", f"{len(self.live)} requests are pending")
        return None

    def _expire(self, request: Request) -> None:
        request.tell(WendError("expired", self.channel.cause or "no answer in time"))
        self.abandon(request.id)

    def _post(self, id: int, data: bytes, handle: Handler) -> None:
        self._in_flight[id] = handle
        if len(data) <= self.channel.largest_request:
            self._batch.append(data)
            if not self._flush_is_due:
                self._flush_soon()
        else:
            message = f"a request of {len(data)} bytes is over the service's max_frame_bytes"
            reply = {"id": id, "status": "error", "code": "too_large", "message": message}
            self.loop.call_soon(self.received, reply)

    def _resume(self) -> None:
        self._paused = False
        self._flush_soon()

    def _flush_soon(self) -> None:
        if not self._flush_is_due and (self._waiting or self._batch):
            self._flush_is_due = True
            self.loop.call_soon(self._flush)

    def _flush(self) -> None:
        self._command_bytes = 0
        if self.channel.state == "connected":
            # Within its limit on commands, the service refuses none for their number.
            commands = self.channel.limits["max_waiting_commands"] - _SPARE_COMMANDS
            window = 0 if self._paused else max(1, min(self._window, commands))
            while (
                self._waiting
                and len(self._in_flight) < window
                and self._command_bytes < _COMMAND_BYTES_PER_FLUSH
            ):
                if request := self.live.get(heapq.heappop(self._waiting)):
                    request.resource.send(request)
            self.channel.send(self._batch)
            self._batch.clear()
        self._flush_is_due = False
        if self._command_bytes >= _COMMAND_BYTES_PER_FLUSH:
            self._flush_soon()
