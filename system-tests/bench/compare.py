"""Turns the JSON lines of `run`, on standard input, into one table with ratios."""

import json
import sys
from collections.abc import Iterable

OURS = "turboprop agent"

# By figure, then by engine and mode.
Figures = dict[str, dict[str, float]]


def read(lines: Iterable[str]) -> Figures:
    figures: Figures = {}
    for line in lines:
        row = json.loads(line)
        engine = f"{row['engine']} {row['mode']}"
        name = f"{row['workload']} ({row['unit']})"
        figures.setdefault(name, {})[engine] = row["value"]
        if "p99" in row:
            name = f"{row['workload']} p99 ({row['unit']})"
            figures.setdefault(name, {})[engine] = row["p99"]
    return figures


def cell(figure: str, values: dict[str, float], engine: str) -> str:
    if engine not in values:
        return ""
    shown = f"{values[engine]:,.{1 if values[engine] < 100 else 0}f}"
    if engine == OURS or OURS not in values:
        return shown
    ratio = values[engine] / values[OURS]
    more_is_better = figure.endswith("/s)")
    return f"{shown} ({1 / ratio if more_is_better else ratio:.2f}x)"


def table(figures: Figures) -> str:
    engines = list(dict.fromkeys(e for values in figures.values() for e in values))
    rows = [["", *engines]]
    for figure, values in figures.items():
        rows.append([figure, *(cell(figure, values, engine) for engine in engines)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows
    )


if __name__ == "__main__":
    print(table(read(sys.stdin)))
    print("\nIn brackets: how many times better Turboprop is. Below 1, the peer wins.")
