"""Prints each call's p95 on a small record and on a large one, each in a fresh sandbox.

It fails if an answer is wrong. A missed target is only marked.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench.reads.calls import Calls
from bench.reads.originals import Originals
from bench.reads.record import Record, Size
from bench.reads.wire import Call, Wire
from rig import Sandbox

MAX_RATIO = 3
MAX_MILLISECONDS = 50
# With less, some of the calls would find nothing.
MIN_EXECUTIONS = 5000
MIN_NAMES = 50


@dataclass(frozen=True)
class Figure:
    p95: float
    rows: int


def time_calls(
    wire: Wire, calls: list[Call], warmup: int, samples: int
) -> dict[str, Figure]:
    """The calls take turns, so that a disturbance does not fall on one of them."""
    turns = [
        [wire.send(call, turn) for call in calls] for turn in range(warmup + samples)
    ]
    figures = {}
    for call, answers in zip(calls, zip(*turns[warmup:], strict=True), strict=True):
        times = sorted(milliseconds for milliseconds, _ in answers)
        p95 = times[math.ceil(0.95 * samples) - 1]
        figures[call.name] = Figure(p95, max(rows for _, rows in answers))
    return figures


def measure(size: Size, options: argparse.Namespace) -> dict[str, Figure]:
    with tempfile.TemporaryDirectory() as folder, Sandbox(Path(folder)) as sandbox:
        Originals(sandbox).run()
        record = Record(sandbox, size)
        started = time.monotonic()
        record.multiply()
        print(
            f"Seeded {size.executions:,} executions and {size.workflows:,} workflows"
            f" in {time.monotonic() - started:.0f} s; load1 {os.getloadavg()[0]:.2f}",
            file=sys.stderr,
        )
        calls = Calls(record, options.warmup + options.samples).all()
        return time_calls(Wire(sandbox), calls, options.warmup, options.samples)


def report(small: dict[str, Figure], large: dict[str, Figure]) -> None:
    width = max(map(len, small))
    print(f"{'Call':{width}}  Small p95 ms  Large p95 ms  Ratio       Rows")
    met = 0
    for name, before in small.items():
        after = large[name]
        ratio = after.p95 / before.p95
        meets = ratio <= MAX_RATIO and after.p95 < MAX_MILLISECONDS
        met += meets
        print(
            f"{name:{width}}  {before.p95:12.1f}  {after.p95:12.1f}  {ratio:5.1f}"
            f"  {before.rows:4} {after.rows:4}{'' if meets else '  MISSED'}"
        )
    print(
        f"{met} of {len(small)} calls are within {MAX_RATIO} times and under {MAX_MILLISECONDS} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        "bench.reads",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    pair = ("SMALL", "LARGE")
    add(
        "--executions",
        type=int,
        nargs=2,
        metavar=pair,
        default=[10_000, 1_000_000],
        help="in all",
    )
    add(
        "--workflows",
        type=int,
        nargs=2,
        metavar=pair,
        default=[500, 50_000],
        help="versions in all",
    )
    add("--versions-per-name", type=int, default=5, help="on average")
    add(
        "--detailed-every",
        type=int,
        default=10,
        help="one execution in so many has nodes, attempts and transitions",
    )
    add("--warmup", type=int, default=50, help="discarded turns")
    add("--samples", type=int, default=100, help="timed turns")
    options = parser.parse_args()
    if min(options.versions_per_name, options.samples, options.warmup + 1) < 1:
        parser.error(
            "--versions-per-name and --samples must be above 0, and --warmup not below"
        )
    if not 1 <= options.detailed_every <= 50:
        parser.error("--detailed-every must be from 1 to 50")
    if min(options.executions) < MIN_EXECUTIONS:
        parser.error(f"--executions must be at least {MIN_EXECUTIONS}")
    if min(options.workflows) < MIN_NAMES * options.versions_per_name:
        parser.error(
            f"--workflows must be at least {MIN_NAMES} times --versions-per-name"
        )

    sizes = [
        Size(executions, workflows, options.versions_per_name, options.detailed_every)
        for executions, workflows in zip(
            options.executions, options.workflows, strict=True
        )
    ]
    report(*[measure(size, options) for size in sizes])


if __name__ == "__main__":
    main()
