"""World files in wend find, wend inspect and wend view."""

import pytest
from command import answer, picture_of, refusal, wend
from harness import write_map
from world_files import BODY, VERSION_1, sealed

TRIP = ("0,0", "4,0")


@pytest.fixture
def yard(tmp_path):
    return write_map(tmp_path / "yard.map", [".....", ".@@@.", "....."])


def test_find_asks_on_the_world_and_draws_what_the_team_sees(yard, serve):
    for place in ([yard], ["yard", "--connect", serve(yard).endpoint]):
        routes = [answer("find", *place, *TRIP, "--world", VERSION_1, "--team", n) for n in (0, 1)]
        assert [(route["cost"], route["version"]) for route in routes] == [(4050, 7), (8000, 7)]
    edited = ("--world", VERSION_1, "--team", 1, "--edit", "2,2=solid")
    assert answer("find", yard, *TRIP, *edited, status=1)["reason"] == "unreachable"
    drawn = [wend("find", yard, "0,2", "0,1", "--world", VERSION_1, "--team", n) for n in (0, 1)]
    assert [picture_of(done.stdout)[0][2] == "." for done in drawn] == [True, False]


def test_inspect_counts_the_world_with_or_without_its_map(yard):
    world = {"version": 7, "edited_tiles": 4, "objects": 2, "map": "yard", "hash": BODY["hash"]}
    assert answer("inspect", VERSION_1) == {"world": world}
    assert "version 7, edited tiles 4, objects 2" in wend("inspect", VERSION_1).stdout
    figures = answer("inspect", yard, "--world", VERSION_1)
    assert (figures["world"], figures["hash"], figures["blocked"]) == (world, BODY["hash"], 4)
    assert figures["terrains"] == {"open": 8, "road": 3, "bridge": 1, "wall": 3}


@pytest.mark.parametrize("command", [("find", *TRIP), ("inspect",), ("view",)])
def test_a_world_that_does_not_fit_is_refused_by_name(command, yard, tmp_path):
    name, *operands = command
    path = tmp_path / "match.wendworld"
    for data, words in [
        (VERSION_1.read_bytes()[:-1], "cut off"),
        (sealed({f"new{i}": 0 for i in range(70)} | BODY), "among its first 63 fields"),
        (yard.read_bytes(), "not a world file"),
        (sealed(BODY | {"hash": "0" * 32}), "saved on a map with the hash 0000"),
    ]:
        path.write_bytes(data)
        message = refusal(name, yard, *operands, "--world", path)
        assert str(path) in message and words in message
    if name != "inspect":
        assert "as --world" in refusal(name, VERSION_1, *operands)
