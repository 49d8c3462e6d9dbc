"""The connection: greets, notices a lost or hung service, and connects again."""

import asyncio
import os
import random
import weakref
from collections.abc import Iterable
from time import monotonic
from typing import Protocol

import zmq

from ._endpoints import has_name, look_up, probe
from ._packing import pack, unpack
from ._socket import Socket
from .messages import Message, State, WendError

_ARRAY_32, _ARRAY_HEADER_BYTES = b"\xdd", 5
_CURVE_BYTES = 33  # which an older service counts toward its limit on frames
_FIRST_WAIT, _LONGEST_WAIT = 0.05, 1.0  # seconds between attempts
# A service that wants another key cuts the handshake, but so does one that is dying or full, and a
# balancer with none behind it. A TCP probe tells them apart.
_CUTS_BEFORE_PROBE, _CUTS_BEFORE_DENIAL = 2, 4

_REFUSALS = {
    zmq.Event.HANDSHAKE_FAILED_AUTH: "the service does not allow this client's key",
    zmq.Event.HANDSHAKE_FAILED_PROTOCOL: "only one side uses keys, or the peer is not Wend",
}
_CAUSES = _REFUSALS | {
    zmq.Event.CONNECT_RETRIED: "no service is listening",
    zmq.Event.HANDSHAKE_FAILED_NO_DETAIL: "the handshake was cut: a wrong key, or no room",
    zmq.Event.DISCONNECTED: "the connection was closed",
}


class Listener(Protocol):
    def connected(self) -> None:
        """A new connection is ready, and holds no uploads or worlds."""

    def received(self, reply: Message) -> None:
        """Any reply but the one to hello."""

    def disconnected(self) -> None:
        """All that was sent and not answered is lost."""


