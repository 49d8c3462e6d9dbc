"""The running service under long searches, floods and clients that don't read.

tests/unit/service/test_queue.c has the queue's rules one by one.
"""

import itertools
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import msgpack
import pytest

import schemas
from harness import SANITIZED, Client, random_rows, trip, wait_for, write_map

SIDE = 512
SHORT = {"op": "find", **trip([0, 0], [4, 0], map="m")}
BULKY = {"op": "map.tiles", "map": "m", "first_row": 0, "row_count": SIDE}  # 256 KiB


def slow_costs(count):
    """A query of four searches for each of so many sources. Its prices need the slowest engine."""
    profile = {"size": 5, "costs": {"open": 60000, "road": 50000, "water": 65535}}
    corners = [[0, 0], [SIDE // 4, 0], [0, SIDE // 4], [SIDE // 4, SIDE // 4]]
    sources = [[i % 32, i // 32] for i in range(count)]
    return {"op": "costs", "map": "m", "profile": profile, "sources": sources, "targets": corners}


ENDLESS = slow_costs(1024)
REACH = {"op": "reach", "from": [0, 0], "profile": "robot", "max_cost": 10000}  # several slices


@pytest.fixture(scope="module")
def rough(tmp_path_factory):
    rows = ["." * SIDE] + random_rows(1, SIDE, SIDE - 1, ".=~")
    return "--index", "none", write_map(tmp_path_factory.mktemp("maps") / "m.map", rows)


def start_endless(client, **fields):
    request_id = client.send(**ENDLESS | fields)
    wait_for(lambda: client.must("stats")["paused"], "the search to begin")
    return request_id


def test_one_worker_serves_others_during_a_long_search(serve, rough):
    service = serve("--workers", 1, *rough)
    greedy, polite = service.connect(), service.connect()
    running = start_endless(greedy)
    for client in (polite, greedy):
        client.must(**SHORT)
        assert client.call(**ENDLESS, deadline_ms=20)["status"] == "expired"
    polite.must("cancel", request=running)  # not its own
    assert greedy.must("stats")["statuses"]["cancelled"] == 0
    greedy.must("cancel", request=running)
    assert greedy.wait(running)["status"] == "cancelled"
    wait_for(lambda: polite.must("stats")["paused"] == 0, "the worker to be free")


def test_a_closed_connections_searches_stop(serve, rough):
    service = serve(*rough)
    leaving, staying = service.connect(), service.connect()
    leaving.must("world.create", world="w", map="m")
    leaving.send_batch([ENDLESS | {"map": None, "world": "w"}] * 20)
    wait_for(lambda: staying.must("stats")["paused"])
    leaving.close()
    figures = ("paused", "queued", "worlds", "world_bytes")
    wait_for(lambda: not any(map(staying.must("stats").get, figures)), "all of it to go")


def test_a_flood_is_answered_in_full_and_spares_the_quiet(serve, rough):
    service = serve("--workers", 1, "--queue", 50, *rough)
    greedy, polite = service.connect(), service.connect()
    held = greedy.send_batch([ENDLESS] * 50)
    flood = greedy.call_batch([SHORT] * 20000)
    assert all(reply["status"] == "busy" and reply["retry_after_ms"] > 0 for reply in flood)
    polite.must(**SHORT)
    greedy.send_batch([{"op": "cancel", "request": request_id} for request_id in held])
    statuses = Counter(greedy.wait(request_id)["status"] for request_id in held)
    assert statuses == {"busy": 1, "cancelled": 49}


def test_many_connections_keep_their_own_order(serve, rough):
    service = serve("--workers", 4, *rough)

    def play(client):
        requests = [{"op": "world.create", "world": "w", "map": "m"}]
        for turn in range(150):
            edit = {"rect": [4, 0, 1, 1], "obstacle": ["solid", "none"][turn % 2]}
            requests += [{"op": "world.edit", "world": "w", "edits": [edit]}]
            requests += [SHORT | {"map": None, "world": "w"}]
        requests += [REACH | {"world": "w", "key": 1}] * 3
        return [(reply["status"], reply.get("version")) for reply in client.call_batch(requests)]

    with ThreadPoolExecutor(8) as pool:
        games = list(pool.map(play, [service.connect() for _ in range(8)]))
    for game in games:
        assert game[2:-3:2] == [(["no_path", "ok"][turn % 2], turn + 1) for turn in range(150)]
        assert game[-3:] == [("cancelled", None), ("cancelled", None), ("ok", 150)]


def test_connections_may_leave_in_the_middle_of_anything(serve, rough):
    service = serve("--workers", 4, "--queue", 100, *rough)
    on_world = {"map": None, "world": "w"}
    paving = [{"rect": [0, 1, SIDE, SIDE - 1], "terrain": "road"}] * 3
    choices = [
        SHORT | on_world,
        REACH | on_world | {"key": 1},
        slow_costs(2) | on_world | {"deadline_ms": 5},
        ENDLESS | on_world | {"priority": "low"},
        {"op": "world.edit", "world": "w", "edits": paving},
        {"op": "world.create", "world": "v", "map": "u"},
        {"op": "world.drop", "world": "v"},
        {"op": "map.put", "map": "u", "rows": ["." * 99] * 99},
        {"op": "map.drop", "map": "u"},
        {"op": "cancel", "request": 9},
    ]

    def come_and_go(seed):
        rng = random.Random(seed)
        client = Client(service.endpoint)
        client.must("world.create", world="w", map="m")
        client.send_batch(rng.choices(choices, k=60))
        for _ in range(rng.randrange(1, 4)):
            client.must("ping")
            time.sleep(rng.random() / 100)
        client.close()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(come_and_go, range(120)))
    watcher = service.connect()
    figures = "queued paused paused_bytes worlds world_bytes uploads upload_bytes".split()
    wait_for(lambda: not any(map(watcher.must("stats").get, figures)), "all of it to go")


def fill_with_worlds(client):
    """Returns the reply to the first world of one tile that is refused."""
    names = map(str, itertools.count())
    for side in (SIDE, 64, 1):
        paved = {"map": "m", "edits": [{"rect": [0, 0, side, side], "terrain": "deep"}]}
        while (reply := client.call("world.create", world=next(names), **paved))["status"] == "ok":
            pass
    return reply


def test_a_world_stays_usable_while_others_fill_the_memory(serve, rough):
    service = serve("--world-memory", "8M", "--connection-world-memory", "3M", *rough)
    quiet, building = service.connect(), {"rect": [100, 100, 3, 3]}
    quiet.must("world.create", world="w", map="m", edits=[building | {"obstacle": "solid"}])
    refusals = [fill_with_worlds(service.connect()) for _ in range(4)]
    assert refusals[0]["code"] == "too_large"  # its own limit
    assert refusals[-1]["status"] == "busy" and "all worlds" in refusals[-1]["message"]
    schemas.check_reply("world.create", refusals[-1])

    for more in ({}, {"avoid": [[2, 0, 1, 1]]}, {"profile": "robot"}, {"explosives": True}):
        quiet.must(**SHORT | {"map": None, "world": "w"} | more)
    quiet.must("world.edit", world="w", edits=[{"rect": [300, 300, 3, 3], "obstacle": "solid"}])
    paving = {"rect": [0, 0, SIDE, SIDE], "terrain": "deep"}
    assert quiet.call("world.edit", world="w", edits=[paving])["status"] == "busy"
    assert quiet.must("stats")["world_bytes"] <= 8 << 20


def test_what_avoid_takes_counts_as_search_memory(serve, tmp_path):
    side = 8192
    wide = write_map(tmp_path / "m.map", ["." * side] * side)
    service = serve("--workers", 1, "--index", "none", "--search-memory", "64M", wide)
    watcher, clients = service.connect(), [service.connect() for _ in range(4)]
    walls = [[x, 0, 1, side - 2] for x in range(8, side, 16)]
    for client in clients:
        client.send("find", **trip([1, 1], [side - 1, 1], map="m", avoid=walls))
    most = 0
    while not all(client.socket.poll(0) for client in clients):
        most = max(most, watcher.must("stats")["paused_bytes"])
    assert most <= 64 << 20
    assert "busy" in [client.wait(1)["status"] for client in clients]


def grid_edit(n, adds):
    return {"rect": [n % 32 * 16, n // 32 * 16, 1, 1], "obstacle": "solid" if adds else "none"}


def flag_edit(n, adds):
    return {"kind": "floor" if adds else "zone", "x": n * 8, "z": 0, "add": adds}


@pytest.mark.parametrize("limit", ["--world-memory", "--connection-world-memory"])
@pytest.mark.parametrize(
    "fields, op, edit",
    [({"map": "m"}, "world.edit", grid_edit), ({"kind": "flags"}, "tile.edit", flag_edit)],
)
def test_an_edit_that_frees_memory_needs_none(serve, rough, limit, fields, op, edit):
    client = serve(limit, "64K", *rough).connect()
    client.must("world.create", world="w", edits=[edit(0, True), edit(1, True)], **fields)
    for n in itertools.count():
        if client.call("world.create", world=str(n), map="m")["status"] != "ok":
            break
    assert client.call(op, world="w", edits=[edit(2, True)])["code"] == "too_large"
    assert client.must(op, world="w", edits=[edit(0, False)])["version"] == 1


def test_a_mistake_late_in_a_long_list_is_named_and_changes_nothing(serve, rough):
    client = serve(*rough).connect()
    edits = [grid_edit(n % 1024, True) for n in range(50000)]
    wrong = edits + [{"rect": [0, 0, 1, 1], "terrain": "lava"}]
    assert "edits[50000]" in client.call("world.create", world="w", map="m", edits=wrong)["message"]
    client.must("world.create", world="w", map="m")
    assert "edits[50000]" in client.call("world.edit", world="w", edits=wrong)["message"]
    assert client.must(**SHORT | {"map": None, "world": "w"})["version"] == 0

    swollen = client.call("world.edit", world="w", edits=edits[:9] + [{"rect": [0] * 2000}])
    assert swollen["code"] == "too_large" and "edits[9]" in swollen["message"]
    assert client.call(**SHORT, avoid=[0] * 600000)["code"] == "too_large"


def test_no_reply_is_lost_while_a_client_does_not_read(serve, rough):
    service = serve(*rough)
    sleeper, watcher = service.connect(rcvhwm=1), service.connect()
    asked = [sleeper.send(**SHORT) for _ in range(10000)]
    wait_for(lambda: watcher.must("stats")["ops"].get("find") == len(asked))
    assert all(sleeper.wait(request_id)["cost"] == 4000 for request_id in asked)


def test_a_slow_readers_queries_wait_for_it(serve, rough):
    service = serve("--workers", 1, *rough)
    sleeper, watcher = service.connect(rcvhwm=1), service.connect()
    asked = sleeper.send_batch([BULKY] * 400)  # 100 MiB, against a limit of 64
    wait_for(lambda: watcher.must("stats")["unread_bytes"] > 16 << 20)
    watcher.must(**SHORT)
    assert all(len(sleeper.wait(request_id)["tiles"]) == SIDE * SIDE for request_id in asked)
    assert watcher.must("stats")["expelled"] == 0


@pytest.mark.parametrize("limit", ["--max-unread", "--unread-memory"])
def test_a_client_that_never_reads_is_ended(serve, rough, limit):
    service = serve(limit, "256K", *rough)
    deaf, watcher = service.connect(rcvhwm=1), service.connect()
    deaf.must("world.create", world="w", map="m")

    def is_ended():
        deaf.send_batch([{"op": "hello"}] * 100)
        return watcher.must("stats")["expelled"]

    wait_for(is_ended)
    wait_for(lambda: watcher.must("stats")["worlds"] == 0, "its world to go")
    assert "unread" in service.log()


@pytest.mark.parametrize("limit", ["--max-unread", "--unread-memory"])
def test_replies_that_wait_for_their_frame_count_as_unread(serve, rough, limit):
    service = serve(limit, "1M", *rough)
    client, watcher = service.connect(), service.connect()
    for _ in range(8):  # as a REQ socket would, but without waiting
        batch = [{"id": 1, **BULKY, "priority": "high"}, {"id": 2, **ENDLESS}]
        client.socket.send_multipart([b"", msgpack.packb(batch)])
    wait_for(lambda: watcher.must("stats")["expelled"], "the connection to be ended")


def test_compiling_and_searching_share_the_cpu_limit(serve, tmp_path):
    small = write_map(tmp_path / "m.map", random_rows(1, SIDE // 3, SIDE // 3, ".=~"))
    service = serve("--workers", 2, "--cpu-limit", 10, small)
    client = service.connect()
    start_endless(client)
    client.send("map.put", map="u", rows=random_rows(2, SIDE, SIDE) * 2, index=["robot"])
    wait_for(lambda: client.must("stats")["compiling"])
    began, spent = time.monotonic(), service.cpu_seconds()
    time.sleep(1.5)
    assert (service.cpu_seconds() - spent) / (time.monotonic() - began) < 0.17


def test_the_cpu_limit_holds(serve, rough):
    service = serve("--workers", 2, "--cpu-limit", 10, *rough)
    client = service.connect()
    start_endless(client)
    start_endless(client)
    began, spent = time.monotonic(), service.cpu_seconds()
    wait_for(lambda: service.cpu_seconds() - spent > 0.08, "the searches to make progress")
    assert time.monotonic() - began > 0.4  # a busy machine only makes it later


@pytest.mark.skipif(SANITIZED, reason="a sanitizer has a thread of its own")
def test_an_idle_service_sleeps(serve, rough):
    service = serve(*rough)
    service.connect().must(**SHORT, deadline_ms=60000)

    def sleeps():
        before = service.cpu_seconds()
        time.sleep(0.1)
        return service.cpu_seconds() == before

    wait_for(sleeps, "a moment with no CPU time at all")


@pytest.mark.parametrize(
    "query, stop_ms, status", [(slow_costs(1), 100000, "ok"), (ENDLESS, 0, "busy")]
)
def test_sigterm_answers_what_is_in_flight(serve, rough, query, stop_ms, status):
    service = serve("--workers", 1, "--stop-ms", stop_ms, *rough)
    client = service.connect()
    asked = client.send_batch([query] * 2)
    client.must("ping")
    assert service.stop(signal.SIGTERM) == 0
    assert [client.wait(request_id)["status"] for request_id in asked] == [status] * 2


def test_sigterm_answers_what_is_still_in_the_socket(serve, rough):
    service = serve(*rough)
    client = service.connect()
    client.must("ping")
    service.process.send_signal(signal.SIGSTOP)
    asked = [client.send(**SHORT) for _ in range(3000)]
    service.process.send_signal(signal.SIGTERM)
    assert service.stop(signal.SIGCONT) == 0
    assert {client.wait(request_id)["status"] for request_id in asked} <= {"ok", "busy"}
