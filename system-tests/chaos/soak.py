"""Samples what could leak during a run without faults, and says what has grown."""

import re
import subprocess
import time
from collections import defaultdict
from statistics import median

import psutil

from chaos.stack import Replica, Stack
from rig.package import JAVA

SAMPLES = 30
# By measure: how far it may rise, besides a tenth of itself.
SLACK = {"heap MiB": 4, "threads": 4, "open files": 8, "rows": 50, "entries": 8}

Series = dict[tuple[str, str], list[float]]


class Sampler:
    def __init__(self, stack: Stack, seconds: float) -> None:
        self.series: Series = defaultdict(list)
        self._stack = stack
        self._interval = seconds / SAMPLES
        self._due = time.monotonic() + self._interval

    def sample_if_due(self) -> None:
        if time.monotonic() < self._due:
            return
        self._due += self._interval
        stack = self._stack
        for replica in stack.running():
            process = psutil.Process(replica.process.pid)
            self.series[str(replica), "heap MiB"].append(_live_heap(replica))
            self.series[str(replica), "threads"].append(process.num_threads())
            self.series[str(replica), "open files"].append(process.num_fds())
        self.series["outboxes", "rows"].append(stack.queued_rows())
        self.series["temporary folders", "entries"].append(_temporary(stack))


def _live_heap(replica: Replica) -> float:
    """The histogram collects garbage first, and ends with the total size."""
    jcmd = [JAVA.removesuffix("java") + "jcmd", "-J-XX:TieredStopAtLevel=1"]
    command = [*jcmd, str(replica.process.pid), "GC.class_histogram"]
    histogram = subprocess.run(
        command, capture_output=True, text=True, check=True
    ).stdout
    (replica.folder / "heap.txt").write_text(histogram)
    return int(re.findall(r"Total\s+\d+\s+(\d+)", histogram)[-1]) / 2**20


def _temporary(stack: Stack) -> int:
    """An attempt's log is kept on purpose, and all else in its folder is not."""
    attempts = stack.folder.glob("tasks/attempts/*/*")
    kept = sum(entry.name not in ("log", "claim") for entry in attempts)
    return kept + sum(1 for _ in stack.folder.glob("tmp/*"))


def thirds(samples: list[float]) -> list[float]:
    size = len(samples) // 3
    return [
        median(part) for part in (samples[:size], samples[size:-size], samples[-size:])
    ]


def grown(series: Series) -> list[str]:
    """The first third is the warm-up. The last is held against the second."""
    found = []
    for (place, measure), samples in series.items():
        _, before, after = thirds(samples)
        if after > before * 1.1 + SLACK[measure]:
            found.append(f"{place}: {measure} grew from {before:.0f} to {after:.0f}")
    return found


def table(series: Series) -> str:
    lines = ["  medians of each third of the run:"]
    for (place, measure), samples in series.items():
        values = "".join(f"{value:8.1f}" for value in thirds(samples))
        lines.append(f"    {place + ', ' + measure:30}{values}")
    return "\n".join(lines)
