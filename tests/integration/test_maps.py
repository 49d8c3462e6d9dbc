"""Map files, the cache that services share, and reloading."""

import fcntl
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import WENDD, random_rows, trip, wait_for, write_map

OPEN, WALLED = [".....", ".....", "....."], ["..@..", "..@..", "....."]
COSTS = {"open": 4000, "walled": 6828}


def cost(client, **place):
    return client.must("find", **trip((0, 0), (4, 0)), **place)["cost"]


def images(cache):
    return sorted(cache.glob("*.wendmap"))


def mapped_images(service):
    """The permissions of each image that it maps, by inode."""
    lines = Path(f"/proc/{service.process.pid}/maps").read_text().splitlines()
    return {int(line.split()[4]): line.split()[1] for line in lines if ".wendmap" in line}


def reload(service):
    """Returns the number of errors."""
    before = service.log().count("reloaded: ")
    service.process.send_signal(signal.SIGHUP)
    wait_for(lambda: service.log().count("reloaded: ") > before, "the reload")
    return int(re.findall(r"reloaded: .* errors (\d+)", service.log())[-1])


@pytest.fixture
def maps(tmp_path):
    folder = tmp_path / "maps"
    folder.mkdir()
    write_map(folder / "field.map", WALLED)
    return folder


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "deep" / "cache"


def test_a_folder_gives_its_maps_in_order_and_skips_the_rest(serve, maps):
    for name in ("b", "a", "a b", "ab", "é"):
        write_map(maps / f"{name}.map", OPEN)
    (maps / "README.md").write_text("# Our maps\n\nOne for each level.\n")
    client = serve(maps, maps / "a.map").connect()
    names = client.must("hello")["maps"]
    assert names == ["a", "a b", "ab", "b", "field", "é"]
    assert [cost(client, map=name) for name in names] == [4000] * 4 + [6828, 4000]
    assert client.call("find", map="fiel", **trip((0, 0), (0, 0)))["code"] == "unknown_map"


def test_one_file_by_two_paths_is_one_map(serve, maps):
    assert serve(maps, f"{maps}/./field.map").connect().must("hello")["maps"] == ["field"]


def test_two_maps_of_one_name_are_both_named(serve, maps, tmp_path):
    other = write_map(tmp_path / "field.txt", OPEN)
    service = serve(maps, other, wait=False)
    assert service.process.wait() == 2
    assert f"'field': {maps}/field.map and {other}" in service.log()


def test_check_names_every_broken_map_and_writes_nothing(maps, cache):
    def check():
        return subprocess.run(
            [WENDD, "--check", "--cache", cache, maps], capture_output=True, text=True
        )

    assert check().returncode == 0
    write_map(maps / "ragged.map", ["...", ".."])
    write_map(maps / "strange.map", ["..?"])
    done = check()
    assert done.returncode == 2
    assert re.findall(r" error \S+/(\w+)\.map: line", done.stderr) == ["ragged", "strange"]
    assert not cache.exists()


def test_services_that_start_together_map_one_copy(serve, maps, cache):
    write_map(maps / "field.map", random_rows(1, 200, 200))
    services = [serve("--cache", cache, maps, wait=False) for _ in range(3)]
    for service in services:
        service.wait_for_log("ready: ")
    (image,) = cache.iterdir()
    assert [mapped_images(service) for service in services] == [{image.stat().st_ino: "r--s"}] * 3
    assert " opened in " in serve("--cache", cache, maps).log()


def test_the_key_covers_tiles_and_index_but_not_names(serve, maps, cache):
    write_map(maps / "twin.map", WALLED)
    serve("--cache", cache, maps)
    assert len(images(cache)) == 1
    serve("--cache", cache, "--index", "vehicle", maps)
    assert len(images(cache)) == 2
    write_map(maps / "field.map", OPEN)
    assert cost(serve("--cache", cache, maps).connect(), map="field") == COSTS["open"]


def flip_last_byte(image, _):
    data = image.read_bytes()
    image.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


