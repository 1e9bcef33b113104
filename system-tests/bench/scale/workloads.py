"""What each workload runs and reports. README.md defines them."""

import json
import math
import os
import sys
import time
from dataclasses import dataclass

from bench.scale.meters import Usage, metered
from bench.scale.stacks import Separate, Stack

IN_FLIGHT = 100
SIGNALS = 128


@dataclass(frozen=True)
class Sizes:
    """Each is an option of the command."""

    warmup: int = 1_000
    singles: int = 300
    chain_steps: int = 100
    fanout_size: int = 1_000
    workflows: int = 1_000
    wide_size: int = 100_000
    million_size: int = 1_000_000
    waiting: int = 100_000
    idle_seconds: int = 20


def warm_up(stack: Stack, sizes: Sizes) -> None:
    stack.client.ask("chains", 10, sizes.warmup, IN_FLIGHT)


def single(stack: Separate, sizes: Sizes) -> None:
    stack.client.ask("chains", 1, sizes.singles // 6, 1)
    with metered(stack) as used:
        ms = stack.client.ask("chains", 1, sizes.singles, 1)
    _report(stack, "single", _at(50, ms), "ms", p99=_at(99, ms), runs=len(ms))
    _report_cost(stack, "single", used, len(ms))


def chain(stack: Separate, sizes: Sizes) -> None:
    steps = sizes.chain_steps
    stack.client.ask("chains", steps, 2, 1)
    with metered(stack) as used:
        ms = [run / steps for run in stack.client.ask("chains", steps, 7, 1)]
    _report(stack, "chain", _at(50, ms), "ms/step", min=min(ms), max=max(ms))
    _report_cost(stack, "chain", used, len(ms) * steps)


def fanout(stack: Separate, sizes: Sizes) -> None:
    size = sizes.fanout_size
    stack.client.ask("maps", size, 1)
    with metered(stack) as used:
        ms = stack.client.ask("maps", size, 3)
    _report(stack, "fanout", _at(50, ms), "ms", min=min(ms), max=max(ms), size=size)
    _report_cost(stack, "fanout", used, len(ms) * size)


def throughput(stack: Separate, sizes: Sizes) -> None:
    rate, used = _throughput(stack, sizes)
    _report(stack, "throughput", rate, "steps/s", workflows=sizes.workflows)
    _report_cost(stack, "throughput", used, sizes.workflows * 10)


def replicas(stack: Separate, sizes: Sizes) -> None:
    for count in (1, 2, 4):
        if stack.scale_propellers(count):
            warm_up(stack, sizes)
        rate, used = _throughput(stack, sizes)
        each = {
            propeller.folder.name: {
                "partitions": stack.partitions(propeller),
                "inputs": used["inputs"][propeller.folder.name],
                "commits": used["batches"][propeller.folder.name],
                "cpu_ms": used["cpu_ms"][propeller.folder.name],
                "jit_cpu_ms": used["jit_cpu_ms"][propeller.folder.name],
            }
            for propeller in stack.propellers
        }
        steps = sizes.workflows * 10
        _report(stack, f"replicas_{count}", rate, "steps/s", steps=steps, each=each)


def cached(stack: Stack, sizes: Sizes) -> None:
    steps = sizes.chain_steps
    plain = _chain_ms_per_step(stack, sizes)
    stack.client.ask("cached", steps, 3)
    calls = stack.agent_calls()
    ms = _at(50, stack.client.ask("cached", steps, 7)) / steps
    if misses := stack.agent_calls() - calls:
        raise RuntimeError(f"{misses} steps missed the cache")
    _report(stack, "cached", ms, "ms/step", chain=plain, ratio=ms / plain)


def wide_map(stack: Stack, sizes: Sizes) -> None:
    _tenfold(stack, "map", sizes.wide_size)


def wide_graph(stack: Stack, sizes: Sizes) -> None:
    _tenfold(stack, "graph", sizes.wide_size)


def million(stack: Stack, sizes: Sizes) -> None:
    size = sizes.million_size
    whole, *ms = _with_progress(stack, "singles-during-map", size)
    _report(stack, "million", whole / 1000, "s", size=size)
    spread = {"p99": _at(99, ms), "max": max(ms), "runs": len(ms)}
    _report(stack, "single_during_million", _at(50, ms), "ms", **spread)


def gates(stack: Separate, sizes: Sizes) -> None:
    if stack.scale_propellers(2):
        warm_up(stack, sizes)
    chain_before = _chain_ms_per_step(stack, sizes)
    _report_idle(stack, "idle_before_gates", sizes)
    _park(stack, sizes.waiting)
    _report_idle(stack, "idle_with_gates", sizes)
    ms = _chain_ms_per_step(stack, sizes)
    compared = {"before": chain_before, "ratio": ms / chain_before}
    _report(stack, "chain_with_gates", ms, "ms/step", **compared)
    _take_over(stack, sizes.waiting)


def _park(stack: Separate, count: int) -> None:
    def waiting() -> int:
        """Admin stores a signal when its gate begins to wait."""
        return stack.number("select count(*) from admin.signals where value is null")

    began = time.monotonic()
    (refused,) = stack.client.ask("park", count, progress=lambda: f"{waiting()} wait")
    while (arrived := waiting()) < count:
        print(f"  all are launched, and {arrived} wait", file=sys.stderr)
        time.sleep(2)
    seconds = time.monotonic() - began
    _report(stack, "reach_gates", seconds, "s", waiting=count, refusals=refused)


def _take_over(stack: Separate, waiting: int) -> None:
    """So many are signalled that some are sure to be in the lost partitions."""
    signals = min(SIGNALS, waiting)
    victim = stack.propellers[-1]
    lost = stack.partitions(victim)
    if not lost:
        raise RuntimeError("the propeller that was to be killed owns no partition")
    began = time.monotonic()
    victim.kill()
    ms = stack.client.ask("release", signals, waiting // signals)
    seconds = time.monotonic() - began
    spread = {"signals": signals, "fastest_s": min(ms) / 1000}
    _report(stack, "takeover_with_gates", seconds, "s", partitions=lost, **spread)


def _throughput(stack: Separate, sizes: Sizes) -> tuple[float, Usage]:
    with metered(stack) as used:
        stack.client.ask("chains", 10, sizes.workflows, IN_FLIGHT)
    return sizes.workflows * 10 / (used["wall_ms"]["all"] / 1000), used


def _chain_ms_per_step(stack: Stack, sizes: Sizes) -> float:
    steps = sizes.chain_steps
    return _at(50, stack.client.ask("chains", steps, 9, 1)[2:]) / steps


def _tenfold(stack: Stack, kind: str, size: int) -> None:
    # The first is discarded, or a cold JVM would slow the small runs and flatter the ratio.
    small = _at(50, _with_progress(stack, f"{kind}s", size // 10, 4)[1:]) / 1000
    _report(stack, f"{kind}_{size // 10}", small, "s")
    large = _with_progress(stack, f"{kind}s", size, 1)[0] / 1000
    _report(stack, f"{kind}_{size}", large, "s", ratio=large / small)


def _with_progress(stack: Stack, *command: str | int) -> list[float]:
    before = stack.agent_calls()
    return stack.client.ask(
        *command, progress=lambda: f"{stack.agent_calls() - before} agent calls"
    )


def _at(percent: int, values: list[float]) -> float:
    """The nearest-rank percentile, as in Driver.java."""
    return sorted(values)[math.ceil(percent * len(values) / 100) - 1]


def _report_idle(stack: Separate, workload: str, sizes: Sizes) -> None:
    time.sleep(sizes.idle_seconds / 2)  # for work that the last load left behind
    with metered(stack) as used:
        time.sleep(sizes.idle_seconds)
    rates = _divided(used, used["wall_ms"]["all"] / 1000)
    shown = {name: rates[name] for name in ("cpu_ms", "jit_cpu_ms", "postgres_commits")}
    _report(stack, workload, rates["cpu_ms"]["all"], "cpu ms/s", **shown)


def _report_cost(stack: Stack, workload: str, used: Usage, steps: int) -> None:
    cost = _divided(used, steps)
    total = cost["cpu_ms"]["all"]
    _report(stack, f"{workload}_cost", total, "cpu ms/step", steps=steps, **cost)


def _divided(used: Usage, divisor: float) -> Usage:
    return {
        quantity: {
            part: value / divisor
            for part, value in {"all": sum(parts.values()), **parts}.items()
        }
        for quantity, parts in used.items()
    }


def _report(
    stack: Stack, workload: str, value: float, unit: str, **more: object
) -> None:
    figure = {"workload": workload, "value": value, "unit": unit, **more}
    machine = {"heap": stack.heap, "load1": os.getloadavg()[0], "cores": os.cpu_count()}
    line = {"engine": "turboprop", "mode": stack.mode, **figure, **machine}
    print(json.dumps(_rounded(line)), flush=True)


def _rounded(value: object) -> object:
    if isinstance(value, dict):
        return {key: _rounded(inner) for key, inner in value.items()}
    return round(value, 3) if isinstance(value, float) else value
