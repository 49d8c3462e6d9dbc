"""Links and fences on the wire: their edits, their refusals, and those that a map brings."""

import pytest

from command import answer, wend
from harness import trip, write_map

FLOORS = ["...@...", "...@...", "...@..."]
STAIRS = {"link": [[2, 1], [4, 1]], "cost": 300}
LEDGE = {"fence": [4, 0, 3, 2], "side": "south", "stops": "entering"}
TOP = 2**53 - 1


@pytest.fixture(scope="module")
def floors(tmp_path_factory):
    return write_map(tmp_path_factory.mktemp("maps") / "floors.map", FLOORS)


@pytest.fixture(scope="module")
def service(serve_module, floors):
    return serve_module(floors)


@pytest.fixture
def client(service):
    client = service.connect()
    client.must("world.create", world="w", map="floors")
    return client


def edit(client, *edits):
    return client.must("world.edit", world="w", edits=edits)


def find(client, start=(0, 1), goal=(6, 1), **options):
    return client.call("find", **trip(start, goal, world="w", **options))


def test_a_route_and_a_field_name_their_links(client):
    assert find(client)["reason"] == "unreachable"
    edit(client, {"put": 8, **STAIRS})
    route = find(client)
    assert route["path"] == [[0, 1], [2, 1], [4, 1], [6, 1]]
    assert (route["links"], route["cost"]) == ([[1, 8]], 4300)
    assert "links" not in find(client, goal=(2, 2))
    field = client.must("field", world="w", targets=[[0, 0]], rect=[0, 0, 6, 2])
    assert (field["directions"][10], field["links"]) == (9, [[4, 1, 8]])


def test_a_link_is_for_its_teams_its_sizes_and_its_way(client):
    link = {"link": [[0, 0], [4, 0]], "cost": 1, "one_way": True, "max_size": 1, "teams": [3]}
    edit(client, {"put": 1, **link})
    assert [find(client, team=team)["status"] for team in (3, 4)] == ["ok", "no_path"]
    assert find(client, (6, 1), (0, 1))["stage"] == "region"
    assert find(client, (0, 0), (4, 0), profile="vehicle")["reason"] == "unreachable"
    edit(client, {"rect": [4, 0, 1, 1], "obstacle": "solid"})
    assert find(client)["reason"] == "unreachable"


def test_a_ledge_leads_one_way_and_hides_nothing(client):
    edit(client, {"put": 1, **LEDGE})
    assert find(client, (5, 0), (5, 2))["cost"] == 2000
    assert find(client, (5, 2), (5, 0))["reason"] == "unreachable"
    assert find(client, (5, 2), (5, 0), range=2, sight=True)["cost"] == 0
    assert not client.must("line", **trip((5, 2), (5, 0), world="w"))["clear"]


@pytest.mark.parametrize(
    "entry, code, words",
    [
        (STAIRS, "invalid", "needs put"),
        ({"put": 1, "link": [[0, 0], [1, 0]]}, "invalid", "cost"),
        ({"put": 1, **STAIRS, "cost": 0}, "invalid", "cost"),
        ({"put": 1, **STAIRS, "cost": 2**32}, "invalid", "cost"),
        ({"put": 1, **STAIRS, "max_size": 0}, "invalid", "max_size"),
        ({"put": 1, **STAIRS, "link": [[0, 0], [7, 0]]}, "invalid", "link: 7,0 is outside"),
        ({"put": 1, **STAIRS, "link": [0, 0, 1, 0]}, "invalid", "[[X, Y], [X, Y]]"),
        ({"put": 1, **STAIRS, "rect": [0, 0, 1, 1]}, "unsupported", "rect"),
        ({"put": 1, **STAIRS, **LEDGE}, "unsupported", "fence"),
        ({"put": 1, "fence": [0, 0, 1, 1]}, "invalid", "side"),
        ({"put": 1, **LEDGE, "side": "up"}, "invalid", "side"),
        ({"put": 1, **LEDGE, "stops": "all"}, "invalid", "stops"),
        ({"put": 1, **LEDGE, "fence": [0, 0, 0, 1]}, "invalid", "fence"),
    ],
)
def test_a_bad_entry_is_named_and_changes_nothing(client, entry, code, words):
    reply = client.call("world.edit", world="w", edits=[{"put": 2, **STAIRS}, entry])
    assert reply["code"] == code and "edits[1]" in reply["message"] and words in reply["message"]
    assert find(client)["reason"] == "unreachable"


def test_an_upload_brings_its_own(service):
    client = service.connect()
    plain = client.must("map.info", map="floors")
    assert "passage_count" not in plain
    assert client.must("map.put", map="bare", rows=FLOORS, passages=[])["hash"] == plain["hash"]
    many = [STAIRS] + [LEDGE] * 5000
    assert client.must("map.put", map="up", rows=FLOORS, passages=many)["hash"] != plain["hash"]
    assert client.must("map.info", map="up")["passage_count"] == len(many)
    assert client.must("map.passages", map="up")["passages"] == many[:4096]
    assert client.must("map.passages", map="up", first=4096)["passages"] == many[4096:]

    client.must("world.create", world="w", map="up")
    assert find(client)["links"] == [[1, TOP]]
    edit(client, {"put": TOP, **STAIRS, "cost": 1})
    assert find(client)["cost"] == 4001
    edit(client, {"remove": TOP})
    assert find(client)["reason"] == "unreachable"
    assert client.must("find", **trip((0, 1), (6, 1), map="up"))["cost"] == 4300


@pytest.mark.parametrize(
    "entry, words",
    [
        ({"put": 1, **STAIRS}, "put"),
        ({**LEDGE, "teams": [1]}, "teams"),
        ({"rect": [0, 0, 1, 1]}, "'link' or 'fence'"),
        ({**STAIRS, "link": [[0, 0], [0, 3]]}, "outside"),
    ],
)
def test_an_uploads_bad_passage_is_named(client, entry, words):
    reply = client.call("map.put", map="up", rows=FLOORS, passages=[LEDGE, entry])
    assert "passages[1]" in reply["message"] and words in reply["message"]
    assert client.call("map.info", map="up")["code"] == "unknown_map"


OPTIONS = ["--link", "2,1,4,1=cost=300,one_way", "--fence", "4,0,3,2=south,stops=entering"]


def test_wend_find_puts_and_draws_them(floors, tmp_path):
    assert answer("find", floors, "0,1", "6,1", *OPTIONS)["cost"] == 4300
    assert 9 in answer("find", floors, "0,1", "6,1", "--field", *OPTIONS)["directions"]
    text = wend("find", floors, "0,1", "6,1", *OPTIONS, "--fence", "0,2=east").stdout
    assert "2,1 to 4,1" in text and "L link" in text
    assert (text.count("↓"), text.count("│")) == (3, 1)
    assert "takes 5 steps" in wend("find", floors, "0,1", "6,1", "--field", *OPTIONS).stdout
    pictures = [tmp_path / "with.png", tmp_path / "without.png"]
    wend("find", floors, "0,1", "1,1", "--png", pictures[0], *OPTIONS)
    wend("find", floors, "0,1", "1,1", "--png", pictures[1])
    assert pictures[0].read_bytes() != pictures[1].read_bytes()
