"""wend load: what it counts, and that it notices a service which stalls, drops or lies."""

import contextlib
import json
import os
import re
import resource
import signal
import subprocess
import threading
import time
from xml.etree import ElementTree

import msgpack
import pytest
import zmq
from busy_proxy import BusyProxy
from command import VALLEY, answer, refusal, wend
from harness import SANITIZED, WEND

BRIEF = ["--instances", 4, "--rate", 1000, "--seconds", 0.2]
slow_under_tsan = pytest.mark.skipif(os.environ.get("WEND_SANITIZE") == "thread", reason="slow")


@pytest.fixture(scope="module")
def valley(serve_module):
    return serve_module(VALLEY)


@pytest.mark.parametrize(
    "unit",
    [[], ["--profile", "vehicle", "--explosives"], ["--profile", "moves=4,open=5,road=2,bridge=9"]],
)
def test_every_query_is_answered_and_verified(unit):
    busy = ["--edit-every", 2, "--batch", 5, "--threads", 3]
    report = answer("load", "--map", VALLEY, *BRIEF, *busy, *unit, "--verify")
    assert report["sent"] == report["answered"] == report["verified"] == 200
    assert report["lost"] == report["errors"] == report["wrong"] == report["failed_edits"] == 0
    assert report["edits"] == 100 and report["statuses"]["ok"] and report["statuses"]["no_path"]
    assert report["instance_answered"] == {"min": 50, "median": 50, "max": 50}
    times = [report[f"{name}_us"] for name in ("p50", "p90", "p99", "p999", "max")]
    assert 0 < times[0] and times == sorted(times)


@pytest.mark.parametrize("profile", ["walker", "vehicle"])
def test_the_links_and_fences_of_a_map_are_verified(profile, tmp_path):
    def thing(number, kind, x, y, width=1, height=1, **links):
        box = {"x": 8 * x, "y": 8 * y, "width": 8 * width, "height": 8 * height}
        to = [{"name": name, "type": "object", "value": other} for name, other in links.items()]
        return {"id": number, "type": kind, **box, "properties": to}

    things = [
        thing(1, "Ledge", 0, 5, width=10),
        thing(2, "Rail", 7, 8, height=6),
        thing(3, "", 1, 1, stairs_to=4),
        thing(4, "", 13, 13),
        thing(5, "", 12, 2, chute_to=6),
        thing(6, "", 2, 12),
    ]
    layer = {"type": "objectgroup", "name": "Things", "objects": things}
    size = {"width": 16, "height": 16, "tilewidth": 8, "tileheight": 8}
    keep = {"type": "map", "orientation": "orthogonal", **size, "tilesets": [], "layers": [layer]}
    (tmp_path / "keep.tmj").write_text(json.dumps(keep))
    (tmp_path / "game.ini").write_text(
        "[map keep]\nclass Ledge = fence south entering\nclass Rail = fence west\n"
        "property stairs_to = link 300\nproperty chute_to = link 50 one_way max_size 1\n"
    )
    source = [tmp_path / "keep.tmj", "--config", tmp_path / "game.ini"]
    figures = answer("inspect", *source)
    assert figures["links"] == 2 and figures["fences"] >= 2
    report = answer("load", "--map", *source, *BRIEF, "--profile", profile, "--verify")
    assert report["verified"] == 200 and report["wrong"] == 0


def test_libwend_bears_with_busy_for_any_request(valley, tmp_path):
    with BusyProxy(f"ipc://{tmp_path.parent}/busy", valley.endpoint, share=0.2) as proxy:
        load = ["--connect", proxy.endpoint, "--instances", 8, "--batch", 10, "--edit-every", 2]
        report = answer("load", *load, "--rate", 2000, "--seconds", 0.2, "--verify")
    assert report["sent"] == report["answered"] == report["verified"] == 400
    assert report["wrong"] == report["failed_edits"] == 0
    assert proxy.refused.keys() >= {"world.create", "world.edit", "find"}


