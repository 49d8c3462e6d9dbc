"""Rings in shared memory: who gets them, and that a client which abuses its own harms no other."""

import contextlib
import fcntl
import grp
import os
import random
import signal
import stat
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from command import VALLEY, answer
from harness import trip, wait_for
from ring_client import (
    KEY_HALF,
    MEMORY_BYTES,
    POLL_MS,
    READ,
    RECORD,
    REQUESTS,
    RING_BYTES,
    WRITTEN,
    RingClient,
    call_at,
    is_hung_up,
)

FIND = trip((20, 16), (49, 16), map="valley")


def greet(service, endpoint=None, **options):
    service.clients.append(RingClient(endpoint or service.endpoint, **options))
    return service.clients[-1]


def ring_file(service):
    return Path(f"{service.endpoint[6:]}.ring")


def held_by(service):
    """How many descriptors it has, and how many clients' rings it has mapped."""
    process = Path(f"/proc/{service.process.pid}")
    return len(os.listdir(process / "fd")), (process / "maps").read_text().count("wend-rings")


@pytest.fixture
def service(serve):
    """Beside each test a healthy client asks and asks, and all that others held must come back."""
    service = serve(VALLEY, "--max-frame=20K", "--max-unread=1M", "--workers=1")
    healthy, is_over, costs = RingClient(service.endpoint).attach(), threading.Event(), []
    expected, held = healthy.must("find", **FIND)["cost"], held_by(service)

    def ask():
        while not is_over.is_set():
            costs.append(healthy.must("find", **FIND)["cost"])

    def expect_answers():
        count = len(costs)
        wait_for(lambda: len(costs) > count + 3 or not thread.is_alive())
        assert thread.is_alive() and set(costs) == {expected}

    thread = threading.Thread(target=ask)
    thread.start()
    service.expect_answers = expect_answers
    with contextlib.closing(healthy):
        try:
            yield service
            expect_answers()
        finally:
            is_over.set()
            thread.join()
        for client in service.clients:
            client.close()
        wait_for(lambda: held_by(service) == held, "descriptors and rings to be given back")
        assert healthy.must("stats")["ring_connections"] == 1
        assert healthy.bypassed_out == healthy.bypassed_in == 1


def test_order_holds_across_the_two_ways(service):
    client, rng = greet(service).attach(), random.Random(1)
    for number in range(3000):
        client.send({"id": number, "op": "ping"}, bypass=rng.random() < 0.3)
    assert [client.receive()["id"] for _ in range(3000)] == list(range(3000))
    assert client.read > 0 and client.bypassed_in > 1


def test_a_frame_over_the_limit_ends_its_connection(service):
    client = greet(service).attach()
    client.send({"id": 7, "op": "ping", "padding": "x" * 20000})
    assert client.receive()["id"] == 7
    client.send({"id": 8, "op": "ping", "padding": "x" * 20480})
    assert client.bypassed_out == 1 and is_hung_up(client.doorbell)
    service.wait_for_log("is over --max-frame")


