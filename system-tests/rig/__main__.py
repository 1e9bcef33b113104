"""`python -m rig [--store KIND] [PYTEST ARGUMENTS]` runs the conformance suite.

It runs on a fresh sandbox, whose blob store is a folder unless a kind is named. Then
the event feed of that run is held against the API and the AsyncAPI file.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from rig import feed
from rig.agents import CONFORMANCE, Agents
from rig.buckets import BucketServer
from rig.emulators import Azurite, FakeGcs
from rig.s3 import S3
from rig.sandbox import Sandbox

STORES: dict[str, Callable[[Path], BucketServer]] = {
    "s3": S3,
    "google": FakeGcs,
    "azure": Azurite,
}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--store", choices=STORES)
    options, arguments = parser.parse_known_args(arguments)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    folder = Path(tempfile.mkdtemp(prefix="turboprop-conformance-"))
    agents = Agents(folder / "agents")
    with ExitStack() as stack:
        stack.callback(agents.close)
        configs = [agents.config]
        if options.store:
            store = stack.enter_context(STORES[options.store](folder / "store"))
            configs.append(store.config)
            os.environ.update(store.variables)
            agents.env.update(store.variables)
        agents.spawn()
        sandbox = stack.enter_context(Sandbox(folder / "sandbox", *configs))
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
