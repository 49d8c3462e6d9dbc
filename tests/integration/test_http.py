"""The metrics, and what the viewer's routes allow and refuse."""

import contextlib
import http.client
import json
import re
import signal
import subprocess

import pytest
from harness import PATIENCE, ROOT, WEND, trip, write_map
from web import HTTP, ask, port_of, read_metrics

ROWS = ["..r..", "..=..", "....."]
QUERY = {"op": "find", "map": "yard", **trip((0, 0), (4, 0))}


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    return write_map(tmp_path_factory.mktemp("maps") / "yard.map", ROWS)


@pytest.fixture(scope="module")
def service(serve_module, yard):
    return serve_module(*HTTP, "--viewer-host", "proxy.example", yard)


@pytest.fixture(scope="module")
def port(service):
    return port_of(service)


def route(port, **fields):
    """The replies to making the scratch world and to the query."""
    replies = ask(port, "/viewer/route", json.dumps({**QUERY, **fields})).json()["replies"]
    return sorted(replies, key=lambda reply: reply["id"])[:2]


def test_metrics_count_what_happened(serve, yard):
    service = serve(*HTTP, yard)
    client = service.connect()
    client.must("world.create", world="w", map="yard")
    client.call_batch([QUERY] * 3 + [{**QUERY, "to": [2, 0]}, {"op": 'odd"}\n'}])
    metrics = read_metrics(port_of(service))
    requests = {name: n for name, n in metrics.items() if name.startswith("wend_requests") and n}
    assert requests == {
        'wend_requests_total{op="world.create",status="ok",stage="none"}': 1,
        'wend_requests_total{op="find",status="ok",stage="search"}': 3,
        'wend_requests_total{op="find",status="no_path",stage="region"}': 1,
        'wend_requests_total{op="unknown",status="error",stage="none"}': 1,
    }
    for histogram in ("wend_queue_wait_seconds", "wend_search_seconds"):
        assert metrics[f"{histogram}_count"] == metrics[f'{histogram}_bucket{{le="+Inf"}}'] == 4
    for name in ("worlds", "connections", "maps", "ready"):
        assert metrics[f"wend_{name}"] == 1


def test_promtool_accepts_the_metrics_and_the_manual_names_real_ones(port):
    route(port)
    text = ask(port, "/metrics").body
    subprocess.run(["promtool", "check", "metrics"], input=text, check=True)
    manual = (ROOT / "docs/service.md").read_text()
    documented = re.findall(r"^\| `(wend_\w+)` \| (\w+) \|", manual, re.M)
    served = re.findall(r"^# TYPE (\w+) (\w+)", text.decode(), re.M)
    assert documented and set(documented) <= set(served)


def test_the_page_is_its_files_and_loads_nothing_else(port):
    page = ROOT / "service/http/page"
    for file in set(page.iterdir()) - {page / "tsconfig.json"}:
        assert ask(port, f"/viewer/{file.name}").body == file.read_bytes()
    assert ask(port, "/").headers["Content-Security-Policy"].startswith("default-src 'self';")


def test_a_map_comes_as_a_description_and_tiles(port):
    assert ask(port, "/viewer/maps").json() == ["yard"]
    info = ask(port, "/viewer/map?name=yard").json()
    assert info["bounds"] == [0, 0, 5, 3]
    vehicle = {"name": "vehicle", "size": 2, "costs": [100, 46, 46, 0, 0, 0, 0]}
    assert vehicle in info["profiles"]
    tiles = ask(port, f"/viewer/map?name=yard&hash={info['hash']}").body
    assert tiles == bytes({".": 0, "=": 1, "r": 64}[letter] for letter in "".join(ROWS))


def test_edits_last_for_one_query(port):
    wall = [{"rect": [2, 0, 1, 3], "terrain": "wall"}]
    assert route(port, edits=wall)[1]["reason"] == "unreachable"
    assert route(port, explosives=True, to=[4.0, 0])[1]["obstacles"] == [[2, 0]]
    assert route(port, to=[0.5, 0])[1]["code"] == "invalid"
    assert route(port, edits=[{"rect": [9, 9, 1, 1], "terrain": "wall"}])[0]["code"] == "invalid"
    assert read_metrics(port)["wend_worlds"] == 0


