"""wend simulate, its shipped scenarios and animation, and the examples of movement."""

import json
import os
import re
import subprocess

import jsonschema
import pytest
from harness import BUILD, PATIENCE, ROOT, WEND, write_map

SAMPLES = ROOT / "deploy/samples/scenarios"
SCHEMA = json.loads((ROOT / "schemas/scenario.json").read_text())
GRUNT = {"id": "a", "type": "grunt", "at": [0, 0], "goto": [10, 0]}


def run(*command, cwd=None):
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, cwd=cwd, timeout=PATIENCE)


def write_scenario(folder, rows=("." * 11,), units=(GRUNT,), **more):
    write_map(folder / "field.map", rows)
    scenario = {"map": "field.map", "seconds": 100, "units": units, **more}
    (folder / "play.json").write_text(json.dumps(scenario))
    return folder / "play.json"


def events_of(path, *flags):
    """Also holds the scenario and its events to the schema."""
    done = run(WEND, "simulate", path, "--json", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    events = [json.loads(line) for line in done.stdout.splitlines()]
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)
    jsonschema.validate(events, {"$defs": SCHEMA["$defs"], "items": {"$ref": "#/$defs/event"}})
    return events


def stories(events):
    units = {event["unit"] for event in events}
    return {unit: " ".join(e["event"] for e in events if e["unit"] == unit) for unit in units}


def test_the_skirmish():
    events = events_of(SAMPLES / "skirmish.json")
    assert events == events_of(SAMPLES / "skirmish.json")
    told = stories(events)
    assert told.pop("tank").startswith("grab attack")
    assert told == {
        "grunts": "attack arrived",
        "g2": "arrived",
        "g3": "attack arrived",
        "jeep": "arrived",
        "heavy": "blocked arrived",
        "sniper": "grab arrived",
        "pyro": "no_path",
    }


def test_the_chase():
    events = events_of(SAMPLES / "chase.json")
    assert stories(events)["trader"] == "no_path arrived battle"
    ends = {event["unit"]: event["at"] for event in events}
    for civ in ("scout", "hunter", "raider"):
        assert sum(abs(a - b) for a, b in zip(ends[civ], ends["settler"])) == 1


def test_the_ships():
    ships = ("lead", "second", "oncoming", "barge", "ferry")
    assert stories(events_of(SAMPLES / "ships.json")) == dict.fromkeys(ships, "arrived")


def test_the_town():
    events = events_of(SAMPLES / "town.json")
    told = stories(events)
    assert told.pop("porter") == "link arrived"
    assert told.pop("dog") == "link"
    assert set(told.values()) == {"arrived"} and len(told) == 26
    link = next(event for event in events if event["event"] == "link")
    assert (link["link"], link["at"], link["to"]) == (2, [52, 31], [56, 31])


def test_tile_walkers_take_links_too(tmp_path):
    units = [{**GRUNT, "id": kind, "type": kind} for kind in ("player", "civ")]
    edits = [{"put": 1, "link": [[3, 0], [7, 0]], "cost": 1}]
    events = events_of(write_scenario(tmp_path, [".....@....."], units, edits=edits))
    assert stories(events) == {"player": "link arrived", "civ": "link arrived"}
    assert events[-1]["at"] == [10, 0]


def test_the_manuals_scenario_gives_the_manuals_event(tmp_path):
    manual = (ROOT / "docs/movement.md").read_text()
    scenario, event = map(json.loads, re.findall(r"```json\n(.*?)```", manual, re.S))
    (tmp_path / "play.json").write_text(
        json.dumps({**scenario, "map": str(SAMPLES / scenario["map"])})
    )
    assert event in events_of(tmp_path / "play.json")


def test_a_route_takes_a_tick_and_an_attack_a_second(tmp_path):
    tough = {**GRUNT, "type": " Tough ", "id": 7}
    attack, arrival = events_of(write_scenario(tmp_path, [".....r....."], [tough]))
    assert attack == {"t": 5.4, "unit": 7, "event": "attack", "at": [5, 0]}
    assert arrival["t"] == pytest.approx(1 / 30 + 160 / 12 + 1, abs=0.001)


def test_hugging_roads_is_a_choice(tmp_path):
    rows = ["." * 11, "=" * 11]
    (straight,) = events_of(write_scenario(tmp_path, rows))
    (by_road,) = events_of(write_scenario(tmp_path, rows, hug_roads=True))
    assert straight["t"] == pytest.approx(160 / 14, abs=0.1)
    assert by_road["t"] < 9


