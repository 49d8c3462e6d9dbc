"""Uploads and worlds, which each connection is given when a request first needs them."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from ._dispatcher import Dispatcher, Outcome, Request, Subject
from ._link import pack, unpack
from ._states import WorldState
from .messages import Message, WendError


class UploadSubject(Subject):
    def __init__(self, dispatcher: Dispatcher, content: Message) -> None:
        super().__init__(dispatcher, {"map": f"upload:{next(dispatcher.ids)}"})
        self._content: Message = unpack(pack(content))  # a copy that the caller can't change
        self._connection: int | None = None  # the one that has it

    def send(self, request: Request) -> None:
        self.put()
        super().send(request)

    def put(self) -> None:
        if self._connection != self.dispatcher.connection:
            self._connection = self.dispatcher.connection
            self.dispatcher.post({"op": "map.put"} | self.fields | self._content, self._refused)

    def drop_if_closed(self) -> None:
        if self.failure and self._connection == self.dispatcher.connection:
            self._connection = None
            self.dispatcher.post({"op": "map.drop"} | self.fields)

    def close(self, error: WendError) -> None:
        super().close(error)
        self.drop_if_closed()

    def _refused(self, error: WendError) -> None:
        self._connection = None
        self.dispatcher.end_all(error, lambda request: request.subject is self)


class _Copy(NamedTuple):
    name: str
    version: int


class WorldSubject(Subject):
    """A compact state, and a log of the requests from the oldest unsettled one on.

    A new connection gets the state and then the log, so each request meets its own version again.
    """

    def __init__(self, dispatcher: Dispatcher, state: WorldState, map: Subject | None) -> None:
        self._name = f"world:{next(dispatcher.ids)}"
        super().__init__(dispatcher, {"world": self._name})
        self.version = 0  # with every edit so far
        self.origin: Message = dict(map.fields) if map else {}  # what world.create starts from
        self._upload = map if isinstance(map, UploadSubject) else None
        self._state = state
        self._state_version = 0
        self._log: deque[Request] = deque()

        # What the service has been sent.
        self._connection: int | None = None
        self._sent_version = 0
        self._past: _Copy | None = None  # for queries that were busy, and that edits overtook

    def request(self, fields: Message, is_edit: bool = False) -> Request:
        fields = fields | self.fields | {"version": self.version}
        request = self.dispatcher.submit(self, fields, is_edit)
        if not request.settled:
            request.version = self.version
            self.version += is_edit
            self._log.append(request)
        return request

    def send(self, request: Request) -> None:
        if self._connection != self.dispatcher.connection:
            self._connection = self.dispatcher.connection
            self._sent_version, self._past = self._state_version, None
            self._create(self._name, self.close)
        if request.version == self._sent_version:
            self._sent_version += request.is_edit
            super().send(request)
        else:
            name = self._copy_past(request.version)
            self.dispatcher.post_request(request, pack(unpack(request.data) | {"world": name}))

    def settle(self, request: Request, outcome: Outcome) -> None:
        if not request.is_edit:
            super().settle(request, outcome)
        elif not isinstance(outcome, WendError):
            request.settled = True
            request.tell(outcome)
        elif request.future.done():
            self.close(outcome)  # it is too late to tell the caller that the edit does not stand
        else:
            self._roll_back(request, outcome)
        self._compact()

    def close(self, error: WendError) -> None:
        if self.failure:
            return
        self.failure = error
        while self._log:
            self.dispatcher.end(self._log.popleft(), error)
        if self._connection == self.dispatcher.connection:
            self.dispatcher.post({"op": "world.drop"} | self.fields)
        self._drop_past()

    def _create(self, name: str, refused: Callable[[WendError], None]) -> None:
        if self._upload:
            self._upload.put()
        fields = {"op": "world.create", "world": name, "start_version": self._state_version}
        self.dispatcher.post(fields | self.origin | self._state.fields(), refused)
        if self._upload:
            self._upload.drop_if_closed()

    def _copy_past(self, version: int) -> str:
        if self._past and self._past.version == version:
            return self._past.name

        def refused(error: WendError) -> None:
            if self._past is past:
                self._drop_past()
                self.dispatcher.end_all(
                    error, lambda r: r.subject is self and r.version == version and not r.is_edit
                )

        self._drop_past()
        self._past = past = _Copy(f"world:{next(self.dispatcher.ids)}", version)
        self._create(past.name, refused)
        for edit in self._log:
            if edit.is_edit and edit.version < version:
                self.dispatcher.post(unpack(edit.data) | {"world": past.name}, refused)
        return past.name

    def _drop_past(self) -> None:
        if self._past and self._connection == self.dispatcher.connection:
            self.dispatcher.post({"op": "world.drop", "world": self._past.name})
        self._past = None

    def _roll_back(self, edit: Request, error: WendError) -> None:
        self.version = self._sent_version = edit.version
        mismatch = WendError("error", f"an earlier edit was refused: {error}", "version_mismatch")
        while (later := self._log.pop()) is not edit:
            self.dispatcher.end(later, mismatch)
        self.dispatcher.end(edit, error)
        self._drop_past()

    def _compact(self) -> None:
        while self._log and self._log[0].settled:
            request = self._log.popleft()
            if request.is_edit:
                del self.dispatcher.live[request.id]
                self._state.apply(unpack(request.data))
                self._state_version += 1
                if self._past and self._past.version == request.version:
                    self._drop_past()
