"""Telling whose the load is: names, connection.list, wend top, the log and the metrics by map."""

import json
import os
import re
import signal
import subprocess

import pytest
from command import VALLEY, answer, refusal, wend
from harness import WEND, trip, wait_for, write_map
from web import HTTP, ask, port_of, read_metrics

FIND = {"op": "find", **trip([20, 16], [49, 16])}


def listed(client):
    return {row["name"]: row for row in client.must("connection.list")["connections"]}


def named(service, name, endpoint=None):
    client = service.connect(endpoint)
    client.must("connection.name", name=name)
    return client


def test_each_connection_has_its_own_counts(serve):
    service = serve(VALLEY, "--queue=50", "--listen=tcp://127.0.0.1:0")
    busy, idle = named(service, "busy"), named(service, "idle", service.tcp_endpoint())
    for world in ("secret", "other", "gone"):
        busy.must("world.create", world=world, map="valley")
    busy.must("world.drop", world="gone")
    busy.must("world.edit", world="secret", edits=[{"rect": [0, 0, 9, 9], "terrain": "road"}])
    statuses = [reply["status"] for reply in busy.call_batch([FIND | {"world": "secret"}] * 200)]
    rows = listed(idle)
    assert (rows["busy"]["queries"], rows["busy"]["busy"]) == (
        statuses.count("ok"),
        statuses.count("busy"),
    )
    assert min(rows["busy"][name] for name in ("busy", "cpu_us", "queue_wait_us", "bytes")) > 0
    assert (rows["busy"]["worlds"], rows["busy"]["address"]) == (2, f"pid {os.getpid()}")
    assert [rows["idle"][name] for name in ("queries", "busy", "worlds", "bytes")] == [0] * 4
    assert rows["idle"]["address"] == "127.0.0.1" and "secret" not in str(rows)
    busy.close()
    wait_for(lambda: list(listed(idle)) == ["idle"])


@pytest.mark.parametrize("name", ["", "x" * 256, "a\nb", "\x1b[2J", "\x9b2J", "a\0", b"\xff"])
def test_a_name_that_could_harm_a_terminal_is_refused(serve, name):
    client = named(serve(), "good")
    assert client.call("connection.name", name=name)["code"] == "invalid"
    assert list(listed(client)) == ["good"]


def test_the_debug_log_has_every_connection(serve):
    service = serve(VALLEY, "--log-level=debug")
    for number in range(1, 21):
        client = named(service, f"%s match {number}")
        client.must(**FIND, map="valley")
        client.close()
    wait_for(lambda: service.log().count(" closed after ") == 20)
    assert f"connection 20 opened, from pid {os.getpid()}" in service.log()
    assert 'connection 20 is named "%s match 20"' in service.log()
    assert re.search(r'connection 20 "%s match 20" closed after \S+ s: queries 1,', service.log())


def test_top_has_every_connection_in_the_order_asked(serve):
    service = serve(VALLEY)
    clients = [named(service, f"match {number}") for number in range(300)]
    clients[280].must("world.create", world="w", map="valley")
    options = ("top", "--connect", service.endpoint, "--interval=0.05", "--sort=worlds")
    rows = answer(*options)["connections"]
    assert (rows[0]["name"], rows[0]["worlds"]) == ("match 280", 1)
    assert [row["number"] for row in rows[1:]] == [n for n in range(1, 302) if n != 281]
    text = wend(*options).stdout
    assert re.search(r"NAME\n +281 .* 1 +\d+K no +pid \d+ +match 280\n", text)
    assert "\x1b" not in text


def test_top_gives_rates_and_outlasts_a_restart(serve):
    service = serve(VALLEY)
    game = named(service, "game")
    game.call_batch([FIND | {"map": "valley"}] * 500)
    options = ("--connect", service.endpoint, "--interval=0.1", "--count=0", "--json")
    with subprocess.Popen([WEND, "top", *options], stdout=subprocess.PIPE) as top:

        def rows():
            return {row["name"]: row for row in json.loads(top.stdout.readline())["connections"]}

        try:
            assert rows()["game"]["queries_per_s"] == 0, "the earlier ones don't count"
            game.call_batch([FIND | {"map": "valley"}] * 100)
            row = wait_for(lambda: (row := rows()["game"])["queries_per_s"] and row)
            assert row["queries_per_s"] <= 1000 and row["cpu_percent"] > 0 and row["wait_ms"] > 0
            service.stop(signal.SIGKILL)
            service.start()
            named(service, "later")
            wait_for(lambda: {"later", "wend top"} <= set(rows()))
        finally:
            top.kill()


def test_top_says_what_is_wrong():
    assert "not one of cpu" in refusal("top", "--sort=size")
    assert "is not like" in refusal("top", "--connect=nowhere")


def test_the_metrics_count_by_map_with_bounded_labels(serve, tmp_path):
    odd = 'a"b\\c'
    for number, name in enumerate([odd] + [f"m{number:03}" for number in range(260)]):
        write_map(tmp_path / f"{name}.map", ["." * (2 + number)])
    service = serve(*HTTP, "--index=none", "--cache=none", tmp_path)
    client, port = service.connect(), port_of(service)
    client.must("map.put", map="mine", rows=["...", "..."])
    client.must("world.create", world="w", map="m000")
    places = [{"map": name} for name in (odd, "m000", "m258", "m259", "mine")] + [{"world": "w"}]
    client.call_batch([{"op": "find", **trip([0, 0], [1, 0]), **place} for place in places])
    service.process.send_signal(signal.SIGHUP)
    service.wait_for_log("reloaded")

    metrics = read_metrics(port)
    queries = {name[22:]: n for name, n in metrics.items() if name.startswith("wend_map_queries")}
    assert len(queries) == 256
    assert {label: n for label, n in queries.items() if n} == {
        r'{map="a\"b\\c"}': 1,
        '{map="m000"}': 2,
        '{map="(other)"}': 2,
        '{map="(uploads)"}': 1,
    }
    seconds = sum(n for name, n in metrics.items() if name.startswith("wend_map_search"))
    assert seconds == pytest.approx(metrics["wend_search_seconds_sum"])
    assert 0 < metrics["wend_cpu_seconds_total"] <= client.must("stats")["cpu_us"] / 1e6
    subprocess.run(["promtool", "check", "metrics"], input=ask(port, "/metrics").body, check=True)
