"""wendd as a process: its flags, signals, health, readiness notice and allocator."""

import re
import signal
import socket
import subprocess

import pytest
from harness import PATIENCE, SANITIZED, WENDD, random_rows, trip, wait_for, write_map
from web import HTTP, ask, port_of, read_metrics

SLOWLY = ("--cpu-limit", 5)
ENDLESS = random_rows(1, 1500, 100) * 15  # compiles for far longer than a test runs


def run(*arguments):
    return subprocess.run([WENDD, *map(str, arguments)], capture_output=True, text=True)


def health(port):
    answer = ask(port, "/healthz")
    return answer.status, answer.body.decode().strip()


def test_help_and_version():
    assert re.fullmatch(r"wendd \d+\.\d+\.\d+\n", run("--version").stdout)
    done = run("--help")
    assert done.returncode == 0 and done.stdout.startswith("Usage: wendd ")
    assert re.search(r"^  --queue N +Waiting requests.* Default: 65536\.$", done.stdout, re.M)
    assert max(map(len, done.stdout.splitlines())) <= 100


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--workers", "-1"], "workers: -1 is not from 0 to 1024"),
        (["--http", "7800"], "'7800' is not HOST:PORT"),
        (["--config", "absent.ini"], "absent.ini: No such file"),
        (["absent.map"], "absent.map: No such file"),
    ],
)
def test_bad_input_is_named_by_a_start_and_by_a_check(serve, flags, cause):
    for extra in ([], ["--check"]):
        service = serve(*extra, *flags, wait=False)
        assert service.process.wait(PATIENCE) == 2
        assert cause in service.log()


def test_flags_override_the_configuration_and_maps_add_to_it(serve, tmp_path):
    write_map(tmp_path / "first.map", ["."])
    config = tmp_path / "wendd.ini"
    config.write_text(
        f"maps = first.map\nqueue = 7\nmax-edits = 9\nlisten = ipc://{tmp_path}/unused\n"
    )
    service = serve("--queue", 8, "--config", config, write_map(tmp_path / "second.map", ["."]))
    hello = service.connect().must("hello")
    assert hello["maps"] == ["first", "second"]
    assert (hello["limits"]["max_queued"], hello["limits"]["max_edits"]) == (8, 9)
    assert service.log().count("listening on") == 1


def test_a_taken_http_port_is_named(serve):
    port = port_of(serve(*HTTP))
    second = serve("--http", f"127.0.0.1:{port}", wait=False)
    assert second.process.wait(PATIENCE) == 1
    assert f"port {port} of 127.0.0.1: Address already in use" in second.log()


def test_the_log_has_a_line_an_event_and_a_level(serve, tmp_path):
    path = write_map(tmp_path / "two\nlines.map", ["."])
    lines = serve(path).log().splitlines()
    assert all(
        re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z (info|warning) ", x) for x in lines
    )
    assert any("map two?lines: 1x1" in line for line in lines)
    quiet = serve("--log-level", "error", path, wait=False)
    quiet.connect().must("hello")
    assert quiet.log() == ""


def test_sigterm_abandons_a_start_that_shows_its_progress(serve, tmp_path):
    service = serve(*SLOWLY, *HTTP, write_map(tmp_path / "huge.map", ENDLESS), wait=False)
    service.wait_for_log(r"compiling huge: \d+%")
    assert health(port_of(service)) == (503, "loading")
    assert service.stop() == 0
    assert "ready: " not in service.log()
    assert not list((service.folder / "wend").iterdir())


def test_a_long_reload_and_a_long_upload_hold_up_nothing(serve, tmp_path):
    maps = tmp_path / "maps"
    maps.mkdir()
    write_map(maps / "small.map", ["..."])
    service = serve(*SLOWLY, *HTTP, maps)
    port = port_of(service)
    write_map(maps / "huge.map", ENDLESS)
    service.process.send_signal(signal.SIGHUP)
    leaver, client = service.connect(), service.connect()
    leaver.send("map.put", map="mine", rows=ENDLESS, index=["walker"])
    wait_for(lambda: read_metrics(port)["wend_uploads_compiling"] == 1)

    client.must("find", map="small", **trip((0, 0), (2, 0)))
    client.must("map.put", map="tiny", rows=[".."])
    leaver.close()
    wait_for(lambda: read_metrics(port)["wend_uploads_compiling"] == 0)
    assert service.stop() == 0
    assert "reloaded" not in service.log()


def test_it_serves_while_it_drains_and_tells_its_supervisor(serve, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
        supervisor.settimeout(PATIENCE)
        supervisor.bind(str(tmp_path / "notify"))
        service = serve(
            *HTTP, "--drain-ms", 3600000, env={"NOTIFY_SOCKET": supervisor.getsockname()}
        )
        port = port_of(service)
        assert supervisor.recv(99) == b"READY=1"
        assert health(port) == (200, "ok")
        service.process.send_signal(signal.SIGTERM)
        assert supervisor.recv(99) == b"STOPPING=1"
    assert health(port) == (503, "draining")
    service.connect().must("map.put", map="late", rows=[".."])
    assert service.stop() == 0


def test_draining_ends_by_itself(serve):
    service = serve("--drain-ms", 50)
    assert service.stop(signal.SIGINT) == 0
    assert re.search("draining for 50 ms\n.*stopped\n$", service.log())


@pytest.mark.skipif(SANITIZED, reason="a sanitizer replaces jemalloc")
def test_jemalloc_is_the_allocator(serve):
    service = serve(*HTTP)
    port, client = port_of(service), service.connect()
    client.must("map.put", map="m", rows=["." * 64] * 64)
    before = read_metrics(port)["wend_jemalloc_allocated_bytes"]
    edits = [{"rect": [0, 0, 64, 64], "terrain": "road"}]
    client.call_batch(
        [{"op": "world.create", "world": f"w{i}", "map": "m", "edits": edits} for i in range(1000)]
    )
    assert read_metrics(port)["wend_jemalloc_allocated_bytes"] - before > 1000 * 64 * 64


@pytest.mark.skipif(SANITIZED, reason="a sanitizer replaces jemalloc")
def test_a_searchs_memory_is_freed_though_no_worker_woke_for_it(serve, tmp_path):
    side = 2048
    wide = write_map(tmp_path / "m.map", ["." * side] * side)
    service = serve("--workers", 1, "--index", "none", "--memory", "8G", *HTTP, wide)
    port, client = port_of(service), service.connect()

    def allocated_mib():  # not by `stats`, which would keep that memory in use
        return read_metrics(port)["wend_jemalloc_allocated_bytes"] / 2**20

    client.must("hello")
    most = allocated_mib() + 16
    client.must("field", map="m", targets=[[0, 0]])
    assert allocated_mib() > most
    wait_for(lambda: allocated_mib() < most, "the search's memory to be freed")
