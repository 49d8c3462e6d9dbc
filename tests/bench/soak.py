#!/usr/bin/python3
"""Shows whether a wendd's memory stays flat under edits, objects, churning connections and reloads.

Each round connects new game instances over rings, half of which quit and half of which are killed,
and reloads a changed map under them. One more game lasts the whole run, and keeps moving its teams'
objects. Memory is read between rounds, once the other worlds are gone.
"""

import argparse
import asyncio
import json
import os
import random
import signal
import statistics
import sys
import tempfile
import time
from asyncio.subprocess import PIPE
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "client/python"))
import wend  # noqa: E402
from wend.messages import Change, Point  # noqa: E402

ROUND_SECONDS = 5
SIDE, OBJECTS, TEAMS = 256, 200, 4
INSTANCES = 50  # of each tester
MOST_GROWTH = 1.2  # from the second quarter of the run to the last; freed pages linger a while


def make_rows(side: int, seed: int) -> list[str]:
    chance = random.Random(seed)
    return ["".join(chance.choices(".=~@r", [70, 10, 5, 12, 3], k=side)) for _ in range(side)]


def write_map(path: Path, seed: int) -> None:
    path.with_suffix(".new").write_text("\n".join(make_rows(SIDE, seed)) + "\n")
    path.with_suffix(".new").replace(path)


async def upload_and_leave(endpoint: str, seed: int) -> None:
    with wend.Client(endpoint) as client:
        world = await (await client.upload(make_rows(64, seed))).create_world()
        world.edit({"rect": (8, 8, 4, 4), "obstacle": "solid"})
        await world.field([(0, 0)], profile={"size": 1 + seed % 3, "costs": {"open": 1 + seed}})


def any_point(chance: random.Random) -> Point:
    return chance.randrange(SIDE - 8), chance.randrange(SIDE - 8)


def any_change(chance: random.Random) -> Change:
    put, teams = chance.randint(1, OBJECTS), chance.sample(range(TEAMS), 2)
    rect = (*any_point(chance), chance.randint(1, 8), chance.randint(1, 8))
    changes: list[Change] = [
        {"put": put, "teams": teams, "rect": rect, "obstacle": "solid"},
        {"put": put, "teams": teams, "rect": rect, "extra_cost": chance.randint(1, 500)},
        {"put": put, "teams": teams, "link": (any_point(chance), any_point(chance)), "cost": 900},
        {"put": put, "teams": teams, "fence": rect, "side": "north", "stops": "entering"},
        {"remove": put},
    ]
    return chance.choice(changes)


async def move_objects(world: wend.World, seed: int) -> None:
    chance = random.Random(seed)
    for _ in range(20 * ROUND_SECONDS):
        await world.edit([any_change(chance) for _ in range(3)])
        for team in range(TEAMS):
            await world.find(any_point(chance), any_point(chance), profile="robot", team=team)
        await asyncio.sleep(1 / 25)


async def play_round(
    options: argparse.Namespace, client: wend.Client, endpoint: str, service: int, seed: int
) -> int:
    """Gives the number of queries that were answered to the games that quit."""
    command = [options.build / "bin/wend", "load", "--json", "--connect", endpoint, "--map=field"]
    command += [f"--instances={INSTANCES}", f"--rate={options.rate // 2}", "--edit-every=5"]
    command += [f"--seed={seed}"]
    quitting, killed = [
        await asyncio.create_subprocess_exec(*command, *more, stdout=PIPE, stderr=PIPE)
        for more in (
            [f"--seconds={ROUND_SECONDS}", "--profile=robot"],
            ["--seconds=120", "--profile=vehicle", "--ticking"],
        )
    ]
    await asyncio.sleep(ROUND_SECONDS / 2)
    async with asyncio.timeout(60):
        while (await client.request("stats"))["ring_connections"] < INSTANCES:
            await asyncio.sleep(0.1)
    os.kill(service, signal.SIGHUP)
    await upload_and_leave(endpoint, seed)
    report, progress = await quitting.communicate()
    killed.kill()
    await killed.wait()
    if quitting.returncode:
        sys.exit(f"wend load failed:\n{(progress + report).decode()}")
    return int(json.loads(report)["answered"])


async def heap_when_idle(client: wend.Client) -> int:
    async with asyncio.timeout(60):
        while (stats := await client.request("stats"))["worlds"] > 1:
            await asyncio.sleep(0.1)
    return int(stats["allocated_bytes"])


async def soak(options: argparse.Namespace, folder: Path) -> list[tuple[float, float]]:
    """Gives the heap and the resident memory after each round, in MiB."""
    endpoint, map_path = f"ipc://{folder}/wend.sock", folder / "field.map"
    write_map(map_path, 0)
    command = [options.build / "bin/wendd", "--listen", endpoint, "--log-level=warning", map_path]
    command += ["--cache", folder / "cache", "--cache-size=48M", "--index=robot"]
    service = await asyncio.create_subprocess_exec(*command)
    samples: list[tuple[float, float]] = []
    started, answered = time.monotonic(), 0
    print("seconds   answered  heap MiB  resident MiB  descriptors")
    try:
        with wend.Client(endpoint) as client:
            world = await client.map("field").create_world()
            while time.monotonic() - started < options.seconds or len(samples) < 4:
                seed = len(samples) + 1
                write_map(map_path, seed)
                moving = asyncio.create_task(move_objects(world, seed))
                answered += await play_round(options, client, endpoint, service.pid, seed)
                await moving
                heap = await heap_when_idle(client) / 2**20
                pages = int(Path(f"/proc/{service.pid}/statm").read_text().split()[1])
                resident = pages * os.sysconf("SC_PAGE_SIZE") / 2**20
                samples.append((heap, resident))
                print(
                    f"{time.monotonic() - started:7.0f} {answered:10} {heap:9.1f} {resident:13.1f}"
                    f" {len(os.listdir(f'/proc/{service.pid}/fd')):12}",
                    flush=True,
                )
    finally:
        service.terminate()
        await service.wait()
    return samples


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default="build", help="a Release build's folder")
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--rate", type=int, default=1000, help="queries a second")
    with tempfile.TemporaryDirectory() as folder:
        samples = asyncio.run(soak(parser.parse_args(), Path(folder)))
    quarter, is_flat = len(samples) // 4, True
    for name, series in zip(("heap", "resident"), zip(*samples)):
        early = statistics.median(series[quarter : 2 * quarter])
        late = statistics.median(series[-quarter:])
        print(f"{name}: median {early:.1f} MiB in the second quarter, {late:.1f} MiB in the last")
        is_flat &= late <= early * MOST_GROWTH
    return 0 if is_flat else 1


if __name__ == "__main__":
    sys.exit(main())
