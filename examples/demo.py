"""Starts a sandbox, runs tides.py on it, prints the result and stops the sandbox.

python examples/demo.py PATH/TO/bin/turboprop
"""

import os
import socket
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flytekit import FlyteFile, FlyteRemote
from flytekit.configuration import Config

EXECUTION = "tides"


@contextmanager
def sandbox(turboprop: str) -> Iterator[str]:
    """Yields the endpoint of a sandbox that keeps nothing."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="turboprop-demo-") as folder:
        options = [
            "--port",
            str(port),
            "--data-dir",
            folder,
            "--python",
            sys.executable,
        ]
        command = [turboprop, "up", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                print("Starting a sandbox...", flush=True)
                if not any("is ready" in line for line in process.stdout or ()):
                    sys.exit("The sandbox did not start.")
                yield f"localhost:{port}"
            finally:
                process.terminate()
                process.communicate()


def run_example(endpoint: str) -> None:
    arguments = f"run --remote --name {EXECUTION} tides.py tide_report --days 30"
    print(f"$ pyflyte {arguments}", flush=True)
    subprocess.run(
        [Path(sysconfig.get_path("scripts"), "pyflyte"), *arguments.split()],
        cwd=Path(__file__).parent,
        env={
            **os.environ,
            "FLYTE_PLATFORM_URL": endpoint,
            "FLYTE_PLATFORM_INSECURE": "true",
        },
        check=True,
    )


def print_result(endpoint: str) -> None:
    config = Config.for_endpoint(endpoint, insecure=True)
    remote = FlyteRemote(config, "flytesnacks", "development")
    execution = remote.wait(
        remote.fetch_execution(name=EXECUTION),
        timeout=300,
        poll_interval=1,
        sync_nodes=False,
    )
    if execution.error:
        sys.exit(f"The example failed: {execution.error.message}")
    table = execution.outputs.get("table", FlyteFile)
    print(f"\nTidal range in metres\n{Path(table.download()).read_text()}\n")
    print(f"The widest range is in {execution.outputs.get('widest_range', str)}.")


if __name__ == "__main__":
    with sandbox(sys.argv[1]) as address:
        run_example(address)
        print_result(address)
