"""Stands before a service as if it were overloaded in every way that the protocol allows."""

import collections
import random
import threading

import msgpack
import zmq

NEVER_BUSY = ("hello", "ping", "cancel")


class BusyProxy:
    """Answers a seeded share of all requests `busy`, and shuffles the replies of each frame."""

    def __init__(self, endpoint, service_endpoint, share=0.1):
        self.endpoint = endpoint
        self.refused = collections.Counter()  # by op
        self.always_refuses = lambda request: False
        self._service_endpoint, self._share = service_endpoint, share
        self._rng = random.Random(7)
        self._context = zmq.Context()
        self._context.linger = 0
        self._front = self._context.socket(zmq.ROUTER)
        self._front.bind(endpoint)
        self._backs = {}  # a connection to the service for each peer
        self._poller = zmq.Poller()
        self._poller.register(self._front, zmq.POLLIN)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._stopping.set()
        self._thread.join()
        self._context.destroy()

    def _run(self):
        while not self._stopping.is_set():
            ready = dict(self._poller.poll(20))
            if self._front in ready:
                self._pass_requests(*self._front.recv_multipart())
            for peer, back in self._backs.items():
                if back in ready and (frame := back.recv()):
                    self._reply(peer, self._unpack(frame))

    def _pass_requests(self, peer, frame):
        if peer not in self._backs:
            self._backs[peer] = back = self._context.socket(zmq.DEALER)
            back.connect(self._service_endpoint)
            self._poller.register(back, zmq.POLLIN)
        passed, refusals = [], []
        for request in self._unpack(frame):
            is_spared = request["op"] in NEVER_BUSY or self._rng.random() >= self._share
            if is_spared and not self.always_refuses(request):
                passed.append(request)
            else:
                self.refused[request["op"]] += 1
                refusals.append({"id": request["id"], "status": "busy", "retry_after_ms": 1})
        if passed:
            self._backs[peer].send(msgpack.packb(passed))
        if refusals:
            self._reply(peer, refusals)

    def _reply(self, peer, replies):
        self._rng.shuffle(replies)
        self._front.send_multipart([peer, msgpack.packb(replies)])

    @staticmethod
    def _unpack(frame):
        value = msgpack.unpackb(frame)
        return value if isinstance(value, list) else [value]
