"""Installs the Node client as its users do, then runs node_client.test.mjs on it."""

import functools
import os
import shutil

import pytest
from busy_proxy import BusyProxy
from harness import PATIENCE, ROOT, run
from world_files import BODY, VERSION_1, sealed


QUIETLY = ("--prefer-offline", "--no-audit", "--no-fund")


def fresh_source(folder):
    ignore = shutil.ignore_patterns("node_modules", "dist")
    return shutil.copytree(ROOT / "client/node", folder / "node", ignore=ignore)


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    folder = tmp_path_factory.mktemp("game")
    source = fresh_source(tmp_path_factory.mktemp("source"))
    run("npm", "pack", *QUIETLY, "--pack-destination", folder, cwd=source)
    (folder / "package.json").write_text("{}")
    run("npm", "install", *QUIETLY, *folder.glob("*.tgz"), cwd=folder)
    (folder / "tools").symlink_to(source / "node_modules")
    return folder


def test_installs_from_a_folder_that_was_never_built(tmp_path):
    source, game = fresh_source(tmp_path), tmp_path / "game"
    game.mkdir()
    (game / "package.json").write_text("{}")
    run("npm", "install", *QUIETLY, "--omit=dev", source, cwd=game)
    assert run("node", "-p", "typeof require('wend-client').Client", cwd=game) == "function\n"


def test_the_installed_package(game, serve):
    shutil.copy(ROOT / "tests/integration/node_client.test.mjs", game)
    deep = functools.reduce(lambda inner, _: [inner], range(200), 0)
    for name, edit in ("vast", {"rect": [0, 0, 1, 2**31]}), ("deep", {"put": 1, "teams": deep}):
        (game / f"{name}.wendworld").write_bytes(sealed(BODY | {"edits": [edit]}))
    shutil.copy(VERSION_1, game)
    with BusyProxy(f"ipc://{game.parent}/busy", serve().endpoint, share=0.2) as proxy:
        env = os.environ | {"BUSY_ENDPOINT": proxy.endpoint}
        report = run("node", "--test-reporter=tap", "node_client.test.mjs", cwd=game, env=env)
    assert "# fail 0" in report
    assert proxy.refused.keys() >= {"map.put", "map.drop", "world.create", "world.edit"}


def test_in_a_demanding_process(game, serve):
    shutil.copy(ROOT / "tests/integration/node_host.test.mjs", game)
    service = serve("--listen=tcp://[::1]:0")
    port = service.tcp_endpoint().rpartition(":")[2]
    env = os.environ | {"ENDPOINT": service.endpoint, "PORT_6": port}
    command = "node", "--test-reporter=tap", "node_host.test.mjs"
    assert "# fail 0" in run(*command, cwd=game, env=env, timeout=PATIENCE)


def test_the_manuals_example_and_tile_requests_are_well_typed_and_run(game, serve):
    manual = (ROOT / "docs/other-languages.md").read_text()
    (game / "example.mts").write_text(manual.split("```ts\n")[1].split("```")[0])
    shutil.copy(ROOT / "tests/integration/node_tile_types.mts", game / "tiles.mts")
    options = "--strict --module node16 --target es2022 --typeRoots tools/@types --skipLibCheck"
    run(game / "tools/.bin/tsc", *options.split(), "example.mts", "tiles.mts", cwd=game)
    service = serve(ROOT / "deploy/samples/valley.map", listen=False)
    assert run("node", "example.mjs", cwd=game, env=service.env) == "ok 3283\nno_path\n"
    run("node", "tiles.mjs", cwd=game, env=service.env)
