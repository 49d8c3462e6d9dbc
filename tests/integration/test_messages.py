"""Frames, and what the ops make of right and wrong requests."""

import msgpack
import pytest
import zmq

from harness import random_rows, trip, wait_for, write_map

FIND = {"op": "find", **trip([0, 0], [4, 0], map="hall")}
WALL = {"rect": [2, 0, 1, 3], "terrain": "wall"}


@pytest.fixture(scope="module")
def service(serve_module, tmp_path_factory):
    return serve_module(write_map(tmp_path_factory.mktemp("maps") / "hall.map", ["....."] * 3))


@pytest.fixture
def client(service):
    return service.connect()


def packed(request_id, request=FIND):
    return msgpack.packb({"id": request_id, **request})


def test_a_request_gets_a_map_and_a_batch_gets_arrays(client):
    client.socket.send(packed(2**64 - 1))
    assert client.receive_frame()["id"] == 2**64 - 1
    client.send_batch([FIND])
    assert [reply["cost"] for reply in client.receive_frame()] == [4000]


@pytest.mark.parametrize("options", [{}, {"req_correlate": 1}])
def test_a_req_socket_gets_one_frame_for_each(service, options):
    client = service.connect(kind=zmq.REQ, **options)
    client.send_batch([FIND] * 3000 + [{"op": "ping"}, {"op": "fnid"}])
    assert sorted(reply["id"] for reply in client.receive_frame()) == list(range(1, 3003))
    client.send_batch([])
    assert client.receive_frame() == []
    client.socket.send_multipart([packed(1), b"more"])
    assert "one frame" in client.receive_frame()["message"]
    assert client.must(**FIND)["cost"] == 4000


