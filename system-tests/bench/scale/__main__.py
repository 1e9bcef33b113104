"""Runs the workloads that only Turboprop has. JSON lines go to stdout, all else to stderr."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from itertools import groupby
from pathlib import Path
from typing import Any

import yaml

from bench.scale import workloads
from bench.scale.stacks import OneProcess, Separate, Stack
from bench.scale.workloads import Sizes


@dataclass(frozen=True)
class Workload:
    run: Callable[[Any, Sizes], None]
    stack: type[Stack]
    heap: str
    seconds: int
    spoils_stack: bool = False


# They run in this order, and neighbours with the same stack and heap share one.
WORKLOADS = {
    "single": Workload(workloads.single, Separate, "1g", 120),
    "chain": Workload(workloads.chain, Separate, "1g", 120),
    "fanout": Workload(workloads.fanout, Separate, "1g", 120),
    "throughput": Workload(workloads.throughput, Separate, "1g", 120),
    "replicas": Workload(workloads.replicas, Separate, "1g", 360),
    "gates": Workload(workloads.gates, Separate, "1g", 600, spoils_stack=True),
    "cached": Workload(workloads.cached, OneProcess, "1g", 120),
    "map": Workload(workloads.wide_map, OneProcess, "1g", 240),
    "graph": Workload(workloads.wide_graph, OneProcess, "1g", 600),
    "million": Workload(workloads.million, OneProcess, "2g", 900),
}
START_SECONDS = 300


class OutOfTime(Exception):
    """Not a TimeoutError, which the rig's probes take for a server that is not up yet."""


@contextmanager
def stage(name: str, seconds: int) -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise OutOfTime(f"{name} did not end in {seconds} s; see --time-limit")

    print(f"{name}: at most {seconds} s", file=sys.stderr)
    began = time.monotonic()
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
    print(f"{name}: took {time.monotonic() - began:.0f} s", file=sys.stderr)


def stack_for(name: str, options: argparse.Namespace) -> tuple[type[Stack], str]:
    usual = WORKLOADS[name]
    return Separate if options.separate else usual.stack, options.heap or usual.heap


def run_on_one_stack(names: list[str], options: argparse.Namespace) -> bool:
    """Takes each workload off `names` as it begins, and stops at the first that fails.

    A stack that does not start takes them all.
    """
    kind, heap = stack_for(names[0], options)
    sizes = Sizes(**{size.name: getattr(options, size.name) for size in fields(Sizes)})
    configs = [yaml.safe_load(file.read_text()) for file in options.config]
    folder = Path(tempfile.mkdtemp(prefix="turboprop-bench-"))
    stack = None
    try:
        with ExitStack() as exits:
            with stage(f"{kind.mode} start and warm-up in {folder}", START_SECONDS):
                new = kind(folder, heap, configs, exits)
                workloads.warm_up(new, sizes)
            stack = new
            while names:
                name = names.pop(0)
                with stage(name, options.time_limit or WORKLOADS[name].seconds):
                    WORKLOADS[name].run(stack, sizes)
                if WORKLOADS[name].spoils_stack:
                    break
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        print(f"failed; logs and data are in {folder}", file=sys.stderr)
        if stack is None:
            names.clear()
        return False
    shutil.rmtree(folder)
    return True


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.scale", description=__doc__)
    add = parser.add_argument
    add("workload", nargs="*", help=f"{', '.join(WORKLOADS)}; all by default")
    for size in fields(Sizes):
        flag = "--" + size.name.replace("_", "-")
        add(flag, type=int, default=size.default, metavar="N", help="%(default)s")
    add("--time-limit", type=int, metavar="SECONDS", help="for each workload")
    add("--heap", help="for the sandbox or each service, such as 4g")
    add("--separate", action="store_true", help="never use the sandbox")
    add("--config", type=Path, action="append", default=[], help="a file of settings")
    options = parser.parse_args()
    if unknown := set(options.workload) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    if any(getattr(options, size.name) < 1 for size in fields(Sizes)):
        parser.error("every size must be at least 1")
    return options


def main() -> int:
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    chosen = [name for name in WORKLOADS if name in (options.workload or WORKLOADS)]
    passed = True
    for _, group in groupby(chosen, lambda name: stack_for(name, options)):
        names = list(group)
        # A failure leaves its load behind, so the rest get a new stack.
        while names:
            passed &= run_on_one_stack(names, options)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
