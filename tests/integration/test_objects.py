"""Objects on the wire: their edits, their refusals, and their memory."""

import struct

import pytest

from harness import trip, wait_for, write_map

HALL = ["...@...", "...r...", "...@..."]
DOOR = [3, 1, 1, 1]
ACROSS = trip([0, 1], [6, 1], world="w", explosives=True)


@pytest.fixture(scope="module")
def service(serve_module, tmp_path_factory):
    return serve_module(write_map(tmp_path_factory.mktemp("maps") / "hall.map", HALL))


@pytest.fixture
def client(service):
    client = service.connect()
    client.must("world.create", world="w", map="hall")
    return client


def edit(client, *edits):
    return client.must("world.edit", world="w", edits=edits)


def cost(client, **options):
    return client.call("find", **ACROSS | options).get("cost")


def test_an_area_leaves_what_lay_under_it(client):
    edit(client, {"put": 1, "rect": [2, -9, 3, 99], "obstacle": "solid"})
    assert cost(client) is None
    edit(client, {"remove": 1}, {"remove": 2})
    assert (cost(client), cost(client, explosives=False)) == (6000, None)
    edit(client, {"put": 1, "rect": DOOR, "obstacle": "none"})
    assert cost(client, explosives=False) is None


def test_the_highest_id_gives_the_terrain_in_any_order(client):
    road, deep = ({"rect": DOOR, "terrain": name} for name in ("road", "deep"))
    edit(client, {"put": 2**53 - 1, **road}, {"put": 5, **deep})
    assert cost(client, profile="robot") == 546
    edit(client, {"put": 2**53 - 1, "rect": DOOR, "extra_cost": 1})
    assert cost(client, profile="robot") is None


def test_reset_restores_tiles_and_keeps_objects(client):
    edit(client, {"rect": DOOR, "terrain": "wall"}, {"put": 1, "rect": DOOR, "extra_cost": 9})
    edit(client, {"rect": [0, 0, 7, 3], "reset": True})
    assert cost(client, break_cost=30) == 6039
    assert cost(client, break_cost=30, to=[2, 1], explosives=False) == 2000


def test_a_gate_stops_the_moves_and_the_sight_of_its_teams(client):
    gate = {"put": 1, "rect": DOOR, "obstacle": "solid", "teams": [0, 63]}
    edit(client, {"rect": DOOR, "obstacle": "none"}, gate)
    for team, is_open in ((None, False), (0, False), (1, True), (63, False)):
        ends = ACROSS | {"team": team}
        assert client.must("line", **ends)["clear"] == is_open
        assert client.must("reachable", **ends)["reachable"] == is_open
        assert cost(client, team=team, range=6, sight=True) == (0 if is_open else None)
    edit(client, gate | {"teams": []})
    assert (cost(client), cost(client, team=0)) == (None, 6000)


def test_a_field_has_costs_if_asked(client):
    edit(client, {"put": 1, "rect": DOOR, "extra_cost": 500})
    field = {"world": "w", "targets": [[4, 1]], "rect": [2, 0, 3, 2], "explosives": True}
    assert "costs" not in client.must("field", **field)
    costs = struct.unpack("<6I", client.must("field", **field, with_costs=True)["costs"])
    assert costs == (3500, 2**32 - 1, 1000, 2500, 1000, 0)


@pytest.mark.parametrize(
    "entry, code, words",
    [
        ({"put": 0, "rect": DOOR}, "invalid", "edits[1]: put:"),
        ({"put": 2**53, "rect": DOOR}, "invalid", "edits[1]: put:"),
        ({"remove": -1}, "invalid", "edits[1]: remove:"),
        ({"put": 2}, "invalid", "'rect' is missing"),
        ({"put": 2, "rect": [0, 0, 0, 1]}, "invalid", "width and height"),
        ({"put": 2, "rect": DOOR, "extra_cost": 65536}, "invalid", "extra_cost:"),
        ({"put": 2, "rect": DOOR, "teams": [1, 64]}, "invalid", "teams[1]:"),
        ({"put": 2, "rect": DOOR, "teams": [1] * 65}, "invalid", "teams: 65 entries"),
        ({"put": 2, "rect": DOOR, "terrain": "lava"}, "invalid", "'lava'"),
        ({"put": 2, "rect": DOOR, "team": 1}, "unsupported", "'team'"),
        ({"put": 2, "rect": DOOR, "reset": True}, "invalid", "reset goes with rect alone"),
        ({"rect": DOOR, "reset": True, "terrain": "open"}, "invalid", "reset goes with rect alone"),
        ({"rect": [6, 0, 2, 1], "reset": True}, "invalid", "outside the map"),
        ({"rect": DOOR, "extra_cost": 1}, "invalid", "extra_cost goes with put"),
        ({"rect": DOOR, "teams": [1]}, "invalid", "teams goes with put"),
        ({"remove": 1, "rect": DOOR}, "unsupported", "'rect'"),
    ],
)
def test_a_bad_entry_is_named_and_changes_nothing(client, entry, code, words):
    wall = {"put": 1, "rect": DOOR, "obstacle": "solid"}
    reply = client.call("world.edit", world="w", edits=[wall, entry])
    assert reply["code"] == code and words in reply["message"], reply
    assert client.must("find", **ACROSS)["version"] == 0


@pytest.mark.parametrize("name, value", [("team", 64), ("team", -1), ("break_cost", 65536)])
def test_a_bad_option_is_named(client, name, value):
    assert client.call("find", **ACROSS, **{name: value})["message"].startswith(f"{name}: {value}")


def test_a_world_is_restored_with_many_objects_of_any_size(service):
    client, everywhere = service.connect(), [-(2**30), -(2**30), 2**31 - 1, 2**31 - 1]
    areas = [{"put": 1 + n, "rect": everywhere, "extra_cost": 65535} for n in range(65536)]
    client.must("world.create", world="w", map="hall", edits=areas)
    assert cost(client) == 6 * (1000 + 65536 * 65535)
    edit(client, *({"remove": area["put"]} for area in areas[1:]))
    assert cost(client) == 6 * (1000 + 65535)


def test_objects_count_against_the_memory_of_worlds(serve, tmp_path):
    hall = write_map(tmp_path / "hall.map", HALL)
    client = serve("--connection-world-memory", "256K", hall).connect()
    client.must("world.create", world="w", map="hall")
    bare, count = client.must("stats")["world_bytes"], 0
    for count in range(0, 5000, 50):
        areas = [{"put": count + n + 1, "rect": DOOR, "extra_cost": 1} for n in range(50)]
        reply = client.call("world.edit", world="w", edits=areas)
        if reply["status"] != "ok":
            break
        assert cost(client) == 6000 + count + 50
    assert reply["code"] == "too_large" and 500 < count < 1500
    assert cost(client) == 6000 + count
    edit(client, *({"remove": n + 1} for n in range(count)))
    assert cost(client) == 6000
    wait_for(lambda: client.must("stats")["world_bytes"] == bare)
