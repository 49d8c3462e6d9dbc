"""Uploads and worlds, which each connection is given when a request first needs them."""

from __future__ import annotations

import functools
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ._dispatcher import Busy, Dispatcher, Outcome, Request, Resource, resend_delay
from ._edit_checks import are_valid
from ._packing import pack, unpack
from ._states import WorldState, zones_of
from .messages import Message, WendError

_IDLE = 1.0  # seconds for which the service keeps what may soon be needed again
_LEAST_ROUND_GAP = 0.005  # seconds
_PIECE_BYTES = 1 << 20  # of edits, in one of the requests that restore a world
_ENVELOPE_BYTES = 512  # at most, of the rest of such a request
_BYTES_PER_ZONE = 4  # that a tile edit counts as, so that a piece keeps to max_edit_zones


def _is_mismatch(outcome: Outcome | Busy) -> bool:
    return isinstance(outcome, WendError) and outcome.code == "version_mismatch"


def _pieces(state: WorldState, most_bytes: float) -> Iterator[list[Message]]:
    """There is at least one, though it may be empty."""
    piece: list[Message] = []
    used = 0
    for edit in state.edits():
        size = len(pack(edit))
        if state.kind == "flags":
            size += _BYTES_PER_ZONE * (len(zones_of(edit)) + 2)
        if piece and used + size > most_bytes:
            yield piece
            piece, used = [], 0
        piece.append(edit)
        used += size
    yield piece


class UploadResource(Resource):
    def __init__(self, dispatcher: Dispatcher, content: Message) -> None:
        super().__init__(dispatcher, {"map": f"upload:{next(dispatcher.ids)}"})
        self._content: Message = unpack(pack(content))  # a copy that the caller can't change
        self._connection: int | None = None  # the one that it has been sent on
        self._is_present = False
        self._held: list[Request] = []
        self._creations = 0  # of worlds over it, which are unanswered

    def prepare(self, request: Request) -> bool:
        if self._connection != self.dispatcher.connection:
            self._connection = self.dispatcher.connection
            self._is_present, self._held, self._creations = False, [], 0
            fields = {"op": "map.put"} | self.fields | self._content
            self.dispatcher.post_command(fields, self._take_reply, self._is_wanted)
        if not self._is_present:
            self._held.append(request)
        return self._is_present

    def count_creation(self, change: int) -> None:
        self._creations += change
        if self.failure and not self._creations:
            self.dispatcher.later(_IDLE, self._drop_if_unused)

    def close(self, error: WendError) -> None:
        super().close(error)
        self._drop_if_unused()

    def _is_wanted(self) -> bool:
        return any(request.id in self.dispatcher.live for request in self._held)

    def _take_reply(self, outcome: Outcome) -> None:
        held, self._held = self._held, []
        if isinstance(outcome, WendError):
            self._connection = None
            for request in held:
                if request.id in self.dispatcher.live:
                    request.resource.refuse(request, outcome)
        else:
            self._is_present = True
            self.dispatcher.enqueue(held)
            self.count_creation(0)

    def _drop_if_unused(self) -> None:
        is_there = self._is_present and self._connection == self.dispatcher.connection
        if is_there and not self._creations:
            self.dispatcher.post_command({"op": "map.drop"} | self.fields)
            # A world may need it again before a busy drop has gone through.
            self._connection, self.fields = None, {"map": f"upload:{next(self.dispatcher.ids)}"}


@dataclass(eq=False)
class _Replica:
    """A world as the service holds it."""

    name: str
    version: int  # that it has once the service has read all that was sent
    size: int = 0  # of the requests that made it
    is_present: bool = False
    is_dropped: bool = False


