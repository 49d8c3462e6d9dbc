"""The socket: connects, greets, notices a lost or hung service, and connects again."""

import asyncio
import os
import random
import stat
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlsplit

import msgpack
import zmq
import zmq.asyncio
from zmq.utils.monitor import parse_monitor_message

from .messages import Message, State

_ARRAY_HEADER_BYTES = 5
_FIRST_WAIT, _LONGEST_WAIT = 0.05, 1.0  # seconds between attempts
_NEVER_MS = 1 << 29
# A service that wants another key cuts the handshake, but so does one that is dying or full, and a
# balancer with none behind it. A TCP probe tells them apart.
_CUTS_BEFORE_PROBE, _CUTS_BEFORE_DENIAL = 2, 4
_PROBE_STAY = 0.25  # seconds, by which a full service has turned it out

_REFUSALS = {
    zmq.Event.HANDSHAKE_FAILED_AUTH: "the service does not allow this client's key",
    zmq.Event.HANDSHAKE_FAILED_PROTOCOL: "only one side uses keys, or the peer is not Wend",
}
_CAUSES = _REFUSALS | {
    zmq.Event.CONNECT_RETRIED: "no service is listening",
    zmq.Event.HANDSHAKE_FAILED_NO_DETAIL: "the handshake was cut: a wrong key, or no room",
    zmq.Event.DISCONNECTED: "the connection was closed",
}


def pack(message: Message) -> bytes:
    return bytes(msgpack.packb(message))


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, use_list=False, unicode_errors="replace")


def default_endpoint() -> str:
    """Where wendd listens by default, in a folder where no other user can stand in for it."""
    if chosen := os.environ.get("WEND_ENDPOINT"):
        return chosen
    runtime = Path(os.environ.get("XDG_RUNTIME_DIR", ""))
    folder = runtime / "wend" if runtime.is_absolute() else Path(f"/tmp/wend-{os.geteuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} must be a folder that only this user can open")
    return f"ipc://{folder}/wend.sock"


async def _probe(endpoint: str, patience: float) -> bool:
    """Whether a service greets a TCP connection that has shown no key yet, and lets it stay."""
    greeted = False
    try:
        async with asyncio.timeout(patience) as limit:
            url = urlsplit(endpoint)
            reader, writer = await asyncio.open_connection(url.hostname, url.port)
            with closing(writer):
                greeted = bool(await reader.read(1))
                limit.reschedule(asyncio.get_running_loop().time() + _PROBE_STAY)
                await reader.read()
    except TimeoutError:
        return greeted
    except (OSError, ValueError):
        pass
    return False


class Listener(Protocol):
    def connected(self) -> None:
        """A new connection is ready, and holds no uploads or worlds."""

    def received(self, reply: Message) -> None:
        """Raises ConnectionError to have the connection replaced."""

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
        self._listener = listener
        self._endpoint = endpoint
        self._keys = keys
        self._silence = silence
        self._name = name
        self._cuts = 0  # handshakes in a row, before any has succeeded
        loop = asyncio.get_running_loop()
        self._monitor: Any = None
        try:
            self._open()
        except zmq.ZMQError as error:
            raise ValueError(f"bad endpoint or keys for {endpoint}: {error}") from None
        self._task = loop.create_task(self._keep_connected())

    @property
    def largest_request(self) -> int:
        return int(self.limits["max_frame_bytes"]) - _ARRAY_HEADER_BYTES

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
        self._close_sockets()

    def _send_batch(self, batch: list[bytes]) -> None:
        self._socket.send(b"".join([msgpack.Packer().pack_array_header(len(batch)), *batch]))

    def _open(self) -> None:
        self._socket = socket = zmq.asyncio.Context.instance().socket(zmq.DEALER)
        # ZeroMQ's own reconnection would carry old requests to a service without their worlds.
        socket.reconnect_ivl = _NEVER_MS
        socket.linger = socket.sndhwm = socket.rcvhwm = 0
        socket.ipv6 = "[" in self._endpoint
        try:
            self._monitor = socket.get_monitor_socket(sum(_CAUSES))
            if self._keys:
                socket.curve_serverkey, socket.curve_secretkey = (k.encode() for k in self._keys)
                socket.curve_publickey = zmq.curve_public(self._keys[1].encode())
            socket.connect(self._endpoint)
        except zmq.ZMQError:
            self._close_sockets()
            raise

    def _close_sockets(self) -> None:
        if self._monitor:
            self._socket.disable_monitor()
            self._monitor.close()
            self._monitor = None
        self._socket.close()

    async def _keep_connected(self) -> None:
        wait = _FIRST_WAIT
        while True:
            try:
                if self._socket.closed:
                    self._open()
                await self._listen()
            except (ConnectionError, zmq.ZMQError) as error:
                if self.state == "connected":
                    wait = _FIRST_WAIT
                if isinstance(error, ConnectionRefusedError):
                    self.state = "denied"
                else:
                    self.state = "reconnecting" if self.limits else "connecting"
                self.cause = f"{self._endpoint}: {error}"
            self._close_sockets()
            self._listener.disconnected()
            if self._cuts == _CUTS_BEFORE_PROBE and not await _probe(self._endpoint, self._silence):
                self._cuts = 0
            await asyncio.sleep(wait * random.uniform(0.5, 1))
            wait = min(2 * wait, _LONGEST_WAIT)

    async def _listen(self) -> None:
        """Hands on replies until the connection fails, and raises the cause."""
        poller = zmq.asyncio.Poller()
        poller.register(self._socket, zmq.POLLIN)
        poller.register(self._monitor, zmq.POLLIN)
        self._socket.send(pack({"id": 0, "op": "hello"}))
        pinged = False
        while True:
            ready = dict(await poller.poll(round(500 * self._silence)))
            if self._socket in ready:
                self._receive((await self._socket.recv_multipart())[-1])
            elif ready:
                event = parse_monitor_message(await self._monitor.recv_multipart())
                raise self._failure(zmq.Event(event["event"]))
            elif pinged:
                raise ConnectionError(f"the service was silent for {self._silence:g} s")
            else:
                self._socket.send(pack({"id": 0, "op": "ping"}))
            pinged = not ready

    def _failure(self, event: zmq.Event) -> ConnectionError:
        may_be_keys = self._endpoint.startswith("tcp:") and not self.limits
        is_cut = may_be_keys and event == zmq.Event.HANDSHAKE_FAILED_NO_DETAIL
        self._cuts = self._cuts + 1 if is_cut else 0
        is_denial = event in _REFUSALS or self._cuts >= _CUTS_BEFORE_DENIAL
        return (ConnectionRefusedError if is_denial else ConnectionError)(_CAUSES[event])

    def _receive(self, frame: bytes) -> None:
        try:
            value = unpack(frame) if frame else ()
        except ValueError:
            raise ConnectionError("a reply is not MessagePack") from None
        for reply in value if isinstance(value, tuple) else (value,):
            if not isinstance(reply, dict) or not {"id", "status"} <= reply.keys():
                raise ConnectionError("a reply has no id or status")
            if self.state == "connected":
                self._listener.received(reply)
            elif reply["status"] != "ok":
                raise ConnectionError(f"the service answered hello with {reply['status']}")
            elif "limits" in reply:
                self.state, self.cause, self.limits = "connected", "", reply["limits"]
                self.greeting = reply
                if self._name:
                    self._socket.send(pack({"id": 0, "op": "connection.name", "name": self._name}))
                self._listener.connected()
