#!/usr/bin/python3
"""How long a quiet connection waits for a short route while others load a service with one worker.

Arguments choose the loads by name. Each runs for four seconds, in a process of its own.
"""

import contextlib
import itertools
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path

import msgpack

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from harness import Client, Service, random_rows, trip, write_map  # noqa: E402

SIDE, SECONDS = 1024, 4
SHORT = {"op": "find", **trip([0, 0], [4, 0], map="m")}
LONG = {"op": "costs", "map": "m", "profile": "robot", "sources": [[0, 0]]}
LONG["targets"] = [[SIDE - 1, SIDE - 1]]
TERRAINS = ["road", "bridge", "water", "swamp", "deep", "wall"]


def edit(rects):
    edits = [{"rect": rect, "terrain": "road"} for rect in rects]
    return {"op": "world.edit", "world": "w", "edits": edits}


def restore(edits, **fields):
    create = {"op": "world.create", "world": "r", "edits": list(edits), **fields}
    return [create, {"op": "world.drop", "world": "r"}]


def scattered(count):
    return ({"rect": [i % SIDE, i // SIDE * 2, 1, 1], "terrain": "deep"} for i in range(count))


def floors(count):
    return ({"kind": "floor", "x": i % 512 * 8, "z": i // 512 * 8} for i in range(count))


def paved_worlds():
    edits = [{"rect": [0, 0, SIDE, SIDE], "terrain": "bridge"}]
    return [
        {"op": "world.create", "world": f"w{i}", "map": "m", "edits": edits} for i in range(200)
    ]


def upload(side):
    put = {"op": "map.put", "map": "u", "rows": ["." * side] * side, "index": []}
    return [put, {"op": "map.drop", "map": "u"}]


def profiles():
    return [
        SHORT | {"profile": {"size": size, "costs": dict.fromkeys(["open", *more], 1)}}
        for size in range(1, 9)
        for more in itertools.combinations(TERRAINS, 2)
    ]


# How many connections, and the batch that each sends again and again.
LOADS = {
    "nothing": (0, list),
    "short_routes": (1, lambda: [SHORT] * 50000),
    "many_batchers": (50, lambda: [SHORT] * 1000),
    "long_searches": (1, lambda: [LONG] * 50),
    "many_searchers": (100, lambda: [LONG] * 4),
    "small_edits": (1, lambda: [edit([[i % SIDE, i // 7, 1, 1]]) for i in range(4096)]),
    "largest_edits": (1, lambda: [edit([i % 64 * 16, i // 64, 16, 1] for i in range(65536))]),
    "widest_edits": (1, lambda: [edit([[0, 0, SIDE, SIDE]] * 16)]),
    "restores": (1, lambda: restore(scattered(400000), map="m")),
    "tile_restores": (1, lambda: restore(floors(200000), kind="flags")),
    "disconnects": (1, paved_worlds),
    "uploads": (1, lambda: upload(8192)),
    "large_replies": (1, lambda: [{"op": "field", "map": "m", "targets": [[0, 0]]}] * 8),
    "new_profiles": (1, profiles),
}


def press(endpoint, name, started):
    count, make_batch = LOADS[name]
    batch = [{"id": number, **request} for number, request in enumerate(make_batch())]
    frame = msgpack.packb(batch)
    clients = []
    while count:
        for _ in range(count - len(clients)):
            clients.append(Client(endpoint))
            clients[-1].must("world.create", world="w", map="m")
        started.set()
        for client in clients:
            client.socket.send(frame)
        for client in clients:
            awaited = len(batch)
            while awaited:
                awaited -= len(client.receive_frame())
        if name == "disconnects":
            clients.pop().close()
    started.set()


def waits_ms(client):
    end = time.monotonic() + SECONDS
    while (began := time.monotonic()) < end:
        client.must(**SHORT)
        yield (time.monotonic() - began) * 1e3
        time.sleep(0.01)


def measure(path, name):
    processes = multiprocessing.get_context("spawn")
    flags = "--workers=1", "--stop-ms=0", "--index=none"
    with contextlib.closing(Service(*flags, path)) as service:
        quiet, started = service.start().connect(), processes.Event()
        load = processes.Process(target=press, args=(service.endpoint, name, started), daemon=True)
        quiet.must(**SHORT)  # builds the regions
        load.start()
        started.wait()
        waits = list(waits_ms(quiet))
        load.kill()
        marks = statistics.quantiles(waits, n=100, method="inclusive")
        print(f"{name:15}{marks[49]:8.2f}{marks[98]:8.2f}{max(waits):8.2f}", flush=True)


def main():
    for name in sys.argv[1:]:
        if name not in LOADS:
            sys.exit(f"there is no load named '{name}'. The loads are {', '.join(LOADS)}")
    print("beside           p50 ms  p99 ms  max ms")
    with tempfile.TemporaryDirectory() as folder:
        rows = ["." * SIDE] + random_rows(1, SIDE, SIDE - 1, ".=~")
        path = write_map(Path(folder, "m.map"), rows)
        for name in sys.argv[1:] or LOADS:
            measure(path, name)


if __name__ == "__main__":
    main()