class WorldResource(Resource):
    """A compact state, and a log of the requests from the oldest unsettled one on.

    A new connection gets the state and then the log, so each request meets its own version again.
    """

    def __init__(
        self, dispatcher: Dispatcher, state: WorldState, map: Resource | None, version: int = 0
    ) -> None:
        super().__init__(dispatcher, {"world": f"world:{next(dispatcher.ids)}"})
        self.version = version  # with every edit so far
        self.map = map
        self.info: Message = {}  # what the service says of that map. Its hash pins it
        self.state = state
        self.log: deque[Request] = deque()
        self._confirmation: Request | None = None  # of the move that makes it
        self._first_suspended: float = math.inf  # the id from which requests wait for that move
        self._state_version = version
        self._reset()

    def begin_move(self, old: WorldResource, op: str) -> None:
        """Holds all requests, behind a question with that op whose answer will confirm the move.

        So none takes effect unless the move does, and no edit expires before the move has failed.
        """
        self.key_scope, self._first_suspended = old.key_scope, 0
        self._confirmation = self.request({"op": op})

    async def finish_move(self, version: int) -> None:
        """Has the service make the state at this version. Then the held requests follow."""
        assert self._confirmation
        if shift := version - self._state_version:
            for request in self.log:
                request.version += shift
                request.data = pack(unpack(request.data) | {"version": request.version})
        self.version += shift
        self._state_version = self._confirmed_version = version
        self._suspend_from(self._confirmation.id + 1)
        await self._confirmation.future
        self._suspend_from(math.inf)

    def fail_move(self, cause: BaseException) -> None:
        self.close(WendError("error", f"its world could not move: {cause}", "version_mismatch"))
        if self._confirmation and not self._confirmation.future.cancelled():
            self._confirmation.future.exception()  # which asyncio would log if nobody had asked

    def _suspend_from(self, id: float) -> None:
        self._first_suspended = id
        self._release()

    def _reset(self) -> None:
        """Forgets what an earlier connection was sent."""
        self._connection = self.dispatcher.connection
        self._replica: _Replica | None = None
        self._confirmed_version = self._state_version
        self._stalled: Request | None = None  # an edit that was busy, which later requests await
        self._held: list[Request] = []
        self._replay = _Replay(self)

    def request(self, fields: Message, is_edit: bool = False) -> Request:
        fields["version"] = self.version
        request = self.dispatcher.submit(self, fields, is_edit)
        if not request.settled:
            request.version = self.version
            self.log.append(request)
            if is_edit:
                self.version += 1
                self._replay.add_edit(request)
        return request

    def send(self, request: Request) -> None:
        if self._connection != self.dispatcher.connection:
            self._reset()
        if request.id >= self._first_suspended:
            self._held.append(request)
            return
        if not self._replica:
            self._replica = self.create(self.fields["world"], request, self._take_creation)
            if not self._replica:
                return
        replica = self._replica
        is_due = replica.is_present and request.version <= (self._stalled or replica).version
        if is_due and request.version == replica.version:
            replica.version += request.is_edit
            handle = functools.partial(self._receive, replica, request)
            self.dispatcher.post_request(request, request.data, handle)
        elif is_due and request.version < replica.version and not request.is_edit:
            self._replay.send(request)
        else:
            self._held.append(request)

    def refuse(self, request: Request, error: WendError) -> None:
        if self._replica:
            super().refuse(request, error)
        else:
            self.close(error)

    def settle(self, request: Request, outcome: Outcome) -> None:
        if not request.is_edit:
            self.dispatcher.end(request, outcome)
            if request is self._confirmation and isinstance(outcome, WendError):
                self.fail_move(outcome)
        elif not isinstance(outcome, WendError):
            request.settled = request.is_accepted = True
            request.tell(outcome)
        elif request.future.done():
            request.is_refused = True
            self.close(outcome)  # it is too late to tell the caller that the edit does not stand
        else:
            self._roll_back(request, outcome)
        self._compact()

    def close(self, error: WendError) -> None:
        if self.failure:
            return
        self.failure = error
        while self.log:
            request = self.log.popleft()
            if request.is_edit and self.stands(request):
                self._take_in(request)  # so that a lost world can be saved or moved with it
            self.dispatcher.end(request, error)
        self.version = self._state_version
        if self._connection == self.dispatcher.connection:
            self.drop(self._replica)
            self._replay.end_round()

    def is_live_on(self, map: Resource, info: Message) -> bool:
        """Whether it is not lost, and lies over that map with the content that `info` describes."""
        is_same = self.map is not None and self.map.fields == map.fields
        return is_same and not self.failure and self.info["hash"] == info["hash"]

    def stands(self, edit: Request) -> bool:
        """Whether it is part of the world: by a service's answer, or else by the client's check."""
        if edit.is_accepted or edit.is_refused:
            return edit.is_accepted
        return are_valid(unpack(edit.data).get("edits"), self.state.kind, self.info)

    def create(
        self, name: str, request: Request, done: Callable[[Outcome], None]
    ) -> _Replica | None:
        """Has the service make the compact state. None if its map holds the request first."""
        if self.map and not self.map.prepare(request):
            return None
        replica = _Replica(name, self._state_version)
        upload = self.map if isinstance(self.map, UploadResource) else None
        channel = self.dispatcher.channel
        takes_pieces = "world.restore" in channel.greeting.get("features", ())
        most_bytes = min(_PIECE_BYTES, channel.largest_request - _ENVELOPE_BYTES)
        pieces = _pieces(self.state, most_bytes if takes_pieces else math.inf)

        def post(fields: Message, handle: Callable[[Outcome], None]) -> None:
            replica.size += self.dispatcher.post_command(
                fields | {"world": name}, handle, lambda: not replica.is_dropped
            )

        def take_creation(outcome: Outcome) -> None:
            if upload:
                upload.count_creation(-1)
            if not isinstance(outcome, WendError):
                go_on(outcome)
            elif not replica.is_dropped:
                done(outcome)

        def go_on(outcome: Outcome) -> None:
            if replica.is_dropped or isinstance(outcome, WendError):
                self.dispatcher.post_command({"op": "world.drop", "world": name})
            elif piece := next(pieces, None):
                post({"op": "world.restore", "edits": piece}, go_on)
                return
            else:
                replica.is_present = True
            if not replica.is_dropped:
                done(outcome)

        if upload:
            upload.count_creation(1)
        fields = {"op": "world.create", "kind": self.state.kind, "start_version": replica.version}
        fields |= {"hash": self.info.get("hash"), "edits": next(pieces)}
        post(fields | (self.map.fields if self.map else {}), take_creation)
        return replica

    def drop(self, replica: _Replica | None) -> None:
        """Has the service forget it: now, or once it has been made."""
        if replica:
            replica.is_dropped = True
            if replica.is_present:
                self.dispatcher.post_command({"op": "world.drop", "world": replica.name})

    def _take_creation(self, outcome: Outcome) -> None:
        if isinstance(outcome, WendError):
            self.close(outcome)
        else:
            self._release()

    def _release(self) -> None:
        held, self._held = self._held, []
        self.dispatcher.enqueue(held)

    def _receive(self, replica: _Replica, request: Request, outcome: Outcome | Busy) -> None:
        if request.id not in self.dispatcher.live:
            return
        if request.version > self._confirmed_version and _is_mismatch(outcome):
            self._held.append(request)  # an edit before it was busy or refused, as will be told
        elif not request.is_edit:
            self.dispatcher.answer(request, outcome)
        elif isinstance(outcome, Busy):
            self._stall(replica, request, outcome)
        else:
            if isinstance(outcome, WendError):
                replica.version = request.version
            else:
                self._confirmed_version = max(self._confirmed_version, request.version + 1)
            self.settle(request, outcome)
            if self._stalled and self._stalled.settled:
                self._stalled = None
            if self._held and not self._stalled:
                self._release()

    def _stall(self, replica: _Replica, edit: Request, busy: Busy) -> None:
        """The service refuses all that followed a busy edit. That waits, while it is retried."""
        for request in self.log:
            if request.version > replica.version:
                break
            if request.id > edit.id:
                self.dispatcher.recall(request)
        replica.version, self._stalled = edit.version, edit
        edit.refusals += 1
        retry = functools.partial(self.dispatcher.enqueue, [edit])
        self.dispatcher.back_off(busy, edit.refusals, len(edit.data), retry)

    def _roll_back(self, edit: Request, error: WendError) -> None:
        self.version = edit.version
        mismatch = WendError("error", f"an earlier edit was refused: {error}", "version_mismatch")
        while (later := self.log.pop()) is not edit:
            later.is_refused = True
            self.dispatcher.end(later, mismatch)
        edit.is_refused = True
        self.dispatcher.end(edit, error)
        self._replay.end_round()

    def _compact(self) -> None:
        while self.log and self.log[0].settled:
            request = self.log.popleft()
            if request.is_edit:
                del self.dispatcher.live[request.id]
                self._take_in(request)

    def _take_in(self, edit: Request) -> None:
        self.state.apply(unpack(edit.data)["edits"])
        self._state_version += 1


