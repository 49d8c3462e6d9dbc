"""Query files: the service's log of slow queries, and wend find replaying them."""

import json
import random
import re
import shutil
import stat
import subprocess
import time

import msgpack
import pytest
from command import VALLEY, answer, refusal, wend
from harness import ROOT, WEND, WENDD, random_rows, trip, wait_for
from world_files import SAVED_QUERY, sealed

FIND = {"op": "find", **trip([20, 16], [49, 16], map="valley")}
BODY = msgpack.unpackb(SAVED_QUERY.read_bytes()[20:])
QUERY = msgpack.unpackb(BODY["query"])
CONFIG = """[terrains]
names = embers
[profile guard]
like = robot
embers = 400
[profile walker]
open = 7
road = 3
"""


def files_in(folder):
    return sorted(folder.glob("*.wendquery"))


def varied_queries(rng):
    """Ten of them, which is as many as are written at once."""

    def spot():
        return [rng.randrange(-5, 30), rng.randrange(7, 32)]

    def ends():
        return trip(spot(), spot(), unstick=True, nearest=True)

    inline = {"size": 2, "moves": 4, "costs": {"open": [9, 13], "road": 2, "mud": 30, "water": 50}}
    zone = [[*spot(), 3, 2]]
    return [
        {"op": "find", **ends(), "shape": "tiles", "key": 3, "priority": "high"},
        {
            "op": "find",
            **ends(),
            "profile": "guard",
            "team": 1,
            "explosives": True,
            "break_cost": 9,
        },
        {"op": "find", **ends(), "profile": inline, "team": 0, "range": 0},
        {"op": "find", **ends(), "profile": "robot", "avoid": zone, "max_steps": 9, "seek": True},
        {
            "op": "find_any",
            "from": spot(),
            "targets": zone + [spot()],
            "shape": "smooth",
            "unstick": True,
        },
        {"op": "flee", "from": spot(), "threats": [spot()], "range": 20, "unstick": True},
        {"op": "reach", "from": spot(), "max_cost": 700, "profile": "guard", "team": 2},
        {"op": "costs", "sources": [spot(), spot()], "targets": [spot()], "profile": "robot"},
        {"op": "field", "targets": zone, "rect": [0, 10, 9, 9], "profile": "guard"},
        {"op": rng.choice(["line", "reachable"]), **trip(spot(), spot())},
    ]


def comparable(reply):
    return {
        name: list(value) if isinstance(value, bytes) else value
        for name, value in reply.items()
        if name not in ("id", "target")
    }


@pytest.mark.parametrize("seed", range(2))
def test_each_file_replays_to_the_services_answer(serve, tmp_path, seed):
    rng = random.Random(seed)
    (tmp_path / "game.ini").write_text(CONFIG)
    service = serve("--config", tmp_path / "game.ini", "--slow-log", tmp_path, "--slow-ms=0")
    client = service.connect()
    client.must("connection.name", name="match 7")
    rows = random_rows(seed, 40, 30, "............==m~@r")
    client.must("map.put", map="up", rows=rows, origin=[-5, 7], legend={"m": {"terrain": "mud"}})
    gate = {"put": 1, "rect": [10, 0, 1, 35], "obstacle": "solid", "teams": [1]}
    danger = {"put": 2, "rect": [0, 10, 9, 9], "extra_cost": 40, "terrain": "embers"}
    client.must("world.create", world="w", map="up", edits=[gate, danger], start_version=5)
    replies = []
    for query in varied_queries(rng):
        paint = {"rect": [rng.randrange(25), rng.randrange(7, 30), 4, 4], "terrain": "road"}
        client.must("world.edit", world="w", edits=[paint])
        replies.append(client.call(**query, world="w"))
    client.close()
    assert service.stop() == 0

    assert len(files_in(tmp_path)) == len(replies)
    for path, reply in zip(files_in(tmp_path), replies):
        done = subprocess.run([WEND, "find", path, "--json"], capture_output=True, text=True)
        assert done.returncode in (0, 1) and not done.stderr, done.stderr
        assert comparable(json.loads(done.stdout)) == comparable(reply)
        assert str(path) in service.log() and stat.S_IMODE(path.stat().st_mode) == 0o600
    note = wend("find", files_in(tmp_path)[0]).stdout.splitlines()[-1]
    assert re.fullmatch(r"note: find took \S+ ms on the world 'w' of .* 1 \"match 7\"", note)


def test_only_a_slow_and_valid_grid_query_is_written(serve, tmp_path):
    patient = serve(VALLEY, "--slow-log", tmp_path / "none", "--slow-ms=3600000")
    patient.connect().must(**FIND)
    eager = serve(VALLEY, "--slow-log", tmp_path / "one", "--slow-ms=0")
    others = [FIND | {"to": [999, 0]}, FIND | {"too": 1}, {"op": "map.info", "map": "valley"}]
    *_, route = eager.connect().call_batch(others + [FIND])
    assert patient.stop() == eager.stop() == 0
    [path] = files_in(tmp_path / "one")
    assert files_in(tmp_path / "none") == [] and answer("find", path)["path"] == route["path"]
    assert answer("inspect", path)["world"]["map"] == "valley"


def test_a_folder_of_maps_does_not_serve_the_files_in_it(serve, tmp_path):
    shutil.copy(VALLEY, tmp_path)
    shutil.copy(SAVED_QUERY, tmp_path)
    assert serve(tmp_path).connect().must("hello")["maps"] == ["valley"]


