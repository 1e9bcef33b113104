"""`python -m rig [PYTEST ARGUMENTS]` runs the conformance suite on a fresh sandbox."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from rig.agents import CONFORMANCE, Agents
from rig.sandbox import Sandbox


def main(arguments: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    folder = Path(tempfile.mkdtemp(prefix="turboprop-conformance-"))
    agents = Agents(folder / "agents")
    sandbox = Sandbox(folder / "sandbox", agents.config)
    with ExitStack() as stack:
        stack.callback(agents.close)
        agents.spawn()
        stack.enter_context(sandbox)
        agents.wait_until_ready()
        status = subprocess.call(
            [sys.executable, "-B", "-m", "pytest", "-n", "3", *arguments],
            cwd=CONFORMANCE,
            env={**os.environ, **agents.variables, "FLYTE_ENDPOINT": sandbox.endpoint},
        )
    if status == 0:
        shutil.rmtree(folder)
    else:
        print(f"The sandbox's log is {sandbox.data / 'turboprop.log'}")
    return status


sys.exit(main(sys.argv[1:]))
