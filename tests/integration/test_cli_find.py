"""wend find: its options, its pictures and its exit statuses."""

import json
import os
import pty
import subprocess

import pytest
from command import VALLEY, answer, picture_of, png_pixels, png_size, refusal, wend
from harness import WEND

ROOM = ["......@..", ".@@@..@..", "...r..@..", "=====~@.."]


@pytest.fixture
def room(tmp_path):
    path = tmp_path / "room.map"
    path.write_text("\n".join(ROOM))
    return path


def test_a_route_is_drawn_and_described(room):
    done = wend("find", room, "0,0", "5,1")
    assert picture_of(done.stdout) == ["S***o.#..", ".###.G#..", "...r..#..", "=====~#.."]
    assert "ok, cost 5414" in done.stdout and "path: 0,0 4,0 5,1" in done.stdout
    assert done.stderr == ""


def test_the_work_is_told_on_request(room):
    query = ("find", room, "0,0", "--reach", "5000")
    work = json.loads(wend(*query, "--with-work", "--json").stdout)["work"]
    assert work > 0 and wend(*query, "--with-work").stdout.endswith(f"work: {work}\n")
    assert "work" not in wend(*query).stdout


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ("0,0 2,0 --shape tiles", {"path": [[0, 0], [1, 0], [2, 0]], "cost": 2000}),
        ("4,0 5,3 --shape=smooth", {"path": [[4, 0], [5, 3]]}),
        ("0,2 2,2 --profile robot --direct always", {"path": [[0, 2], [2, 2]], "cost": 200}),
        ("0,0 2,0 --direct never", {"stage": "search"}),
        ("2,2 4,2 --explosives", {"obstacles": [[3, 2]], "cost": 2000}),
        ("0,0 --target 5,3 --target 3,0,2,1", {"target": 1, "cost": 3000}),
        ("0,0 7,0 --range 2", {"path": [[0, 0], [5, 0]]}),
        ("0,0 2,0 --range 0 --sight", {"path": [[0, 0], [2, 0]]}),
        ("0,0 6,0 --next-to", {"path": [[0, 0], [5, 0]]}),
        ("2,0 2,2 --range 2 --sight", {"path": [[2, 0], [0, 0], [0, 2]]}),
        ("0,0 8,0 --nearest", {"status": "partial", "reason": "nearest"}),
        ("3,2 5,2 --unstick", {"moved": True}),
        ("0,0 5,0 --max-steps 2 --seek", {"reason": "seek", "path": [[0, 0], [2, 0]]}),
        ("0,0 5,0 --stop-at 3,0,1,4", {"reason": "stopped", "cost": 3000}),
        ("0,0 5,0 --drop-last --deadline-ms 60000", {"status": "ok", "cost": 4000}),
        ("4,0 4,2 --avoid 4,1", {"cost": 4000}),
        ("5,0 7,0 --edit 6,0=road", {"cost": 2000, "version": 1}),
        ("0,0 2,0 --area 1,-5,1,99=extra_cost=7 --area 1,0=extra_cost=2", {"cost": 2009}),
        ("0,0 2,0 --area 1,0=wall --area 1,0=road --profile robot", {"cost": 146}),
        ("0,0 2,0 --area 1,0=solid,teams=1:63 --team 0", {"cost": 2000}),
        ("0,0 2,0 --area 1,0=breakable --explosives --break-cost 5", {"cost": 2005}),
        ("1,0 4,0 --area 1,0=solid --strict-unstick", {"cost": 2000, "moved": True}),
        ("--field --target 1,0 --rect 1,0,1,2 --with-costs", {"costs": [0, 2**32 - 1]}),
        ("2,2 4,2 --edit 3,2,1,1=none", {"cost": 2000}),
        ("0,0 0,3 --profile moves=4,open=7,road=2:3", {"cost": 16}),
        ("4,0 4,1 --profile size=2,open=5", {"cost": 20}),
        ('4,0 5,1 --profile {"costs":{"open":[3,4]}}', {"cost": 4}),
        ("2,0 --flee 1,0 --range 2", {"path": [[2, 0], [4, 0]]}),
        ("0,0 5,0 --line", {"clear": True}),
        ("0,0 4,2 --reachable", {"reachable": True}),
        ("2,0 --reach 0", {"tiles": [[2, 0, 0]]}),
        ("0,0 2,0 --costs --source 1,0 --target 8,0", {"costs": [[2000, None], [1000, None]]}),
        ("--field --target 1,0 --rect 0,0,3,1", {"directions": [0, 8, 4]}),
    ],
)
def test_each_option_reaches_the_service_and_is_drawn(room, tmp_path, arguments, expected):
    reply = answer("find", room, *arguments.split(), "--png", tmp_path / "out.png")
    assert {field: reply[field] for field in expected} == expected
    assert png_size(tmp_path / "out.png") == (32 * 9, 32 * 4)
    assert len(picture_of(wend("find", room, *arguments.split()).stdout)) == len(ROOM)