DAMAGE = {
    "empty": lambda image, _: image.write_bytes(b""),
    "cut": lambda image, _: os.truncate(image, image.stat().st_size // 2),
    "grown": lambda image, _: os.truncate(image, image.stat().st_size + 4096),
    "flipped": flip_last_byte,
    "another map's": lambda image, other: image.write_bytes(other.read_bytes()),
    "writable by all": lambda image, _: image.chmod(0o666),
    "a link": lambda image, other: (image.unlink(), image.symlink_to(other)),
    "a pipe": lambda image, _: (image.unlink(), os.mkfifo(image)),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_an_unsound_image_is_rebuilt(serve, maps, cache, damage):
    write_map(maps / "plain.map", OPEN)
    serve("--cache", cache, maps).stop()
    sound = [image.read_bytes() for image in images(cache)]
    damage(*images(cache))
    service = serve("--cache", cache, maps)
    client = service.connect()
    assert (cost(client, map="field"), cost(client, map="plain")) == (6828, 4000)
    assert service.log().count("cache: rebuilding") == 1
    assert [image.read_bytes() for image in images(cache)] == sound


@pytest.mark.parametrize("trouble", ["no folder", "full disk", "size limit"])
def test_it_warns_and_works_when_it_cannot_cache(serve, maps, cache, trouble):
    where = maps / "field.map" / "cache" if trouble == "no folder" else cache
    limit = ("--cache-size", "1K") if trouble == "size limit" else ()
    prefix = ("prlimit", "--fsize=2000") if trouble == "full disk" else ()
    service = serve("--cache", where, *limit, maps, prefix=prefix)
    assert cost(service.connect(), map="field") == COSTS["walled"]
    assert re.search("warning (no cache|cache: can't store)", service.log())
    assert not list(cache.glob("*"))


def test_the_default_cache_is_private_and_can_be_turned_off(serve, maps):
    service = serve(maps)
    assert len(images(service.folder / "wend")) == 1
    assert (service.folder / "wend").stat().st_mode & 0o777 == 0o700
    assert not mapped_images(serve("--cache", "none", maps))


def test_the_longest_unused_image_goes_but_none_in_use(serve, tmp_path, cache):
    def start(letter, *flags):
        before = set(images(cache))
        service = serve("--cache", cache, *flags, write_map(tmp_path / "m.map", [f"...{letter}"]))
        return service, *(set(images(cache)) - before)

    _, in_use = start("=")
    (first, older), (second, newer) = start("~"), start("S")
    first.stop(), second.stop()
    for age, image in enumerate((in_use, older, newer)):
        os.utime(image, (age, age))
    (cache / "notes.txt").write_text("not an image")
    _, newest = start("B", "--cache-size", int(3.5 * older.stat().st_size))
    assert set(cache.iterdir()) == {in_use, newer, newest, cache / "notes.txt"}


def test_a_crashed_writers_file_is_swept_and_a_live_one_stays(serve, maps, cache):
    cache.mkdir(parents=True)
    crashed, live = (cache / f"{digit * 32}.wendmap.aBcDeF" for digit in "01")
    crashed.write_bytes(b"half")
    live.write_bytes(b"half")
    with live.open() as writer:
        fcntl.flock(writer, fcntl.LOCK_SH)
        serve("--cache", cache, maps)
    assert (crashed.exists(), live.exists()) == (False, True)


def test_a_reload_changes_maps_but_not_the_worlds_over_them(serve, maps):
    write_map(maps / "going.map", OPEN[:1])
    write_map(maps / "same.map", OPEN[:2])
    service = serve(maps)
    client = service.connect()
    for name in ("field", "going"):
        client.must("world.create", world=name, map=name)
    write_map(maps / "field.map", OPEN)
    write_map(maps / "new.map", WALLED)
    (maps / "going.map").unlink()
    assert reload(service) == 0
    assert client.must("hello")["maps"] == ["field", "new", "same"]
    assert (cost(client, map="field"), cost(client, world="field")) == (4000, 6828)
    assert cost(client, world="going") == COSTS["open"]
    assert service.log().count("map same: ") == 1


def test_a_watch_is_answered_once_for_each_reload_and_at_the_stop(serve, maps):
    service = serve(maps)
    client = service.connect()
    older, watch = client.send("map.watch"), client.send("map.watch")
    assert client.wait(older)["status"] == "cancelled"
    assert client.call("map.watch", surprise=1)["code"] == "unsupported"
    client.must("hello")
    assert watch not in client.replies
    reload(service)
    assert client.wait(watch) == {"id": watch, "status": "ok"}
    reload(service)
    client.must("map.watch")  # for the reload that came between two watches
    watch = client.send("map.watch")
    client.must("hello")
    assert service.stop() == 0
    assert client.wait(watch)["status"] == "busy"


@pytest.mark.parametrize("trouble", ["ragged", "empty", "rival", "folder gone"])
def test_a_reload_that_goes_wrong_keeps_the_old_map(serve, maps, tmp_path, trouble):
    other = write_map(tmp_path / "other.map", WALLED)
    service = serve(maps, other)
    write_map(other, OPEN)
    if trouble == "folder gone":
        maps.rename(tmp_path / "moved")
    elif trouble == "rival":
        write_map(maps / "field.csv", ["0,0,0,0,0"] * 3)
    else:
        (maps / "field.map").write_text("...\n..\n" if trouble == "ragged" else "")
    assert reload(service) == 1
    client = service.connect()
    assert (cost(client, map="field"), cost(client, map="other")) == (6828, 4000)


def test_a_map_goes_though_another_path_is_broken(serve, maps, tmp_path):
    other = write_map(tmp_path / "other.map", OPEN)
    service = serve(maps, other)
    other.unlink()
    (maps / "field.map").unlink()
    assert reload(service) == 1
    assert service.connect().must("hello")["maps"] == ["other"]


def test_queries_during_reloads_get_one_version_or_the_other(serve, maps):
    service = serve(maps)
    client = service.connect()
    query = {"op": "find", "map": "field", **trip((0, 0), (4, 0))}
    for turn in range(10):
        rows, expected = ((OPEN, COSTS["open"]), (WALLED, COSTS["walled"]))[turn % 2]
        write_map(maps / "field.map", rows)
        service.process.send_signal(signal.SIGHUP)

        def has_changed():
            costs = {reply["cost"] for reply in client.call_batch([query] * 200)}
            assert costs <= set(COSTS.values())
            return costs == {expected}

        wait_for(has_changed)
