#!/usr/bin/env python3
"""Draws the first table of a page as bars. Usage: chart.py docs/performance.md > CHART.svg"""

import math
import re
import sys
from pathlib import Path

LEFT, DOUBLING, ROW, TOP = 230, 84, 24, 34
INK, MET, SHORT = "#24292f", "#1f6feb", "#9db7dd"


def rows_of(page: str) -> list[tuple[str, float, float]]:
    """Each workload with its ratio and its target, from the columns of those names."""
    table = re.findall(r"(?:^\|.*\n)+", page, re.MULTILINE)[0]
    head, _, *rows = ([c.strip(" `") for c in line.split("|")[1:-1]] for line in table.splitlines())
    ratio, target = head.index("Times faster"), head.index("Target")
    return [(row[0], float(row[ratio]), float(row[target])) for row in rows]


def place(ratio: float) -> int:
    return round(LEFT + DOUBLING * math.log2(ratio))


def text(x: int, y: int, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def chart(rows: list[tuple[str, float, float]]) -> str:
    most = 2 ** math.ceil(math.log2(max(max(row[1:]) for row in rows)))
    width, bottom = place(most) + 50, TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 26}" '
        f'font-family="sans-serif" font-size="13" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(10, 20, "Times faster than the fastest peer. A tick marks the target."),
    ]
    for power in range(most.bit_length()):
        x = place(2**power)
        parts.append(f'<path d="M{x} {TOP}V{bottom}" stroke="#d0d7de"/>')
        parts.append(text(x, bottom + 16, str(2**power), "middle"))
    for i, (name, ratio, target) in enumerate(sorted(rows, key=lambda row: -row[1])):
        y = TOP + ROW * i
        color = MET if ratio >= target else SHORT
        parts += [
            text(10, y + 16, name),
            f'<path d="M{LEFT} {y + 12}H{place(ratio)}" stroke="{color}" stroke-width="14"/>',
            f'<path d="M{place(target)} {y + 2}v20" stroke="{INK}" stroke-width="2"/>',
            text(place(max(ratio, target)) + 6, y + 16, f"{ratio:g}"),
        ]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(chart(rows_of(Path(sys.argv[1]).read_text())))