@pytest.mark.parametrize(
    "frame, request_id, words",
    [
        (b"", None, "cut short"),
        (b"\xc1", None, "0xc1"),
        (b"\xdd\xff\xff\xff\xff", None, "past its end"),
        (b"\x91" * 100000 + b"\xc0", None, "nested"),
        (b'{"id": 1}', None, "MessagePack"),
        (msgpack.packb(7), None, "a map with 'id'"),
        (msgpack.packb({"op": "hello"}), None, "'id' is missing"),
        (packed(-1), None, "id: expected"),
        (msgpack.packb({"id": 5}), 5, "'op' is missing"),
        (packed(5)[:-1], 5, "cut short"),
        (packed(5) + b"\x00", 5, "goes on"),
        (packed(5, FIND | {7: 7}), 5, "name of a field"),
        (msgpack.packb({**{f"f{i}": 0 for i in range(99)}, "id": 5}), 5, "'op'"),
        (packed(5, FIND | {"to": msgpack.ExtType(0, b"\0")}), 5, "to: expected"),
        (packed(5, FIND | {"avoid": [0] * 2**22}), 5, "values"),
        (packed(5, FIND).replace(b"hall", b"h\xff\n\x00"), 5, "'h??"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_frame_is_named(client, frame, request_id, words):
    client.socket.send(frame)
    assert words in client.wait(request_id)["message"]
    client.must(**FIND)


def test_a_broken_batch_is_served_up_to_the_break(client):
    client.socket.send(b"\x94" + packed(1) + b"\xc0" + packed(2) + packed(3)[:-1])
    statuses = [client.wait(request_id)["status"] for request_id in (1, None, 2, 3)]
    assert statuses == ["ok", "error", "ok", "error"]


def test_every_part_of_a_long_message_is_read(client):
    client.socket.send_multipart([packed(1)] * 50)
    assert "one frame" in client.wait(None)["message"]
    client.must(**FIND)


def test_other_languages_encodings_are_understood(client):
    loose = {"from": [0.0, 0.0], "map": b"hall", "shape": None, "deadline_ms": 2.0**60}
    assert client.must(**FIND | loose)["path"] == [[0, 0], [4, 0]]
    client.must("map.put", map="lua", rows=[b".."], legend=[])


@pytest.mark.parametrize(
    "request_, code, words",
    [
        ({"op": "fnid"}, "unsupported", "'fnid'"),
        (FIND | {"deadline": 5}, "unsupported", "'deadline'"),
        (FIND | {"from": None, "form": [0, 0]}, "unsupported", "'form'"),
        (FIND | {"to": [5, 0]}, "invalid", "to: "),
        (FIND | {"to": [2**31, 0]}, "invalid", "to: "),
        (FIND | {"avoid": [[0, 1], [1, 1, 1]]}, "invalid", "avoid[1]: "),
        (FIND | {"priority": "urgent"}, "invalid", "low, normal or high"),
        (FIND | {"profile": "boat"}, "invalid", "'boat'"),
        (FIND | {"profile": {"costs": {"open": "1"}}}, "invalid", "profile: costs: open: "),
        (FIND | {"profile": {"cost": {}}}, "unsupported", "profile: unknown field 'cost'"),
        (FIND | {"map": "../hall"}, "unknown_map", "'../hall'"),
        (FIND | {"world": "w"}, "invalid", "'map' or 'world'"),
        (FIND | {"version": 0}, "invalid", "'version'"),
        (FIND | {"map": None, "world": "w"}, "unknown_world", "'w'"),
        ({"op": "world.create", "world": "w"}, "invalid", "'map'"),
        ({"op": "world.create", "world": "a\nb", "map": "hall"}, "invalid", "a name is"),
        ({"op": "world.create", "world": "w" * 256, "map": "hall"}, "invalid", "a name is"),
        ({"op": "world.create", "world": "w", "map": "hall", "key": 1}, "unsupported", "'key'"),
        ({"op": "map.put", "map": "hall", "rows": ["."]}, "exists", "'hall'"),
        ({"op": "map.put", "map": "m", "rows": []}, "invalid", "rows: "),
        ({"op": "map.put", "map": "m", "rows": ["..", "."]}, "invalid", "rows[1]: "),
        ({"op": "map.put", "map": "m", "rows": [".?"]}, "invalid", "'?'"),
        ({"op": "map.put", "map": "m", "rows": ["." * 16385]}, "too_large", "16384"),
        ({"op": "map.drop", "map": "hall"}, "denied", "'hall'"),
        ({"op": "map.drop", "map": "m"}, "unknown_map", "'m'"),
        ({"op": "map.tiles", "map": "hall", "first_row": 1, "row_count": 3}, "invalid", "1 to 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named_and_changes_nothing(client, request_, code, words):
    reply = client.call(**request_)
    assert reply.get("code") == code and words in reply["message"], reply
    client.must("world.create", world="w", map="hall")
    assert client.must("hello")["maps"] == ["hall"]


@pytest.mark.parametrize(
    "request_, name, limit",
    [
        (FIND | {"to": None}, "targets", 65536),
        ({"op": "field", "map": "hall"}, "targets", 65536),
        ({"op": "costs", "map": "hall", "sources": [[0, 0]]}, "targets", 1024),
        (FIND, "avoid", 1024),
    ],
)
def test_a_list_is_held_to_its_limit_and_read_to_its_end(client, request_, name, limit):
    most = [[4, 2]] * limit
    client.must(**request_ | {name: most})
    reply = client.call(**request_ | {name: most + [[4, 2]]})
    assert reply["code"] == "too_large" and f"the limit is {limit}" in reply["message"]
    for last in ([5, 2], [4]):
        reply = client.call(**request_ | {name: most[1:] + [last]})
        assert reply["code"] == "invalid" and reply["message"].startswith(f"{name}[{limit - 1}]: ")


@pytest.mark.parametrize(
    "fields",
    [
        FIND | {"avoid": [[2, 0, 1, 2]]},
        FIND | {"avoid": [[2, 0, 1, 3]]},
        {"op": "flee", "from": [0, 0], "threats": [[0, 0]], "range": 2},
        {"op": "find_any", "from": [0, 0], "targets": [[4, 2]]},
        {"op": "reachable", "from": [0, 0], "to": [4, 2]},
        {"op": "line", "from": [0, 0], "to": [4, 2]},
        {"op": "reach", "from": [0, 0], "max_cost": 3000},
        {"op": "costs", "sources": [[0, 0]], "targets": [[4, 2]]},
        {"op": "field", "targets": [[4, 2]]},
    ],
    ids=lambda fields: fields["op"],
)
def test_with_work_adds_the_work_and_nothing_else(client, fields):
    query = fields | {"map": "hall"}
    plain, counted = client.call_batch([query, query | {"with_work": True}])
    work = counted.pop("work")
    assert counted | {"id": 0} == plain | {"id": 0}
    assert work > 0 or fields["op"] not in ("reach", "field")


def test_a_refused_edit_refuses_what_counted_on_it(client):
    edit = {"op": "world.edit", "world": "w"}
    find = FIND | {"map": None, "world": "w"}
    replies = client.call_batch(
        [
            {"op": "world.create", "world": "w", "map": "hall", "start_version": 7},
            edit | {"version": 7, "edits": [WALL, WALL | {"rect": [4, 0, 2, 1]}]},
            edit | {"version": 8, "edits": [WALL]},
            find | {"version": 9},
            find,
            edit | {"edits": [WALL]},
            find,
            {"op": "world.drop", "world": "w"},
            find,
        ]
    )
    assert [(reply.get("code", reply["status"]), reply.get("version")) for reply in replies] == [
        ("ok", 7),
        ("invalid", 7),
        ("version_mismatch", 7),
        ("version_mismatch", 7),
        ("ok", 7),
        ("ok", 8),
        ("no_path", 8),
        ("ok", 8),
        ("unknown_world", None),
    ]
    assert replies[1]["message"].startswith("edits[1]: rect: ")


def test_a_world_is_restored_only_over_the_same_map(serve):
    client = serve("--max-edits", 2).connect()
    content = client.must("map.put", map="hall", rows=["....."] * 3)["hash"]
    restore = {"world": "w", "map": "hall", "edits": [WALL] * 3}
    assert client.call("world.create", hash="0" * 32, **restore)["code"] == "version_mismatch"
    assert client.must("world.create", hash=content, **restore)["hash"] == content
    assert client.call("world.create", **restore)["code"] == "exists"
    assert client.call("world.edit", world="w", edits=restore["edits"])["code"] == "too_large"
    assert client.call("find", **trip([0, 0], [4, 0], world="w"))["status"] == "no_path"


def test_an_upload_is_private_and_reads_back(service, client):
    legend = {"m": {"terrain": "mud"}, ".": {"obstacle": "solid"}}
    client.must("map.put", map="bog", rows=["Gm=", "r.m"], origin=[-2, -1], legend=legend)
    assert service.connect().call("map.info", map="bog")["code"] == "unknown_map"
    client.must("world.create", world="w", map="bog")
    client.must("map.drop", map="bog")
    info = client.must("map.info", world="w")
    assert (info["width"], info["origin"], info["terrains"][7]) == (3, [-2, -1], {"name": "mud"})
    tiles = client.must("map.tiles", world="w", first_row=0, row_count=2)["tiles"]
    assert list(tiles) == [0, 7, 1, 64, 128, 7]
    boots = {"costs": {"open": 1, "mud": 5, "road": 1}}
    assert client.must("find", **trip([-2, -1], [0, -1], world="w", profile=boots))["cost"] == 6


def test_requests_behind_an_upload_keep_their_order(client):
    rows = ["." * 1500] + random_rows(1, 1500, 10) * 80  # read in more than one turn
    find = FIND | {"map": "new"}
    replies = client.call_batch(
        [
            {"op": "map.put", "map": "new", "rows": rows, "index": []},
            {"op": "world.create", "world": "w", "map": "new"},
            {
                "op": "world.edit",
                "world": "w",
                "edits": [{"rect": [4, 0, 1, 1], "terrain": "wall"}],
            },
            find | {"map": None, "world": "w"},
            find,
            {"op": "map.put", "map": "new", "rows": ["."]},
            {"op": "map.drop", "map": "new"},
            find,
        ]
    )
    outcomes = [reply.get("code", reply["status"]) for reply in replies]
    assert outcomes == ["ok", "ok", "ok", "no_path", "ok", "exists", "ok", "unknown_map"]


def test_requests_on_other_maps_pass_an_upload(client):
    slow = {"op": "map.put", "map": "new", "rows": random_rows(2, 1000, 50, "....=~") * 20}
    put, behind, other = client.send_batch(
        [slow | {"index": ["robot", "vehicle"]}, FIND | {"map": "new"}, FIND]
    )
    assert client.wait(other)["status"] == "ok"
    client.must("cancel", request=behind)
    assert client.wait(behind)["status"] == "cancelled" and put not in client.order
    client.close()  # which abandons the compilation


def test_a_map_that_goes_under_a_search_is_never_mixed_with_the_next(client):
    bend = ([0, 0], [0, 2])
    maps = {10: [".....", "####.", "....."], 2: [".....", ".###.", "....."]}
    requests, expected = [], []
    for cost in [10, 2] * 20:
        find = {"op": "find", **trip(*bend, map="m", profile={"moves": 4, "costs": {"open": 1}})}
        requests += [{"op": "map.put", "map": "m", "rows": maps[cost]}, find]
        requests += [{"op": "map.drop", "map": "m"}, find]
        expected += [cost, "unknown_map"]
    replies = client.call_batch(requests)[1::2]
    assert [reply.get("cost", reply.get("code")) for reply in replies] == expected


@pytest.mark.parametrize(
    "limit", ["max-worlds", "max-connection-worlds", "max-uploads", "max-connection-uploads"]
)
def test_a_count_is_limited(serve, limit):
    service = serve(f"--{limit}", 2)
    first, second = service.connect(), service.connect()

    def make(client, name):
        reply = client.call("map.put", map=name, rows=["."])
        if "worlds" in limit:
            reply = client.call("world.create", world=name, map=name)
        return reply.get("code", reply["status"])

    assert [make(first, name) for name in "abc"] == ["ok", "ok", "too_large"]
    assert make(second, "a") == ("ok" if "connection" in limit else "busy")
    first.close()
    wait_for(lambda: second.must("stats")["uploads"] <= 1, "the closed connection's to go")
    assert make(second, "b") == "ok"


@pytest.mark.parametrize("limit", ["--world-memory", "--connection-world-memory"])
def test_the_memory_of_worlds_is_limited(serve, limit):
    client = serve(limit, "64K").connect()
    client.must("map.put", map="m", rows=["." * 512] * 512, index=[])
    client.must("world.create", world="w", map="m")
    reply = client.call("world.edit", world="w", edits=[WALL | {"rect": [0, 0, 512, 512]}])
    assert (reply["code"], reply["version"]) == ("too_large", 0) and "65536" in reply["message"]
    client.must("world.edit", world="w", edits=[WALL])
    client.must("world.drop", world="w")
    wait_for(lambda: client.must("stats")["world_bytes"] == 0, "the memory to come back")


def ask_with_size(client, size, **subject):
    profile = {"size": size, "costs": {"open": 1}}
    return client.call("find", **trip([0, 0], [1, 1], profile=profile, **subject))


def memory_of_a_profile(serve, rows):
    client = serve().connect()
    client.must("map.put", map="m", rows=rows, index=[])
    ask_with_size(client, 1, map="m")
    return client.must("stats")["profile_bytes"]


def test_a_connections_regions_keep_to_its_limit_and_never_fail_a_query(serve):
    rows = ["." * 256] * 256
    one = memory_of_a_profile(serve, rows)
    for limit in (0, one * 5 // 2):
        client = serve("--connection-profile-memory", limit).connect()
        client.must("map.put", map="m", rows=rows, index=[])
        client.must("world.create", world="w", map="m", edits=[WALL | {"rect": [99, 99, 1, 1]}])
        for subject in ({"map": "m"}, {"world": "w"}):
            for size in range(1, 9):
                assert ask_with_size(client, size, **subject)["cost"] == size * size
                assert limit // 3 <= client.must("stats")["profile_bytes"] <= limit


def test_one_maps_unused_profiles_make_room_for_anothers(serve):
    rows = ["." * 256] * 256
    client = serve("--profile-memory", memory_of_a_profile(serve, rows) * 3 // 2).connect()
    for name, origin in (("a", [0, 0]), ("b", [-1, 0])):
        client.must("map.put", map=name, rows=rows, origin=origin, index=[])
        assert ask_with_size(client, 1, map=name)["status"] == "ok"


def test_edits_of_many_turns_are_all_or_none(serve):
    side = 1500
    client = serve("--connection-world-memory", "4M").connect()
    digest = client.must("map.put", map="m", rows=["." * side] * side, index=[])["hash"]
    paving = [{"rect": [0, 0, side, side], "terrain": "road"}]  # over 2 MiB
    down = {"op": "find", **trip([9, 0], [9, side - 1], profile="robot")}

    created, road = client.call_batch(
        [
            {"op": "world.create", "world": "a", "map": "m", "edits": paving, "start_version": 7},
            down | {"world": "a"},
        ]
    )
    assert (created["version"], created["hash"], road["cost"]) == (7, digest, 46 * (side - 1))
    refused, _, edit, ground = client.call_batch(
        [
            {"op": "world.create", "world": "b", "map": "m", "edits": paving},
            {"op": "world.create", "world": "b", "map": "m"},
            {"op": "world.edit", "world": "b", "edits": paving},
            down | {"world": "b"},
        ]
    )
    assert refused["code"] == edit["code"] == "too_large"
    assert (ground["version"], ground["cost"]) == (0, 100 * (side - 1))
