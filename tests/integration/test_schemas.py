"""The service, the schemas and the manual say the same."""

import json
import re

import jsonschema
import pytest

import schemas
from harness import ROOT, trip, write_map

MANUAL = (ROOT / "docs/protocol.md").read_text()
YARD = ["......", ".@@r..", "==..~.", "....@@", "....@."]
SPOT = {"map": "yard", "from": [0, 0]}
SCHEDULED = {"deadline_ms": 600000, "priority": "high", "key": 7}
INLINE = {"size": 1, "moves": 4, "costs": {"open": [10, 14], "road": 3}}
AREA = {"put": 1, "rect": [-1, -1, 2, 2], "terrain": "road", "obstacle": "solid"}
AREA |= {"extra_cost": 5, "teams": [1, 2]}
LINK = {"link": [[0, 0], [5, 4]], "cost": 5, "one_way": True, "max_size": 2}
FENCE = {"fence": [-1, -1, 2, 2], "side": "east", "stops": "leaving"}
RESET = {"rect": [0, 4, 1, 1], "reset": True}

# Between them they use every field of every op that is not a tile.* one, in an order that works.
REQUESTS = [
    {"op": "hello"},
    {"op": "ping"},
    {"op": "stats"},
    {"op": "connection.name", "name": "match 7"},
    {"op": "connection.list", "after": 0},
    {"op": "cancel", "request": 1},
    {"op": "map.put", "map": "up", "rows": ["m."], "origin": [-1, -1], "index": ["robot"]}
    | {"legend": {"m": {"terrain": "mud", "obstacle": "breakable"}}},
    {"op": "map.drop", "map": "up"},
    {"op": "map.put", "map": "up", "rows": YARD, "passages": [LINK, FENCE]},
    {"op": "map.info", "map": "up"},
    {"op": "map.passages", "map": "up", "first": 0},
    {"op": "find", **trip([0, 0], [5, 4], map="up")},
    {"op": "field", "map": "up", "targets": [[5, 4]]},
    {"op": "map.drop", "map": "up"},
    {"op": "map.info", "map": "yard"},
    {"op": "map.tiles", "map": "yard", "first_row": 1, "row_count": 2},
    {"op": "world.create", "world": "w", "map": "yard", "kind": "grid", "start_version": 4}
    | {"edits": [{"rect": [0, 4, 1, 1], "terrain": "wall"}]},
    {"op": "world.restore", "world": "w", "version": 4, "edits": [RESET]},
    {"op": "world.edit", "world": "w", "version": 4}
    | {"edits": [{"rect": [0, 4, 1, 1], "terrain": "open", "obstacle": "solid"}]},
    {"op": "find", **trip([0, 0], [5, 2], world="w", version=5, profile=INLINE, **SCHEDULED)},
    {"op": "find", **trip([3, 0], [3, 2], map="yard", explosives=True, shape="tiles")},
    {"op": "find", **trip([1, 1], [5, 4], map="yard", unstick=True, nearest=True)},
    {"op": "find", **SPOT, "to": [5, 4], "direct": "never", "avoid": [[2, 2], [3, 3, 1, 1]]},
    {"op": "find", **SPOT, "targets": [[5, 0], [0, 4, 2, 1]], "range": 1, "sight": True},
    {"op": "find", **SPOT, "to": [5, 2], "next_to": True, "stop_at": [[4, 0, 1, 5]]},
    {"op": "find", **SPOT, "to": [5, 2], "max_steps": 3, "seek": True, "drop_last": True},
    {"op": "flee", **SPOT, "threats": [[1, 0]], "range": 2, "with_work": True},
    {"op": "find_any", **SPOT, "targets": [[5, 0], [0, 4, 2, 1]], "next_to": True},
    {"op": "find_any", **SPOT, "targets": [], "nearest": True},
    {"op": "reachable", **SPOT, "to": [5, 0], "avoid": [[1, 0]]},
    {"op": "line", **SPOT, "to": [5, 0]},
    {"op": "reach", **SPOT, "max_cost": 2000, "with_work": True},
    {"op": "costs", "map": "yard", "sources": [[0, 0]], "targets": [[5, 0], [5, 4]]},
    {"op": "field", "map": "yard", "targets": [[1, 1, 2, 1]], "range": 1, "rect": [0, 0, 4, 3]},
    {"op": "world.edit", "world": "w", "edits": [AREA, {"remove": 2}, RESET]},
    {"op": "field", "world": "w", "targets": [[0, 0]], "with_costs": True, "team": 0},
    {"op": "find", **trip([0, 0], [5, 2], world="w", strict_unstick=True, break_cost=9)},
    {
        "op": "world.edit",
        "world": "w",
        "edits": [LINK | {"put": 2}, FENCE | {"put": 3, "teams": [1]}],
    },
    {"op": "world.drop", "world": "w"},
]


