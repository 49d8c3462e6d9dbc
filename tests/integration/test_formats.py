"""Holds the programs, the docs' examples and the schemas of our own formats to each other."""

import json
import re
import shlex
import shutil
import signal
import subprocess

import jsonschema
import pytest

from harness import BUILD, PATIENCE, ROOT

DOCS = (ROOT / "docs/maps.md").read_text() + (ROOT / "docs/configuration.md").read_text()
SAMPLE = ROOT / "deploy/samples/wendd.ini"


def run(program, *arguments):
    command = [BUILD / "bin" / program, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=PATIENCE)


def examples(language):
    found = re.findall(rf"^```{language}\n(.*?)^```", DOCS, re.M | re.S)
    assert found
    return found


def fits(schema, value):
    text = (ROOT / "schemas" / schema).read_text()
    return jsonschema.Draft202012Validator(json.loads(text)).is_valid(value)


def sections_of(ini):
    sections, heading = {}, "wendd"
    for line in re.findall(r"^[^;#\s].*", ini, re.M):
        if line.startswith("["):
            heading = line.strip("[]")
            sections.setdefault(heading, {})
        else:
            key, value = re.match(r'((?:"[^"]*"|[^=])*?)\s*=\s*(.*?)(?:\s+;.*)?$', line).groups()
            sections.setdefault(heading, {}).setdefault(key, []).append(value)
    return sections


BAD_CONFIGURATIONS = [
    "[service]\nworkers = 1",
    "[terrains]\nnames = a*b",
    "[profile a]\nsize = 17",
    "[profile a]\nopen = 1, 2, 3",
    "[map a]\ncolour blue = water",
    "[map a]\nletter x = road water",
    "[map a]\nletter x = fence inward",
    "[map a]\nproperty to = link 0",
]


@pytest.mark.parametrize("ini", [SAMPLE.read_text(), *examples("ini"), *BAD_CONFIGURATIONS])
def test_the_schema_and_the_reader_agree_on_a_configuration(tmp_path, ini):
    (tmp_path / "wendd.ini").write_text(ini)
    done = run("wend", "inspect", "deploy/samples/valley.map", "--config", tmp_path / "wendd.ini")
    is_good = ini not in BAD_CONFIGURATIONS
    assert done.returncode == (0 if is_good else 2), done.stderr
    assert fits("configuration.json", sections_of(ini)) == is_good


BAD_MAPS = ["..?", "height 0\nmap\n.", "origin 1\nmap\n.", "map"]


@pytest.mark.parametrize("text", [*examples("map"), ".G=B~SW@OT#r", *BAD_MAPS])
def test_the_schema_and_the_reader_agree_on_a_text_map(tmp_path, text):
    (tmp_path / "a.map").write_text(text)
    done = run("wend", "inspect", tmp_path / "a.map")
    assert done.returncode == (2 if text in BAD_MAPS else 0), done.stderr
    assert fits("text-map.json", text.splitlines()) == (text not in BAD_MAPS)


@pytest.mark.parametrize("command", "".join(examples("sh")).splitlines())
def test_the_commands_in_the_docs_run(command):
    done = run(*shlex.split(command))
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr


def test_wend_routes_by_the_configured_profile_and_legend(tmp_path):
    (tmp_path / "pit.map").write_text(".L.")
    (tmp_path / "wendd.ini").write_text(
        "maps = elsewhere\nlisten = ipc:///no/such/folder/socket\n"
        "[terrains]\nnames = lava\n[profile imp]\nopen = 1\nlava = 40\n[map pit]\nletter L = lava"
    )
    find = ["find", tmp_path / "pit.map", "0,0", "2,0", "--config", tmp_path / "wendd.ini"]
    assert json.loads(run("wend", *find, "--json", "--profile", "imp").stdout)["cost"] == 41
    assert run("wend", *find).returncode == 1


def test_check_passes_a_folder_with_other_files_and_warns_of_a_stray_section(tmp_path):
    folder = shutil.copytree(SAMPLE.parent, tmp_path / "maps")
    (folder / "README.txt").write_text("The maps of the game.")
    (folder / "wendd.ini").write_text(SAMPLE.read_text() + "[map kepe]\nshape = wall\n")
    done = run("wendd", "--check", "--config", folder / "wendd.ini")
    assert done.returncode == 0, done.stderr
    assert 'property "collides"' in done.stderr
    assert "skipped README.txt" in done.stderr
    assert "[map kepe] is for no map" in done.stderr


