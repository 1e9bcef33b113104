"""Tasks that tell how they were started."""

import asyncio
import atexit
import gc
import json
import logging
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from pathlib import Path

import flytekit
from flytekit import FlyteContextManager, task

WORKING_DIRECTORY_AT_IMPORT = flytekit.current_context().working_directory
left_open = []


def is_warm():
    return "turboprop_warm" in sys.modules


@task
def start() -> str:
    return "warm" if is_warm() else "cold"


@task
def server() -> str:
    ask = ["ps", "-o", "ppid=", "-p", str(os.getppid())]
    return subprocess.check_output(ask, text=True)


@task
def threads() -> str:
    return f"{start.task_function()} {threading.enumerate()}"


@task
def numbers() -> str:
    import numpy
    import pyarrow.compute

    square = numpy.random.rand(300, 300)
    total = pyarrow.compute.sum(pyarrow.array((square @ square).ravel()))
    return f"{start.task_function()} {total}"


@task
def pollute() -> str:
    os.environ["LEFT_BEHIND"] = "1"
    flytekit.left_behind = True
    signal.signal(signal.SIGUSR2, print)
    return "done"


def descriptors():
    """Those that are open now, without the ones that this process has opened for itself."""
    inherited = []
    for number in range(256):
        try:
            if os.get_inheritable(number):
                inherited.append(number)
        except OSError:
            continue
    return inherited


@task
def surroundings() -> str:
    context = FlyteContextManager.current_context()
    seen = {
        "warm": is_warm(),
        "environment": dict(sorted(os.environ.items())) | {"_TURBOPROP_OUTPUTS": ""},
        "files": sorted(set(os.listdir()) - {"__pycache__"}),
        "path": sys.path,
        "program": [sys.argv[0], sys.argv[-1], len(sys.argv)],
        "main": sys.modules["__main__"].__file__,
        "flags": str(sys.flags),
        "signals": {
            str(number): getattr(handler, "__qualname__", str(handler))
            for number in sorted(signal.valid_signals())
            if (handler := signal.getsignal(number)) != signal.SIG_DFL
        },
        "blocked": sorted(signal.pthread_sigmask(signal.SIG_BLOCK, [])),
        "descriptors": descriptors(),
        "input": sys.stdin.read(),
        "collects": gc.isenabled(),
        "capabilities": re.findall("CapEff.*", Path("/proc/self/status").read_text()),
        "left behind": hasattr(flytekit, "left_behind"),
        "logging": [str(h) for h in logging.getLogger("flytekit").handlers],
        "temporary": [
            str(folder).startswith(os.environ["TMPDIR"])
            for folder in (
                tempfile.gettempdir(),
                WORKING_DIRECTORY_AT_IMPORT,
                flytekit.current_context().working_directory,
                context.file_access.local_sandbox_dir,
                flytekit.configuration.Config.auto().local_sandbox_path,
            )
        ],
    }
    text = json.dumps(seen)
    for place, name in [
        (os.environ["_TURBOPROP_ATTEMPT"], "<attempt>"),
        (os.environ["TMPDIR"], "<tmp>"),
    ]:
        text = text.replace(place, name)
    return text


@task
async def draws() -> str:
    await asyncio.sleep(0)
    files = FlyteContextManager.current_context().file_access
    name = os.path.basename(tempfile.mkdtemp())
    return f"{random.random()} {uuid.uuid4()} {files.get_random_string()} {name}"


def note(text):
    with open(os.environ["NOTES"], "a") as notes:
        print(text, file=notes)


@task
def unfinished() -> str:
    def after_main():
        threading.main_thread().join()
        note("thread")

    threading.Thread(target=after_main, daemon=False).start()
    atexit.register(note, "atexit")
    left_open.append(open(os.environ["NOTES"], "a"))  # noqa: SIM115
    print("left open", file=left_open[0])
    return start.task_function()


@task
def exits() -> str:
    print("goodbye")
    sys.exit(7)


@task
def helper_version() -> str:
    import helper

    return helper.VERSION
