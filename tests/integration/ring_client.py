"""A client that works its rings by hand, from common/ring's layout, and so can also do it wrong."""

import mmap
import socket
import struct

import msgpack
from harness import PATIENCE, Client, wait_for

RING_BYTES, KEY_HALF = 32768, 32
REQUESTS, REPLIES, MEMORY_BYTES = 4096, 4096 + RING_BYTES, 4096 + 2 * RING_BYTES
WRITTEN, READ, BYPASSED, POLL_MS = range(4)  # places among a side's counts
RECORD = struct.Struct("II")


def record_bytes(size):
    return RECORD.size + size + -size % 8


def call_at(address, text=b""):
    """Connects to a ring socket, and sends the text."""
    doorbell = socket.socket(socket.AF_UNIX)
    doorbell.settimeout(PATIENCE)
    doorbell.connect(address)
    if text:
        doorbell.sendall(text)
    return doorbell


def is_hung_up(doorbell):
    """Waits until the service sends something, or hangs up."""
    try:
        return doorbell.recv(1) == b""
    except ConnectionResetError:
        return True


class RingClient:
    """It has greeted the service. It has rings only after attach()."""

    def __init__(self, endpoint, **options):
        self.zeromq = Client(endpoint, **options)
        hello = self.zeromq.must("hello")
        self.key = hello["ring"]["key"].encode()
        is_ipc = endpoint.startswith("ipc://")
        self.address = f"{endpoint[6:]}.ring" if is_ipc else f"\0wend-{hello['service']}"
        self.written, self.read, self.bypassed_out, self.bypassed_in = 0, 0, 1, 1
        self.doorbell = self.file = None

    def attach(self):
        self.doorbell = call_at(self.address, self.key[:KEY_HALF])
        text, [descriptor], _, _ = socket.recv_fds(self.doorbell, KEY_HALF, 1)
        assert text == self.key[KEY_HALF:]
        self.file = open(descriptor, "r+b")
        self.memory = mmap.mmap(descriptor, MEMORY_BYTES)
        counts = memoryview(self.memory).cast("I")
        self.own, self.other = counts[:16], counts[16:32]
        self.own[BYPASSED] = self.bypassed_out
        return self

    def put(self, frame):
        """Copies a frame to the ring, without yet saying that it is there."""
        record, at = RECORD.pack(len(frame), self.bypassed_out) + frame, self.written % RING_BYTES
        first, rest = record[: RING_BYTES - at], record[RING_BYTES - at :]
        self.memory[REQUESTS + at : REQUESTS + at + len(first)] = first
        self.memory[REQUESTS : REQUESTS + len(rest)] = rest

    def send(self, request, bypass=False):
        frame = msgpack.packb(request)
        if bypass or self.written + record_bytes(len(frame)) - self.other[READ] > RING_BYTES:
            self.own[BYPASSED] = self.bypassed_out = self.bypassed_out + 1
            self.zeromq.socket.send(frame)
        else:
            self.put(frame)
            self.own[WRITTEN] = self.written = self.written + record_bytes(len(frame))
            self.ring()

    def ring(self):
        self.doorbell.send(b"!")

    def receive(self):
        """The next frame of replies, whichever way it came."""
        other = self.other
        wait_for(lambda: other[BYPASSED] > self.bypassed_in or other[WRITTEN] > self.read)
        if other[WRITTEN] > self.read:
            ring, at = self.memory[REPLIES:] * 2, self.read % RING_BYTES
            size, bypassed = RECORD.unpack_from(ring, at)
            if bypassed == self.bypassed_in:
                self.own[READ] = self.read = self.read + record_bytes(size)
                return msgpack.unpackb(ring[at + RECORD.size :][:size])
        self.bypassed_in += 1
        return self.zeromq.receive_frame()

    def must(self, op, **fields):
        self.send({"id": 1, "op": op, **fields})
        reply = self.receive()
        assert reply["status"] == "ok", reply
        return reply

    def close(self):
        self.zeromq.close()
        for thing in filter(None, (self.doorbell, self.file)):
            thing.close()