class _Replay:
    """Answers the queries that were busy, and that edits have overtaken, on one connection.

    A second replica is sent the world's edits again, with each query at its version. It can't go
    back, so a query that it has passed waits for the next round. Only a new round sends the whole
    world, and it waits for a time that grows with the bytes that the last one took.
    """

    def __init__(self, world: WorldResource) -> None:
        self._world = world
        self._dispatcher = world.dispatcher
        self._connection = world.dispatcher.connection
        self._replica: _Replica | None = None
        self._edits: deque[Request] = deque()  # that the replica has not been sent
        self._held: list[Request] = []  # for the replica to be present, or for the next round
        self._next_round_at = self._used_at = 0.0
        self._is_next_planned = False

    def add_edit(self, edit: Request) -> None:
        if self._replica and self._connection == self._dispatcher.connection:
            self._edits.append(edit)

    def send(self, query: Request) -> None:
        self._used_at = now = time.monotonic()
        if not self._replica and now >= self._next_round_at and not self._begin_round(query):
            return
        replica = self._replica
        if replica and not replica.is_present:
            self._held.append(query)
        elif not replica or query.version < replica.version:
            self._held.append(query)
            self._plan_next_round(self._next_round_at - now)
        elif query.version > replica.version:
            edit = unpack(self._edits.popleft().data) | {"world": replica.name}
            self._next_round_at += resend_delay(self._dispatcher.post(edit))
            replica.version += 1
            self._dispatcher.enqueue([query])
        else:
            data = pack(unpack(query.data) | {"world": replica.name})
            handle = functools.partial(self._receive, replica, query)
            self._dispatcher.post_request(query, data, handle)

    def end_round(self) -> None:
        self._world.drop(self._replica)
        self._replica = None
        self._edits.clear()
        self._release()

    def _begin_round(self, query: Request) -> bool:
        name = f"world:{next(self._dispatcher.ids)}"
        self._replica = self._world.create(name, query, self._take_creation)
        if self._replica:
            self._edits.extend(request for request in self._world.log if request.is_edit)
        return self._replica is not None

    def _take_creation(self, outcome: Outcome) -> None:
        replica = self._replica
        assert replica
        self._used_at = time.monotonic()
        self._next_round_at = self._used_at + _LEAST_ROUND_GAP + resend_delay(replica.size)
        if isinstance(outcome, WendError):
            for query in self._held:
                self._dispatcher.settle(query, outcome)
            self.end_round()
        else:
            self._release()
            self._end_when_idle(replica)

    def _release(self) -> None:
        held, self._held = self._held, []
        self._dispatcher.enqueue(held)

    def _plan_next_round(self, seconds: float) -> None:
        def begin() -> None:
            self._is_next_planned = False
            if not self._replica or self._replica.is_present and self._held:
                self.end_round()

        if not self._is_next_planned:
            self._is_next_planned = True
            self._dispatcher.later(seconds, begin)

    def _end_when_idle(self, replica: _Replica) -> None:
        if replica is not self._replica:
            return
        if (left := self._used_at + _IDLE - time.monotonic()) > 0:
            self._dispatcher.later(left, lambda: self._end_when_idle(replica))
        else:
            self.end_round()

    def _receive(self, replica: _Replica, query: Request, outcome: Outcome | Busy) -> None:
        if not _is_mismatch(outcome):
            self._dispatcher.answer(query, outcome)
            return
        if replica is self._replica:  # which has been refused an edit
            self.end_round()
        self._dispatcher.enqueue([query])
