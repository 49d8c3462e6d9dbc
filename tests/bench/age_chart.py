#!/usr/bin/python3
"""Plays matches on worlds of several ages with bench_play, and draws the ratios as an SVG chart.

Usage: age_chart.py CHART.svg MAP:PROFILE...
The table on standard output has the times behind each point, in microseconds a query.
"""

import os
import subprocess
import sys
from html import escape
from pathlib import Path

AGES = [0, 50, 500, 5000]
COLOURS = ["#1f6fb2", "#c2571a", "#2e8540", "#7b4fa3"]
WIDTH, HEIGHT = 720, 320
LEFT, RIGHT, TOP, BOTTOM = 60, 530, 50, 265
BENCH_PLAY = Path(os.environ.get("WEND_BUILD", "build"), "bin/bench_play")


def play(map_path: str, profile: str, age: int) -> float:
    flags = ["--profile", profile, "--seconds", "3", "--rings-only"]
    flags += ["--age", str(age)] if age else []
    output = subprocess.check_output([BENCH_PLAY, map_path, *flags], text=True)
    heading, row = output.splitlines()[:2]
    if age == AGES[0]:
        print(f"{'age':>5} {heading}")
    print(f"{age:5} {row}", flush=True)
    return float(row.split()[2].rstrip("x"))


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">'
        f"{escape(words)}</text>"
    )


def draw(lines: dict[str, list[float]]) -> str:
    highest = 5 * (int(max(max(ratios) for ratios in lines.values())) // 5 + 1)
    columns = [LEFT + (RIGHT - LEFT) * i / (len(AGES) - 1) for i in range(len(AGES))]

    def level(ratio: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * ratio / highest

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" '
        'font-family="sans-serif" font-size="14">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        text(16, 26, "A real match: the CPU time of plain A* over Wend's", "start"),
        text((LEFT + RIGHT) / 2, BOTTOM + 44, "Edits that each world has had"),
        *(text(x, BOTTOM + 22, f"{age:,}") for x, age in zip(columns, AGES)),
    ]
    for ratio in range(0, highest + 1, 5):
        parts.append(f'<path d="M{LEFT} {level(ratio):.0f}H{RIGHT}" stroke="#dde1e6"/>')
        parts.append(text(LEFT - 10, level(ratio) + 5, f"{ratio}×", "end"))
    for place, ((name, ratios), colour) in enumerate(zip(lines.items(), COLOURS)):
        points = " ".join(f"{x:.0f},{level(ratio):.0f}" for x, ratio in zip(columns, ratios))
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="3"/>'
        )
        parts.append(text(RIGHT + 24, TOP + 20 + 24 * place, name, "start", colour))
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    if not 3 <= len(sys.argv) <= 2 + len(COLOURS):
        sys.exit(__doc__)
    lines = {}
    for argument in sys.argv[2:]:
        map_path, _, profile = argument.partition(":")
        lines[Path(map_path).stem] = [play(map_path, profile or "walker", age) for age in AGES]
    Path(sys.argv[1]).write_text(draw(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
