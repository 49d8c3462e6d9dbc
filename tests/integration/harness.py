"""Starts the built wendd, and talks to it as any client would. conftest.py has the fixtures."""

import itertools
import os
import random
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import msgpack
import zmq

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WEND_BUILD", ROOT / "build")).resolve()
WENDD, WEND = BUILD / "bin/wendd", BUILD / "bin/wend"
SANITIZED = bool(os.environ.get("WEND_SANITIZE"))
PATIENCE = 120  # seconds; only a failing test waits this long


def wait_for(condition, what="a condition"):
    """Returns the first true value that `condition` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def run(*command, errors_too=False, **options):
    """Returns what a command printed. It must succeed."""
    errors = subprocess.STDOUT if errors_too else subprocess.PIPE
    words = [str(word) for word in command]
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=errors, text=True, **options)
    assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr or ''}"
    return done.stdout


def write_map(path, rows):
    path.write_text("\n".join(rows) + "\n")
    return path


def random_rows(seed, width, height, letters="......==~@r"):
    rng = random.Random(seed)
    return ["".join(rng.choices(letters, k=width)) for _ in range(height)]


def trip(start, goal, **fields):
    """The fields of a find, whose `from` can't be a keyword argument."""
    return {"from": list(start), "to": list(goal), **fields}


class Client:
    """One connection. `options` are pyzmq's socket options, such as routing_id."""

    def __init__(self, endpoint, kind=zmq.DEALER, **options):
        self.socket = zmq.Context.instance().socket(kind)
        for name, value in {"linger": 0, "sndhwm": 0, "rcvhwm": 0, **options}.items():
            setattr(self.socket, name, value)
        self.socket.connect(endpoint)
        self.ids = itertools.count(1)
        self.replies = {}  # by id, until wait() takes them
        self.order = {}  # by id: how many replies came before

    def send(self, op, **fields):
        """Returns the request's id."""
        request = {"id": next(self.ids), "op": op, **fields}
        self.socket.send(msgpack.packb(request))
        return request["id"]

    def send_batch(self, requests):
        """Sends maps with an `op` as one frame, and returns their ids."""
        numbered = [{"id": next(self.ids), **request} for request in requests]
        self.socket.send(msgpack.packb(numbered))
        return [request["id"] for request in numbered]

    def receive_frame(self):
        assert self.socket.poll(PATIENCE * 1000), "no reply came"
        return msgpack.unpackb(self.socket.recv())

    def wait(self, request_id):
        while request_id not in self.replies:
            frame = self.receive_frame()
            for reply in frame if isinstance(frame, list) else [frame]:
                assert reply["id"] is None or reply["id"] not in self.order, f"again: {reply}"
                self.order[reply["id"]] = len(self.order)
                self.replies[reply["id"]] = reply
        return self.replies.pop(request_id)

    def call(self, op, **fields):
        return self.wait(self.send(op, **fields))

    def must(self, op, **fields):
        reply = self.call(op, **fields)
        assert reply["status"] == "ok", reply
        return reply

    def call_batch(self, requests):
        """The replies, in the order of the requests."""
        return [self.wait(request_id) for request_id in self.send_batch(requests)]

    def close(self):
        self.socket.close()


class Service:
    """A wendd with a folder of its own, for its socket, cache, runtime directory and log.

    `listen=False` leaves --listen to the caller, or to the default. `prefix` is a command that
    runs it, such as prlimit. Nothing runs before start().
    """

    def __init__(self, *arguments, listen=True, env=None, prefix=()):
        self.scratch = tempfile.TemporaryDirectory(prefix="wend-")  # short enough for a socket
        self.folder = Path(self.scratch.name)
        self.endpoint = f"ipc://{self.folder}/{'socket' if listen else 'wend/wend.sock'}"
        own = ("--listen", self.endpoint) if listen else ()
        self.command = [str(word) for word in (*prefix, WENDD, *own, *arguments)]
        folders = {"XDG_RUNTIME_DIR": str(self.folder), "XDG_CACHE_HOME": str(self.folder)}
        self.env = {**os.environ, "WEND_ENDPOINT": "", **folders, **(env or {})}
        self.process = None
        self.clients = []

    def start(self, wait=True):
        """Starts it, or starts it again with a new log, and waits until it is ready."""
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=self.env)
        if wait:
            self.wait_for_log("ready: ")
        return self

    def log(self):
        return (self.folder / "log").read_text()

    def wait_for_log(self, pattern):
        """Returns the match."""

        def look():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.log())
            assert match or not has_ended, f"wendd ended:\n{self.log()}"
            return match

        return wait_for(look, f"'{pattern}' in the log")

    def tcp_endpoint(self):
        """Where `--listen tcp://127.0.0.1:0` ended up."""
        return self.wait_for_log(r"listening on (tcp://\S+)")[1]

    def connect(self, endpoint=None, **options):
        self.clients.append(Client(endpoint or self.endpoint, **options))
        return self.clients[-1]

    def memory_kib(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+)", status)[1])

    def cpu_seconds(self):
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def stop(self, how=signal.SIGTERM):
        """Returns its exit status."""
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def close(self):
        """Stops it if it still runs. That must succeed, which also catches sanitizers' reports."""
        try:
            for client in self.clients:
                client.close()
            if self.process and self.process.returncode is None:
                assert self.stop() == 0, self.log()
        finally:
            if self.process:
                self.process.kill()
            self.scratch.cleanup()