@pytest.fixture(scope="module")
def service(serve_module, tmp_path_factory):
    return serve_module(write_map(tmp_path_factory.mktemp("maps") / "yard.map", YARD))


def test_each_op_has_a_sound_schema(service):
    files = {path.stem: json.loads(path.read_text()) for path in schemas.FOLDER.glob("*.json")}
    ops = set(service.connect().must("hello")["features"]) - {"objects", "passages"}
    assert set(files) - {"common", "tile.common"} == ops
    asked = {r["op"] for r in REQUESTS} | {"map.watch"}  # whose answer takes a reload
    assert {op for op in ops if not op.startswith("tile.")} == asked
    for schema in files.values():
        jsonschema.Draft202012Validator.check_schema(schema)


def test_requests_and_their_answers_fit(service):
    for request, reply in zip(REQUESTS, service.connect().call_batch(REQUESTS)):
        assert reply["status"] not in schemas.REFUSALS, (request, reply)
        schemas.check_request({"id": 1, **request})
        schemas.check_reply(request["op"], reply)


def test_the_service_refuses_what_the_schemas_refuse(service):
    client = service.connect()
    for request in REQUESTS:
        wrong = [request | {"surprise": 1}]
        wrong += [request | {name: [[[0.5]]]} for name in request if name != "op"]
        for each in wrong:
            reply = client.call(**each)
            assert reply["status"] == "error", (each, reply)
            assert not schemas.validator(each["op"], "request").is_valid({"id": 1, **each})
        schemas.check_reply(request["op"], reply)
        client.call(**request)


def test_a_reply_with_a_stray_field_is_caught():
    with pytest.raises(jsonschema.ValidationError):
        schemas.check_reply("line", {"id": 1, "status": "ok", "clear": True, "stray": 1})


def test_busy_expired_and_cancelled_fit(serve):
    client = serve("--queue", 2).connect()
    client.must("map.put", map="yard", rows=YARD)
    find = {"op": "find", **SPOT, "to": [5, 2]}
    replies = client.call_batch([find | {"key": 1}] * 2 + [find | {"deadline_ms": 0}, find])
    assert [reply["status"] for reply in replies] == ["cancelled", "ok", "expired", "busy"]
    for reply in replies:
        schemas.check_reply("find", reply)


def test_the_manuals_exchanges_are_true(serve):
    client = serve().connect()
    exchanges = re.findall(r"^> (\{.*)\n< (\{.*)$", MANUAL, re.MULTILINE)
    assert len(exchanges) >= 10
    for sent, shown in ([json.loads(line) for line in lines] for lines in exchanges):
        (reply,) = client.call_batch([sent])
        assert reply | shown == reply
        schemas.check_reply(sent["op"], reply)
        if reply["status"] != "error":
            schemas.check_request(sent)


def test_the_manual_has_every_limit(service):
    page = (ROOT / "docs/limits.md").read_text()
    settable = re.findall(r"^\| `(max_\w+)` \| `--[\w-]+` \| (.+?) \|", page, re.MULTILINE)
    fixed = re.findall(r"^\| .*, `(max_\w+)` \| ([\d,]+) \|$", page, re.MULTILINE)
    stated = dict(settable + fixed)
    limits = service.connect().must("hello")["limits"]
    assert set(stated) == set(limits)
    del stated["max_connections"]  # which the host's limit on descriptors may lower
    for name, value in stated.items():
        if re.fullmatch(r"[\d,]+", value):
            assert f"{limits[name]:,}" == value, name


def test_the_schema_describes_every_figure(service):
    fields = json.loads((schemas.FOLDER / "stats.json").read_text())["$defs"]["answer"]
    described = {name for name, field in fields["properties"].items() if "description" in field}
    assert described == set(service.connect().must("stats")) - {"id", "status"}
