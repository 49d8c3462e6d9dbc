"""Tile-flag worlds and flag files, through wendd and wend."""

import json
import re
import shutil
import signal
from pathlib import Path

import pytest

import schemas
from command import answer, png_pixels, refusal, wend
from harness import BUILD, ROOT, run, write_map

SMALL_GAME = ROOT / "tests/fuzz/seeds/flag_file/version-1.flags"
VOID, FLOOR = 0x7FFFFFFF, 0x200000
POND = {"x": 3202, "z": 3206}
ENDS = {"src_x": 3202, "src_z": 3202, "dest_x": 3211, "dest_z": 3207}
ROUTE = [[3205, 3205], [3205, 3210], [3207, 3212], [3210, 3212], [3210, 3209], [3211, 3208]]


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    path = tmp_path_factory.mktemp("maps") / "town.flags"
    run(BUILD / "client/examples/tile_town", path)
    write_map(path.with_name("yard.map"), ["..."])
    return path


@pytest.fixture(scope="module")
def service(serve_module, town):
    return serve_module(town.parent)


@pytest.fixture
def client(service):
    client = service.connect()
    client.must("world.create", world="w", kind="flags", map="town")
    return client


def flags_at(client, tile, **place):
    return client.must("tile.flags_at", **tile, **(place or {"world": "w"}))["result"]


def every_field():
    """A request for each op, and an edit of each kind, with all that they can have."""
    ends = ENDS | {"level": 0, "dest_width": 2, "dest_length": 1}
    reach = ends | {"src_size": 1, "shape": 10, "angle": 0, "block_access": 4}
    rects = ends | {"src_width": 1, "src_length": 2}
    options = {"symmetric": True, "stop_at_void": True}
    movement = {"extra": 2**32 - 1, "collision": "outdoors"}
    target = {"target": "loc", "dest_level": 0}
    families = {"add": True, "block_range": True, "break_route": False}
    kinds = {"floor": {"add": False}, "roof": {}, "npc": {"size": 2}, "player": {"size": 1}}
    kinds |= {"loc": families | {"width": 2, "length": 3}, "set": {"mask": 1}}
    kinds |= {"wall": families | {"shape": 2, "angle": 3}, "flags": {"mask": 6, "add": True}}
    kinds |= {"zone": {"planes": bytes(256)}}
    edits = [{"kind": kind, "x": 9, "z": 9, "level": 3, **more} for kind, more in kinds.items()]
    ops = {
        "edit": {"zones": [[8, 8, 1]], "edits": edits},
        "file": {"offset": 8, "count": 8},
        "flags_at": POND | {"level": 0},
        "flagged": POND | {"mask": FLOOR},
        "step": POND | movement | {"size": 2, "dx": 1, "dz": -1},
        "reached": reach,
        "find": reach | {"collision": "normal", "move_near": False, "max_waypoints": 2},
        "naive": rects | movement | {"seed": 2**64 - 1},
        "can_operate": reach | target,
        "in_range": ends | target | options | {"src_size": 2, "range": 9},
        "distance": rects,
    }
    for line in ("sight", "walk_line", "sight_tiles", "walk_tiles"):
        ops[line] = rects | options | {"extra": 1}
    return [{"op": f"tile.{op}", "world": "w", **fields} for op, fields in ops.items()]


def test_every_op_fits_its_schema(client):
    requests = every_field()
    features = client.must("hello")["features"]
    assert {r["op"] for r in requests} == {op for op in features if op.startswith("tile.")}
    requests.append(requests[0] | {"op": "world.create", "world": "again", "kind": "flags"})
    for request in requests:
        schemas.check_request({"id": 1, **request})
        schemas.check_reply(request["op"], client.must(**request))


def test_the_service_and_the_schemas_have_the_same_ranges(client):
    values = [-3, -2, -1, 0, 1, 3, 4, 15, 16, 22, 23, 255, 256, 16383, 16384, 2**32, 0.5, "no"]
    edit, *queries = every_field()
    queries = [q for q in queries if q["op"] in ("tile.find", "tile.step", "tile.in_range")]
    requests = [q | {name: v} for q in queries for name in list(q)[2:] for v in values]
    for one in edit["edits"][2:7]:
        requests += [edit | {"edits": [one | {name: v}]} for name in one for v in values]
    for request, reply in zip(requests, client.call_batch(requests)):
        fits = schemas.validator(request["op"], "request").is_valid({"id": 1, **request})
        assert reply.get("code") == (None if fits else "invalid"), (request, reply)