def test_the_rate_is_limited(serve, tmp_path):
    service = serve(VALLEY, "--slow-log", tmp_path, "--slow-ms=0")
    client, began = service.connect(), time.monotonic()
    for _ in range(20):
        client.call_batch([FIND] * 20)
    seconds = time.monotonic() - began
    assert service.stop() == 0
    assert 10 <= len(files_in(tmp_path)) <= 10 + seconds


def test_the_oldest_files_make_room(serve, tmp_path):
    old = [tmp_path / f"slow-2001010{day}T000000.000000Z.wendquery" for day in (1, 2)]
    for path in old + [tmp_path / "keep.wendquery", tmp_path / f"{old[0].name}.7.part"]:
        path.write_bytes(bytes(3000))
    service = serve(VALLEY, "--slow-log", tmp_path, "--slow-ms=0", "--slow-log-size=4K")
    client = service.connect()
    client.must(**FIND)
    service.wait_for_log("slow query ")
    assert [path.name[:13] for path in sorted(tmp_path.iterdir())][:2] == [
        "keep.wendquer",
        "slow-20010102",
    ]
    client.call_batch([FIND] * 8)
    client.must("map.put", map="noise", rows=random_rows(1, 99, 99))
    client.call("find", **trip([0, 0], [1, 1], map="noise"))
    service.wait_for_log("not written: its \\d+ bytes are more than --slow-log-size")
    assert 2000 < sum(path.stat().st_size for path in tmp_path.glob("slow-*")) <= 4096
    assert not old[1].exists() and (tmp_path / "keep.wendquery").exists()


def test_a_folder_that_cannot_be_written_is_named(serve, tmp_path):
    done = subprocess.run(
        [WENDD, f"--listen=ipc://{tmp_path}/s", "--slow-log", ROOT / "README.md"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "README.md: Not a directory" in done.stderr
    service = serve(VALLEY, "--slow-log", tmp_path / "gone", "--slow-ms=0")
    (tmp_path / "gone").rmdir()
    service.connect().must(**FIND)
    wait_for(lambda: "a slow query was not written" in service.log())


def test_a_stored_file_replays_and_takes_other_options(tmp_path):
    assert answer("find", SAVED_QUERY)["cost"] == 80
    assert answer("find", SAVED_QUERY, "--team", 0, "--avoid", "2,2")["cost"] == 90
    assert answer("find", SAVED_QUERY, "--profile", "walker")["cost"] == 8000
    assert answer("find", SAVED_QUERY, "--target", "1,0")["cost"] == 10
    assert answer("find", SAVED_QUERY, "0,0", "0,2")["cost"] == 2000
    (tmp_path / "renamed").write_bytes(sealed(BODY | {"routes": 999, "note": "a\x1b[2Jb"}))
    done = wend("find", tmp_path / "renamed")
    assert "routes revision 999" in done.stderr and "note: a?[2Jb" in done.stdout


@pytest.mark.parametrize(
    "change, words",
    [
        ({"tiles": BODY["tiles"][:-2]}, "tiles: the runs don't add up"),
        ({"tiles": b"\x0f\x3f"}, "unknown terrain"),
        ({"tiles": b"\x0f\x00"}, "saved on a map with the hash"),
        ({"query": None}, "query"),
        ({"query": b"\x90"}, "query: it is not"),
        ({"query": msgpack.packb(QUERY | {"op": "hello"})}, "query: op"),
        ({"query": msgpack.packb(QUERY | {"new": 1})}, "unknown field 'new'"),
    ],
)
def test_a_malformed_file_is_refused_by_name(tmp_path, change, words):
    path = tmp_path / "bad.wendquery"
    path.write_bytes(sealed(BODY | change))
    message = refusal("find", path)
    assert str(path) in message and words in message


@pytest.mark.parametrize("command", ["find", "view", "inspect"])
@pytest.mark.parametrize("name", ["cut.wendquery", "cut.bin"])
def test_a_cut_file_is_refused_whatever_its_name(tmp_path, command, name):
    (tmp_path / name).write_bytes(SAVED_QUERY.read_bytes()[:-1])
    assert "cut off" in refusal(command, tmp_path / name)


def test_an_invalid_query_is_refused_with_its_file(tmp_path):
    path = tmp_path / "odd.wendquery"
    path.write_bytes(sealed(BODY | {"query": msgpack.packb(QUERY | {"range": 2**32 + 1})}))
    assert f"{path}: its query is invalid: range" in refusal("find", path)


def test_a_zero_does_not_replay_as_none(serve, tmp_path):
    service = serve("--slow-log", tmp_path, "--slow-ms=0")
    client = service.connect()
    client.must("map.put", map="up", rows=["......"] * 4)
    large = {"map": "up", "profile": {"size": 2, "costs": {"open": 10}}}
    find = {"op": "find", **trip([0, 0], [4, 0]), **large}
    queries = [
        find | {"max_steps": 0},
        find | {"range": 0},
        find | {"range": 0, "sight": True},
        {"op": "field", "targets": [[4, 1]], "range": 0, **large},
    ]
    replies = [client.call(**query) for query in queries]
    assert replies[0]["reason"] == "too_far" and replies[1]["cost"] == replies[2]["cost"] == 120
    assert service.stop() == 0
    for path, reply in zip(files_in(tmp_path), replies, strict=True):
        done = subprocess.run([WEND, "find", path, "--json"], capture_output=True, text=True)
        assert comparable(json.loads(done.stdout)) == comparable(reply | {"version": 0})
