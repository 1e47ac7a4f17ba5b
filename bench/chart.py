"""Draws plait's speed against the fastest peer of each workload, from `race.py --out`, as SVG.

The same figures go to standard output as a table.
"""

import argparse
import json
import math
import statistics
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

from libraries import OURS, PEERS
from measuring import print_table
from race import TIMES, Table

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 700, 130, 170, 40, 30
ROW_HEIGHT, BAR_HEIGHT, GAP = 22, 14, 8
MOST_TICKS = 8

# An image can't tell what page it is on, so each of these has a contrast of 4 or more with both
# white and near-black.
INK, FASTER, SLOWER = "#737b85", "#2f7de1", "#cf5a1f"

TITLES = {"steady": "Steady state", "first": "First call"}


class Bar(NamedTuple):
    workload: str
    speed: float
    peer: str


def bars_of(table: Table, library: str, key: str) -> list[Bar]:
    """Fastest first. A workload that the library or every peer failed to run has no bar."""
    bars = []
    for workload, row in table.items():
        peers = [(times[key], name) for name, times in row.items() if name in PEERS]
        if library in row and peers:
            seconds, peer = min(peers)
            bars.append(Bar(workload, seconds / row[library][key], peer))
    return sorted(bars, key=lambda bar: -bar.speed)


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    style = f'text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" dy="0.35em" {style}>{escape(words)}</text>'


def shapes(title: str, bars: list[Bar]) -> Iterator[str]:
    """The scale is logarithmic and bars start at 1x, so a loss looks as large as an equal gain."""
    low = min(0, math.floor(math.log2(bars[-1].speed)))
    high = max(1, math.ceil(math.log2(bars[0].speed)))
    bottom = TOP + len(bars) * ROW_HEIGHT

    def x_of(speed: float) -> float:
        return LEFT + (math.log2(speed) - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    yield text(GAP, TOP / 2 - GAP / 2, title, weight="bold")
    step = math.ceil((high - low) / MOST_TICKS)
    for tick in (2.0**power for power in range(low, high + 1) if power % step == 0):
        stroke = f'stroke="{INK}" stroke-opacity="{1 if tick == 1 else 0.25}"'
        yield f'<path d="M{x_of(tick):.1f} {TOP}V{bottom}" {stroke}/>'
        yield text(x_of(tick), bottom + BOTTOM / 2, f"{tick:g}x", "middle")
    for index, bar in enumerate(bars):
        y = TOP + (index + 0.5) * ROW_HEIGHT
        colour = FASTER if bar.speed >= 1 else SLOWER
        stroke = f'stroke="{colour}" stroke-width="{BAR_HEIGHT}"'
        yield text(LEFT - GAP, y, bar.workload, "end")
        yield f'<path d="M{x_of(1):.1f} {y}H{x_of(bar.speed):.1f}" {stroke}/>'
        yield text(WIDTH - RIGHT + 7 * GAP, y, f"{bar.speed:.2f}x", "end", "bold")
        yield text(WIDTH - RIGHT + 8 * GAP, y, bar.peer)


def svg(title: str, bars: list[Bar]) -> str:
    height = TOP + len(bars) * ROW_HEIGHT + BOTTOM
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}"'
        f' role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}">'
    )
    return "\n".join([opening, f"<title>{escape(title)}</title>", *shapes(title, bars), "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="the JSON that race.py wrote")
    parser.add_argument("chart", type=Path, help="the SVG to write")
    parser.add_argument("--library", choices=list(OURS), default="plait")
    parser.add_argument("--time", choices=TIMES, default="steady")
    parser.add_argument("--without", nargs="+", default=[], help="workloads to leave out")
    options = parser.parse_args()
    table = json.loads(options.table.read_text())
    table = {name: row for name, row in table.items() if name not in options.without}
    bars = bars_of(table, options.library, options.time)
    if not bars:
        parser.error(f"no workload has times for both {options.library} and a peer")
    mean = statistics.geometric_mean(bar.speed for bar in bars)
    title = (
        f"{TITLES[options.time]}: speed of {options.library} against the fastest peer"
        f" (geometric mean {mean:.2f}x)"
    )
    options.chart.write_text(svg(title, bars))
    rows = ([bar.workload, bar.peer, f"{bar.speed:.2f}x"] for bar in bars)
    print_table(title, ["Workload", "Fastest peer", "Speed"], rows)


if __name__ == "__main__":
    main()
