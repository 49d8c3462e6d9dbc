"""MessagePack, with numpy's numbers and arrays taken for Python's own."""

import threading
from typing import Any

import msgpack

from .messages import Message


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a request can't hold a {type(value).__name__}")
    return value.tolist()


def pack(message: Message) -> bytes:
    return bytes(msgpack.packb(message, default=_plain))


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, use_list=False, unicode_errors="replace")


class _ThreadPacker(threading.local):
    """Quicker than pack(), but it keeps a buffer as large as its largest message."""

    def __init__(self) -> None:
        self.pack = msgpack.Packer(default=_plain).pack


thread_packer = _ThreadPacker()
