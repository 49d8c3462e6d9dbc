#!/usr/bin/python3
"""What the service costs a request beside its search, by the size of the batch.

Each request is a find from a tile to itself, so that nearly all of the time is sockets, decoding,
queueing and encoding. The figures are the CPU time of all of wendd's threads.
"""

import contextlib
import statistics
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from harness import Service, trip  # noqa: E402

FIND = {"op": "find", **trip([3, 3], [3, 3], world="w", profile="walker")}


def cpu_us_per_request(service, client, batch_size):
    rounds = min(500, 20000 // batch_size)
    before = service.cpu_seconds()
    for _ in range(rounds):
        assert all(reply["status"] == "ok" for reply in client.call_batch([FIND] * batch_size))
    return (service.cpu_seconds() - before) * 1e6 / (rounds * batch_size)


def main():
    with contextlib.closing(Service("--workers", 1)) as service:
        client = service.start().connect()
        client.must("map.put", map="m", rows=["." * 64] * 64)
        client.must("world.create", world="w", map="m")
        print("batch  us a request  against one by one")
        alone = None
        for size in (1, 8, 64, 512):
            each = statistics.median(cpu_us_per_request(service, client, size) for _ in range(5))
            alone = alone or each
            print(f"{size:5}  {each:12.2f}  {alone / each:17.1f}x")


if __name__ == "__main__":
    main()