@slow_under_tsan
def test_it_needs_no_map_and_leaves_no_file(tmp_path):
    text = wend("load", "--rate", 200, "--seconds", 0.1, "--verify", TMPDIR=str(tmp_path)).stdout
    assert "sent 20, answered 20, lost 0" in text and "verified 20, wrong 0" in text
    assert not list(tmp_path.iterdir())


def test_the_mix_or_a_scenario_chooses_the_trips(valley, tmp_path):
    load = ["load", "--connect", valley.endpoint, *BRIEF, "--edit-every", 0]
    assert answer(*load, "--mix", "1,1,0")["statuses"]["ok"] == 200
    assert answer(*load, "--mix", "0,0,1")["statuses"]["no_path"] == 200
    (tmp_path / "wall.scen").write_text("version 1\n0 valley 64 20 0 0 3 2 0\n")
    report = answer(*load, "--scenario", tmp_path / "wall.scen")
    assert report["statuses"]["no_path"] == 200 and report["edits"] == 0


def limited_load(endpoint, hard):
    return subprocess.run(
        [WEND, "load", "--connect", endpoint, "--instances=1100", "--rate=2200", "--seconds=0.5"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard)),
        capture_output=True,
        text=True,
    )


@slow_under_tsan
def test_more_instances_than_the_soft_limit_has_descriptors(valley):
    done = limited_load(valley.endpoint, 8192)
    assert done.returncode == 0 and "lost 0" in done.stdout, done.stderr
    done = limited_load(valley.endpoint, 1024)
    assert done.returncode == 2 and "hard limit" in done.stderr


def test_a_sweep_reports_each_rate_and_draws_them(tmp_path):
    path = tmp_path / "a<b>&c.map"
    path.write_text(VALLEY.read_text())
    sweep = ["load", "--map", path, "--seconds", 0.05, "--deadline-ms", 0]
    report = answer(*sweep, "--rates", "800,200,400", "--p99-ms", 6e4, "--svg", tmp_path / "a.svg")
    assert [run["sent"] for run in report["runs"]] == [10, 20, 40] and report["knee"] == 800
    chart = ElementTree.parse(tmp_path / "a.svg")
    assert len(chart.findall(".//{*}circle")) == 12
    assert "a<b>&c" in chart.find("{*}text").text
    assert "knee        none" in wend(*sweep, "--sweep", "--p99-ms", 0.001).stdout


@contextlib.contextmanager
def meddler(service, folder, change, field="path"):
    """Relays one service, and passes each reply with that field to `change`, which may drop it."""
    context = zmq.Context()
    front, backs, is_over = context.socket(zmq.ROUTER), {}, threading.Event()
    front.bind(f"ipc://{folder}/meddler")

    def relay():
        while not is_over.is_set():
            ready = zmq.select([front, *backs.values()], [], [], 0.02)[0]
            if front in ready:
                peer, frame = front.recv_multipart()
                if peer not in backs:
                    backs[peer] = context.socket(zmq.DEALER)
                    backs[peer].connect(service.endpoint)
                backs[peer].send(frame)
            for peer in [peer for peer in backs if backs[peer] in ready]:
                value = msgpack.unpackb(backs[peer].recv() or b"\x90")
                replies = value if isinstance(value, list) else [value]
                replies = [change(reply) if field in reply else reply for reply in replies]
                front.send_multipart([peer, msgpack.packb([reply for reply in replies if reply])])

    thread = threading.Thread(target=relay)
    thread.start()
    try:
        yield f"ipc://{folder}/meddler"
    finally:
        is_over.set()
        thread.join()
        context.destroy(linger=0)


@pytest.mark.parametrize(
    "changed, count, words",
    [
        ({"cost": 1}, "wrong", "the reply says 1"),
        ({"path": [[0, 0]]}, "wrong", "does not join"),
        ({"status": "no_path", "reason": "unreachable", "path": []}, "wrong", "not ok"),
        ({"status": "error", "code": "invalid", "message": "on strike"}, "errors", "on strike"),
        (None, "lost", "expired"),
    ],
)
def test_a_bad_service_is_caught(valley, tmp_path, changed, count, words):
    timeout = ["--timeout-ms", 30000 if changed else 1000]
    with meddler(valley, tmp_path, lambda reply: changed and reply | changed) as endpoint:
        done = wend("load", "--connect", endpoint, *BRIEF, *timeout, "--verify", "--json", status=1)
    assert json.loads(done.stdout)[count] > 100 and words in done.stderr


