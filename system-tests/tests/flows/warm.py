"""Python tasks for warm pods."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from flytekit import Resources, dynamic, map_task, task, workflow

# How many attempts have run with this copy of the module.
RUNS = []


@task
def look_around() -> dict[str, str]:
    """Says what it finds of earlier attempts, and leaves traces for later ones."""
    traces = [Path("trace"), Path(tempfile.gettempdir(), "trace")]
    found = {
        "pod": socket.gethostname(),
        "execution": os.environ["FLYTE_INTERNAL_EXECUTION_ID"],
        "greeting": os.getenv("GREETING", ""),
        "traces": " ".join(
            [*RUNS, *os.getenv("TRACE", ""), *(str(t) for t in traces if t.exists())]
        ),
        "worker's variables": " ".join(n for n in os.environ if "WORKER" in n),
    }
    RUNS.append("module")
    os.environ["TRACE"] = "x"
    for trace in traces:
        trace.touch()
    return found


@task
def host(x: int) -> str:
    return socket.gethostname()


@task(labels={"turboprop.io/warm": "true"})
def asks_itself() -> str:
    return socket.gethostname()


@task(limits=Resources(mem="400Mi"))
def smaller() -> str:
    return socket.gethostname()


@workflow
def hosts(xs: list[int]) -> list[str]:
    return map_task(host)(x=xs)


@dynamic
def nested() -> str:
    return host(x=1)


def _wait_at(gate):
    """The task's side of `Gate`. It notes its process, which leaves a child behind."""
    child = subprocess.Popen(["sleep", "400"], start_new_session=True)
    print("at the gate", flush=True)
    with open(gate, "a") as starts:
        print(f"{os.getpid()},{child.pid}", file=starts)
    while not os.path.exists(f"{gate}.go"):
        time.sleep(0.05)
    print("through")
    return socket.gethostname()


@task
def hold(gate: str) -> str:
    return _wait_at(gate)


@task(timeout=5)
def times_out(gate: str) -> str:
    return _wait_at(gate)


@task
def deaf(gate: str) -> str:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    return _wait_at(gate)


@task
def survivors(gate: str) -> list[str]:
    noted = Path(gate).read_text().replace(",", " ").split()
    return [socket.gethostname(), *(p for p in noted if os.path.exists(f"/proc/{p}"))]


@task
def ends(how: str) -> str:
    print("last words", flush=True)
    if how == "memory":
        return str(len([b"x" * (64 << 20) + bytes([n]) for n in range(40)]))
    if how == "exit":
        os._exit(3)
    raise ValueError(how)


@task
def floods(lines: int):
    sys.stdout.writelines(f"{n:07}\n" for n in range(lines))
