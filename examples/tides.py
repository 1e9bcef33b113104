"""Finds out how high the water gets in some harbours, from their tide gauges' files.

pyflyte run --remote examples/tides.py tide_report --days 30
"""

import math
import random
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from flytekit import FlyteDirectory, FlyteFile, current_context, task, workflow

# Metres above and below mean sea level, on an average day.
AMPLITUDES = {"Brest": 2.1, "Cuxhaven": 1.4, "Saint-Malo": 3.7}
LUNAR_HOURS = 12.42
SOLAR_HOURS = 12.0


class Report(NamedTuple):
    widest_range: str
    table: FlyteFile


@task
def read_gauges(days: int) -> FlyteDirectory:
    """Simulates a gauge in each harbour: a CSV file with a reading every ten minutes."""
    folder = Path(current_context().working_directory, "gauges")
    folder.mkdir()
    start = datetime(2025, 1, 1, tzinfo=timezone.utc)
    for harbour, amplitude in AMPLITUDES.items():
        waves = random.Random(harbour)
        lines = ["time,metres"]
        for step in range(days * 24 * 6):
            hours = step / 6
            moon = math.cos(math.tau * hours / LUNAR_HOURS)
            sun = math.cos(math.tau * hours / SOLAR_HOURS) / 3
            level = amplitude * (moon + sun) + waves.gauss(0, 0.05)
            lines.append(f"{(start + timedelta(hours=hours)).isoformat()},{level:.3f}")
        (folder / f"{harbour}.csv").write_text("\n".join(lines))
    return FlyteDirectory(str(folder))


@task
def daily_ranges(gauges: FlyteDirectory) -> pd.DataFrame:
    """The metres between low and high water, for each harbour and day."""
    readings = pd.concat(
        pd.read_csv(file, parse_dates=["time"]).assign(harbour=file.stem)
        for file in Path(gauges.download()).glob("*.csv")
    )
    levels = readings.groupby(["harbour", readings["time"].dt.floor("D")])["metres"]
    return (levels.max() - levels.min()).reset_index()


@task
def summarise(ranges: pd.DataFrame) -> Report:
    table = ranges.groupby("harbour")["metres"].agg(
        neap="min", mean="mean", spring="max"
    )
    file = Path(current_context().working_directory, "ranges.txt")
    file.write_text(table.round(1).reset_index().to_string(index=False))
    return Report(table["spring"].idxmax(), FlyteFile(str(file)))


@workflow
def tide_report(days: int = 30) -> Report:
    report: Report = summarise(ranges=daily_ranges(gauges=read_gauges(days=days)))
    return report
