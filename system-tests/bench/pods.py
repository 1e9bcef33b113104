"""Times a chain and a map of trivial Python tasks on the real node, in cold and warm pods.

Both sides have the same installation, code, image, resources and slots. They differ in one
label of the execution. The table goes to standard error, and JSON lines to standard output.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import threading
from pathlib import Path
from typing import Any, NamedTuple

from flyteidl.admin import execution_pb2
from flyteidl.service.admin_pb2_grpc import AdminServiceStub

from rig.node import Node
from rig.node_cluster import NodeCluster

PLACE = {"project": "flytesnacks", "domain": "development"}
WARM = {"turboprop.io/warm": "true"}
SOURCE = """
from flytekit import map_task, task, workflow

@task
def increment(x: int) -> int:
    return x + 1

@workflow
def single() -> int:
    return increment(x=0)

@workflow
def chain() -> int:
    x = 0
    for _ in range({chain}):
        x = increment(x=x)
    return x

@workflow
def fan() -> list[int]:
    return map_task(increment)(x=list(range({map})))
"""


class Timing(NamedTuple):
    seconds: float
    # How many pods were created meanwhile.
    pods: int


class Driver:
    def __init__(self, cluster: NodeCluster, source: str) -> None:
        self._cluster = cluster
        self._admin = AdminServiceStub(cluster.admin.api.channel)
        self._numbers = itertools.count()
        self._pods: set[str] = set()
        threading.Thread(target=self._watch_pods, daemon=True).start()
        self._register(source)

    def run(self, workflow: str, expected: list[int], labels: dict[str, str]) -> Timing:
        """From the execution's creation to its end, by the server's clock."""
        id = {**PLACE, "name": f"{workflow}{next(self._numbers)}"}
        plan = {**PLACE, "name": f"flows.{workflow}", "version": "1"}
        spec = {
            "launch_plan": {**plan, "resource_type": "LAUNCH_PLAN"},
            "labels": {"values": labels},
        }
        before = len(self._pods)
        self._admin.CreateExecution(
            execution_pb2.ExecutionCreateRequest(**id, spec=spec)
        )
        api = self._cluster.admin.api
        *_, last = api.call("WatchExecution", id=id, execution_only=True, timeout=7200)
        request = execution_pb2.WorkflowExecutionGetDataRequest(id=id)
        output = self._admin.GetExecutionData(request).full_outputs.literals["o0"]
        if _numbers(output) != expected:
            raise RuntimeError(f"{id['name']} ended with {last}")
        request = execution_pb2.WorkflowExecutionGetRequest(id=id)
        created = self._admin.GetExecution(request).closure.created_at
        nanoseconds = last.occurred_at.ToNanoseconds() - created.ToNanoseconds()
        return Timing(nanoseconds / 1e9, len(self._pods) - before)

    def _register(self, source: str) -> None:
        folder = self._cluster.folder / "code"
        folder.mkdir()
        (folder / "flows.py").write_text(source)
        options = {**PLACE, "version": "1", "image": self._cluster.image}
        subprocess.run(
            [
                *(Path(sysconfig.get_path("scripts"), "pyflyte"), "register"),
                *(f"--{name}={value}" for name, value in options.items()),
                *("--destination-dir=.", "flows.py"),
            ],
            cwd=folder,
            env={
                **self._cluster.admin.env,
                "FLYTE_PLATFORM_URL": self._cluster.admin.endpoint,
                "FLYTE_PLATFORM_INSECURE": "true",
            },
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def _watch_pods(self) -> None:
        path = f"/api/v1/namespaces/{self._cluster.namespace}/pods"
        while True:  # The server ends a watch after a while.
            for event in self._cluster.kube.client.watch(path):
                if event["type"] == "ADDED":
                    self._pods.add(event["object"]["metadata"]["uid"])


def _numbers(literal: Any) -> list[int]:
    literals = literal.collection.literals or [literal]
    return [each.scalar.primitive.integer for each in literals]


def report(workload: str, value: float, **more: object) -> None:
    figure = {"workload": workload, "value": round(value, 3), **more}
    load = round(os.getloadavg()[0], 2)
    print(json.dumps({**figure, "load1": load}, separators=(",", ":")), flush=True)


def measure(driver: Driver, given: argparse.Namespace) -> None:
    workloads = {
        "chain": ("chain", [given.chain], given.chain),
        "map": ("fan", list(range(1, given.map + 1)), given.map),
    }
    # The first pod also pays for its namespace, and for the JVM's loading its classes.
    driver.run("single", [1], {})
    # Cold runs come first, so that no idle warm pod stands beside them.
    cold = {
        name: driver.run(flow, ends, {}) for name, (flow, ends, _) in workloads.items()
    }
    rows = [("Workload", "Cold", "First warm run", "Warm", "Speed-up")]
    for name, (flow, ends, size) in workloads.items():
        first, *later = (driver.run(flow, ends, WARM) for _ in range(1 + given.runs))
        warm = statistics.median_high(later)
        timings = {
            f"cold_{name}": cold[name],
            f"first_warm_{name}": first,
            f"warm_{name}": warm,
        }
        for workload, timing in timings.items():
            report(workload, timing.seconds, unit="s", tasks=size, new_pods=timing.pods)
        speedup = cold[name].seconds / warm.seconds
        report(f"warm_{name}_speedup", speedup)
        cells = [f"{t.seconds:.2f} s, {t.pods} new pods" for t in timings.values()]
        rows.append(
            (f"{name} of {size}", cells[0], cells[1], cells[2], f"{speedup:.1f}")
        )
    for row in rows:
        print("".join(f"{cell:<26}" for cell in row).rstrip(), file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m bench.pods",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--chain", type=int, default=20, help="tasks in the chain")
    add("--map", type=int, default=200, help="elements of the map")
    add("--slots", type=int, default=4, help="tasks at once, cold or warm")
    add(
        "--runs",
        type=int,
        default=3,
        help="warm runs after the first; the median counts",
    )
    given = parser.parse_args()
    node, settings = Node(), {"turboprop": {"pods": {"slots": given.slots}}}
    with (
        node.exclusive(),
        tempfile.TemporaryDirectory() as folder,
        NodeCluster(node, Path(folder), settings) as cluster,
    ):
        measure(Driver(cluster, SOURCE.format(**vars(given))), given)


if __name__ == "__main__":
    main()
