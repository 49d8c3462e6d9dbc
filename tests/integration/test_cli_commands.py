"""wend itself, and its inspect, scen, stats and keygen."""

import json
import os
import re
import stat
import subprocess

import pytest
import zmq
from command import VALLEY, answer, picture_of, png_size, refusal, wend
from harness import ROOT, WEND


def test_every_command_has_help_that_fits_a_terminal():
    usage = wend("--help").stdout
    names = re.findall(r"^  (\w+)  ", usage, re.MULTILINE)
    assert {"find", "inspect", "scen", "load", "stats", "keygen"} <= set(names)
    for name in names:
        text = wend(name, "--help").stdout
        assert text.startswith(f"Usage: wend {name}") and text == wend("help", name).stdout
        assert max(map(len, (usage + text).split("Examples:")[0].splitlines())) <= 80
    assert re.fullmatch(r"wend \d+\.\d+\.\d+\n", wend("--version").stdout)
    assert wend(status=2).stderr == usage
    assert "fnid" in refusal("fnid")


def test_the_manual_runs_as_written(tmp_path):
    manual = (ROOT / "docs/command-line.md").read_text()
    (tmp_path / "deploy").symlink_to(ROOT / "deploy")
    script = "".join(re.findall(r"```sh\n(.*?)```", manual, re.DOTALL))
    variables = os.environ | {"PATH": f"{WEND.parent}:{os.environ['PATH']}", "COLUMNS": "100"}
    printed = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=variables, text=True)
    assert re.search(r"```text\n(.*?)```", manual, re.DOTALL)[1] in printed


