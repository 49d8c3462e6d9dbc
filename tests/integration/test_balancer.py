"""Three nodes behind HAProxy, as deploy/haproxy configures it."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess

from harness import PATIENCE, ROOT, WEND, random_rows, wait_for, write_map

HAPROXY = shutil.which("haproxy") or "/usr/sbin/haproxy"
INSTANCES = 9


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def balancer(nodes):
    """Gives its endpoint."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        env = {**os.environ, "WEND_LISTEN": f"fd@{listener.fileno()}"}
        for number, node in enumerate(nodes, 1):
            env[f"WEND_NODE{number}"] = node.tcp_endpoint().removeprefix("tcp://")
            env[f"WEND_NODE{number}_HTTP_PORT"] = node.wait_for_log(r"http://127.0.0.1:(\d+)")[1]
        configuration = ROOT / "deploy/haproxy/haproxy.cfg"
        with running(HAPROXY, "-db", "-f", configuration, env=env, pass_fds=[listener.fileno()]):
            yield f"tcp://127.0.0.1:{listener.getsockname()[1]}"


def test_no_answer_is_lost_or_wrong_when_one_node_dies_and_another_drains(serve, tmp_path):
    field = write_map(tmp_path / "field.map", random_rows(1, 48, 48))
    flags = ("--listen=tcp://127.0.0.1:0", "--http=127.0.0.1:0", "--workers=1", field)
    nodes = [serve(*flags), serve("--drain-ms=3600000", *flags), serve(*flags)]
    dying, draining, last = nodes
    probes = {node: node.connect() for node in nodes}

    def stats(node):
        return probes[node].must("stats")

    def wait_for_more_work(node):
        done = stats(node)["statuses"]["ok"]
        polls = iter(range(1, 10**9))  # each of which counts as an answer too
        wait_for(lambda: stats(node)["statuses"]["ok"] - next(polls) > done + 80, "more work")

    with balancer(nodes) as endpoint:
        command = [WEND, "load", "--connect", endpoint, "--map=field", "--verify", "--json"]
        command += [f"--instances={INSTANCES}", "--rate=200", "--edit-every=4", "--profile=robot"]
        with running(*command, f"--seconds={4 * PATIENCE}", stdout=subprocess.PIPE) as load:
            for node in nodes:
                wait_for(lambda: stats(node)["worlds"], "a share of the games")
            wait_for_more_work(dying)

            # Frozen first, so that it dies with requests unanswered.
            dying.process.send_signal(signal.SIGSTOP)
            wait_for_more_work(draining)
            dying.stop(signal.SIGKILL)
            wait_for(lambda: stats(draining)["worlds"] + stats(last)["worlds"] == INSTANCES)

            draining.process.send_signal(signal.SIGTERM)
            wait_for(lambda: stats(last)["worlds"] == INSTANCES, "the games to leave")
            assert draining.stop() == 0  # a second SIGTERM cuts the drain short
            wait_for_more_work(last)

            load.send_signal(signal.SIGINT)
            report = json.loads(load.communicate(timeout=PATIENCE)[0])
    assert report["sent"] == report["answered"] == report["verified"] > 160
    assert [report[count] for count in ("lost", "wrong", "errors", "failed_edits")] == [0] * 4
    assert report["edits"] > 40