DIES_IN_MID_WRITE = """
import os, signal, sys
from ring_client import RingClient
client = RingClient(sys.argv[1]).attach()
client.must("world.create", world="w", map="valley")
client.put(b"\\x82\\xa2id\\x02\\xa2op\\xa4ping")
client.ring()
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_client_that_dies_in_mid_write_leaves_nothing(service):
    command = [sys.executable, "-Bc", DIES_IN_MID_WRITE, service.endpoint]
    assert subprocess.run(command, cwd=Path(__file__).parent).returncode == -signal.SIGKILL
    watcher = service.connect()
    wait_for(lambda: watcher.must("stats")["worlds"] == 0)
    assert "ping" not in watcher.must("stats")["ops"]


@pytest.mark.parametrize(
    "written, size, bypassed", [(RING_BYTES + 8, 8, 1), (16, 2**32 - 1, 1), (16, 8, 0)]
)
def test_a_corrupt_ring_ends_its_connection(service, written, size, bypassed):
    client, watcher = greet(service).attach(), service.connect()
    before = watcher.must("stats")["expelled"]
    RECORD.pack_into(client.memory, REQUESTS, size, bypassed)
    client.own[WRITTEN] = written
    client.ring()
    assert is_hung_up(client.doorbell)
    service.wait_for_log("its ring is corrupt")
    assert watcher.must("stats")["expelled"] == before + 1


def test_scribbling_among_requests_harms_no_other(service):
    rng = random.Random(2)
    for _ in range(30):
        client = greet(service).attach()
        client.own[POLL_MS] = 1
        with contextlib.suppress(ConnectionError):
            for number in range(100):
                client.send({"id": number, "op": "find", **FIND})
                near = REQUESTS + (client.written - rng.randrange(64)) % RING_BYTES
                at = rng.choices([near, rng.randrange(128), rng.randrange(MEMORY_BYTES)], [4, 1, 4])
                client.memory[at[0]] = rng.randrange(256)
            client.memory[:] = rng.randbytes(MEMORY_BYTES)
            client.ring()


def test_the_memory_keeps_its_size_and_stays_writable(service):
    client = greet(service).attach()
    for size in (0, 2 * MEMORY_BYTES):
        with pytest.raises(PermissionError):
            client.file.truncate(size)
    with pytest.raises(PermissionError):
        fcntl.fcntl(client.file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_WRITE)
    client.must("ping")


def test_ringing_without_end_holds_up_no_other(service):
    client, is_over = greet(service).attach(), threading.Event()

    def ring():
        while not is_over.is_set():
            client.own[POLL_MS] ^= 1
            client.doorbell.sendall(bytes(4096))

    thread = threading.Thread(target=ring)
    thread.start()
    try:
        for _ in range(5):
            service.expect_answers()
    finally:
        is_over.set()
        thread.join()
    client.must("ping")


@pytest.mark.parametrize("read", [0, 2**31])
def test_a_client_that_stops_reading_is_expelled(service, read):
    client, watcher = greet(service, rcvhwm=1).attach(), service.connect()
    client.own[READ] = read

    def pile_up():
        with contextlib.suppress(ConnectionError):
            client.send([{"id": number, "op": "ping"} for number in range(1000)])
        return watcher.must("stats")["expelled"]

    assert wait_for(pile_up) == 1 and is_hung_up(client.doorbell)


def test_only_a_fresh_key_of_a_live_connection_gets_rings(service):
    used, gone, fresh = greet(service).attach(), greet(service), greet(service)
    gone.close()
    wait_for(lambda: used.must("stats")["connections"] == 3)
    halves = [used.key[:KEY_HALF], gone.key[:KEY_HALF], fresh.key[KEY_HALF:], fresh.key[:9]]
    for text in (*halves, bytes(KEY_HALF), bytes(5000)):
        with call_at(fresh.address, text) as doorbell:
            assert is_hung_up(doorbell)
    used.must("ping")
    fresh.attach().must("ping")


def test_callers_that_send_no_key_make_way(service):
    with contextlib.ExitStack() as stack:
        callers = [stack.enter_context(call_at(str(ring_file(service)))) for _ in range(200)]
        assert all(is_hung_up(caller) for caller in callers[:-64])
        greet(service).attach().must("ping")


def test_the_abstract_socket_is_for_a_service_with_tcp(serve):
    service = serve(VALLEY, "--listen", "tcp://127.0.0.1:0")
    greet(service, service.tcp_endpoint()).attach().must("find", **FIND)
    client = greet(serve())
    address = f"\0wend-{client.zeromq.must('ping')['service']}"
    with contextlib.suppress(BrokenPipeError), call_at(address, client.key[:KEY_HALF]) as doorbell:
        assert is_hung_up(doorbell)
    client.attach()


def test_an_idle_service_sleeps(serve):
    service = serve(VALLEY)
    for client in [greet(service).attach() for _ in range(20)]:
        client.own[POLL_MS] = 1
        client.must("find", **FIND)
    front = next(
        thread
        for thread in Path(f"/proc/{service.process.pid}/task").iterdir()
        if (thread / "comm").read_text() == "wend-front\n"
    )

    def is_asleep():
        before = (front / "schedstat").read_text()
        time.sleep(0.5)
        return (front / "schedstat").read_text() == before

    wait_for(is_asleep)
    assert not any(client.other[POLL_MS] for client in service.clients)
    client.must("find", **FIND)


@pytest.mark.parametrize("has_group", [False, True])
def test_the_ring_socket_is_as_open_as_its_endpoint_and_goes_with_it(serve, has_group):
    group = grp.getgrall()[-1] if os.getuid() == 0 else grp.getgrgid(os.getgid())
    service = serve(*(["--socket-group", group.gr_name] if has_group else []))
    service.stop(signal.SIGKILL)
    greet(service.start()).attach()  # the dead one was replaced
    ring, endpoint = ring_file(service).stat(), Path(service.endpoint[6:]).stat()
    assert (ring.st_mode, ring.st_gid) == (endpoint.st_mode, endpoint.st_gid)
    assert ring.st_mode == stat.S_IFSOCK | (0o660 if has_group else 0o600)
    assert service.stop() == 0 and not ring_file(service).exists()


def count_rings(endpoint):
    """Of connections, as libwend sees it, after it has had routes found."""
    load = answer("load", "--connect", endpoint, "--instances=2", "--seconds=0.02", "--verify")
    assert load["verified"] == 20
    return answer("stats", "--connect", endpoint)["ring_connections"]


def test_without_ring_memory_there_is_no_offer_and_no_socket(serve):
    service = serve(VALLEY, "--ring-memory=0")
    assert "ring" not in service.connect().must("hello") and not ring_file(service).exists()
    assert count_rings(service.endpoint) == 0


def test_clients_past_the_ring_memory_go_without(serve):
    service = serve(VALLEY, f"--ring-memory={3 * MEMORY_BYTES - 1}")
    first, second, third = greet(service).attach(), greet(service).attach(), greet(service)
    assert first.must("hello")["limits"]["max_ring_connections"] == 2
    with call_at(third.address, third.key[:KEY_HALF]) as doorbell:
        assert is_hung_up(doorbell)
    assert count_rings(service.endpoint) == 2
    second.close()
    wait_for(lambda: first.must("stats")["ring_connections"] == 1)
    third.attach().must("ping")


def test_a_client_that_finds_no_ring_socket_goes_without(serve):
    service = serve(VALLEY)
    assert count_rings(service.endpoint) > 0
    ring_file(service).unlink()
    assert count_rings(service.endpoint) == 0
    ring_file(service).write_text("precious")
    assert service.stop() == 0
    service.start().wait_for_log("no rings for .* not a socket")
    assert count_rings(service.endpoint) == 0 and ring_file(service).read_text() == "precious"


@pytest.mark.parametrize("length, has_rings", [(102, True), (103, False), (107, False)])
def test_a_path_with_no_room_for_the_suffix_goes_without(serve, length, has_rings):
    path = f"{serve().folder}/".ljust(length, "x")
    service = serve(VALLEY, "--listen", f"ipc://{path}")
    assert ("too long" not in service.log()) == has_rings == bool(count_rings(f"ipc://{path}"))