def test_each_side_reports_its_cpu_time(valley):
    load = ["load", "--connect", valley.endpoint, *BRIEF]
    service, tester = valley.cpu_seconds(), sum(os.times()[2:4])
    report = answer(*load)
    service, tester = valley.cpu_seconds() - service, sum(os.times()[2:4]) - tester
    assert 0 < report["service_cpu_us"] * report["sent"] / 1e6 <= service
    assert 0 < report["tester_cpu_us"] * report["sent"] / 1e6 <= tester + 0.02  # two clock ticks
    assert re.search(r"a query: tester [\d.]+, service [\d.]+\n", wend(*load).stdout)


def test_the_services_cpu_time_is_that_between_two_of_its_stats(valley, tmp_path):
    def at_7_us_a_find(reply):
        return reply | {"cpu_us": 1000 + 7 * reply["ops"].get("find", 0)}

    def as_an_older_service(reply):
        return {name: value for name, value in reply.items() if name != "cpu_us"}

    for change, expected in (at_7_us_a_find, 7), (as_an_older_service, None):
        with meddler(valley, tmp_path, change, "cpu_us") as endpoint:
            assert answer("load", "--connect", endpoint, *BRIEF)["service_cpu_us"] == expected
    assert answer("load", "--map", VALLEY, *BRIEF)["service_cpu_us"] is None


@pytest.mark.parametrize("transport", [[], ["--no-rings"]])
def test_ticking_instances_take_their_results_a_tick_later(valley, transport):
    ticks = ["--ticking", "--instances", 5, "--batch", 2, "--rate", 500, "--seconds", 0.2]
    report = answer("load", "--connect", valley.endpoint, *ticks, *transport, "--verify")
    assert report["sent"] == report["answered"] == report["verified"] == 100
    assert report["p50_us"] >= 19_000


@contextlib.contextmanager
def load_under_way(endpoint, seconds):
    """Yields the process once its first line of progress says that it is sending."""
    command = [WEND, "load", "--connect", endpoint, "--rate=200", f"--seconds={seconds}", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert any(b"sent" in line for line in process.stderr)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("stalled", ["service", "tester"])
def test_a_stall_is_charged_to_every_query_that_fell_due_in_it(valley, stalled):
    started = time.monotonic()
    with load_under_way(valley.endpoint, 600) as tester:
        victim = valley.process if stalled == "service" else tester
        victim.send_signal(signal.SIGSTOP)
        time.sleep(0.4)
        victim.send_signal(signal.SIGCONT)
        due = 200 * (time.monotonic() - started)
        assert any(int(re.search(rb"sent (\d+)", line)[1]) >= due for line in tester.stderr)
        tester.send_signal(signal.SIGINT)
        report = json.loads(tester.communicate()[0])
    assert tester.returncode == 0 and report["answered"] == report["sent"]
    assert report["p99_us"] > 250_000
    assert SANITIZED or report["peak_memory_bytes"] > 2**20


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("--instances 0", "--instances"),
        ("--rate nan", "--rate"),
        ("--mix 0,0,0", "--mix"),
        ("--mix 1,2", "--mix"),
        ("--mix 1,1,1 --scenario a.scen", "--mix --scenario"),
        ("--rates 5,,6", "--rates"),
        ("--profile deep=1,size=9", "nowhere"),
        ("--svg /nowhere/a.svg", "/nowhere/a.svg"),
        ("--workers many", "workers many"),
    ],
)
def test_mistakes_are_named(arguments, words):
    message = refusal("load", "--map", VALLEY, *arguments.split())
    assert all(word in message for word in words.split())