def test_check_names_every_broken_map(tmp_path):
    (tmp_path / "a.map").write_text("..\n.?")
    (tmp_path / "b.csv").write_text("0,1\n0,x")
    (tmp_path / "c.map").write_text("..")
    (tmp_path / "c.csv").write_text("0,1")
    done = run("wendd", "--check", tmp_path)
    assert done.returncode == 2
    assert "a.map: line 2: unknown letter '?'" in done.stderr
    assert 'b.csv: line 2: "x"' in done.stderr
    assert re.search(r'c\.csv.*c\.map.*"file = ignore" under \[map c\.map\]', done.stderr)
    done = run("wend", "inspect", tmp_path, "--json")
    assert done.returncode == 2 and len(json.loads(done.stdout)["errors"]) == 3


def tiled_map(orientation, layer):
    return f"""<map orientation="{orientation}" width="2" height="1" tilewidth="8" tileheight="8">
        <layer name="{layer}"><data encoding="csv">0,1</data></layer>
        <objectgroup name="Spawns"/></map>"""


def test_a_folder_has_each_twin_once_and_skips_hexagons(serve, tmp_path):
    folder = tmp_path / "maps"
    folder.mkdir()
    (folder / "hive.tmx").write_text(tiled_map("hexagonal", "Collision"))
    (folder / "yard.tmx").write_text(tiled_map("orthogonal", "Collision"))
    (folder / "yard.txt").write_text(".@")
    service = serve(folder)
    assert service.connect().must("hello")["maps"] == ["yard"]
    assert re.search("warning .*hive.tmx: is hexagonal", service.log())
    assert run("wendd", "--check", folder / "hive.tmx").returncode == 2

    report = json.loads(run("wend", "inspect", folder, "--json").stdout)
    (yard,) = report["maps"]
    assert (yard["blocked"], yard["unused"]["layers"]) == (1, ["Spawns"])
    assert "same map" in report["notes"][0] and "hexagonal" in report["warnings"][0]
    assert 'unused layers: "Spawns"' in run("wend", "inspect", folder).stdout


def test_a_maps_own_fences_stop_routes_and_are_drawn(tmp_path):
    (tmp_path / "ledge.map").write_text(".v")
    (tmp_path / "wendd.ini").write_text("[map ledge]\nletter v = fence west leaving")
    ledge = tmp_path / "ledge.map", "--config", tmp_path / "wendd.ini"
    assert run("wend", "find", *ledge, "0,0", "1,0").returncode == 0
    assert run("wend", "find", *ledge, "1,0", "0,0").returncode == 1
    assert json.loads(run("wend", "inspect", *ledge, "--json").stdout)["fences"] == 1
    assert "→" in run("wend", "inspect", *ledge).stdout


def test_twins_that_change_together_reload_as_one_map(serve, tmp_path):
    folder = tmp_path / "maps"
    folder.mkdir()
    (folder / "yard.map").write_text("..")
    service = serve(folder)
    (folder / "yard.map").write_text(".@")
    (folder / "yard.csv").write_text("0,1")
    service.process.send_signal(signal.SIGHUP)
    service.wait_for_log("yard.csv holds the same map")
    assert " error " not in service.log()


@pytest.mark.parametrize(
    "line, cause",
    [
        ("workers = many", "many"),
        ("index = horse", "horse"),
        ("listen = udp://127.0.0.1:1", "expected ipc://"),
        ("http = nowhere", "nowhere"),
        ("maps = absent", "No such file"),
        ("secret-key = absent.key", "No such file"),
    ],
)
def test_check_gives_the_file_the_line_and_the_cause(tmp_path, line, cause):
    (tmp_path / "wendd.ini").write_text(f"; first\n{line}\nqueue = 10\n")
    done = run("wendd", "--check", "--config", tmp_path / "wendd.ini")
    assert done.returncode == 2
    assert "wendd.ini: line 2: " in done.stderr and cause in done.stderr


def test_wend_routes_on_one_level_and_by_one_layer():
    find = ["find", "tests/fuzz/seeds/ldtk/worlds.ldtk", "0,0", "0,0", "--level"]
    assert run("wend", *find, "Below/Cellar").returncode == 1
    assert run("wend", *find, "Above/Cellar", "--blocked-layer", "Walls").returncode == 0
    assert run("wend", *find, "Attic").returncode == 2