def test_output_that_is_lost_is_a_failure():
    with open("/dev/full", "w") as full:
        done = subprocess.run([WEND, "inspect", VALLEY], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"standard output" in done.stderr


def test_inspect_counts_and_draws(tmp_path):
    path = tmp_path / "ford.map"
    path.write_text(".=~W\r\n.r@S\r\n")
    report = answer("inspect", path, "--png", tmp_path / "ford.png")
    assert [report[field] for field in ("name", "width", "height", "blocked")] == ["ford", 4, 2, 3]
    assert report["terrains"] == dict(open=3, road=1, water=1, deep=1, wall=1, swamp=1)
    assert report["obstacles"] == dict(breakable=1, solid=0)
    assert png_size(tmp_path / "ford.png") == (128, 64)
    assert picture_of(wend("inspect", path).stdout) == [".=~W", ".r#,"]
    path.write_text("..\n.?\n")
    assert re.search(r"ford\.map.*2.*\?", refusal("inspect", path))
    assert "none.map" in refusal("inspect", tmp_path / "none.map")


def test_inspect_passes_on_what_the_reader_says(tmp_path):
    level = {"type": "map", "orientation": "orthogonal", "width": 2, "height": 1, "tilesets": []}
    level |= {"tilewidth": 8, "tileheight": 8}
    level["layers"] = [dict(type="tilelayer", name="trees", width=2, height=1, data=[1, 0])]
    path = tmp_path / "wood.tmj"
    path.write_text(json.dumps(level))
    done = wend("inspect", path, "--json")
    assert "trees" in done.stderr and "trees" in json.loads(done.stdout)["warnings"][0]
    report = answer("inspect", path, "--blocked-layer", "trees")
    assert report["blocked"] == 1 and "trees" in report["notes"][0] and not report["warnings"]


@pytest.fixture
def scen(tmp_path):
    """Gives the arguments that run a scenario on a map with a sealed column."""
    (tmp_path / "a.map").write_text("....@.\n....@.\n")

    def arguments(text, encoding="utf-8"):
        (tmp_path / "a.scen").write_bytes(text.encode(encoding))
        return "scen", tmp_path / "a.map", tmp_path / "a.scen"

    return arguments


TRIPS = "0\tdao/a.map\t6\t2\t0\t0\t3\t1\t3.41421356\n0\ta.map\t6\t2\t0\t0\t5\t0\t0\n"


@pytest.mark.parametrize(
    "text, encoding",
    [
        ("version 1\n" + TRIPS, "utf-8"),
        ("Version 1.0\r\n" + TRIPS.replace("\n", " \r\n") + "\r\n\r\n", "utf-8-sig"),
        ("version 1\n" + TRIPS, "utf-16"),
        (
            TRIPS.replace("\t", " ").replace("dao/", "my maps/").replace("421356", "").strip(),
            "ascii",
        ),
    ],
)
def test_scen_reads_files_as_they_were_saved(scen, text, encoding):
    report = answer(*scen(text, encoding))
    assert (report["trips"], report["matched"], report["differences"]) == (2, 2, [])


def test_scen_lists_what_differs(scen):
    wrong = "0 a 6 2 0 0 3 1 3.43\n0 a 6 2 0 0 5 0 5\n0 a 6 2 0 0 2 0 0\n"
    arguments = scen(TRIPS * 300 + wrong * 10)
    report = answer(*arguments, status=1)
    assert (report["matched"], report["different"], len(report["differences"])) == (600, 30, 20)
    found = [(entry["line"], entry["expected"], entry["found"]) for entry in report["differences"]]
    assert found[:3] == [(601, 3.43, pytest.approx(2 + 2**0.5)), (602, 5, None), (603, None, 2)]
    text = wend(*arguments, status=1).stdout
    assert "line 602: 0,0 to 5,0" in text and "600 of 630" in text


def test_scen_ranks_routes_by_the_root_of_two(tmp_path):
    """A V of 256 diagonal steps and 2 straight ones is longer than 364 straight ones round the
    top, but cheaper if a diagonal costs 1.414."""
    span, depth = 258, 53
    rows = [["@"] * (span + 1) for _ in range(depth + span // 2 + 2)]
    for x in range(span + 1):
        middle = depth + min(x, span - x)
        for y in [0, middle - 1, middle, middle + 1, *(range(depth) if x % span == 0 else [])]:
            rows[y][x] = "."
    (tmp_path / "two.map").write_text("\n".join(map("".join, rows)))
    (tmp_path / "two.scen").write_text(f"0 m {span + 1} {len(rows)} 0 {depth} {span} {depth} 364")
    wend("scen", tmp_path / "two.map", tmp_path / "two.scen")
    wend("scen", tmp_path / "two.map", tmp_path / "two.scen", "--profile", "walker", status=1)


@pytest.mark.parametrize(
    "text, words",
    [
        ("version 1\n", "no trip"),
        ("version 2\n" + TRIPS, "line 1"),
        (TRIPS + "0 a 6 2 0 0 3 1\n", "line 3: expected 9"),
        (TRIPS + "\n0 a 6 2 0 x 3 1 2\n", "line 4: the start y 'x'"),
        ("0 a 6 2 0 0 3 1 3,41\n", "3,41"),
        ("0 a 6 2 0 0 6 1 3\n", "6,1 is outside"),
    ],
)
def test_scen_names_mistakes(scen, text, words):
    assert words in refusal(*scen(text))


def test_scen_warns_of_another_map(scen):
    assert "9x9" in wend(*scen("0 b 9 9 0 0 1 0 1\n")).stderr


def test_stats_finds_the_default_socket(serve):
    folder = str(serve(VALLEY, listen=False).folder)
    assert answer("stats", XDG_RUNTIME_DIR=folder)["worlds"] == 0
    text = wend("stats", XDG_RUNTIME_DIR=folder).stdout
    assert re.search(r"^queued +0$", text, re.MULTILINE)


def test_keygen_makes_a_pair_and_replaces_nothing(tmp_path):
    report = answer("keygen", tmp_path / "a")
    secret, public = tmp_path / "a.key", tmp_path / "a.pub"
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert zmq.curve_public(secret.read_bytes().strip()).decode() == report["public_key"]
    assert public.read_text() == report["public_key"] + "\n"
    secret.unlink()
    assert "a.pub" in refusal("keygen", tmp_path / "a")
    assert not secret.exists() and report["public_key"] in public.read_text()
    secret.symlink_to(tmp_path / "elsewhere")
    assert "a.key" in refusal("keygen", tmp_path / "a")
    assert not (tmp_path / "elsewhere").exists()


def test_keys_open_a_service(serve, tmp_path):
    for name in ("server", "game", "stranger"):
        wend("keygen", tmp_path / name)
    keys = ["--secret-key", tmp_path / "server.key", "--client-keys", tmp_path / "game.pub"]
    endpoint = serve(VALLEY, *keys, "--listen", "tcp://127.0.0.1:0", listen=False).tcp_endpoint()
    command = ["stats", "--connect", endpoint, "--server-key", tmp_path / "server.pub"]
    assert answer(*command, "--secret-key", tmp_path / "game.key")["status"] == "ok"
    assert "key" in refusal(*command, "--secret-key", tmp_path / "stranger.key")
    assert "--secret-key" in refusal(*command)
    assert "line 1" in refusal(*command, "--secret-key", VALLEY)