def test_a_type_takes_its_profile_from_the_configuration(tmp_path):
    (tmp_path / "wendd.ini").write_text("[profile boat]\ndeep = 9\n[profile robot]\ndeep = 9\n")
    units = [GRUNT, {**GRUNT, "id": "b", "type": "ferry"}]
    types = {"ferry": {"profile": "boat", "speed": 5}}
    path = write_scenario(tmp_path, ["W" * 11], units, types=types)
    refusal, arrival = events_of(path, "--config", tmp_path / "wendd.ini")
    assert (refusal["unit"], refusal["reason"]) == ("a", "blocked_start")
    assert (arrival["unit"], arrival["event"]) == ("b", "arrived")


@pytest.mark.parametrize("kind", ["grunt", "player"])
def test_a_gate_is_shut_only_to_its_teams(kind, tmp_path):
    units = [{**GRUNT, "id": team, "type": kind, "team": team} for team in (0, 1, 64)]
    gate = {"put": 1, "rect": [5, 0, 1, 1], "obstacle": "solid", "teams": [1]}
    events = events_of(write_scenario(tmp_path, units=units, edits=[gate]))
    assert stories(events) == {0: "arrived", 1: "no_path", 64: "no_path"}


def test_an_attack_removes_the_breakable_area_that_its_team_meets(tmp_path):
    crates = {"put": 1, "rect": [4, 0, 2, 1], "obstacle": "breakable", "teams": [0]}
    gate = {**crates, "put": 2, "obstacle": "solid", "teams": [1]}
    edits = [crates, gate, {**crates, "put": 3, "teams": [2]}]
    other = {"id": "b", "type": "player", "at": [0, 0], "team": 2}
    units = [{**GRUNT, "team": 0, "grenades": 5}, other]
    orders = [{"t": 30, "unit": "b", "goto": [9, 0]}]
    events = events_of(write_scenario(tmp_path, units=units, edits=edits, orders=orders))
    assert stories(events) == {"a": "attack arrived", "b": "no_path"}


def test_a_minions_own_order_wins_wherever_it_is_listed(tmp_path):
    minion = {**GRUNT, "id": "b", "leader": "a", "goto": [3, 0]}
    gun = {**GRUNT, "id": "c", "type": "gun"}
    events = events_of(write_scenario(tmp_path, units=[minion, gun, GRUNT]))
    assert [(event["unit"], event["at"]) for event in events] == [("b", [3, 0]), ("a", [10, 0])]


def test_an_order_with_no_goal_stops_the_unit(tmp_path):
    civ = {**GRUNT, "id": "b", "type": "civ"}
    orders = [{"t": 1, "unit": "a"}, {"t": 1, "unit": "b"}]
    assert events_of(write_scenario(tmp_path, units=[GRUNT, civ], orders=orders)) == []


