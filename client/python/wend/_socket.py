"""One ZeroMQ socket for one attempt to connect, read by the running event loop."""

import asyncio
import errno
import functools
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

import zmq
from zmq.utils.monitor import recv_monitor_message

_NEVER_MS = 1 << 29
_SPARE_DESCRIPTORS = 12  # 4 for a connection, and the rest for the threads of a new context
_POLLIN = int(zmq.POLLIN)  # arithmetic on the enum takes microseconds


@functools.cache
def _context_of(pid: int) -> Any:
    """A child of fork() has none of its parent's threads, so it gets a context of its own."""
    context = zmq.Context()
    context.set(zmq.MAX_SOCKETS, context.get(zmq.SOCKET_LIMIT))  # a client takes 3 of 1,023
    return context


def _check_spare_descriptors() -> None:
    """libzmq aborts if they run out at the wrong moment."""
    with ExitStack() as opened:
        try:
            for _ in range(_SPARE_DESCRIPTORS):
                opened.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        except OSError as error:
            message = "the process is out of descriptors: raise RLIMIT_NOFILE"
            raise OSError(errno.EMFILE, message) from error


def _is_readable(socket: Any) -> bool:
    return bool(socket.get(zmq.EVENTS) & _POLLIN)


class Socket:
    """A DEALER that hands on its frames, and after them the chosen `events` of its monitor."""

    def __init__(
        self,
        keys: tuple[str, str] | None,
        events: int,
        on_frame: Callable[[bytes], None],
        on_event: Callable[[zmq.Event], None],
    ) -> None:
        _check_spare_descriptors()
        self._on_frame = on_frame
        self._on_event = on_event
        self._loop = asyncio.get_running_loop()
        self._pid = os.getpid()
        self._monitor: Any = None
        self._dealer = dealer = _context_of(self._pid).socket(zmq.DEALER)
        try:
            # ZeroMQ's own reconnection would carry old requests to a service without their worlds.
            dealer.reconnect_ivl = _NEVER_MS
            dealer.linger = dealer.sndhwm = dealer.rcvhwm = 0
            self._monitor = dealer.get_monitor_socket(events)
            if keys:
                dealer.curve_serverkey, dealer.curve_secretkey = (key.encode() for key in keys)
                dealer.curve_publickey = zmq.curve_public(keys[1].encode())
        except BaseException:
            self.close()
            raise

    @property
    def is_open(self) -> bool:
        """Never in a child of fork(), where its descriptors and epoll set are the parent's too."""
        return self._pid == os.getpid() and not self._dealer.closed

    def connect(self, address: str) -> None:
        self._dealer.ipv6 = "[" in address
        self._dealer.connect(address)
        self._loop.add_reader(self._dealer.fd, self._read_frames)
        self._loop.add_reader(self._monitor.fd, self._read_events)
        self._loop.call_soon(self._read_events)  # a socket signals nothing until it is found empty

    def send(self, frame: bytes) -> None:
        if not self.is_open:
            return
        with suppress(zmq.Again):  # the connection has ended, as the monitor will tell
            self._dealer.send(frame, zmq.DONTWAIT)
        if _is_readable(self._dealer):  # the send may have taken the signal
            self._loop.call_soon(self._read_frames)

    def close(self) -> None:
        if not self.is_open:
            return
        self._dealer.disable_monitor()
        for socket in (self._monitor, self._dealer) if self._monitor else (self._dealer,):
            self._loop.remove_reader(socket.fd)
            socket.close()

    def _read_frames(self) -> None:
        while self.is_open and _is_readable(self._dealer):
            self._on_frame(self._dealer.recv())

    def _read_events(self) -> None:
        while self.is_open and _is_readable(self._monitor):
            event = recv_monitor_message(self._monitor)["event"]
            self._read_frames()
            self._on_event(zmq.Event(event))
