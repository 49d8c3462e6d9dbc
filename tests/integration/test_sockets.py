"""Where the service listens, who may connect, and how connections end."""

import grp
import os
import resource
import signal
import socket
import stat
from pathlib import Path

import pytest
import zmq
from zmq.utils.monitor import recv_monitor_message

from harness import PATIENCE, wait_for, write_map

LOOPBACK = ("--listen", "tcp://127.0.0.1:0")


def path_of(service):
    return Path(service.endpoint.removeprefix("ipc://"))


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def refusal(serve, *arguments, **options):
    """The exit status and the log of a service that must not start."""
    service = serve(*arguments, wait=False, **options)
    return service.process.wait(PATIENCE), service.log()


def watch(client, events):
    """Returns a function that waits for the next of those events."""
    monitor = client.socket.get_monitor_socket(events)

    def next_event():
        with monitor:
            assert monitor.poll(PATIENCE * 1000)
            event = recv_monitor_message(monitor)["event"]
            client.socket.disable_monitor()
        return event

    return next_event


def make_world(client):
    client.must("map.put", map="m", rows=["..."])
    client.must("world.create", world="w", map="m")


def test_the_default_socket_is_private_and_is_removed(serve):
    service = serve(listen=False, prefix=("sh", "-c", 'umask 0; exec "$@"', "-"))
    service.connect().must("hello")
    assert (mode_of(path_of(service).parent), mode_of(path_of(service))) == (0o700, 0o600)
    assert service.stop() == 0
    assert list(path_of(service).parent.iterdir()) == []


def test_the_default_folder_must_be_private(serve, tmp_path):
    (tmp_path / "wend").mkdir()
    (tmp_path / "wend").chmod(0o755)
    status, log = refusal(serve, listen=False, env={"XDG_RUNTIME_DIR": str(tmp_path)})
    assert status != 0 and "only this user" in log


def test_the_environment_can_name_the_default(serve):
    service = serve(listen=False, env={"WEND_ENDPOINT": LOOPBACK[1]})
    service.connect(service.tcp_endpoint()).must("hello")


def test_a_group_may_be_let_in(serve):
    service = serve("--socket-group", grp.getgrgid(os.getgid()).gr_name)
    assert (mode_of(path_of(service)), path_of(service).stat().st_gid) == (0o660, os.getgid())


def test_a_live_socket_is_left_alone_and_a_dead_one_replaced(serve):
    first = serve()
    identity = first.connect().must("ping")["service"]
    status, log = refusal(serve, "--listen", first.endpoint)
    assert status == 1 and "in use" in log
    assert first.connect().must("ping")["service"] == identity
    first.stop(signal.SIGKILL)
    assert first.start().connect().must("ping")["service"] != identity


def test_another_file_is_never_deleted(serve):
    service = serve()
    path_of(service).unlink()
    path_of(service).write_text("precious")
    assert service.stop() == 0
    status, log = refusal(serve, "--listen", service.endpoint)
    assert status == 1 and "not a socket" in log
    assert path_of(service).read_text() == "precious"


@pytest.mark.parametrize(
    "arguments, words",
    [
        (("--listen", "tcp://0.0.0.0:0"), "--insecure"),
        (("--listen", "tcp://*:0"), "--insecure"),
        (("--listen", "tcp://127.0.0.1:65536"), "port"),
        (("--listen", "ipc://@wend"), "path"),
        (("--listen", "ipc:///" + "long" * 30), "107"),
        (("--listen", "udp://127.0.0.1:1"), "tcp://HOST:PORT"),
        (("--client-keys", "keys"), "--secret-key"),
        (("--socket-group", "no such group"), "no such group"),
    ],
)
def test_an_unsafe_or_wrong_endpoint_is_refused(serve, arguments, words):
    status, log = refusal(serve, "--check", *arguments)  # which binds nothing, even if it passes
    assert status == 2 and words in log


def test_only_local_peers_hear_of_the_image(serve, tmp_path):
    service = serve(*LOOPBACK, write_map(tmp_path / "m.map", ["..."]))
    assert Path(service.connect().must("map.info", map="m")["image"]).is_file()
    assert "image" not in service.connect(service.tcp_endpoint()).must("map.info", map="m")


def test_curve_admits_the_listed_keys_alone(serve, tmp_path):
    server, friend, stranger = (zmq.curve_keypair() for _ in range(3))
    (tmp_path / "secret").write_bytes(server[1])
    (tmp_path / "clients").write_bytes(friend[0])
    keys = ("--secret-key", tmp_path / "secret", "--client-keys", tmp_path / "clients")
    service = serve(*LOOPBACK, *keys)

    def connect(pair, server_key=server[0]):
        options = {"curve_publickey": pair[0], "curve_secretkey": pair[1]}
        return service.connect(service.tcp_endpoint(), curve_serverkey=server_key, **options)

    # A peer that sees a mismatch first hangs up for good, before the service has seen it. So it
    # may take several peers to get the log line.
    def is_refused(client, words):
        client.send("hello")
        assert not client.socket.poll(200)
        client.close()
        return words in service.log()

    connect(friend).must("hello")
    service.connect().must("hello")  # ipc needs no key
    for intruder, words in [
        (lambda: connect(stranger), "is not in --client-keys"),
        (lambda: connect(friend, stranger[0]), "wrong server key"),
        (lambda: service.connect(service.tcp_endpoint()), "only one side uses CURVE"),
    ]:
        wait_for(lambda: is_refused(intruder(), words), f"'{words}' in the log")

    (tmp_path / "clients").write_bytes(stranger[0])
    service.process.send_signal(signal.SIGHUP)
    service.wait_for_log("allowing 1 client keys")
    connect(stranger).must("hello")


