"""`python -m rig [PYTEST ARGUMENTS]` runs the conformance suite.

It runs on a fresh sandbox. Then the event feed of that run is held against the API and
the AsyncAPI file.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from rig import feed
from rig.agents import CONFORMANCE, Agents
from rig.sandbox import Sandbox


def main(arguments: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    folder = Path(tempfile.mkdtemp(prefix="turboprop-conformance-"))
    agents = Agents(folder / "agents")
    with ExitStack() as stack:
        stack.callback(agents.close)
        agents.spawn()
        sandbox = stack.enter_context(Sandbox(folder / "sandbox", agents.config))
        agents.wait_until_ready()
        status = subprocess.call(
            [sys.executable, "-B", "-m", "pytest", "-n", "3", *arguments],
            cwd=CONFORMANCE,
            env={**os.environ, **agents.variables, "FLYTE_ENDPOINT": sandbox.endpoint},
        )
        if status == 0:
            try:
                print(feed.audit(sandbox.api, sandbox.kafka))
            except BaseException:
                print(f"The servers' logs are under {folder}")
                raise
    if status == 0:
        shutil.rmtree(folder)
    else:
        print(f"The servers' logs are under {folder}")
    return status


sys.exit(main(sys.argv[1:]))