@pytest.mark.parametrize(
    "arguments, top_rows",
    [
        ("0,0 --reach 2999", ["S36...#..", "3###..#.."]),
        ("2,0 --field --target 4,0 --rect 0,0,6,1", ["→→S*G←#.."]),
        ("2,0 --flee 1,0 --range 2", [".!S*E.#.."]),
        ("0,0 5,0 --stop-at 3,0,2,1 --avoid 4,1", ["S**E:G#..", ".###x.#.."]),
        ("2,2 4,2 --explosives", ["......#..", ".###..#..", "..S%G.#.."]),
        ("4,0 4,2 --profile size=2,open=1,road=1,water=1", ["....SS#..", ".###SS#..", "...rGG#.."]),
        ("0,0 3,0 --costs --source 5,0", ["S**G*S#.."]),
        ("0,0 2,0 --edit 4,0=solid --view 1,0,4,1", ["*G.@"]),
        ("0,0 1,0 --area 3,0=solid,teams=1 --area 4,0=solid,teams=2 --team 2", ["SG..@.#.."]),
        (
            "0,0 1,0 --area 5,0,3,1=extra_cost=1 --area 3,0=extra_cost=1,teams=1 --team 2",
            ["SG...^#^."],
        ),
    ],
)
def test_pictures(room, arguments, top_rows):
    rows = picture_of(wend("find", room, *arguments.split()).stdout)
    assert rows[: len(top_rows)] == top_rows


@pytest.mark.parametrize(
    "arguments",
    [
        "0,0 8,0",
        "0,0 5,0 --max-steps 2",
        "0,0 4,2 --line",
        "0,0 8,0 --reachable",
        "1,1 --reach 5000",
        "0,0 8,0 --costs",
        "8,0 0,0 --field",
        "0,0 --flee 0,0 --range 9",
    ],
)
def test_no_way_is_exit_status_1(room, arguments):
    assert picture_of(wend("find", room, *arguments.split(), status=1).stdout)
    assert "status" in answer("find", room, *arguments.split(), status=1)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("", "FROM"),
        ("0,0", "TO"),
        ("0,0 1;0", "1;0"),
        ("0,0 1,0 2,0", "2,0"),
        ("0,0 9,0", "outside"),
        ("0,0 4294967296,0", "4294967296"),
        ("0,0 1,0 --nerest", "--nerest"),
        ("0,0 1,0 --range", "--range"),
        ("0,0 1,0 --range --json", "--range"),
        ("0,0 1,0 --range -1", "--range -1"),
        ("0,0 1,0 --nearest=no", "--nearest"),
        ("0,0 1,0 --shape wavy", "wavy smooth"),
        ("0,0 1,0 --seek", "seek max_steps"),
        ("0,0 1,0 --line --field", "--line --field"),
        ("0,0 1,0 --line --nearest", "line nearest"),
        ("0,0 1,0 --target 2,0", "TO --target"),
        ("0,0 --flee 1,0", "--range"),
        ("0,0 1,0 --avoid 2,0,0,1", "--avoid"),
        ("0,0 1,0 --avoid 2147483647,0,9,1", "--avoid"),
        ("0,0 1,0 --edit 2,0=lava", "lava"),
        ("0,0 1,0 --edit 2,0", "--edit"),
        ("0,0 1,0 --area 2,0=", "--area"),
        ("0,0 1,0 --area 2,0=lava", "lava"),
        ("0,0 1,0 --area 2,0=road,water", "--area water second terrain"),
        ("0,0 1,0 --area 2,0=solid,teams=1,2", "--area colons"),
        ("0,0 1,0 --area 2,0=solid,teams=64", "--area teams 63"),
        ("0,0 1,0 --area 2,0=extra_cost=-1", "--area extra_cost 65535"),
        ("0,0 1,0 --area 2,0=cost=1", "--area 'cost' extra_cost"),
        ("0,0 1,0 --team 64", "--team"),
        ("0,0 1,0 --profile boat", "boat"),
        ("0,0 1,0 --profile size=17,open=1", "size"),
        ("0,0 1,0 --profile size=2", "cost"),
        ("0,0 1,0 --profile opne=1", "opne"),
        ('0,0 1,0 --profile {"costs":{"open":1},"sise":2}', "sise"),
        ("0,0 1,0 --view 50,50,2,2", "--view"),
        ("0,0 1,0 --png /nowhere/a.png", "/nowhere/a.png"),
        ("0,0 1,0 --server-key a.pub", "--connect"),
    ],
)
def test_mistakes_are_named(room, arguments, words):
    message = refusal("find", room, *arguments.split())
    assert all(word in message for word in words.split())


