#!/usr/bin/python3
"""The CPU time that the Python and Node clients cost their process for a query, by batch size.

Usage: clients.py [REVISION], to compare them with those of a Git revision.
The queries are short trips in a world over the sample valley. Each figure is the median of rounds
that the clients take in turns, and counts all of a process's threads.
"""

import contextlib
import io
import json
import random
import shutil
import statistics
import subprocess
import sys
import tarfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from harness import ROOT, Service, run, trip  # noqa: E402

BATCHES = {256: 20, 16: 6, 1: 1}  # and how often a round goes through the trips
TRIPS, ROUNDS = 512, 9

# Each is given the endpoint and the trips. For each line of "BATCH REPEATS" that it reads, it
# prints the seconds of CPU time and those that elapsed.
PYTHON = """
import asyncio, json, sys, time, wend
async def main(endpoint, trips):
    with wend.Client(endpoint) as client:
        world = await client.map("valley").create_world()
        for batch, repeats in (map(int, line.split()) for line in sys.stdin):
            before, start = time.process_time(), time.monotonic()
            for i in [*range(0, len(trips), batch)] * repeats:
                for route in [world.find(a, b, profile="robot") for a, b in trips[i : i + batch]]:
                    assert (await route)["status"] == "ok"
            print(time.process_time() - before, time.monotonic() - start, flush=True)
asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))
"""
NODE = """
(async (endpoint, trips) => {
  const client = new (require("./dist").Client)({ endpoint });
  const world = await client.map("valley").createWorld();
  const find = ([a, b]) => world.find(a, b, { profile: "robot" });
  for await (const line of require("readline").createInterface(process.stdin)) {
    const [batch, repeats] = line.split(" ").map(Number);
    const [before, start] = [process.cpuUsage(), performance.now()];
    for (let round = 0; round < repeats; round++)
      for (let i = 0; i < trips.length; i += batch)
        for (const route of await Promise.all(trips.slice(i, i + batch).map(find)))
          if (route.status !== "ok") throw route;
    const { user, system } = process.cpuUsage(before);
    console.log((user + system) / 1e6, (performance.now() - start) / 1e3);
  }
  client.close();
})(process.argv[1], JSON.parse(process.argv[2]));
"""


def short_trips(client):
    rng, info = random.Random(1), client.must("map.info", map="valley")
    starts = [(rng.randrange(info["width"]), rng.randrange(info["height"])) for _ in range(3000)]
    trips = [((x, y), (x + rng.randint(-12, 12), y + rng.randint(-12, 12))) for x, y in starts]
    finds = [{"op": "find", **trip(*ends, map="valley", profile="robot")} for ends in trips]
    return [ends for ends, got in zip(trips, client.call_batch(finds)) if got["status"] == "ok"]


def checkout(revision, folder):
    """Gives the folder of the clients, with Node's built."""
    if revision:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", revision, "client"])
        tarfile.open(fileobj=io.BytesIO(archive)).extractall(folder)
    else:
        shutil.copytree(ROOT / "client", folder / "client", ignore=lambda *_: ["node_modules"])
    run(
        "npm",
        "ci",
        "--prefer-offline",
        "--no-audit",
        "--ignore-scripts",
        cwd=folder / "client/node",
    )
    run("node_modules/.bin/tsc", cwd=folder / "client/node")
    return folder / "client"


def time_round(process, batch):
    """The microseconds of CPU time for a query, and those that elapsed."""
    print(batch, BATCHES[batch], file=process.stdin, flush=True)
    return [float(s) * 1e6 / (TRIPS * BATCHES[batch]) for s in process.stdout.readline().split()]


def compare(name, command, folders):
    with contextlib.ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes = [
            stack.enter_context(subprocess.Popen(command, cwd=folder / name, **pipes))
            for folder in folders
        ]
        for batch in BATCHES:
            rounds = [[time_round(process, batch) for process in processes] for _ in range(ROUNDS)]
            (new, elapsed), *old = [list(map(statistics.median, zip(*own))) for own in zip(*rounds)]
            against = "".join(f"  {cpu:10.1f}  {cpu / new:5.1f}" for cpu, _ in old)
            print(f"{name:6}  {batch:5}  {elapsed:10.1f}  {new:6.1f}{against}")


def main(revision=None):
    with contextlib.closing(Service("--workers", 1, ROOT / "deploy/samples/valley.map")) as service:
        trips = random.Random(2).sample(short_trips(service.start().connect()), TRIPS)
        folders = [checkout(None, service.folder / "new")]
        folders += [checkout(revision, service.folder / "old")] if revision else []
        arguments = service.endpoint, json.dumps(trips)
        against = f"  {revision:>10.10}  ratio" if revision else ""
        print(f"client  batch  elapsed us  CPU us{against}")
        compare("python", [sys.executable, "-c", PYTHON, *arguments], folders)
        compare("node", ["node", "-e", NODE, *arguments], folders)


if __name__ == "__main__":
    main(*sys.argv[1:])
