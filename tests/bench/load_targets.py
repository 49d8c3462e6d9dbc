#!/usr/bin/python3
"""Measures how a real wendd with one worker bears overload and a crowd.

The load comes over ipc in batches of 8, and only answers within 250 ms count. To find a peak, the
rate rises by half until a tenth of the queries go unanswered. So a peak is known only to within one
step, and a share of it can be over 100%.

Overload: 100 instances ask for a robot's far trips at the peak rate, at ten times that, and at ten
times for four times as long. The service has no tables, so that the tester can keep up.
A crowd: 10 and then 1,000 instances ask for the default mix.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

SIDE = 512
LONG_TRIPS = ["--profile", "robot", "--mix", "0,1,0", "--instances", 100]


def write_map(path):
    """Open ground with roads, water and walls, in patches of 8x8 tiles."""
    rng = random.Random(1)
    patches = [rng.choices("......==~@@", k=SIDE // 8) for _ in range(SIDE // 8)]
    path.write_text("".join(("".join(letter * 8 for letter in row) + "\n") * 8 for row in patches))


class Bench:
    def __init__(self, build, folder, seconds, index):
        self.wend, self.seconds, self.endpoint = build / "bin/wend", seconds, f"ipc://{folder}/s"
        write_map(folder / "patches.map")
        flags = ["--listen", self.endpoint, "--cache=none", "--workers=1", f"--index={index}"]
        self.service = subprocess.Popen(
            [build / "bin/wendd", *flags, folder / "patches.map"], stderr=subprocess.PIPE
        )
        if not any(b"ready: " in line for line in self.service.stderr):
            raise SystemExit("wendd did not start")

    def load(self, label, rate, *options, stretch=1):
        """Runs `wend load`, prints a row, and returns its report."""
        options += ("--rate", round(rate), "--seconds", self.seconds * stretch, "--batch", 8)
        command = [self.wend, "load", "--connect", self.endpoint, "--deadline-ms=250", "--json"]
        done = subprocess.run([*command, *map(str, options)], capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        report = json.loads(done.stdout)
        report["mib"] = (report["peak_memory_bytes"] or 0) / 2**20
        print(
            f"{label:22}{report['sent'] / report['seconds']:10.0f}{report['throughput']:11.0f}"
            f"{report['mib']:8.1f}",
            flush=True,
        )
        time.sleep(0.5)  # for the service to free the worlds
        return report

    def peak(self, label, rate, *options):
        """Raises the rate by half until a tenth goes unanswered. Returns the best run."""
        runs = []
        while not runs or runs[-1]["throughput"] > 0.9 * runs[-1]["rate"]:
            runs.append(self.load(label, rate * 1.5 ** len(runs), *options))
        return max(runs, key=lambda run: run["throughput"])


def overload(bench):
    peak = bench.peak("long trips", 200, *LONG_TRIPS)
    flood = bench.load("10 times the peak", 10 * peak["throughput"], *LONG_TRIPS)
    longer = bench.load("  for 4 times as long", 10 * peak["throughput"], *LONG_TRIPS, stretch=4)
    return (
        f"At 10 times the peak: {longer['throughput'] / peak['throughput']:.0%} of its throughput "
        f"(target: over 90%), in {flood['mib']:.0f} MiB and then {longer['mib']:.0f} MiB"
    )


def crowd(bench):
    few, many = (bench.peak(f"{n} instances", 5000, "--instances", n) for n in (10, 1000))
    return (
        f"With 1,000 instances: {many['throughput'] / few['throughput']:.0%} of the throughput "
        "with 10 (target: 70% or more)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of a Release build")
    parser.add_argument("--seconds", type=float, default=3, help="at each rate (default: 3)")
    arguments = parser.parse_args()
    print(f"{'':22}{'sent/s':>10}{'answers/s':>11}{'MiB':>8}")
    verdicts = []
    # Without tables the peak is low enough for the tester to send ten times as much.
    for measure, index in ((overload, "none"), (crowd, "walker")):
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(arguments.build, Path(folder), arguments.seconds, index)
            try:
                verdicts.append(measure(bench))
            finally:
                bench.service.terminate()
                bench.service.wait()
    print("", *verdicts, sep="\n")


if __name__ == "__main__":
    main()
