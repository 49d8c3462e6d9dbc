"""The Python client in a process that forks, has many clients, or has a slow resolver."""

import asyncio
import socket
import sys
import threading

import msgpack
import pytest
import zmq.asyncio
from harness import PATIENCE, ROOT, run
from test_python_client import Client, WendError, failure, in_loop

VALLEY = ROOT / "deploy/samples/valley.map"


def run_script(script, *arguments):
    options = {"cwd": ROOT / "client/python", "timeout": PATIENCE, "errors_too": True}
    return run(sys.executable, "-BWignore::DeprecationWarning", "-c", script, *arguments, **options)


FORKS = """
import asyncio, os, signal, sys, threading, wend

def refusal(call):
    try:
        call()
    except wend.WendError as error:
        return error.code == "denied" and "fork()" in error.message

async def open_both():
    client = wend.Client(sys.argv[1], silence=1000)
    return client, await client.map("valley").create_world()

async def cost(world):
    return (await world.find((20, 16), (49, 16), profile="robot"))["cost"]

async def cost_in_a_new_world():
    return await cost((await open_both())[1])

loop = asyncio.new_event_loop()
threading.Thread(target=loop.run_forever, daemon=True).start()
in_parent = lambda work: asyncio.run_coroutine_threadsafe(work, loop).result()
client, world = in_parent(open_both())
waiting = wend.blocking.Client(sys.argv[1], silence=1000)

for closes in (True, False):
    if not os.fork():
        signal.alarm(100)
        assert client.state == waiting.state == "denied"
        assert refusal(lambda: asyncio.run(cost(world)))
        assert refusal(lambda: asyncio.run(world.move()))
        assert refusal(lambda: world.edit({"remove": 1}))
        assert refusal(lambda: waiting.request("hello"))
        for handle in (world, client, waiting) if closes else ():
            handle.close()
        assert asyncio.run(cost_in_a_new_world()) == 3283
        assert wend.blocking.Client(sys.argv[1]).request("hello")["maps"] == ("valley",)
        sys.exit()
    assert os.wait()[1] == 0
print(in_parent(cost(world)), waiting.request("stats")["ops"]["world.create"])
"""


def test_a_child_is_refused_its_parents_clients_and_harms_none(serve):
    assert run_script(FORKS, serve(VALLEY).endpoint) == "3283 3\n"


CROWD = """
import asyncio, resource, sys, wend

async def crowd(descriptors):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, hard))
    clients = []
    try:
        while len(clients) < 400:
            clients.append(wend.Client(sys.argv[1]))
            await clients[-1].request("ping")
    except OSError as error:
        assert "RLIMIT_NOFILE" in str(error)
    await asyncio.gather(*(client.request("ping") for client in clients))
    for client in clients:
        client.close()
    return len(clients)

counts = [asyncio.run(crowd(limit)) for limit in (*range(8, 40), 2048)]
print(counts[0], counts[-1])
"""


def test_only_descriptors_limit_the_clients_of_a_process(serve):
    assert run_script(CROWD, serve().endpoint) == "0 400\n"


@pytest.fixture
def names(monkeypatch):
    """Answers lookups from `hosts`. One of slow.test lasts as long as the test."""
    hosts = {"six.test": ["::1"], "both.test": ["::1", "127.0.0.1"]}
    asked, ending = [], threading.Event()

    def getaddrinfo(name, *_, **__):
        asked.append(name)
        if name == "slow.test":
            ending.wait()
        if name not in hosts:
            raise socket.gaierror("no such name")
        return [(0, 0, 0, "", (host, 0)) for host in hosts[name]]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    yield asked
    ending.set()


@pytest.mark.parametrize(
    "address, name", [("[::1]", "six.test"), ("[::1]", "both.test"), ("127.0.0.1", "both.test")]
)
@in_loop
async def test_tries_each_address_of_a_name(serve, names, address, name):
    port = serve(f"--listen=tcp://{address}:0").tcp_endpoint().rpartition(":")[2]
    with Client(f"tcp://{name}:{port}") as client:
        await client.request("ping")


@in_loop
async def test_a_slow_lookup_holds_up_no_other_client_nor_the_end_of_the_loop(serve, names):
    endpoint = serve().endpoint
    with Client("tcp://slow.test:1") as slow, Client("tcp://slow.test:2"):
        with Client(endpoint) as quick, Client("tcp://unknown.test:1") as lost:
            await quick.request("ping")
            while "can't look up its host: no such name" not in lost.cause:
                await asyncio.sleep(0.01)
        assert "expired" in await failure(slow.request("ping", {"deadline_ms": 1}))
    assert names.count("slow.test") == 1


@in_loop
async def test_leaves_room_for_curve_where_the_service_counts_it(tmp_path):
    (server_key, server_secret), (_, secret) = zmq.curve_keypair(), zmq.curve_keypair()
    with zmq.asyncio.Context.instance().socket(zmq.ROUTER) as router:
        router.curve_server, router.curve_secretkey, router.maxmsgsize = True, server_secret, 1000
        endpoint = f"tcp://127.0.0.1:{router.bind_to_random_port('tcp://127.0.0.1')}"
        limits = {"max_frame_bytes": 1000, "max_waiting_commands": 1000}

        async def answer_all():
            while True:
                peer, frame = await router.recv_multipart()
                got = msgpack.unpackb(frame)
                batch = got if isinstance(got, list) else [got]
                replies = [{"id": each["id"], "status": "ok", "limits": limits} for each in batch]
                await router.send_multipart([peer, msgpack.packb(replies)])

        answering = asyncio.create_task(answer_all())
        with Client(endpoint, server_key=server_key.decode(), secret_key=secret.decode()) as client:
            with pytest.raises(WendError, match="too_large"):
                for size in range(900, 1000):
                    await client.request("ping", {"padding": "x" * size})
            assert size > 930
        answering.cancel()


@in_loop
async def test_requests_that_share_a_timer_expire_each_in_its_own_time(tmp_path):
    now = asyncio.get_running_loop().time
    with Client(f"ipc://{tmp_path.parent}/nobody", timeout=0.1) as client:
        lasting = client.request("ping", {"deadline_ms": 10**7})
        for _ in range(2):
            first = client.request("ping")
            await asyncio.sleep(0.05)
            called, second = now(), client.request("ping")
            assert "expired" in await failure(first) and "expired" in await failure(second)
            assert now() - called >= 0.1
        assert lasting.cancel()