def test_a_field_with_costs_tells_the_cost_of_its_way(room):
    done = wend("find", room, "0,0", "3,0", "--field", "--with-costs")
    assert "from 0,0 it takes 3 steps and costs 3000\n" in done.stdout


def test_a_field_is_not_followed_from_outside_the_map(room):
    done = wend("find", room, "99,0", "3,0", "--field", status=2)
    assert "from: 99,0 is outside the map" in done.stderr and not done.stdout


def test_what_blocks_a_line_is_marked(room):
    rows = picture_of(wend("find", room, "0,2", "8,2", "--line", status=1).stdout)
    assert rows[2] == "S**%**%*G"


def test_negative_coordinates(tmp_path):
    chunk = {"x": -4, "y": -2, "width": 4, "height": 2, "data": [0, 1, 0, 0, 0, 0, 0, 0]}
    level = {"type": "map", "orientation": "orthogonal", "infinite": True, "width": 4, "height": 2}
    level |= {"tilewidth": 8, "tileheight": 8, "tilesets": []}
    level["layers"] = [{"type": "tilelayer", "name": "trees", "chunks": [chunk]}]
    level["layers"] += [
        {"type": "tilelayer", "name": "grass", "chunks": [chunk | {"data": [1] * 8}]}
    ]
    path = tmp_path / "level.tmj"
    path.write_text(json.dumps(level))
    done = wend("find", path, "-4,-2", "--target", "-2,-2", "--blocked-layer", "trees")
    assert picture_of(done.stdout) == ["S#G.", "o*o."]


def test_a_configured_profile_is_drawn_at_its_size(room, tmp_path):
    config = tmp_path / "game.ini"
    config.write_text("[profile cart]\nsize = 2\nopen = 3\n")
    done = wend("find", room, "7,0", "7,2", "--config", config, "--profile", "cart")
    assert [row[-2:] for row in picture_of(done.stdout)] == ["SS", "SS", "GG", "GG"]
    assert "cost 24" in done.stdout


def test_a_large_map_is_cropped_and_then_scaled(tmp_path):
    path = tmp_path / "plain.map"
    path.write_text(("." * 2100 + "\n") * 300)
    for goal, note in (("1010,205", "showing"), ("2099,0", "stands for")):
        done = wend("find", path, "1000,200", goal, COLUMNS="80", LINES="24")
        letters = "".join(picture_of(done.stdout))
        assert letters.count("S") == letters.count("G") == 1 and note in done.stdout
        assert max(map(len, done.stdout.splitlines())) <= 80
    wend("find", path, "0,0", "2099,299", "--png", tmp_path / "whole.png")
    assert png_size(tmp_path / "whole.png") == (1050, 150)


def test_a_png_shows_the_ends_and_the_route(room, tmp_path):
    wend("find", room, "0,0", "4,0", "--png", tmp_path / "out.png")
    middles = png_pixels(tmp_path / "out.png")[16][16::32]
    assert middles[:7] == [0x12A150, *[0xE0218A] * 3, 0xE02424, 0xD9E8C5, 0x42464D]


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_colour_is_for_a_terminal_that_wants_it(room, no_colour):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": no_colour}
    subprocess.run([WEND, "find", room, "0,0", "1,0"], stdout=theirs, env=environment, check=True)
    assert (b"\033[" in os.read(ours, 4096)) == (not no_colour)
    os.close(ours)
    os.close(theirs)
    assert "\033" not in wend("find", room, "0,0", "1,0", TERM="xterm").stdout


def test_a_running_service_gives_what_a_file_does(serve):
    trip = ["20,16", "52,16", "--profile", "vehicle", "--view", "0,0,64,20"]
    remote = ["--connect", serve(VALLEY).endpoint]
    drawn = wend("find", "valley", *trip, *remote).stdout
    assert drawn == wend("find", VALLEY, *trip).stdout and "SS" in drawn
    assert "valley" in refusal("find", "hills", *trip, *remote)
    assert "--level" in refusal("find", "valley", *trip, *remote, "--level", "one")
