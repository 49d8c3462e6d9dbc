"""What is installed, used from outside the checkout."""

import os
import re
import shutil
import sys

import pytest
from harness import BUILD, ROOT, run

STATIC_EXAMPLE = """
add_executable(static_loop game_loop.c)
target_link_libraries(static_loop PRIVATE wend::embed_static)
"""

FETCHING_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(game LANGUAGES C)
include(FetchContent)
FetchContent_Declare(wend GIT_REPOSITORY {url} GIT_TAG main)
FetchContent_MakeAvailable(wend)
add_executable(game first_route.c)
target_link_libraries(game PRIVATE wend::wend)
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
    [deb] = folder.glob("wend_*.deb")
    return deb


@pytest.fixture(scope="module")
def prefix(package):
    """The package's /usr, far from where it was meant to be."""
    run("dpkg-deb", "--extract", package, package.parent / "root")
    return package.parent / "root/usr"


@pytest.fixture
def examples(prefix, tmp_path):
    return shutil.copytree(prefix / "share/wend/examples", tmp_path / "game")


@pytest.fixture(scope="module")
def env(serve_module):
    """In which first_route finds a service."""
    return serve_module(ROOT / "deploy/samples/valley.map", listen=False).env


def cmake_build(folder, *options, target="all"):
    run("cmake", "-S", folder, "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build", "--parallel", 2, "--target", target)
    return folder / "build"


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*")}


def test_the_package_depends_on_what_it_links(package):
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "libzmq5" in depends and "libjemalloc2" in depends and "-dev" not in depends


def test_cmake_installs_what_the_package_holds(prefix, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    assert files_under(tmp_path) == files_under(prefix)
    assert "ok, cost" in run(ROOT / "deploy/show-routes", tmp_path / "bin")


def test_every_command_has_a_man_page(prefix):
    listing = run(prefix / "bin/wend", "--help").split("Commands:\n")[1].split("\n\n")[0]
    commands = [("wend", line.split()[0]) for line in listing.splitlines()]
    assert ("wend", "find") in commands
    for program, *command in [("wendd",), ("wend",), *commands]:
        page = run("zcat", prefix / f"share/man/man1/{'-'.join([program, *command])}.1.gz")
        flags = re.findall(r"--[a-z-]+", run(prefix / "bin" / program, *command, "--help"))
        assert all(flag in page.replace("\\-", "-") for flag in flags)


def test_the_examples_build_with_find_package(prefix, examples, env):
    with (examples / "CMakeLists.txt").open("a") as project:
        project.write(STATIC_EXAMPLE)
    built = cmake_build(examples, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert run(built / "first_route", env=env).startswith("ok")
    assert "arrives" in run(built / "game_loop")
    assert "arrives" in run(built / "static_loop")


@pytest.mark.parametrize("library, example", [("wend", "first_route"), ("wend-embed", "game_loop")])
def test_the_examples_build_with_pkg_config(prefix, examples, env, library, example):
    [found] = prefix.rglob("pkgconfig")
    env = {**env, "PKG_CONFIG_PATH": str(found)}
    shared = run("pkg-config", "--cflags", "--libs", library, env=env)
    static = run("pkg-config", "--cflags", "--libs", "--static", library, env=env)
    for flags in (
        f"{shared} -Wl,-rpath,{found.parent}",
        re.sub(r"-l(wend\S*)", r"-l:lib\1.a", static),
    ):
        run("cc", f"{example}.c", "-o", example, *flags.split(), cwd=examples)
        run(examples / example, env=env)


def test_the_example_builds_with_fetch_content(examples, env, tmp_path):
    unwanted = shutil.ignore_patterns(".*", "build*", "node_modules", "tests")
    origin = shutil.copytree(ROOT, tmp_path / "wend", ignore=unwanted)
    git_env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    author = "-c user.name=test -c user.email=test@localhost"
    for command in ("init -b main", "add .", f"{author} commit -m wend"):
        run("git", *command.split(), cwd=origin, env=git_env)
    (examples / "CMakeLists.txt").write_text(FETCHING_PROJECT.format(url=origin.as_uri()))
    assert run(cmake_build(examples, target="game") / "game", env=env).startswith("ok")


@pytest.mark.parametrize("name", ["libwend.so", "libwend-embed.so"])
def test_a_library_has_an_soname_and_loads_with_dlopen(prefix, name):
    [library] = prefix.rglob(name)
    assert f"soname: [{name}.1]" in run("readelf", "--dynamic", library, env={"LC_ALL": "C"})
    script = (
        f"import ctypes; call = ctypes.CDLL('{library}').wend_release\n"
        "call.restype = ctypes.c_char_p; print('wend', call().decode())"
    )
    assert run(sys.executable, "-c", script) == run(prefix / "bin/wend", "--version")