def test_the_manuals_exchanges_are_true(service):
    client = service.connect()
    manual = (ROOT / "docs/tile-flags.md").read_text()
    exchanges = re.findall(r"^> (\{.*)\n< (\{.*)$", manual, re.MULTILINE)
    assert len(exchanges) > 4
    for sent, shown in exchanges:
        (reply,) = client.call_batch([json.loads(sent)])
        assert reply | json.loads(shown) == reply


def test_nothing_wraps_around_at_the_edges(client):
    wall = {"kind": "wall", "x": 0, "z": 0, "shape": 0, "angle": 0}
    npc = {"kind": "npc", "x": 16383, "z": 16383, "size": 9}
    client.must("tile.edit", world="w", edits=[wall, npc])
    assert flags_at(client, {"x": 16383, "z": 0}) == flags_at(client, {"x": 0, "z": 16383}) == VOID
    assert flags_at(client, {"x": 0, "z": 0}) == 0x80
    steps = [(0, -1, False), (0, 1, True), (0, 2, False), (16383, 1, False), (16383, -1, True)]
    for at, dz, allowed in steps:
        assert client.must("tile.step", world="w", x=at, z=at, dz=dz)["result"] is allowed


def test_a_query_sees_the_edits_before_it_and_no_other_worlds(client):
    client.must("world.create", world="other", kind="flags", map="town")
    requests = []
    for mask in range(200):
        edits = [{"kind": "set", **POND, "mask": mask}]
        requests += [{"op": "tile.edit", "world": "w", "version": mask, "edits": edits}]
        requests += [{"op": "tile.flags_at", "world": "w", **POND}]
    replies = client.call_batch(requests)[1::2]
    assert [(r["result"], r["version"]) for r in replies] == [(n, n + 1) for n in range(200)]
    assert flags_at(client, POND, world="other") == flags_at(client, POND, map="town") == FLOOR


def test_a_refused_edit_names_its_place_and_changes_nothing(client):
    drain = {"kind": "floor", **POND, "add": False}
    for fields, code, words in [
        ({"edits": [drain, drain | {"level": 4}]}, "invalid", "edits[1]: level"),
        ({"edits": [drain, drain | {"size": 2}]}, "unsupported", "size"),
        ({"edits": [drain, {"kind": "zone", **POND, "planes": b"12"}]}, "invalid", "256 bytes"),
        ({"edits": [drain], "zones": [[0, 0, 0], [0, -1, 0]]}, "invalid", "zones[1]: z"),
        ({"edits": [drain], "version": 1}, "version_mismatch", "version 0"),
    ]:
        reply = client.call("tile.edit", world="w", **fields)
        assert reply["code"] == code and words in reply["message"], reply
    assert client.must("tile.flags_at", world="w", **POND, version=0)["result"] == FLOOR


def test_the_two_kinds_of_world_are_kept_apart(client):
    client.must("world.create", world="grid", map="yard")
    client.must("world.create", world="empty", kind="flags")
    for op, fields in [
        ("tile.flags_at", {"world": "grid", **POND}),
        ("tile.flags_at", {"map": "yard", **POND}),
        ("tile.edit", {"world": "grid"}),
        ("tile.file", {"world": "empty"}),
        ("world.edit", {"world": "w", "edits": []}),
        ("map.info", {"map": "town"}),
        ("world.create", {"world": "new", "map": "town"}),
        ("world.create", {"world": "new", "map": "yard", "kind": "flags"}),
    ]:
        assert client.call(op, **fields)["code"] == "invalid", (op, fields)


def test_worlds_count_against_the_limit_on_memory(serve, town):
    client = serve(town, "--connection-world-memory", "100K").connect()
    for number in range(20):
        edits = [{"kind": "npc", **POND}]
        client.must("world.create", world=f"w{number}", kind="flags", map="town", edits=edits)
    forest = {"kind": "loc", "x": 0, "z": 0, "width": 255, "length": 255}
    assert client.call("tile.edit", world="w0", edits=[forest])["code"] == "too_large"


def test_services_share_one_image_and_outlive_its_file(serve, town, tmp_path):
    path = Path(shutil.copy(town, tmp_path))
    services = [serve(path, "--cache", tmp_path / "cache") for _ in range(2)]
    client = services[0].connect()
    piece = client.must("tile.file", map="town", count=4096)
    assert piece["bytes"] == town.read_bytes()
    for service in services:
        mappings = Path(f"/proc/{service.process.pid}/maps").read_text()
        assert re.search(rf" r--s .*{piece['image']}", mappings) and str(path) not in mappings
    client.must("world.create", world="w", kind="flags", map="town")

    for content, errors, pond in [(b"", 1, FLOOR), (SMALL_GAME.read_bytes(), 0, 0)]:
        path.write_bytes(content)
        assert flags_at(client, POND, map="town") == FLOOR
        services[0].process.send_signal(signal.SIGHUP)
        services[0].wait_for_log(f"reloaded: maps 1, errors {errors}")
        assert (flags_at(client, POND, map="town"), flags_at(client, POND)) == (pond, FLOOR)