@pytest.mark.parametrize(
    "fields, message",
    [
        ({"map": "lost.map"}, "map: .*lost.map"),
        ({"seconds": -1}, "seconds: needs a number from 0 to 86400"),
        ({"unit": []}, "'unit' is not a field here; those are map, "),
        ({"units": [{**GRUNT, "type": "dragon"}]}, r"units\[0\]: there is no unit type 'dragon'"),
        ({"units": [{**GRUNT, "at": [0.5, 0]}]}, r"units\[0\]: at: needs \[X, Y\]"),
        ({"units": [{**GRUNT, "goto": [11, 0]}]}, r"units\[0\]: goto: .* outside the map"),
        ({"units": [{**GRUNT, "body": [3, 65]}]}, r"units\[0\]: body: "),
        ({"units": [{**GRUNT, "health": "ill"}]}, r"units\[0\]: health: needs one of healthy, "),
        ({"units": [{**GRUNT, "leader": "z"}]}, r"units\[0\]: leader: no unit has the id 'z'"),
        ({"units": [{**GRUNT, "leader": "a"}]}, r"units\[0\]: leader: a unit can't lead itself"),
        ({"units": [GRUNT, GRUNT]}, r"units\[1\]: id: another unit has 'a' too"),
        ({"orders": [{"t": 1, "unit": "a", "chase": "a"}]}, r"orders\[0\]: chase: .* itself"),
        ({"orders": [{"t": 1}]}, r"orders\[0\]: needs either unit, or a list of units"),
        ({"orders": [{"t": 1, "units": ["a", 2]}]}, r"orders\[0\]: units\[1\]: id: no unit has"),
        ({"orders": [{"t": 1, "unit": "a", "by_field": True}]}, r"orders\[0\]: by_field: needs"),
        ({"units": [{**GRUNT, "follow": "a"}]}, r"units\[0\]: give only one of goto, chase"),
        ({"units": [{**GRUNT, "range": 2}]}, r"units\[0\]: range: is for chase and follow"),
        ({"edits": [{"put": 0, "rect": [0, 0, 1, 1]}]}, r"edits\[0\]: put: needs a whole number"),
        ({"edits": [{"put": 1, "link": [[0, 0]]}]}, r"edits\[0\]: link: needs \[\[X, Y\], "),
        ({"edits": [{"put": 1, "fence": [0, 0, 1, 1]}]}, r"edits\[0\]: side: is missing"),
        ({"edits": [{"remove": 1, "cost": 1}]}, r"edits\[0\]: 'cost' is not a field here"),
        ({"types": {"x": {"speed": 1, "profile": "imp"}}}, "types: x: .*imp"),
        ({"edits": [{"t": 50, "rect": [9, 0, 3, 1]}]}, r"edits\[0\]: (?!edits).*outside the map"),
        ({"edits": [{"rect": [0, 0, 1, 1], "terrain": "lava"}]}, r"edits\[0\]: (?!edits).*lava"),
        ({"pickups": [{"at": [0, 1]}]}, r"pickups\[0\]: at: .* outside the map"),
        ({"types": {"x": {"speed": 1, "costs": {"lava": 1}}}}, "types: x: .*lava"),
    ],
)
def test_a_bad_scenario_names_the_place(tmp_path, fields, message):
    done = run(WEND, "simulate", write_scenario(tmp_path, **fields), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.search(f"play.json: {message}", done.stderr)
    assert not list(tmp_path.glob("*.html"))


def test_files_as_people_save_them(tmp_path):
    path = write_scenario(tmp_path)
    text = json.dumps(json.loads(path.read_text()), indent=1).replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_bytes(text.encode(encoding))
        assert '"arrived"' in run(WEND, "simulate", path, "--json").stdout
    path.write_text('{"map":\n  oops}')
    assert "play.json: line 2, column 6" in run(WEND, "simulate", path).stderr


def test_the_animation_plays_and_keeps_text_as_text(tmp_path):
    markup = "</script><!--<b>x"
    units = [{**GRUNT, "id": markup}, {**GRUNT, "id": "b", "type": "jeep"}]
    edits = [{"t": 2, "rect": [0, 0, 1, 1], "terrain": "road"}]
    path = write_scenario(tmp_path, units=units, edits=edits, title=markup)
    assert "play.animation.html" in run(WEND, "simulate", path, cwd=tmp_path).stdout
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
               --disable-background-networking --disable-component-update""".split()
    flags += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={tmp_path}/browser"]
    page = run("chromium", *flags, f"file://{tmp_path}/play.animation.html#99").stdout
    escaped = "&lt;/script&gt;&lt;!--&lt;b&gt;x"
    assert f"<h1>{escaped}</h1>" in page
    assert f"11.5 s · {escaped} · arrived 10,0" in page
    assert "b · sent to 10,0" in page and "2.0 s · edit · road at 0,0" in page
    assert "b · no_path 0,0: it can't stand where it is" in page
    assert "</canvas>goal</li>" in page and "</canvas>minion</li>" not in page
    assert re.search(r'<canvas [^>]*width="\d+"', page) and "11.5 / 11.5 s" in page


def test_a_long_animation_stays_small(tmp_path):
    crowd = [{**GRUNT, "id": i, "type": "missile_launcher", "goto": [58, 0]} for i in range(400)]
    path = write_scenario(tmp_path, ["." * 60] * 2, crowd, seconds=120)
    events_of(path, "--animation", tmp_path / "page.html")
    film = json.loads(re.search(r'id="film"[^>]*>(.*?)<', (tmp_path / "page.html").read_text())[1])
    assert film["stride"] == 6
    assert len(film["poses"]) == (film["ticks"] // 6 + 2) * 400 * 4
    frames_x = film["poses"][:: 400 * 4]
    assert frames_x[500] - frames_x[0] == pytest.approx(100 * 6 / 16 * 32, abs=2)


@pytest.mark.parametrize(
    "example, line", [("click_to_move", "the onlooker sees it on 12,2"), ("squad", "blasts 7,1")]
)
def test_examples(example, line):
    done = run(BUILD / "client/examples" / example)
    assert done.returncode == 0 and line in done.stdout
