"""python -m chaos [run|pods|soak|takeover]: see docs/internals/fault-testing.md."""

import argparse
import pickle
import random
import shutil
import signal
import sys
from pathlib import Path

from chaos import pods, release, soak, takeover
from chaos.run import KINDS, Plan, Result, kinds_for, run
from chaos.stack import Stack
from conformance.shared_folders import make_shared_folder


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m chaos",
        description="A run goes on until it has its minutes, executions and faults.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("mode", choices=["run", "pods", "soak", "takeover"])
    add("--seed", type=int, default=random.randrange(10**6), help="for load and faults")
    add("--minutes", type=float, default=30, help="at least this long")
    add("--executions", type=int, default=4000, help="at least this many")
    add("--faults", type=int, default=150, help="at least this many, except in a soak")
    add(
        "--kinds",
        nargs="+",
        choices=[*KINDS, *pods.KINDS],
        metavar="KIND",
        help="faults, if not all that suit the store",
    )
    add("--store", choices=["s3", "folder"], default="s3", help="the blob store")
    add("--release", type=Path, help="the last release's source, if already built")
    add("--rate", type=float, default=Plan.rate, help="launches a second")
    add("--calm", type=float, default=Plan.calm, help="mean seconds between faults")
    add("--keep", action="store_true", help="keep the folder of a run that passes")
    if on_pods := parser.parse_args().mode == "pods":
        parser.set_defaults(**pods.DEFAULTS)
    given = parser.parse_args()
    if on_pods and given.store != "s3":
        parser.error("pods need --store s3")
    fitting = pods.KINDS if on_pods else kinds_for(given.store)
    if unfit := set(given.kinds or ()) - set(fitting):
        parser.error(
            f"another mode or --store is needed for {', '.join(sorted(unfit))}"
        )
    given.kinds = (given.kinds or fitting) if given.mode in ("run", "pods") else []
    if "upgrade" not in given.kinds:
        given.release = None
    elif given.release is None:
        given.release = release.build()
    return given


def publish(result: Result, folder: Path) -> None:
    (folder / "evidence.pickle").write_bytes(pickle.dumps(result.evidence))
    print(result.report())


def passes(given: argparse.Namespace, folder: Path) -> bool:
    if given.mode == "takeover":
        with Stack(folder, 10, given.store) as stack:
            return takeover.measure(stack)
    soaking = given.mode == "soak"
    plan = Plan(
        seed=given.seed,
        seconds=given.minutes * 60,
        executions=given.executions,
        faults=0 if soaking else given.faults,
        kinds=given.kinds,
        rate=given.rate,
        calm=given.calm,
    )
    if given.mode == "pods":
        result = pods.run_on_node(folder, plan)
        publish(result, folder)
        return not result.violations
    old = given.release and given.release.resolve()
    with Stack(folder, 10 if soaking else 6, given.store, old) as stack:
        sampler = soak.Sampler(stack, plan.seconds)
        result = run(stack, plan, sampler.sample_if_due if soaking else None)
    publish(result, folder)
    grown = soak.grown(sampler.series)
    if soaking:
        print(soak.table(sampler.series), *grown, sep="\n")
    return not result.violations and not grown


def main() -> int:
    given = arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = make_shared_folder("chaos-")
    print(f"seed {given.seed}, in {folder}", flush=True)
    if not passes(given, folder):
        print(f"FAILED. The logs, faults.log, journal and evidence are in {folder}")
        return 1
    if not given.keep:
        shutil.rmtree(folder)
    return 0


sys.exit(main())