def test_a_damaged_image_is_replaced(serve, town):
    service = serve(town)
    image = Path(service.connect().must("tile.file", map="town")["image"])
    assert service.stop() == 0
    image.write_bytes(town.read_bytes()[:-1] + b"\1")
    assert flags_at(service.start().connect(), POND, map="town") == FLOOR
    assert image.read_bytes() == town.read_bytes()


def test_find_answers_from_a_file_or_a_service(town, service):
    booth = ("3202,3202", "3211,3207", "--shape", 10, "--width", 2)
    for source in [(town,), ("town", "--flags", "--connect", service.endpoint)]:
        reply = answer("find", *source, *booth)
        assert (reply["result"], reply["outcome"], reply["cut"]) == (ROUTE, "arrived", False)
    drawing = wend("find", town, *booth, "--max-waypoints", 2).stdout
    assert "┌───────╴   ╶───────────┐" in drawing
    assert drawing.endswith("arrived: 3205,3205 3205,3210 (cut short by --max-waypoints)\n")
    assert answer("find", town, *booth, "--size", 2, "--must-arrive", status=1)["result"] == []
    assert "dest_x: 16384" in refusal("find", town, "0,0", "16384,0")


def test_inspect_counts_and_draws(town, tmp_path):
    figures = answer("inspect", town, "--png", tmp_path / "town.png")
    expected = {"width": 16, "height": 16, "origin": [3200, 3200], "zones": 4, "blocked": 8}
    assert figures | expected == figures
    pixels = png_pixels(tmp_path / "town.png")
    tile = len(pixels) // 16
    grass, west_wall = (pixels[7 * tile + tile // 2][x] for x in (15 * tile // 2, 8 * tile))
    assert grass != west_wall == pixels[10 * tile][9 * tile + tile // 2]
    assert answer("inspect", SMALL_GAME, "--level", 3)["origin"] == [16376, 16376]
    (tmp_path / "cut.flags").write_bytes(town.read_bytes()[:100])
    assert "cut.flags: the file has 100 bytes" in refusal("inspect", tmp_path / "cut.flags")


def test_pack_makes_the_world_that_the_same_edits_make(serve, tmp_path):
    zones = {"zones": [[3200, 3200, 0], [3208, 3200, 1]]}
    wall = {"kind": "wall", "x": 3203, "z": 3203, "shape": 0, "angle": 1, "block_range": True}
    edits = {"edits": [wall, {"kind": "set", "x": 3201, "z": 3201, "mask": 2**31}]}
    text = f"\ufeff{json.dumps(zones)}\n\n{json.dumps(edits, indent=1)}\n".replace("\n", "\r\n")
    (tmp_path / "hut.json").write_bytes(text.encode())
    wend("pack", tmp_path / "hut.json", tmp_path / "hut.flags")
    client = serve(tmp_path / "hut.flags").connect()
    client.must("world.create", world="w", kind="flags", **zones, **edits)
    tiles = [{"x": x, "z": z} for x in range(3199, 3205) for z in range(3199, 3205)]
    packed = [flags_at(client, tile, map="hut") for tile in tiles]
    assert packed == [flags_at(client, tile) for tile in tiles] and len(set(packed)) == 5


@pytest.mark.parametrize(
    "text, words",
    [
        (" \n", "is empty"),
        ('{}\n{"zones": [[1, 2, 0]\n,]}', "line 3: "),
        ("{}\n[]", "line 2: expected an object"),
        ('{"edit": []}', "unknown field 'edit'"),
        ('{}\n\n{"edits": [{"kind": "loc", "x": 1, "z": -1}]}', "line 3: edits[0]: z"),
    ],
)
def test_pack_names_a_mistake_and_writes_nothing(tmp_path, text, words):
    (tmp_path / "in.json").write_text(text)
    assert words in refusal("pack", tmp_path / "in.json", tmp_path / "out.flags")
    assert "ends in .flags" in refusal("pack", tmp_path / "out.flags", tmp_path / "in.json")
    assert [path.name for path in tmp_path.iterdir()] == ["in.json"]
