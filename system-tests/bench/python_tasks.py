"""Times a chain of trivial Python tasks with warm starts on and off, and the sandbox's start.

Run it in system-tests as `python -m bench.python_tasks`. It prints JSON lines. Given the
`turboprop` command of another build, it also times the two by turns, and gives their ratio.
"""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import grpc
import psutil
from flyteidl.admin.execution_pb2 import WorkflowExecutionGetRequest
from flyteidl.service.admin_pb2_grpc import AdminServiceStub

from rig import Sandbox

TASKS = 20
IDLE_SECONDS = 5
TURNS = 7
CHAIN = f"""
from flytekit import task, workflow

@task
def increment(x: int) -> int:
    return x + 1

@workflow
def chain(x: int) -> int:
    for _ in range({TASKS}):
        x = increment(x=x)
    return x
"""


def report(workload: str, value: float, unit: str) -> None:
    figure = {"workload": workload, "value": round(value, 3), "unit": unit}
    load = round(os.getloadavg()[0], 2)
    print(
        json.dumps({"engine": "turboprop", "mode": "python", **figure, "load1": load})
    )
    sys.stdout.flush()


def seconds_per_task(sandbox: Sandbox, name: str) -> float:
    """From the execution's creation to its end, by the server's clock."""
    (sandbox.folder / "chain.py").write_text(CHAIN)
    pyflyte = Path(sysconfig.get_path("scripts"), "pyflyte")
    subprocess.run(
        [pyflyte, "run", "--remote", "--name", name, "chain.py", "chain", "--x", "0"],
        cwd=sandbox.folder,
        env={
            **sandbox.env,
            "FLYTE_PLATFORM_URL": sandbox.endpoint,
            "FLYTE_PLATFORM_INSECURE": "true",
        },
        stdout=subprocess.DEVNULL,
        check=True,
    )
    execution = {"project": "flytesnacks", "domain": "development", "name": name}
    *_, last = sandbox.api.call("WatchExecution", id=execution, execution_only=True)
    result = last.execution_changed.outputs.inline.literals["o0"].scalar.primitive
    if result.integer != TASKS:
        raise RuntimeError(f"{name} ended with {last}")
    with grpc.insecure_channel(sandbox.endpoint) as channel:
        request = WorkflowExecutionGetRequest(id=execution)
        created = AdminServiceStub(channel).GetExecution(request).closure.created_at
    return (
        float(last.occurred_at.ToNanoseconds() - created.ToNanoseconds()) / 1e9 / TASKS
    )


def idle_mebibytes(sandbox: Sandbox) -> float:
    """The proportional set size of the JVM, PostgreSQL and the fork server."""
    time.sleep(IDLE_SECONDS)
    lock = sandbox.data / "postgres" / "data" / "postmaster.pid"
    roots = [sandbox.process.pid, int(lock.read_text().split()[0])]
    family = {
        member
        for root in map(psutil.Process, roots)
        for member in [root, *root.children(recursive=True)]
    }
    return float(sum(member.memory_full_info().pss for member in family)) / 2**20


def measure(folder: Path) -> None:
    launched = time.monotonic()
    with Sandbox(folder) as sandbox:
        report("first_start", time.monotonic() - launched, "s")
        report("idle_memory", idle_mebibytes(sandbox), "MiB")
        warm = [seconds_per_task(sandbox, f"warm{run}") for run in range(3)]
        report("first_warm_chain", warm[0], "s/task")
        report("warm_chain", statistics.median(warm), "s/task")

    launched = time.monotonic()
    with Sandbox(folder, {"turboprop": {"process": {"warmStarts": False}}}) as sandbox:
        report("later_start", time.monotonic() - launched, "s")
        report("cold_chain", seconds_per_task(sandbox, "cold"), "s/task")


def compare(folder: Path, other: Path) -> None:
    """The first turn only warms both up."""
    with (
        Sandbox(folder / "this") as this,
        Sandbox(folder / "other", launcher=other) as that,
    ):
        turns = [
            [seconds_per_task(sandbox, f"turn{turn}") for sandbox in (this, that)]
            for turn in range(1 + TURNS)
        ]
    own, others = map(statistics.median, zip(*turns[1:], strict=True))
    report("warm_chain_by_turns", own, "s/task")
    report("warm_chain_of_other_build", others, "s/task")
    report("warm_chain_ratio", own / others, "times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))
        for launcher in sys.argv[1:]:
            compare(Path(scratch), Path(launcher))