@pytest.mark.parametrize("over_tcp", [False, True])
def test_a_reused_routing_id_inherits_nothing(serve, over_tcp):
    service = serve(*LOOPBACK)
    endpoint = service.tcp_endpoint() if over_tcp else None
    watcher = service.connect()
    for _ in range(20):
        client = service.connect(endpoint, routing_id=b"game", linger=1000)
        assert client.call("world.drop", world="w")["code"] == "unknown_world"
        make_world(client)
        client.send_batch([{"op": "world.drop", "world": "w"}] + [{"op": "ping"}] * 100)
        client.send("world.create", world="w", map="m")  # maybe read only after it has gone
        client.close()
        wait_for(lambda: watcher.must("stats")["connections"] == 1)
    wait_for(lambda: watcher.must("stats")["worlds"] == 0)


def test_a_live_peers_routing_id_gives_nothing(serve):
    service = serve()
    owner = service.connect(routing_id=b"game")
    make_world(owner)
    intruder = service.connect(routing_id=b"game")
    intruder.send("world.drop", world="w")
    service.connect().must("hello")  # by now the intruder has had its chance
    owner.must("world.drop", world="w")
    assert not intruder.socket.poll(0)


@pytest.mark.parametrize("size", [4096, 1 << 20])
def test_a_frame_past_the_limit_ends_its_connection_alone(serve, size):
    service = serve("--max-frame", "4K")
    client, other = service.connect(), service.connect()
    make_world(client)
    make_world(other)
    disconnected = watch(client, zmq.EVENT_DISCONNECTED)
    client.send("map.put", map="big", rows=["." * size])
    disconnected()
    wait_for(lambda: other.must("stats")["worlds"] == 1)
    assert client.call("world.drop", world="w")["code"] == "unknown_world"


def test_curve_takes_none_of_a_frame_and_one_byte_too_many_is_logged(serve, tmp_path):
    server, (public, secret) = zmq.curve_keypair(), zmq.curve_keypair()
    (tmp_path / "secret").write_bytes(server[1])
    service = serve(*LOOPBACK, "--secret-key", tmp_path / "secret", "--max-frame=4K")
    keys = {"curve_serverkey": server[0], "curve_publickey": public, "curve_secretkey": secret}
    client = service.connect(service.tcp_endpoint(), **keys)
    client.must("connection.name", name="arena")
    client.socket.send(bytes(4096))
    assert client.receive_frame()["code"] == "invalid"
    client.socket.send(bytes(4097))
    service.wait_for_log("ended .*arena.*: its frame of 4097 bytes is over --max-frame")


def open_raw(service, count):
    """Connections that never shake hands."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 8192)), hard))
    peers = [socket.socket(socket.AF_UNIX) for _ in range(count)]
    for peer in peers:
        peer.connect(str(path_of(service)))
        peer.settimeout(PATIENCE)
    return peers


def is_hung_up_on(peer):
    while peer.recv(256):
        pass
    return True


def test_connections_past_the_cap_are_closed(serve):
    service = serve(prefix=("prlimit", "--nofile=256:256"))
    client = service.connect()
    assert client.must("hello")["limits"]["max_connections"] == 128
    seated = open_raw(service, 127)
    for _ in range(10):
        for peer in open_raw(service, 50):
            with peer:
                assert is_hung_up_on(peer)
    client.must("hello")
    assert service.log().count("closed a new connection") < 100
    for peer in seated:
        peer.close()
    service.connect().must("hello")


def test_a_burst_of_connections_does_not_abort_libzmq(serve):
    service = serve(prefix=("prlimit", "--nofile=64:64"))
    client = service.connect()
    client.must("hello")
    service.process.send_signal(signal.SIGSTOP)  # so that they all arrive at once
    peers = open_raw(service, 120)
    service.process.send_signal(signal.SIGCONT)
    assert is_hung_up_on(peers[-1]) and service.process.poll() is None
    client.must("hello")
    for peer in peers:
        peer.close()


@pytest.mark.skipif(resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 4096, reason="a low hard limit")
def test_2000_connections_fit_under_the_usual_soft_limit(serve):
    service = serve(prefix=("prlimit", "--nofile=1024:4096"))
    peers = open_raw(service, 2000)
    service.connect().must("hello")
    assert "closed a new connection" not in service.log()
    for peer in peers:
        peer.close()