def test_the_viewer_cannot_reach_a_games_things(service, port):
    game = service.connect()
    game.must("map.put", map="secret", rows=ROWS)
    game.must(
        "world.create",
        world="scratch",
        map="yard",
        edits=[{"rect": [0, 0, 1, 1], "obstacle": "solid"}],
    )
    assert route(port)[1]["status"] == "ok"
    assert route(port, map="secret")[0]["code"] == "unknown_map"
    assert ask(port, "/viewer/map?name=secret").status == 404
    game.must("world.drop", world="scratch")


@pytest.mark.parametrize(
    "path, body, status",
    [
        ("/nothing", None, 404),
        ("/viewer/../metrics", None, 404),
        ("/viewer/map", None, 404),
        ("/viewer/map?name=yard&hash=0", None, 409),
        ("/viewer/route", None, 405),
        ("/metrics", "", 405),
        ("/viewer/route", "", 400),
        ("/viewer/route", "[" * 100000, 400),
        ("/viewer/route", json.dumps([QUERY]), 400),
        ("/viewer/route", json.dumps({**QUERY, "op": "world.edit"}), 400),
        ("/viewer/route", json.dumps({**QUERY, "world": "match"}), 400),
    ],
    ids=lambda value: str(value)[:30],
)
def test_wrong_requests_are_refused(port, path, body, status):
    assert ask(port, path, body).status == status


def test_a_query_that_the_service_cannot_read_leaves_the_viewer_working(port):
    nested = json.loads("[" * 40 + "]" * 40)
    assert route(port, to=nested)[1]["status"] == "error"
    assert route(port)[1]["status"] == "ok"


def test_a_large_body_is_refused_before_it_is_sent(port):
    assert ask(port, "/viewer/route", "", **{"Content-Length": str(5 << 20)}).status == 413


@pytest.mark.parametrize("path", ["/", "/viewer/maps", "/viewer/route"])
def test_a_foreign_host_or_origin_is_refused(port, path):
    def status(**headers):
        return ask(port, path, json.dumps(QUERY) if "route" in path else None, **headers).status

    assert status(Origin=f"http://127.0.0.1:{port}") == 200
    assert status(Host="proxy.example", Origin="https://proxy.example") == 200
    assert status(Host=f"other.example:{port}") == 403
    assert status(Origin="http://other.example") == status(Origin="null") == 403


def test_idle_connections_do_not_lock_out_probes(port):
    with contextlib.ExitStack() as idle:
        for _ in range(200):
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
            idle.callback(connection.close)
            connection.request("GET", "/healthz")
            assert connection.getresponse().status == 200


def test_probes_need_no_particular_host(port):
    for method in ("GET", "HEAD", "OPTIONS"):
        assert ask(port, "/healthz", method=method, Host="balancer.example").status == 200
    assert ask(port, "/metrics", Host="node.example").status == 200


@pytest.mark.parametrize(
    "flags, status",
    [
        (["--http", "0.0.0.0:0"], 404),
        (["--http", "0.0.0.0:0", "--viewer", "on"], 200),
        ([*HTTP, "--viewer", "off"], 404),
    ],
)
def test_beyond_loopback_the_viewer_must_be_asked_for(serve, flags, status):
    port = port_of(serve(*flags))
    assert [ask(port, path).status for path in ("/", "/viewer/maps")] == [status] * 2
    assert [ask(port, path).status for path in ("/healthz", "/metrics")] == [200] * 2


def test_wend_view_takes_only_meanings_from_a_services_configuration(yard, tmp_path):
    config = tmp_path / "wendd.ini"
    config.write_text(
        f"listen = ipc://{tmp_path}/socket\nmaps = absent\n[profile boat]\nwater = 5\n"
    )
    command = [WEND, "view", yard, "--config", config]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as view:
        try:
            port = int(re.search(r"http://127.0.0.1:(\d+)/", view.stdout.readline())[1])
            assert route(port, profile="boat")[1]["reason"] == "blocked_start"
            assert list(tmp_path.iterdir()) == [config]
        finally:
            view.send_signal(signal.SIGINT)
        assert view.wait(PATIENCE) == 0


def test_wend_view_names_a_map_that_it_cannot_read():
    done = subprocess.run([WEND, "view", "absent.map"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "absent.map" in done.stderr
