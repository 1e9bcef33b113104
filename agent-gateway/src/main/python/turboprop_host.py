"""Commands that the gateway runs to inspect and clean its host.

    probe FOLDER STORE      tries each means of isolation in an empty FOLDER, and prints JSON
    end-orphans FOLDER PID  ends the processes of an attempt whose supervisor was killed

STORE is empty if the blob store is a bucket, and PID is 0 if the task's own process has ended.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Callable

import turboprop_linux as linux
import turboprop_mounts as mounts
from turboprop_descendants import end_orphans
from turboprop_memory import Cgroup
from turboprop_request import Request

GPU_LISTING_SECONDS = 20


def probe(folder: str, store: str) -> dict[str, object]:
    request = Request(
        argv=[],
        env={},
        folder=folder,
        tmp="",
        cwd="",
        source=None,
        grace_seconds=0,
        memory_limit=0,
        gpus=0,
        gpu_locks={},
        isolated=True,
        stores=[store] if store else [],
        protected=[],
        outputs=[],
    )
    name = os.path.basename(folder)
    faults = {
        "namespace": _fault(lambda: mounts.isolate(request)),
        "subreaper": _fault(linux.become_subreaper),
        "cgroup": _fault(lambda: Cgroup(name, 1 << 30).enter()),
    }
    Cgroup.remove(name)
    return {"faults": faults, "gpus": _gpus()}


def _fault(attempt: Callable[[], object]) -> str:
    """The error of `attempt`, or "". It runs in a child, since its effects cannot be undone."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            attempt()
        except OSError as error:
            os.write(writing, str(error.strerror).encode())
        finally:
            os._exit(0 if sys.exc_info()[0] is None else 1)
    os.close(writing)
    with open(reading) as pipe:
        fault = pipe.read()
    status = os.waitpid(child, 0)[1]
    return fault or (f"the attempt ended with status {status}" if status else "")


def _gpus() -> list[str]:
    """As in CUDA, the variable's list ends at the first entry that is no device, such as -1."""
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        entries = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
    else:
        command = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
        try:
            entries = subprocess.check_output(
                command, text=True, timeout=GPU_LISTING_SECONDS
            ).splitlines()
        except (OSError, subprocess.SubprocessError):
            entries = []
    devices: list[str] = []
    for entry in map(str.strip, entries):
        if not (entry.isdigit() or entry.startswith(("GPU-", "MIG-"))):
            break
        devices.append(entry)
    return list(dict.fromkeys(devices))


def main(question: str, folder: str, detail: str) -> None:
    if question == "probe":
        print(json.dumps(probe(folder, detail)))
    else:
        end_orphans(folder, int(detail))
        Cgroup.remove(os.path.basename(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
