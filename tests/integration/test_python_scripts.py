"""What scripts use of the Python client: blocking calls, numpy's values and lists of edits."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import ROOT, run
from test_python_client import EAST, WEST, YARD, block

import wend  # which test_python_client has put on the path


@pytest.fixture(scope="module")
def client(serve_module):
    with wend.blocking.Client(serve_module().endpoint) as client:
        yield client


@pytest.mark.parametrize("name", ["Client", "Map", "Upload", "World", "FlagWorld"])
def test_a_blocking_class_has_every_member_of_its_namesake(name):
    members = {member for member in dir(getattr(wend, name)) if not member.startswith("_")}
    assert members <= set(dir(getattr(wend.blocking, name)))


def test_blocking_calls_give_answers_and_raise_failures(client):
    with client.upload(YARD) as yard, yard.create_world() as world:
        assert world.edit(block(2, 0))["version"] == world.version == 1
        assert yard.load_world(world.save()).find(WEST, EAST)["cost"] == 8000
        assert world.save_query("find", {"from": WEST, "to": EAST}).startswith(b"WEND")
        world.move(client.upload(["....."] * 3))
        assert world.reachable(WEST, (1, 1))["reachable"]
        with pytest.raises(wend.WendError, match="invalid"):
            world.find(WEST, (9, 9))
    with pytest.raises(wend.WendError, match="cancelled"):
        world.find(WEST, EAST)
    with pytest.raises(ValueError, match="nonsense"):
        wend.blocking.Client("nonsense")


def test_blocking_calls_work_from_threads_and_inside_a_loop(client):
    yard = client.upload(YARD)

    async def cost(x):
        return yard.find(WEST, (x % 5, 0))["cost"]

    with ThreadPoolExecutor(4) as pool:
        costs = list(pool.map(lambda x: asyncio.run(cost(x)), range(100)))
    assert costs == [0, 1000, 2000, 3000, 4000] * 20


def test_finds_many_routes_in_their_order(client):
    trips = np.array([(WEST, (x % 5, 0)) for x in range(2500)])
    routes = client.upload(YARD).find_many(trips, profile="walker")
    assert [route["cost"] for route in routes] == [0, 1000, 2000, 3000, 4000] * 500


def test_an_edit_can_be_made_by_calling_its_type(client):
    world = client.upload(YARD).create_world()
    world.edit(wend.Edit(rect=(*EAST, 1, 1), obstacle="solid"))
    assert world.find(WEST, EAST)["reason"] == "blocked_goal"


def test_takes_edits_one_by_one_or_in_lists(client):
    world, flags = client.upload(YARD).create_world(), client.create_flag_world()
    world.edit([block(2, 0), block(2, 2)])
    assert world.find(WEST, EAST)["status"] == "no_path"
    world.edit({"rect": (2, y, 1, 1), "reset": True} for y in (0, 2))
    world.edit([])
    assert (world.find(WEST, EAST)["cost"], world.version) == (4000, 3)
    flags.edit([{"kind": "set", "x": 1, "z": 1, "mask": np.uint32(2**31)}])
    assert flags.request("tile.flags_at", {"x": 1, "z": 1})["result"] == 2**31


def test_takes_numpys_numbers_and_arrays(client):
    world = client.upload(YARD, origin=np.zeros(2, int)).create_world()
    world.edit({"rect": np.array([2, 0, 1, 1], np.uint8), "obstacle": np.str_("solid")})
    options = {"explosives": np.False_, "deadline_ms": np.int64(60000), "key": np.int32(1)}
    assert world.find(np.zeros(2), (np.int16(4), np.float32(0)), **options)["cost"] == 8000
    assert world.find_any(WEST, np.argwhere(np.eye(3)[::-1]))["path"][-1] == (0, 2)
    assert client.upload(YARD).load_world(world.save()).find(WEST, EAST)["cost"] == 8000
    with pytest.raises(TypeError, match="can't hold a set"):
        world.find({0, 1}, EAST)


LETTERS = np.array([list(row) for row in YARD])
WALLS = {0: {}, 1: {"obstacle": "solid"}}


@pytest.mark.parametrize(
    "rows, legend",
    [
        (np.array(YARD), None),
        (np.array(YARD, "S"), None),
        (LETTERS, None),
        (LETTERS.astype("S1"), None),
        (LETTERS.astype("S1").view(np.uint8), None),
        (LETTERS == "@", WALLS),
        (np.asfortranarray(LETTERS == "@", float), WALLS),
        ((LETTERS == "@").astype(int).tolist(), WALLS),
    ],
)
def test_takes_an_array_as_a_map(client, rows, legend):
    def tiles(place):
        return sorted(place.reach(WEST, 10**6)["tiles"])

    assert tiles(client.upload(rows, legend=legend)) == tiles(client.upload(YARD))


def test_names_the_fault_in_an_array(client):
    with pytest.raises(ValueError, match="row 0: the legend doesn't say what the tile 0 is"):
        client.upload(np.zeros((2, 2), int))
    with pytest.raises(ValueError, match="row 1: .* tile 7"):
        client.upload(np.array([[0], [7]]), legend=WALLS)
    for shape in (4,), (2, 2, 3):
        with pytest.raises(ValueError, match="two dimensions"):
            client.upload(np.zeros(shape), legend=WALLS)


def test_the_manuals_script_runs_without_loading_numpy(serve):
    script = (ROOT / "docs/other-languages.md").read_text().split("```python\n")[2].split("```")[0]
    script += "import sys; assert 'numpy' not in sys.modules"
    options = {"cwd": ROOT / "client/python", "env": serve(listen=False).env}
    assert run(sys.executable, "-B", "-c", script, **options) == "6000\n"