class Channel:
    """The ids of its own requests are 0."""

    def __init__(
        self,
        listener: Listener,
        endpoint: str,
        keys: tuple[str, str] | None,
        silence: float,
        name: str | None,
    ) -> None:
        self.state: State = "connecting"
        self.cause = f"{endpoint}: no answer yet"
        self.greeting: Message = {}  # the latest reply to hello
        self.limits: Message = {}
        self.largest_request = 0  # in bytes
        self.is_inherited = False  # through fork(), so that nothing of it may be touched
        self._listener = listener
        self._endpoint = endpoint
        self._keys = keys
        self._silence = silence
        self._name = name
        self._cuts = 0  # handshakes in a row, before any has succeeded
        self._address = ""  # the endpoint of the latest attempt, with no name in it
        self._turn = 0  # counts round the addresses of a name
        self._heard_at = 0.0
        self._loop = asyncio.get_running_loop()
        try:
            self._open()
        except zmq.ZMQError as error:
            raise ValueError(f"bad endpoint or keys for {endpoint}: {error}") from None
        self._task = self._loop.create_task(self._keep_connected())
        _channels.add(self)

    def refuse_if_inherited(self) -> None:
        if self.is_inherited:
            raise WendError("error", self.cause, "denied")

    def send(self, requests: Iterable[bytes]) -> None:
        """Sends packed requests in as few frames as the service's limit allows."""
        batch: list[bytes] = []
        room = self.largest_request
        for request in requests:
            if len(request) > room:
                self._send_batch(batch)
                batch, room = [], self.largest_request
            batch.append(request)
            room -= len(request)
        if batch:
            self._send_batch(batch)

    def close(self) -> None:
        self.state, self.cause = "closed", "the client is closed"
        self._task.cancel()
        self._socket.close()

    def _send_batch(self, batch: list[bytes]) -> None:
        self._socket.send(b"".join([_ARRAY_32, len(batch).to_bytes(4, "big"), *batch]))

    def _open(self) -> None:
        self._ending: asyncio.Future[ConnectionError] = self._loop.create_future()
        self._socket = Socket(self._keys, sum(_CAUSES), self._take_frame, self._take_event)
        try:
            if not has_name(self._endpoint):
                self._connect(self._endpoint)
        except zmq.ZMQError:
            self._socket.close()
            raise

    def _connect(self, address: str) -> None:
        self._address = address
        self._socket.connect(address)
        self._socket.send(pack({"id": 0, "op": "hello"}))

    async def _keep_connected(self) -> None:
        wait = _FIRST_WAIT
        while not self.is_inherited:
            try:
                await self._attempt()
            except (OSError, zmq.ZMQError) as error:
                if self.is_inherited:
                    return
                if self.state == "connected":
                    wait = _FIRST_WAIT
                self._note_failure(error)
            finally:
                self._socket.close()
            self._listener.disconnected()
            if self._cuts == _CUTS_BEFORE_PROBE and not await probe(self._address, self._silence):
                self._cuts, self._turn = 0, self._turn + 1
            await asyncio.sleep(wait * random.uniform(0.5, 1))
            wait = min(2 * wait, _LONGEST_WAIT)

    async def _attempt(self) -> None:
        """Lasts until the connection fails, and raises the cause."""
        if not self._socket.is_open:
            self._open()
        if has_name(self._endpoint):
            addresses = await look_up(self._endpoint)
            self._connect(addresses[self._turn % len(addresses)])
        self._heard_at = since = monotonic()
        while True:
            await asyncio.wait([self._ending], timeout=since + self._silence / 2 - monotonic())
            if self._ending.done():
                raise self._ending.result()
            if self._heard_at < since:
                raise ConnectionError(f"the service was silent for {self._silence:g} s")
            if self._heard_at > since:
                since = self._heard_at
            else:
                since = monotonic()
                self._socket.send(pack({"id": 0, "op": "ping"}))

    def _note_failure(self, error: Exception) -> None:
        if isinstance(error, ConnectionRefusedError):
            self.state = "denied"
        else:
            self._turn += self.state != "connected" and not self._cuts
            self.state = "reconnecting" if self.limits else "connecting"
        self.cause = f"{self._endpoint}: {error}"

    def _end(self, error: ConnectionError) -> None:
        if not self._ending.done():
            self._ending.set_result(error)

    def _take_event(self, event: zmq.Event) -> None:
        if self._ending.done():
            return
        may_be_keys = self._endpoint.startswith("tcp:") and not self.limits
        is_cut = may_be_keys and event == zmq.Event.HANDSHAKE_FAILED_NO_DETAIL
        self._cuts = self._cuts + 1 if is_cut else 0
        is_denial = event in _REFUSALS or self._cuts >= _CUTS_BEFORE_DENIAL
        self._end((ConnectionRefusedError if is_denial else ConnectionError)(_CAUSES[event]))

    def _take_frame(self, frame: bytes) -> None:
        self._heard_at = monotonic()
        try:
            value = unpack(frame) if frame else ()
        except ValueError:
            return self._end(ConnectionError("a reply is not MessagePack"))
        for reply in value if isinstance(value, tuple) else (value,):
            if not isinstance(reply, dict) or "id" not in reply or "status" not in reply:
                return self._end(ConnectionError("a reply has no id or status"))
            if self.state == "connected":
                self._listener.received(reply)
            elif reply["status"] != "ok":
                message = f"the service answered hello with {reply['status']}"
                return self._end(ConnectionError(message))
            elif "limits" in reply:
                self._take_greeting(reply)

    def _take_greeting(self, reply: Message) -> None:
        self.state, self.cause, self.limits = "connected", "", reply["limits"]
        self.greeting = reply
        overhead = _ARRAY_HEADER_BYTES + (_CURVE_BYTES if self._keys else 0)
        self.largest_request = self.limits["max_frame_bytes"] - overhead
        if self._name:
            self._socket.send(pack({"id": 0, "op": "connection.name", "name": self._name}))
        self._listener.connected()


def _disown_channels() -> None:
    for channel in _channels:
        channel.is_inherited, channel.state = True, "denied"
        channel.cause = "the client was made before fork(): a child needs one of its own"


_channels: weakref.WeakSet[Channel] = weakref.WeakSet()
os.register_at_fork(after_in_child=_disown_channels)
